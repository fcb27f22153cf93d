//! Checks that no output passes on markup, control characters or secrets from the input.

use crate::reports::FORMATS;
use crate::support::project::{CONFIG, MANIFEST, Project};

/// Returns the arguments that give each kind of report.
fn every_report() -> Vec<String> {
    let mut arguments: Vec<String> = FORMATS.map(|format| format!("--format {format}")).into();
    arguments.push("budget".to_owned());
    arguments
}

/// Windows does not allow the file name that these tests need.
#[cfg(unix)]
mod markup {
    use super::every_report;
    use crate::support::project::{MANIFEST, Project, assert_contains};

    /// Runs gracelint on a workload whose name and path hold markup of every format.
    fn output(arguments: &str) -> String {
        let name = r#"name: "<script>x</script>|%0A\n::error::[a](1)\e[2J""#;
        let manifest = Project::service_without_hook()
            .replacing(MANIFEST, "name: orders", name)
            .read(MANIFEST);

        let project = Project::empty().with("a, b::c%\n<i>.yaml", manifest);
        project.run(arguments).stdout
    }

    #[test]
    fn no_report_has_a_terminal_escape() {
        for arguments in every_report() {
            assert!(!output(&arguments).contains('\u{1b}'), "{arguments}");
        }
    }

    #[test]
    fn a_github_annotation_stays_one_command() {
        let annotations = output("--format github");

        assert!(annotations.starts_with("::warning file=a%2C b%3A%3Ac%25%0A<i>.yaml,"));
        assert_eq!(annotations.lines().count(), 1);
        assert_contains(&annotations, "|%250A");
    }

    #[test]
    fn tags_stay_text() {
        for arguments in ["--format markdown", "--format html"] {
            let page = output(arguments);
            assert!(!page.contains("<script>x"), "{arguments}");
            assert!(!page.contains("<i>.yaml"), "{arguments}");
        }
    }

    #[test]
    fn a_markdown_row_keeps_its_five_cells() {
        let page = output("--format markdown");

        let row = page.lines().find(|line| line.starts_with("| warning"));
        assert_eq!(row.unwrap().matches('|').count(), 6);
    }

    #[test]
    fn sarif_escapes_paths_and_links() {
        let log = output("--format sarif");

        assert_contains(&log, "a%2C%20b%3A%3Ac%25%0A%3Ci%3E.yaml");
        assert_contains(&log, r"\\[a\\](1)");
    }
}

/// The secret that [`leaky_project`] has everywhere.
const PASSWORD: &str = "hunter2";

const LEAKY_VARIABLES: &str = concat!(
    "          env:\n",
    "            - name: DB_PASSWORD\n",
    "              value: hunter2\n",
    "            - {name: API_TOKEN, value: hunter2}\n",
    "            - {name: JAVA_OPTS, value: \"-Ddb.password=hunter2 -Dserver.shutdown=graceful ",
    "-Durl=jdbc:mysql://shop:hunter2@db/shop\"}\n",
    "            - {name: SPRING_APPLICATION_JSON, value: ",
    r#"'{"db": {"password": "hunter2"}, "server": {"shutdown": "graceful"}}'}"#,
    "\n",
    "            - {name: SPRING_TASK_EXECUTION_SHUTDOWN_AWAITTERMINATIONPERIOD, ",
    "valueFrom: {secretKeyRef: {name: s, key: k}}}\n",
);

const LEAKY_HOOK: &str = concat!(
    r#"["sh", "-c", "curl -u admin:hunter2 -H 'Authorization: Bearer hunter2' localhost/x; "#,
    r#"sleep 10"]"#,
);

/// The Secret that a setting is read from, and a malformed one.
const LEAKY_SECRETS: &str = "\
apiVersion: v1
kind: Secret
metadata: {name: s}
stringData:
  k: hunter2
---
apiVersion: v1
kind: Secret
stringData:
  k: hunter2: [
";

const LEAKY_MALFORMED_CONFIG_MAP: &str = "\
apiVersion: v1
kind: ConfigMap
data:
  password: hunter2
    secret: hunter2
";

const LEAKY_DOCKERFILE: &str = "\
FROM debian
ENV DB_PASSWORD hunter2
CMD java -Ddb.password=hunter2 -jar a.jar --secret hunter2
";

const LEAKY_PROPERTIES: &str = "\
db.password=hunter2
spring.lifecycle.timeout-per-shutdown-phase=${db.password}
";

/// Makes a project with many findings, each of which has the password on or beside a labelled line.
fn leaky_project() -> Project {
    let ports = "          ports:\n";
    let almost_json = "FROM debian\nCMD ['java', '--db.password=hunter2']\n";
    let npm_image = "FROM node:22-slim\nCOPY . .\nCMD [\"npm\", \"start\"]\n";
    let package = r#"{"token": "hunter2", "scripts": {"start": "node s.js --password hunter2"}}"#;

    Project::service()
        .replacing(MANIFEST, ports, &format!("{LEAKY_VARIABLES}{ports}"))
        .replacing(MANIFEST, "Seconds: 45", "Seconds: 20")
        .replacing(MANIFEST, "image: ", "image: shop:hunter2@")
        .replacing(MANIFEST, "health/liveness", "health?token=hunter2")
        .replacing(MANIFEST, r#"["sleep", "10"]"#, LEAKY_HOOK)
        .replacing(CONFIG, "20s\n", "20\n    password: hunter2\n")
        .with("k8s/secret.yaml", LEAKY_SECRETS)
        .with("k8s/broken.yaml", LEAKY_MALFORMED_CONFIG_MAP)
        .with("a/Dockerfile", LEAKY_DOCKERFILE)
        .with("b/Dockerfile", almost_json)
        .with("c/Dockerfile", npm_image)
        .with("c/package.json", package)
        .with(
            "d/src/main/resources/application.properties",
            LEAKY_PROPERTIES,
        )
}

#[test]
fn no_format_prints_a_password_from_a_labelled_line_or_beside_one() {
    let project = leaky_project();
    let findings = project.findings(".");
    assert!(findings.len() >= 8, "too few chances to leak: {findings:?}");

    let mut runs = every_report();
    runs.push("--diff --unsafe-fixes".to_owned());
    for arguments in runs {
        let run = project.run(&arguments);
        for line in run.stdout.lines().chain(run.stderr.lines()) {
            assert!(!line.contains(PASSWORD), "`{arguments}` prints: {line}");
        }
    }
}

#[test]
fn an_error_in_the_config_prints_no_password() {
    let malformed = "[[chart]]\nset = { password = \"hunter2\" oops }\n";

    let run = leaky_project().with("gracelint.toml", malformed).run(".");

    assert_eq!(run.code, 2);
    assert!(!run.stderr.contains(PASSWORD), "{}", run.stderr);
}
