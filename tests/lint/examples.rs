//! Checks the two projects in `examples/`, and what the README shows of them.

use crate::fixes::FIX_ALL;
use crate::support::project::{Project, assert_contains, read_repository_file, service};

/// The width of a terminal whose size is unknown.
const DEFAULT_WIDTH: usize = 80;

/// Copies an example, which has the same paths as the correct service.
fn example(name: &str) -> Project {
    let project = Project::empty();
    for path in service().keys() {
        let text = read_repository_file(&format!("examples/{name}/{path}"));
        project.write(path, text);
    }
    project
}

#[test]
fn the_faulty_example_in_each_form_for_people() {
    let project = example("faulty");

    let mut transcripts = Vec::new();
    for arguments in [
        "./k8s ./Dockerfile",
        "budget",
        "--format short",
        "--format github",
        "--format markdown",
    ] {
        let output = project.run(arguments).stdout;
        transcripts.push(format!("$ gracelint {arguments}\n{output}"));
    }

    insta::assert_snapshot!(transcripts.join("\n"));
}

#[test]
fn the_budget_fits_the_terminal() {
    for line in example("faulty").run("budget").stdout.lines() {
        // The output is piped, so the budget is laid out for the default width. The summary that
        // closes it ("... Read 4 files: ...") is prose, which is left for the terminal to wrap.
        let is_closing_line = line.contains("Read ");
        let fits = line.chars().count() <= DEFAULT_WIDTH;
        assert!(fits || is_closing_line, "too wide: {line}");
    }
}

#[test]
fn fixing_the_faulty_example_gives_the_repaired_one() {
    let faulty = example("faulty");
    let repaired = example("repaired");

    assert_eq!(faulty.run(FIX_ALL).code, 0);

    assert_eq!(repaired.findings("."), [""; 0]);
    for path in service().keys() {
        assert_eq!(faulty.read(path), repaired.read(path), "{path}");
    }
}

#[test]
fn the_readme_shows_a_real_finding() {
    let readme = read_repository_file("README.md");
    let (_, from_first_block) = readme.split_once("```text\n").unwrap();
    let (shown, _) = from_first_block.split_once("```").unwrap();

    assert_contains(&example("faulty").run(".").stdout, shown);
}
