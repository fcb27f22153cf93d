use super::{Check, Finding, Level, rule};
use crate::image::launch::CannotStart;
use crate::model::Running;
use crate::source::Change;

rule!("malformed-entrypoint", Error, Check::Image(|running, _| check(running).into_iter().collect()));

fn check(running: &Running) -> Option<Finding> {
    Some(match running.launch.cannot_start.as_ref()? {
        CannotStart::AlmostJson(flawed) => {
            let message =
                format!("does not start: Docker hands this to a shell as text, because {}", flawed.flaw);
            let help = flawed.repaired.as_ref().map_or(
                "write a JSON array of double-quoted strings, with nothing after it".into(),
                |json| format!("write `{json}`"),
            );
            let repair = flawed.repaired.as_ref().map(|json| Change::replace(flawed.at, json));
            Finding::new(Level::Error, flawed.at, "not valid JSON", message).help(help).safe_fix(repair)
        }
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
