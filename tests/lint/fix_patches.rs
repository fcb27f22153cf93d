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
