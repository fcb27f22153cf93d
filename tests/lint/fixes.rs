//! `--fix`, `--unsafe-fixes` and `--diff`.

use proptest::prelude::*;

use crate::cases::{AREAS, Case, load, saved};
use crate::project::{CONFIG, MANIFEST, Project, findings, items, service};
use crate::random::for_all;

const FIX_ALL: &str = "--fix --unsafe-fixes";

/// What was fixable is gone, nothing is new, and a second run has nothing to do.
pub fn check_case(case: &Case) {
    let (project, arguments) = (case.project(), case.arguments());
    let before = project.json(arguments);
    let run = project.run(&format!("{arguments} {FIX_ALL} --format json"));
    let after = project.json(arguments);
    assert_eq!(run.json()["findings"], after["findings"], "{}", case.name);
    assert!(
        items(&after["findings"])
            .iter()
            .all(|own| own["fix"].is_null()),
        "{}: {}",
        case.name,
        run.err
    );
    assert!(
        findings(&after)
            .iter()
            .all(|own| findings(&before).contains(own)),
        "{}",
        case.name
    );
    let again = project.run(&format!("{arguments} --diff --unsafe-fixes"));
    assert_eq!((again.code, again.out.as_str()), (0, ""), "{}", case.name);
}

#[test]
fn every_case_is_fixed_without_harm() {
    AREAS
        .into_iter()
        .flat_map(load)
        .filter(|case| !case.is_piped)
        .for_each(|case| check_case(&case));
}

fn overflowing() -> Project {
    Project::service().replacing(MANIFEST, "Seconds: 45", "Seconds: 20 # agreed")
}

/// The changed lines of the diff.
fn changes(project: &Project, flags: &str) -> Vec<String> {
    let diff = project.run(&format!("--diff {flags}")).out;
    diff.lines()
        .filter(|line| {
            line.starts_with(['+', '-']) && !line.starts_with("+++") && !line.starts_with("--- ")
        })
        .map(str::to_owned)
        .collect()
}

#[test]
fn a_diff_writes_nothing_and_exits_1() {
    let project = overflowing();
    assert_eq!(
        changes(&project, ""),
        [
            "-      terminationGracePeriodSeconds: 20 # agreed",
            "+      terminationGracePeriodSeconds: 35 # agreed"
        ]
    );
    assert_eq!(
        (project.run("--diff").code, project.findings(".")),
        (1, vec!["error drain-exceeds-grace".into()])
    );
}

#[test]
fn a_new_hook_and_a_new_drain_raise_the_grace_period_together_and_only_on_request() {
    let project = Project::service()
        .without_hook()
        .replacing(MANIFEST, "      terminationGracePeriodSeconds: 45\n", "")
        .with(CONFIG, "server:\n    port: 8080\n");
    assert_eq!(changes(&project, ""), [""; 0]);
    let expected = [
        "      terminationGracePeriodSeconds: 45",
        "          lifecycle:",
        "            preStop:",
        "              sleep:",
        "                seconds: 10",
        "    shutdown: graceful",
    ];
    assert_eq!(
        changes(&project, "--unsafe-fixes"),
        expected.map(|line| format!("+{line}"))
    );
}

#[test]
fn an_old_cluster_gets_an_exec_sleep() {
    let added = changes(
        &Project::service().without_hook(),
        "--unsafe-fixes --kubernetes-version 1.28",
    );
    assert_eq!(
        added.last().unwrap().trim_start_matches(['+', ' ']),
        r#"command: ["sleep", "10"]"#
    );
}

#[test]
fn json_stays_json() {
    let container = serde_json::json!({"name": "app", "image": "orders", "readinessProbe": {"tcpSocket": {"port": 8080}}});
    let pod = serde_json::json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "orders", "labels": {"app": "orders"}}, "spec": {"containers": [container]}});
    for text in [pod.to_string(), format!("{pod:#}")] {
        let project = Project::service()
            .with(MANIFEST, service()[MANIFEST].split_once("---\n").unwrap().1)
            .with("pod.json", text)
            .replacing(CONFIG, "20s", "30s");
        assert_eq!(project.run(FIX_ALL).code, 0);
        let fixed: serde_json::Value = serde_json::from_str(&project.read("pod.json")).unwrap();
        assert_eq!(
            [
                &fixed["spec"]["terminationGracePeriodSeconds"],
                &fixed["spec"]["containers"][0]["lifecycle"]["preStop"]["sleep"]["seconds"]
            ],
            [45, 10]
        );
    }
}

