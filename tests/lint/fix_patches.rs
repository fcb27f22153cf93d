//! Tests of what `--diff` prints and what it withholds.

use crate::fix_guard::{LONG_HOOK, server};
use crate::support::encoding::Encoding;
use crate::support::project::{Project, Run, assert_contains};

#[test]
fn a_fix_that_cannot_be_shown_is_withheld_whole_and_others_are_shown() {
    let dockerfile = "FROM eclipse-temurin:21-jre\n\
                      ENTRYPOINT java -Ddb.password=hunter2 -jar a.jar\n";
    let project = Project::empty()
        .with("api/Dockerfile", dockerfile)
        .with("api/app.yaml", server("api", &[], &[]))
        .with("web.yaml", server("web", &[], &[LONG_HOOK]));

    let run = project.run("--diff --unsafe-fixes --ignore missing-prestop");

    run.assert_ends_with(1, "withheld, as it would show a secret");
    assert_contains(&run.stdout, "+++ b/web.yaml");
    assert!(!run.stdout.contains("api/"), "{}", run.stdout);
}

#[test]
fn a_file_in_utf_16_is_withheld_and_still_fails_the_run() {
    let manifest = Encoding::parse("utf-16").encode(&server("api", &[], &[LONG_HOOK]));

    let run = Project::empty().with("api.yaml", manifest).run("--diff");

    run.assert_ends_with(1, "cannot hold UTF-16");
    assert_eq!(run.stdout, "");
}

#[test]
fn in_a_subfolder_paths_are_from_the_top_and_files_outside_are_withheld() {
    let project = Project::empty()
        .with(".git/HEAD", "ref: refs/heads/main\n")
        .with("my k8s/api.yaml", server("api", &[], &[LONG_HOOK]))
        .with("web.yaml", server("web", &[], &[LONG_HOOK]));

    let run = Run::of(
        project
            .command("--diff ..")
            .current_dir(project.path("my k8s")),
    );

    run.assert_ends_with(1, "outside the working directory");
    let header = r#"diff --git "a/my k8s/api.yaml" "b/my k8s/api.yaml""#;
    assert_eq!(run.stdout.lines().next(), Some(header));
    assert!(!run.stdout.contains("web.yaml"), "{}", run.stdout);
}

/// Runs `--diff` on a server whose Dockerfile has these lines around one that lacks `exec`.
fn diff_between(above: &str, below: &str) -> Run {
    let entrypoint = "ENTRYPOINT java -jar a.jar";
    let dockerfile = format!("FROM eclipse-temurin:21-jre\n{above}\n{entrypoint}\n{below}\n");
    Project::empty()
        .with("api/Dockerfile", dockerfile)
        .with("api/app.yaml", server("api", &[], &[]))
        .run("--diff --unsafe-fixes")
}

#[test]
fn a_command_with_an_operand_is_never_context() {
    for command in ["RUN echo root:abc | chpasswd", "RUN htpasswd -b f u abc"] {
        let left_out = diff_between(command, "USER app");
        assert_contains(&left_out.stdout, "+ENTRYPOINT exec java");
        assert!(!left_out.stdout.contains("abc"), "{}", left_out.stdout);

        let withheld = diff_between("USER app", command);
        withheld.assert_ends_with(1, "withheld");
        assert!(!withheld.stdout.contains("abc"), "{}", withheld.stdout);
    }
}

#[test]
fn ordinary_instructions_are_context() {
    for line in [
        "COPY a.jar a.jar",
        "EXPOSE 8080",
        "USER app",
        "WORKDIR /app",
    ] {
        let hunk = format!("+ENTRYPOINT exec java -jar a.jar\n {line}\n");
        assert_contains(&diff_between(line, line).stdout, &hunk);
    }
}
