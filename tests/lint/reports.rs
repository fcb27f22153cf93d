//! Each format, as its reader sees it.

use serde_json::{Value, json};

use crate::project::{CONFIG, MANIFEST, Project, Run, items, repository, service, text};

pub const FORMATS: [&str; 8] = [
    "text", "short", "json", "sarif", "github", "gitlab", "markdown", "html",
];

fn example(name: &str) -> Project {
    let read = |path: String| {
        (
            std::fs::read_to_string(repository().join("examples").join(name).join(&path)).unwrap(),
            path,
        )
    };
    Project::of(
        &service()
            .into_keys()
            .map(read)
            .map(|(text, path)| (path, text))
            .collect(),
    )
}

#[test]
fn the_faulty_example_in_each_form_for_people() {
    let project = example("faulty");
    let forms = [
        "./k8s ./Dockerfile",
        "budget",
        "--format short",
        "--format github",
        "--format markdown",
    ];
    insta::assert_snapshot!(
        forms
            .map(|arguments| format!("$ gracelint {arguments}\n{}", project.run(arguments).out))
            .join("\n")
    );
    assert!(
        project
            .run("budget")
            .out
            .lines()
            .all(|line| line.chars().count() <= 80 || line.contains("Read "))
    );
}

#[test]
fn fixing_the_faulty_example_gives_its_twin() {
    let (faulty, repaired) = (example("faulty"), example("repaired"));
    assert_eq!(
        (
            faulty.run("--fix --unsafe-fixes").code,
            repaired.findings(".")
        ),
        (0, vec![])
    );
    service()
        .keys()
        .for_each(|path| assert_eq!(faulty.read(path), repaired.read(path)));
}

#[test]
fn the_readme_shows_a_real_finding() {
    let readme = std::fs::read_to_string(repository().join("README.md")).unwrap();
    let shown = readme
        .split("```text\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    assert!(example("faulty").run(".").out.contains(shown));
}

/// Many workloads with no hook, behind one faulty Dockerfile.
fn fleet(count: usize) -> Project {
    let project = Project::service()
        .without_hook()
        .with("Dockerfile", "FROM debian\nCMD java -jar app.jar\n");
    let manifest = project.read(MANIFEST);
    (1..count).fold(project, |project, index| {
        project.with(
            &format!("k8s/copy{index}.yaml"),
            manifest.replace(": orders\n", &format!(": copy{index}\n")),
        )
    })
}

#[test]
fn one_cause_is_one_finding_and_repeats_do_not_bury_it() {
    let project = fleet(60);
    let report = project.json(".");
    assert_eq!(
        (
            items(&report["findings"]).len(),
            items(&report["findings"][0]["workloads"]).len()
        ),
        (61, 60)
    );
    let out = project.run(".").out;
    assert!(
        out.starts_with("error[shell-form-entrypoint]")
            && out.contains("warning[missing-prestop], 57 more:")
    );
    assert_eq!(out.matches("has no preStop hook").count(), 3);
}

#[test]
fn output_is_the_same_on_any_number_of_threads() {
    let project = fleet(40);
    for format in FORMATS {
        let run = |threads| {
            Run::of(
                project
                    .command(&format!("--format {format}"))
                    .env("RAYON_NUM_THREADS", threads),
                b"",
            )
            .out
        };
        assert!(
            ["2", "7"]
                .into_iter()
                .all(|threads| run(threads) == run("1")),
            "{format}"
        );
    }
}

#[test]
fn sarif_links_its_related_places_and_carries_the_fix() {
    let project = Project::service().with(".git/HEAD", "").replacing(
        MANIFEST,
        "terminationGracePeriodSeconds: 45",
        "terminationGracePeriodSeconds: 20",
    );
    let sarif = |project: &Project| {
        Run::of(
            project
                .command("--format sarif")
                .current_dir(project.path("k8s")),
            b"",
        )
        .json()["runs"][0]
            .clone()
    };
    let run = sarif(&project);
    let result = &run["results"][0];
    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        MANIFEST
    );
    assert_eq!(
        run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
        "drain-exceeds-grace"
    );
    assert!(
        items(&result["relatedLocations"]).len() >= 2
            && items(&result["relatedLocations"])
                .iter()
                .all(|own| text(&result["message"]["text"]).contains(&format!("]({})", own["id"])))
    );
    let region = json!({"startLine": 15, "startColumn": 38, "endLine": 15, "endColumn": 40});
    assert_eq!(
        result["fixes"][0]["artifactChanges"][0]["replacements"],
        json!([{"deletedRegion": region, "insertedContent": {"text": "35"}}])
    );

    let moved = project.replacing(MANIFEST, "apiVersion", "# moved\napiVersion");
    assert_eq!(
        sarif(&moved)["results"][0]["partialFingerprints"],
        result["partialFingerprints"]
    );
    assert_eq!(
        sarif(&Project::service().with(".git/HEAD", ""))["results"],
        json!([])
    );
}

#[test]
fn one_run_writes_several_formats() {
    let project = fleet(3);
    let run = project.run("--format short --output gitlab=quality.out --output text=text.out");
    let issues: Vec<Value> = serde_json::from_str(&project.read("quality.out")).unwrap();
    let fingerprints: std::collections::HashSet<_> = issues
        .iter()
        .map(|issue| text(&issue["fingerprint"]))
        .collect();
    assert_eq!(
        (
            run.out.lines().count(),
            fingerprints.len(),
            &issues[0]["severity"]
        ),
        (4, 4, &json!("critical"))
    );
    assert!(
        project.read("text.out").starts_with("error[") && run.err.contains("1 error, 3 warnings")
    );
}