#[test]
fn a_misnested_key_moves_with_its_unit() {
    let project = Project::service().with(CONFIG, "server:\n  shutdown: graceful\n  lifecycle:\n    timeout-per-shutdown-phase: 15\nspring:\n  main:\n    banner-mode: off\n");
    assert_eq!(project.run(FIX_ALL).code, 0);
    assert_eq!(
        project.read(CONFIG),
        "server:\n  shutdown: graceful\nspring:\n  lifecycle:\n    timeout-per-shutdown-phase: 15s\n  main:\n    banner-mode: off\n"
    );
}

#[test]
fn the_overlay_that_sets_the_value_is_the_one_that_is_edited() {
    let project = load("overlays")
        .into_iter()
        .find(|case| case.name == "kustomize-overlay-breaks")
        .unwrap()
        .project();
    assert_eq!(project.run("--fix").code, 0);
    assert!(
        project
            .read("overlays/dev/fast.yaml")
            .ends_with("Seconds: 35\n")
            && project.read("base/orders.yaml").contains("Seconds: 45\n")
    );
}

#[test]
fn variants_that_want_different_delays_in_their_base_get_the_longest() {
    let balanced =
        "resources: [../k8s]\ncommonAnnotations: {cloud.google.com/neg: '{\"ingress\": true}'}\n";
    let project = Project::service()
        .without_hook()
        .with("k8s/kustomization.yaml", "resources: [orders.yaml]\n")
        .with("dev/kustomization.yaml", "resources: [../k8s]\n")
        .with("prod/kustomization.yaml", balanced);
    assert_eq!(project.run(FIX_ALL).code, 0);
    let fixed = project.read(MANIFEST);
    assert!(
        fixed.matches("lifecycle").count() == 1
            && fixed.contains("seconds: 60")
            && fixed.contains("Seconds: 85"),
        "{fixed}"
    );
}

#[test]
fn what_cannot_be_edited_safely_is_left_with_a_reason() {
    let anchored = Project::service().replacing(
        MANIFEST,
        "Seconds: 45",
        "Seconds: &grace 20\n      activeDeadlineSeconds: *grace",
    );
    let latin_1 = overflowing().with(
        MANIFEST,
        [b"# caf\xe9\n", overflowing().read(MANIFEST).as_bytes()].concat(),
    );
    // With a delay, the app would outlive its proxy.
    let proxied = Project::service().without_hook().replacing(CONFIG, "20s", "4s").replacing(MANIFEST, "    spec:\n", "      annotations: {sidecar.istio.io/inject: 'true', sidecar.istio.io/nativeSidecar: 'false'}\n    spec:\n");
    for (project, reason) in [
        (anchored, "anchor"),
        (latin_1, "not valid UTF-8"),
        (
            Project::service().with(CONFIG, "a: 1\nserver:\n  text\n"),
            "a value of its own",
        ),
        (proxied, "it would cause `sidecar-exits-first`"),
    ] {
        let bytes = || std::fs::read(project.path(MANIFEST)).unwrap();
        let (before, run) = (bytes(), project.run(FIX_ALL));
        assert!(
            run.code == 1 && run.err.contains(reason) && bytes() == before,
            "{}",
            run.err
        );
    }
}

#[test]
fn ignored_findings_are_not_fixed() {
    assert_eq!(
        changes(&overflowing(), "--ignore drain-exceeds-grace"),
        [""; 0]
    );
}

