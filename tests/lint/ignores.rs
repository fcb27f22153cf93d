//! Tests of ignores that take more than one run, and of what excuses an unchecked input.

use crate::support::project::Project;

/// Makes a project of the correct service and a manifest that cannot be parsed.
fn with_broken_manifest() -> Project {
    Project::service().with(
        "broken/app.yaml",
        "apiVersion: apps/v1\nkind: Deployment\nspec: [\n",
    )
}

#[test]
fn a_saved_report_holds_no_ignores() {
    let project = Project::service_without_hook();

    project.run("--output sarif=report.sarif.json --output json=report.json");

    assert!(
        project
            .read("report.sarif.json")
            .contains("gracelint: ignore")
    );
    assert_eq!(project.findings("."), ["warning missing-prestop"]);
}

#[test]
fn an_entry_of_the_config_matches_by_any_form_of_pattern() {
    for key in [
        "path = 'k8s/orders.yaml'",
        "path = './k8s/'",
        "path = '**/ord*.y?ml'",
        "path = 'k8s/{carts,orders}.yaml'",
        "workload = 'orders'",
        "workload = 'Deploy*ers'",
        "container = 'app'",
    ] {
        let config = format!("[[ignore]]\nrule = 'missing-prestop'\n{key}");
        let project = Project::service_without_hook().with("gracelint.toml", config);

        assert!(project.findings(".").is_empty(), "{key}");
    }
}

#[test]
fn an_ignore_excuses_an_unchecked_input() {
    let config = "[[ignore]]\nrule = 'unreadable-input'\npath = 'broken/'";
    let by_config = with_broken_manifest().with("gracelint.toml", config);
    let by_comment = with_broken_manifest().replacing(
        "broken/app.yaml",
        "spec: [",
        "# gracelint: ignore unreadable-input\nspec: ]",
    );

    assert_eq!(with_broken_manifest().run("--strict").code, 2);
    assert_eq!(by_config.run("--strict").code, 0);
    assert_eq!(by_comment.run("--strict").code, 0);
}

#[test]
fn a_baseline_entry_excuses_an_unchecked_input() {
    let project = with_broken_manifest();
    project.run("--write-baseline base.json");

    for flags in ["", "--select missing-prestop"] {
        let run = project.run(&format!("--strict --baseline base.json {flags}"));
        assert_eq!(run.code, 0, "{}", run.stderr);
    }
}

#[test]
fn turning_the_rule_off_excuses_nothing() {
    let project = with_broken_manifest().with("gracelint.toml", "rules.unreadable-input = 'off'");

    assert_eq!(project.run("--strict").code, 2);
}
