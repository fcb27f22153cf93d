//! Flags, the config file, the baseline and exit codes.

use crate::project::{MANIFEST, Project, Run, findings, service};

fn warned() -> Project {
    Project::service().without_hook()
}

#[test]
fn exit_codes_follow_the_threshold_and_the_choice_of_rules() {
    let project = warned();
    for (arguments, code) in [
        (".", 1),
        ("--fail-on error", 0),
        ("--fail-on never", 0),
        ("--ignore missing-prestop", 0),
        ("--select rollout-outage,broken-prestop", 0),
        ("--select missing-prestop", 1),
        ("budget", 0),
        ("--select nonsense", 2),
        ("--unsafe-fixes", 2),
    ] {
        assert_eq!(project.run(arguments).code, code, "{arguments}");
    }
}

#[test]
fn an_empty_run_is_no_pass_but_an_irrelevant_file_is() {
    let project = Project::empty()
        .with("docs/notes.md", "text")
        .with("docs/site.yml", "a: 1");
    for (arguments, code, says) in [
        ("docs", 2, "nothing to check"),
        ("-", 2, "standard input"),
        ("gone", 2, "cannot open gone"),
        ("docs/notes.md docs/site.yml", 0, ""),
    ] {
        let run = project.run(arguments);
        assert!(
            run.code == code && run.err.contains(says),
            "{arguments}: {}",
            run.err
        );
    }
}

#[test]
fn strict_fails_on_what_was_not_checked() {
    let project = Project::service().with(
        "tools/kustomization.yaml",
        "resources: [https://example.com/base]\n",
    );
    assert_eq!(
        [project.run(".").code, project.run("--strict").code],
        [0, 2]
    );
}

#[test]
fn without_helm_a_chart_is_reported_and_never_judged_as_text() {
    let project = crate::cases::load("helm")[0].project();
    let report = Run::of(project.command("--format json").env("PATH", ""), b"").json();
    assert_eq!(
        (findings(&report), report["workloads"].to_string()),
        (vec!["warning not-analysed".into()], "[]".into())
    );
    assert_eq!(project.findings("--no-helm"), ["note not-analysed"]);
}

#[test]
fn sources_may_be_in_another_checkout() {
    let sources = Project::service().replacing(crate::project::CONFIG, "20s", "50s");
    std::fs::remove_file(sources.path(MANIFEST)).unwrap();
    let manifests = Project::empty().with(MANIFEST, &service()[MANIFEST]);
    assert_eq!(manifests.findings("."), [""; 0]);
    assert_eq!(
        findings(
            &Run::of(
                manifests
                    .command("--format json --source")
                    .arg(sources.path("")),
                b""
            )
            .json()
        ),
        ["error drain-exceeds-grace"]
    );
    assert!(
        manifests
            .run("budget")
            .out
            .contains("[[link]]\n      image = \"registry.example.com/shop/orders\"")
    );
}

#[test]
fn piped_objects_replace_their_namesakes() {
    let report = Run::of(
        &mut warned().command("- . --format json"),
        service()[MANIFEST].as_bytes(),
    )
    .json();
    assert_eq!(
        (
            findings(&report),
            &report["workloads"][0]["location"]["path"]
        ),
        (vec![], &"<stdin>".into())
    );
}

#[test]
fn a_bad_config_points_at_its_line_and_suggests() {
    for (config, says) in [
        (
            "\ncleanup-margn = \"5s\"",
            "gracelint.toml:2: unknown key `cleanup-margn`; did you mean `cleanup-margin`?",
        ),
        (
            "[rules]\nmising-prestop = \"off\"",
            "gracelint.toml:2: there is no rule `mising-prestop`; did you mean `missing-prestop`?",
        ),
        (
            "[rules]\nmissing-prestop = \"warn\"",
            "did you mean `warning`?",
        ),
        (
            "routing-lag = \"15\"",
            "gracelint.toml:1: `15` is not a duration",
        ),
        (
            "[[link]]\nimage = \"a\"\nmodule = \"gone\"",
            "gracelint.toml:3: `gone` does not exist",
        ),
        (
            "[[image]]\nname = \"a\"\nlike = \"b\"",
            "gracelint.toml:3: `b` is not a base image",
        ),
    ] {
        let run = warned().with("gracelint.toml", config).run(".");
        assert!(run.code == 2 && run.err.contains(says), "{}", run.err);
    }
}

#[test]
fn a_baseline_survives_moved_lines_but_not_a_new_workload_or_a_risen_level() {
    let project = warned();
    assert_eq!(project.run("--write-baseline base.json").code, 0);
    assert_eq!(
        project.read("base.json"),
        include_str!("../recordings/baseline-v1.json")
    );
    let project = project.replacing(MANIFEST, "apiVersion", "# moved\napiVersion");
    assert!(
        project
            .run("--baseline base.json")
            .out
            .starts_with("No findings.")
            && project
                .run("--baseline base.json")
                .out
                .contains("1 in the baseline")
    );

    let copy = project.read(MANIFEST).replace(": orders\n", ": copy\n");
    let project = project.with("k8s/copy.yaml", copy);
    assert_eq!(
        project.json("--baseline base.json")["findings"][0]["workloads"].to_string(),
        r#"["Deployment/copy"]"#
    );
    assert_eq!(
        project
            .with("gracelint.toml", "rules.missing-prestop = \"error\"")
            .findings("--baseline base.json")
            .len(),
        2
    );
}

#[test]
fn only_a_whole_run_prunes_the_baseline() {
    let project = Project::service()
        .with(".git/HEAD", "")
        .with("base.json", include_str!("../recordings/baseline-v1.json"));
    for (arguments, stays) in [
        ("k8s", true),
        ("--select broken-prestop", true),
        (".", false),
    ] {
        project.run(&format!("{arguments} --write-baseline base.json"));
        assert_eq!(
            project.read("base.json").contains("missing-prestop"),
            stays,
            "{arguments}"
        );
    }
}

#[test]
fn a_bad_baseline_points_at_its_line() {
    for (text, says) in [
        ("{\n\"version\": 2}", "base.json:2: its format is version 2"),
        ("{\"version\": 1,\n\"findings\": [}", "base.json:2: "),
        (
            "{\"version\": 1, \"findings\": [\n{\"rule\": \"mising-prestop\", \"level\": \"note\"}]}",
            "base.json:2: there is no rule",
        ),
    ] {
        let run = warned().with("base.json", text).run("--baseline base.json");
        assert!(run.code == 2 && run.err.contains(says), "{}", run.err);
    }
}

#[test]
fn a_closed_pipe_is_no_crash() {
    let project = warned();
    let mut child = project.command("--format html").spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn completions_name_the_flags() {
    assert!(
        Project::empty()
            .run("completions bash")
            .out
            .contains("--unsafe-fixes")
    );
}