#[cfg(unix)]
#[test]
fn the_file_mode_stays() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::service()
        .with("Dockerfile", "FROM debian\nCOPY run /\nCMD [\"/run\"]\n")
        .with("run", "#!/bin/sh\njava -jar a.jar\n");
    std::fs::set_permissions(project.path("run"), PermissionsExt::from_mode(0o750)).unwrap();
    project.run("--fix");
    assert_eq!(
        (
            project.read("run").as_str(),
            project.path("run").metadata().unwrap().permissions().mode() & 0o777
        ),
        ("#!/bin/sh\nexec java -jar a.jar\n", 0o750)
    );
}

/// A file, a line of the correct service, and what takes its place.
const FAULTS: [(&str, &str, &str); 10] = [
    (MANIFEST, "      terminationGracePeriodSeconds: 45\n", ""),
    (MANIFEST, "Seconds: 45", "Seconds: '45'"),
    (
        MANIFEST,
        "          ports:\n",
        "          terminationGracePeriodSeconds: 60\n          ports:\n",
    ),
    (MANIFEST, "[\"sleep\", \"10\"]", "[\"sleep 10\"]"),
    (
        MANIFEST,
        "          lifecycle:\n            preStop:\n              exec:\n                command: [\"sleep\", \"10\"]\n",
        "",
    ),
    (MANIFEST, "health/liveness", "health"),
    (CONFIG, "server:\n  shutdown: graceful\n", ""),
    (CONFIG, "20s", "50"),
    (
        "Dockerfile",
        "[\"java\", \"-jar\", \"/app/app.jar\"]",
        "java $OPTS \\\n  -jar /app/app.jar",
    ),
    (
        "Dockerfile",
        "[\"java\", \"-jar\", \"/app/app.jar\"]",
        "['java', '-jar', '/app/app.jar']",
    ),
];

/// The only lines that a fix may take away.
const TOUCHABLE: [&str; 6] = [
    "terminationGrace",
    "sleep 10",
    "exec:",
    "path:",
    "timeout-per",
    "ENTRYPOINT",
];

#[test]
fn fixes_parse_settle_and_touch_nothing_else() {
    let saving = prop::sample::select(vec!["", "crlf", "bom", "utf-16 crlf"]);
    for_all(
        60,
        (
            prop::sample::subsequence(FAULTS.to_vec(), 1..5),
            saving,
            any::<bool>(),
            2..7usize,
        ),
        |(faults, how, has_comments, gap)| {
            let mut files = service();
            faults.iter().for_each(|(path, old, new)| {
                drop(files.insert((*path).into(), files[*path].replacen(old, new, 1)))
            });
            for path in [MANIFEST, CONFIG].into_iter().filter(|_| has_comments) {
                let commented = files[path].lines().enumerate().map(|(index, line)| {
                    if index % gap == 0 {
                        format!("# é {index}\n{line}\n")
                    } else {
                        format!("{line}\n")
                    }
                });
                files.insert(path.into(), commented.collect());
            }
            let project = files
                .iter()
                .fold(Project::empty(), |project, (path, text)| {
                    project.with(path, saved(text, how))
                });
            let before = project.findings(".");
            project.run(FIX_ALL);
            assert!(
                project
                    .findings(".")
                    .iter()
                    .all(|left| left == "error misplaced-field" && before.contains(left)),
                "{:?}",
                project.findings(".")
            );
            assert_eq!(project.run("--diff --unsafe-fixes").out, "");
            for (path, old) in &files {
                let bytes = std::fs::read(project.path(path)).unwrap();
                let new = gracelint::source::decode(&bytes);
                assert_eq!(saved(&new, how), bytes, "{path} is saved in another way");
                let mut kept = new.lines();
                let mut untouchable = old
                    .lines()
                    .filter(|line| !TOUCHABLE.iter().any(|word| line.contains(word)));
                assert!(
                    untouchable.all(|line| kept
                        .any(|own| own == line || (line.starts_with('#') && own.trim() == line))),
                    "{path}:\n{new}"
                );
            }
        },
    );
}

