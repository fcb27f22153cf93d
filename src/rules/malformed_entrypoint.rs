use super::{Check, Finding, Level, rule};
use crate::image::launch::CannotStart;
use crate::model::ImageModel;
use crate::source::Change;

rule!(
    "malformed-entrypoint",
    Error,
    Check::Image(|running, _| check(running).into_iter().collect())
);

fn check(running: &ImageModel) -> Option<Finding> {
    Some(match running.launch.cannot_start.as_ref()? {
        CannotStart::AlmostJson(flawed) => {
            let (label, effect) = match flawed.fails_build {
                true => ("not all strings", "cannot be built: Docker refuses this"),
                false => ("not valid JSON", "does not start: Docker hands this to a shell as text"),
            };
            let message = format!("{effect}, because {}", flawed.flaw);
            let help = flawed.repaired.as_ref().map_or(
                "write a JSON array of double-quoted strings, with nothing after it".into(),
                |json| format!("write `{json}`"),
            );
            let repair = flawed.repaired.as_ref().map(|json| Change::replace(flawed.at, json));
            Finding::new(Level::Error, flawed.at, label, message).help(help).safe_fix(repair)
        }
        CannotStart::NotAProgram(word) => Finding::new(
            Level::Error,
            word.span,
            "no such program",
            "does not start: no shell reads this, so it is looked for as one file name",
        )
        .help("write the program first, and each of its arguments as an item of its own"),
        CannotStart::SplitScript(at) => Finding::new(
            Level::Error,
            *at,
            "only the first word is run",
            "does not start: the shell takes one string after `-c`, and passes on none of the rest",
        )
        .help("drop the shell, or write the command as one string that starts with `exec`"),
        CannotStart::NoShell(shell) => Finding::new(
            Level::Error,
            shell.span,
            format!("needs {shell}"),
            format!("does not start: its image has no `{shell}`"),
        )
        .and(running.image.base_labels(format!("has no {shell}")))
        .help("start the program itself, as a JSON array; the JVM reads its options from JAVA_TOOL_OPTIONS"),
    })
}