#[cfg(unix)]
#[test]
fn markup_in_names_stays_text() {
    let name = r#""<script>x</script>|%0A\n::error::[a](1)\e[2J""#;
    let manifest = Project::service()
        .without_hook()
        .replacing(MANIFEST, "name: orders", &format!("name: {name}"))
        .read(MANIFEST);
    let project = Project::empty().with("a, b::c%\n<i>.yaml", manifest);
    let out = |format: &str| project.run(&format!("--format {format}")).out;
    assert!(
        FORMATS.iter().all(|format| !out(format).contains('\u{1b}'))
            && !project.run("budget").out.contains('\u{1b}')
    );
    assert!(
        out("github").starts_with("::warning file=a%2C b%3A%3Ac%25%0A<i>.yaml,")
            && out("github").lines().count() == 1
            && out("github").contains("|%250A")
    );
    assert!(
        ["markdown", "html"]
            .iter()
            .all(|format| !out(format).contains("<script>x") && !out(format).contains("<i>.yaml"))
    );
    assert!(
        out("markdown")
            .lines()
            .filter(|line| line.starts_with("| warning"))
            .all(|line| line.matches('|').count() == 6)
    );
    assert!(
        out("sarif").contains("a%2C%20b%3A%3Ac%25%0A%3Ci%3E.yaml")
            && out("sarif").contains(r"\\[a\\](1)")
    );
}

#[test]
fn no_format_prints_a_password_from_a_labelled_line_or_beside_one() {
    let variables = r#"          env:
            - name: DB_PASSWORD
              value: hunter2
            - {name: API_TOKEN, value: hunter2}
            - {name: JAVA_OPTS, value: "-Ddb.password=hunter2 -Dserver.shutdown=graceful -Durl=jdbc:mysql://shop:hunter2@db/shop"}
            - {name: SPRING_APPLICATION_JSON, value: '{"db": {"password": "hunter2"}, "server": {"shutdown": "graceful"}}'}
            - {name: SPRING_TASK_EXECUTION_SHUTDOWN_AWAITTERMINATIONPERIOD, valueFrom: {secretKeyRef: {name: s, key: k}}}
          ports:
"#;
    let leaky = Project::service()
        .replacing(MANIFEST, "          ports:\n", variables)
        .replacing(MANIFEST, "Seconds: 45", "Seconds: 20")
        .replacing(MANIFEST, "registry.example.com", "shop:hunter2@registry.example.com")
        .replacing(MANIFEST, "health/liveness", "health?token=hunter2")
        .replacing(MANIFEST, r#"["sleep", "10"]"#, r#"["sh", "-c", "curl -u admin:hunter2 -H 'Authorization: Bearer hunter2' localhost/x; sleep 10"]"#)
        .replacing(CONFIG, "20s\n", "20\n    password: hunter2\n")
        .with("k8s/secret.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n  k: hunter2\n---\napiVersion: v1\nkind: Secret\nstringData:\n  k: hunter2: [\n")
        .with("k8s/broken.yaml", "apiVersion: v1\nkind: ConfigMap\ndata:\n  password: hunter2\n    secret: hunter2\n")
        .with("a/Dockerfile", "FROM debian\nENV DB_PASSWORD hunter2\nCMD java -Ddb.password=hunter2 -jar a.jar --secret hunter2\n")
        .with("b/Dockerfile", "FROM debian\nCMD ['java', '--db.password=hunter2']\n")
        .with("c/Dockerfile", "FROM node:22-slim\nCOPY . .\nCMD [\"npm\", \"start\"]\n")
        .with("c/package.json", r#"{"token": "hunter2", "scripts": {"start": "node s.js --password hunter2"}}"#)
        .with("d/src/main/resources/application.properties", "db.password=hunter2\nspring.lifecycle.timeout-per-shutdown-phase=${db.password}\n");
    let runs = FORMATS
        .iter()
        .map(|format| format!("--format {format}"))
        .chain(["budget", "--diff --unsafe-fixes"].map(String::from));
    assert!(leaky.findings(".").len() >= 8, "{:?}", leaky.findings("."));
    for arguments in runs {
        let Run { out, err, .. } = leaky.run(&arguments);
        let leak = out
            .lines()
            .chain(err.lines())
            .find(|line| line.contains("hunter2"));
        assert_eq!(
            leak.map(
                |line| &line[line.find("hunter2").unwrap().saturating_sub(150)..]
                    [..157.min(line.len())]
            ),
            None,
            "{arguments}"
        );
    }
    let run = leaky
        .with(
            "gracelint.toml",
            "[[chart]]\nset = { password = \"hunter2\" oops }\n",
        )
        .run(".");
    assert!(run.code == 2 && !run.err.contains("hunter2"), "{}", run.err);
}

#[test]
fn the_committed_schemas_are_current() {
    for name in ["config", "report"] {
        let committed =
            std::fs::read_to_string(repository().join(format!("docs/{name}.schema.json"))).unwrap();
        assert_eq!(
            Project::empty().run(&format!("schema {name}")).out,
            committed,
            "run `gracelint schema {name}` again"
        );
    }
}
