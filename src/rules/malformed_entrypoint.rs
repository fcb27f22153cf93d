//! A start command that fails before any app runs.

use super::{Applicability, Check, Confidence, Finding, Fix, Level, Rule};
use crate::image::launch::CannotStart;
use crate::image::{AlmostJson, Image, JsonMistake, advice_for};
use crate::model::ImageModel;
use crate::source::{Change, Label, Span, Text, mask_command};

pub(crate) static RULE: Rule = Rule {
    id: "malformed-entrypoint",
    level: Level::Error,
    page: include_str!("../../rules/malformed-entrypoint.md"),
    check: Check::App(|running, _| check(running).into_iter().collect()),
};

fn check(running: &ImageModel) -> Option<Finding> {
    // A CR in the `#!` line is the less certain fault, so it is reported only if there is no other.
    let Some(failure) = &running.launch.cannot_start else {
        return running.launch.crlf_shebang.map(crlf_shebang);
    };

    let finding = match failure {
        CannotStart::AlmostJson(json) => almost_json(json),
        CannotStart::NotAProgram(word) => not_a_program(word),
        CannotStart::SplitScript(at) => split_script(*at),
        CannotStart::NoShell { shell, app } => no_shell(shell, app.as_deref(), &running.image),
    };
    Some(finding)
}

/// Reports a `#!` line with a CR at its end. It is only a note, since Git on Windows may have added
/// the CR to this checkout alone.
fn crlf_shebang(line: Span) -> Finding {
    let primary = Label::new(line, "ends in CRLF");
    let message = "does not start if it is built from this checkout: the kernel takes the CR for \
                   a part of the `#!` line";

    RULE.finding(Level::Note, primary, message)
        .confidence(Confidence::Low)
        .help("save the script with LF, and give it `text eol=lf` in `.gitattributes`")
}

fn almost_json(json: &AlmostJson) -> Finding {
    let mistake = match json.mistake {
        JsonMistake::CurlyQuotes => "it has curly quotes",
        JsonMistake::SingleQuotes => "it has single quotes",
        JsonMistake::TrailingComment => "a comment follows it",
        JsonMistake::TrailingComma => "it ends with a comma",
        JsonMistake::Other => "it is not a JSON array of strings",
    };

    let finding = if json.fails_build {
        let message = format!("cannot be built: Docker refuses this, because {mistake}");
        RULE.finding(
            Level::Error,
            Label::new(json.at, "not all strings"),
            message,
        )
    } else {
        let message =
            format!("does not start: Docker hands this to a shell as text, because {mistake}");
        RULE.finding(Level::Error, Label::new(json.at, "not valid JSON"), message)
    };

    let Some(repaired) = &json.repaired else {
        return finding.help("write a JSON array of double-quoted strings, with nothing after it");
    };
    let change = Change::replace(json.at, repaired);
    finding
        .help(format!("write `{}`", mask_command(repaired)))
        .fix(Some(Fix::new(Applicability::Safe, vec![change])))
}

fn not_a_program(word: &Text) -> Finding {
    let primary = Label::new(word.span, "no such program");
    let message = "does not start: no shell reads this, so it is looked for as one file name";

    RULE.finding(Level::Error, primary, message)
        .help("write the program first, and each of its arguments as an item of its own")
}

fn split_script(at: Span) -> Finding {
    let primary = Label::new(at, "only the first word is run");
    let message =
        "does not start: the shell takes one string after `-c`, and passes on none of the rest";

    RULE.finding(Level::Error, primary, message)
        .help("drop the shell, or write the command as one string that starts with `exec`")
}

/// Reports a shell that the image lacks. `app` is the program that the shell was to start.
fn no_shell(shell: &Text, app: Option<&str>, image: &Image) -> Finding {
    let primary = Label::new(shell.span, format!("needs {shell}"));
    let message = format!("does not start: its image has no `{shell}`");

    // The shell is often there only to expand a variable that holds the app's options.
    let mut help = "start the program itself, as a JSON array".to_owned();
    if let Some(advice) = app.and_then(|app| advice_for(app).options_without_shell) {
        help += &format!("; {advice}");
    }

    RULE.finding(Level::Error, primary, message)
        .related(image.base_labels(format!("has no {shell}")))
        .help(help)
}
