//! Keeps a snapshot of every command's `--help`.

use crate::support::project::{Project, assert_contains};

#[test]
fn every_command_has_the_help_that_was_reviewed() {
    let overview = help("");
    insta::assert_snapshot!("gracelint", overview);

    let commands = commands(&overview);
    assert!(!commands.is_empty(), "the help lists no commands");
    for command in commands {
        insta::assert_snapshot!(command, help(command));
    }
}

#[test]
fn completions_name_the_flags() {
    let script = Project::empty().run("completions bash").stdout;
    assert_contains(&script, "--unsafe-fixes");
}

fn help(command: &str) -> String {
    let run = Project::empty().run(&format!("{command} --help"));
    assert_eq!(run.code, 0, "{}", run.stderr);

    // On Windows the usage line has the name of the file.
    run.stdout.replace("gracelint.exe", "gracelint")
}

/// Returns the commands that the top-level help lists, except clap's `help`.
fn commands(overview: &str) -> Vec<&str> {
    let (_, list) = overview.split_once("Commands:\n").unwrap();
    list.lines()
        .map_while(|line| line.split_whitespace().next())
        .filter(|command| *command != "help")
        .collect()
}
