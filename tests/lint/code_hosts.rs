//! Checks that annotations, Code Quality and SARIF name only paths that are in the repository.

use serde_json::Value;

use crate::support::project::{MANIFEST, Project, Run, assert_contains, service};
use crate::support::report::{items, text};

const FAULTY_DOCKERFILE: &str = "FROM debian\nCMD java -jar app.jar\n";

/// Makes a project with the service in `services/orders`. Its one fault is in the Dockerfile.
fn monorepo() -> Project {
    let project = Project::empty();
    for (path, text) in service() {
        project.write(&format!("services/orders/{path}"), text);
    }
    project.with("services/orders/Dockerfile", FAULTY_DOCKERFILE)
}

/// Makes a repository `deploy` with the manifest, and a checkout with the faulty rest in `source`.
fn split_repositories(source: &str) -> Project {
    let project = Project::empty()
        .with("deploy/.git/HEAD", "")
        .with(&format!("{source}/.git/HEAD"), "");
    for (path, text) in service() {
        let folder = if path == MANIFEST { "deploy" } else { source };
        project.write(&format!("{folder}/{path}"), text);
    }
    project.with(&format!("{source}/Dockerfile"), FAULTY_DOCKERFILE)
}

/// A way to start gracelint in a project.
struct Job<'a> {
    project: &'a Project,
    folder: &'a str,
    arguments: &'a str,
    /// The variable that names the project as the job's checkout.
    checkout_variable: Option<&'a str>,
}

impl<'a> Job<'a> {
    fn new(project: &'a Project, folder: &'a str, arguments: &'a str) -> Self {
        Self {
            project,
            folder,
            arguments,
            checkout_variable: None,
        }
    }

    fn with_checkout_in(mut self, variable: &'a str) -> Self {
        self.checkout_variable = Some(variable);
        self
    }

    fn run(&self, format: &str) -> Run {
        let arguments = format!("{} --format {format}", self.arguments);
        let mut command = self.project.command(&arguments);
        command.current_dir(self.project.path(self.folder));
        if let Some(variable) = self.checkout_variable {
            command.env(variable, self.project.root());
        }
        Run::of(&mut command)
    }

    fn sarif_result(&self) -> Value {
        self.run("sarif").json()["runs"][0]["results"][0].clone()
    }

    /// Asserts that all three formats attach the first finding to this path.
    #[track_caller]
    fn assert_anchor(&self, path: &str) {
        assert_contains(&self.run("github").stdout, &format!(" file={path},"));
        assert_eq!(self.run("gitlab").json()[0]["location"]["path"], path);
        assert_eq!(uri(&self.sarif_result()["locations"][0]), path);
    }
}

fn uri(location: &Value) -> &str {
    text(&location["physicalLocation"]["artifactLocation"]["uri"])
}

#[test]
fn paths_start_at_the_top_whatever_the_root_is() {
    let project = monorepo().with(".git/HEAD", "");

    Job::new(&project, ".", "--root services/orders").assert_anchor("services/orders/Dockerfile");
    Job::new(&project, "services", "--root orders").assert_anchor("services/orders/Dockerfile");
}

#[test]
fn fingerprints_do_not_depend_on_the_top() {
    let nested = monorepo().with(".git/HEAD", "");
    let unpacked = monorepo();
    let alone = Project::service().with("Dockerfile", FAULTY_DOCKERFILE);
    let expected = &Job::new(&alone, ".", "").sarif_result()["partialFingerprints"];

    for job in [
        Job::new(&nested, ".", "--root services/orders"),
        Job::new(&unpacked, "services/orders", "").with_checkout_in("GITHUB_WORKSPACE"),
    ] {
        assert_eq!(&job.sarif_result()["partialFingerprints"], expected);
    }
}

#[test]
fn with_no_git_the_checkout_of_the_job_is_the_top_and_is_evidence() {
    let project = monorepo();

    for variable in ["GITHUB_WORKSPACE", "CI_PROJECT_DIR"] {
        for job in [
            Job::new(&project, "services/orders", ""),
            Job::new(&project, ".", "services/orders/k8s"),
        ] {
            job.with_checkout_in(variable)
                .assert_anchor("services/orders/Dockerfile");
        }
    }
}

#[test]
fn a_checkout_in_a_folder_of_the_workspace_is_the_top() {
    let project = monorepo().with("services/.git/HEAD", "");

    Job::new(&project, ".", "services")
        .with_checkout_in("GITHUB_WORKSPACE")
        .assert_anchor("orders/Dockerfile");
}

#[test]
fn a_line_in_another_checkout_is_named_but_is_no_location() {
    for (source, path) in [("app", "../app"), ("deploy/app", "app")] {
        let project = split_repositories(source);
        let arguments = format!("--source {path}");
        let job = Job::new(&project, "deploy", &arguments);
        let place = format!("{path}/Dockerfile:2");

        job.assert_anchor(MANIFEST);
        assert_contains(&job.run("github").stdout, &place);

        let result = job.sarif_result();
        assert_contains(text(&result["message"]["text"]), &place);
        assert!(result["fixes"].is_null());
        for related in items(&result["relatedLocations"]) {
            assert_eq!(uri(related), MANIFEST);
        }
    }
}

#[test]
fn a_finding_with_no_line_in_the_repository_is_still_reported() {
    let project = Project::empty()
        .with("deploy/.git/HEAD", "")
        .with("app/Dockerfile", FAULTY_DOCKERFILE);
    let job = Job::new(&project, "deploy", "../app");

    let annotation = job.run("github").stdout;
    assert_contains(&annotation, " title=shell-form-entrypoint::");
    assert_contains(&annotation, "../app/Dockerfile:2");
    assert_eq!(job.run("gitlab").json()[0]["location"]["path"], ".");
    assert_eq!(uri(&job.sarif_result()["locations"][0]), ".");
}
