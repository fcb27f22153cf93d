//! Guesses from a live container's command what may keep the stop signal from its app.

use crate::rules::{Rule, launcher_drops_signal, script_without_exec, shell_form_entrypoint};
use crate::verify::pod::{Container, program_name};

const SHELLS: &[&str] = &["sh", "bash", "ash", "dash"];
/// Programs that start an app as their child, and may not pass the stop signal on to it.
const LAUNCHERS: &[&str] = &["npm", "yarn", "pnpm", "su", "runuser", "gradle", "gradlew"];

/// The rules about a lost stop signal that may apply to this container, the likeliest first.
pub(super) fn lost_signal_rules(container: &Container) -> Vec<&'static Rule> {
    let words: Vec<&str> = container
        .command
        .iter()
        .chain(&container.args)
        .flat_map(|text| text.split_whitespace())
        .collect();
    let every_rule = vec![
        &shell_form_entrypoint::RULE,
        &script_without_exec::RULE,
        &launcher_drops_signal::RULE,
    ];

    let runs_inline_script =
        mentions(&words, SHELLS) && words.iter().any(|word| is_command_flag(word));
    // A shell that runs its script without `exec` may keep the signal itself, and the script may
    // also start another script or a launcher.
    if runs_inline_script && !mentions(&words, &["exec"]) {
        return every_rule;
    }
    if words.iter().any(|word| word.ends_with(".sh")) {
        return vec![&script_without_exec::RULE];
    }
    if mentions(&words, LAUNCHERS) {
        return vec![&launcher_drops_signal::RULE];
    }
    // With no command, the image's ENTRYPOINT runs, and a pod spec does not show that.
    if container.command.is_empty() {
        return every_rule;
    }
    // The command shows no shell, script or launcher that could keep the signal from the app.
    Vec::new()
}

/// Whether any of the words is one of these programs, with or without a directory.
fn mentions(words: &[&str], programs: &[&str]) -> bool {
    words
        .iter()
        .any(|word| programs.contains(&program_name(word)))
}

/// Whether a word is a shell's `-c`, alone or at the end of a short cluster such as `-exc`.
/// A longer word that ends in `c` is more likely another option, such as `--norc`.
fn is_command_flag(word: &str) -> bool {
    word.starts_with('-') && word.ends_with('c') && word.len() <= "-exc".len()
}