#[test]
fn a_unit_is_added_only_where_it_harms_nothing() {
    let timeout = |value: &str| {
        Project::service()
            .replacing(CONFIG, "20s", value)
            .replacing(CONFIG, "server:", "limit: 20\nserver:")
    };
    assert_eq!(
        changes(&timeout("${limit}"), "--unsafe-fixes")[1..],
        ["+    timeout-per-shutdown-phase: ${limit}s"]
    );
    for unclear in ["${limit:30s}", "-1"] {
        assert_eq!(
            timeout(unclear).findings("."),
            ["error unintended-duration"]
        );
        assert_eq!(changes(&timeout(unclear), "--unsafe-fixes"), [""; 0]);
    }
    let json = r#"'{"spring.lifecycle.timeout-per-shutdown-phase": 20}'"#;
    let variable =
        format!("env: [{{name: SPRING_APPLICATION_JSON, value: {json}}}]\n          ports:");
    let project = Project::service().replacing(MANIFEST, "ports:", &variable);
    assert!(changes(&project, "--unsafe-fixes")[1].ends_with(": 20000}'}]"));
}

#[test]
fn a_misnested_drain_is_counted_once() {
    let project = Project::service().with(
        CONFIG,
        "spring.server.shutdown: graceful\nserver.lifecycle.timeout-per-shutdown-phase: 40s\n",
    );
    assert_eq!(project.run(FIX_ALL).code, 0);
    assert!(
        project
            .read(MANIFEST)
            .contains("terminationGracePeriodSeconds: 55\n")
    );
}

#[test]
fn a_misspelt_key_keeps_its_parent() {
    let project = Project::service().replacing(CONFIG, "  shutdown:", "  shutdwn:");
    assert_eq!(
        changes(&project, "--unsafe-fixes"),
        ["-  shutdwn: graceful", "+  shutdown: graceful"]
    );
}

#[test]
fn a_moved_value_keeps_its_quotes_and_one_on_two_lines_stays() {
    let misspelt = |value: &str| {
        Project::service().replacing(
            CONFIG,
            "shutdown-phase: 20s",
            &format!("shutdown-phas: {value}"),
        )
    };
    for (old, new) in [("'20'", "'20s'"), ("\"${WAIT:20s}\"", "\"${WAIT:20s}\"")] {
        let added = format!("+    timeout-per-shutdown-phase: {new}");
        assert!(
            changes(&misspelt(old), "--unsafe-fixes").contains(&added),
            "{old}"
        );
    }
    assert_eq!(
        changes(&misspelt("\"${WAIT:\n    20s}\""), "--unsafe-fixes"),
        [""; 0]
    );
}

#[test]
fn a_short_delay_is_lengthened_where_it_stands() {
    for (old, new) in [
        (r#"["sleep", "2"]"#, r#"["sleep", "5"]"#),
        (
            r#"[sh, -c, "sleep 1; sleep 2"]"#,
            r#"[sh, -c, "sleep 3; sleep 2"]"#,
        ),
    ] {
        let project = Project::service().replacing(MANIFEST, r#"["sleep", "10"]"#, old);
        assert_eq!(
            changes(&project, "--unsafe-fixes")[1..],
            [format!("+                command: {new}")]
        );
    }
}

#[test]
fn a_unit_raises_the_grace_period_by_just_what_it_adds() {
    let changed = changes(
        &Project::service().replacing(CONFIG, "20s", "60"),
        "--unsafe-fixes",
    );
    assert_eq!(changed[1], "+      terminationGracePeriodSeconds: 75");
}

#[test]
fn liveness_is_not_moved_to_a_path_that_security_may_turn_away() {
    let permitting = |path: &str| {
        let source = format!(
            "class S {{ @Bean SecurityFilterChain c(H h) {{ return h.requestMatchers(\"{path}\").permitAll(); }} }}"
        );
        let project = Project::service()
            .replacing(MANIFEST, "health/liveness", "health")
            .with("src/main/java/S.java", source);
        changes(&project, "--unsafe-fixes").len()
    };
    assert_eq!(
        [
            permitting("/actuator/health"),
            permitting("/actuator/health/**")
        ],
        [0, 2]
    );
}
