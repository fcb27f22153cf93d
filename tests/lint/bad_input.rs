//! Input that is damaged, endless or past a limit. The rest of the project is still checked.

use proptest::prelude::*;

use crate::cases::{AREAS, load};
use crate::project::{CONFIG, MANIFEST, Project, findings, items, text};
use crate::random::for_all;

const HEAD: &str = "apiVersion: v1\nkind: ConfigMap\n";

/// It has one finding of its own, which must survive whatever is added.
fn beside_a_fault() -> Project {
    Project::service().without_hook()
}

#[test]
fn each_is_refused_with_its_cause() {
    let bomb: String = (1..12)
        .map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(10)))
        .collect();
    let doubling = (0..30).fold(beside_a_fault(), |project, n| {
        project.with(
            &format!("o{n}/kustomization.yaml"),
            format!("resources: [../o{0}, ../o{0}/]", n + 1),
        )
    });
    let with = |path, bytes: &[u8]| beside_a_fault().with(path, bytes);
    for (project, cause) in [
        (with("x.yaml", format!("{HEAD}data: {}", "[".repeat(100_000)).as_bytes()), "limit of 255"),
        (with("x.yaml", format!("{HEAD}a0: &a0 x\n{bomb}").as_bytes()), "aliases expand"),
        (with("x.yaml", format!("{HEAD}data:\n\ta: b\n").as_bytes()), "tabs"),
        (with("x.yaml", b"apiVersion: apps/v1\nkind: deployment\n"), "spelt `Deployment`"),
        (
            with("x.yaml", &HEAD.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()),
            "byte order mark",
        ),
        (with("x.yaml", HEAD.replace('\n', "\r").as_bytes()), "CR alone"),
        (
            with(
                "x.yaml",
                b"apiVersion: app/v1\nkind: Deployment\nspec: {template: {spec: {containers: []}}}\n",
            ),
            "in this `apiVersion`",
        ),
        (with("x/Dockerfile", b"\x89PNG\0\0"), "binary"),
        (with("x/Dockerfile", b"FROM a\nCMDD b\n"), "not a Dockerfile instruction"),
        (with("x/Dockerfile", &vec![b'#'; 17 << 20]), "limit of 16 MiB"),
        (
            with("x/pom.xml", format!("{}{}", "<a>".repeat(9000), "</a>".repeat(9000)).as_bytes()),
            "limit of 255",
        ),
        (with("x/src/main/resources/application.yml", b"spring:\n  a: 1\n b: 2\n"), "invalid YAML"),
        (with("x/src/main/resources/application.properties", b"\0GITCRYPT\0"), "encrypted"),
        (
            with("a/kustomization.yaml", b"resources: [../b]")
                .with("b/kustomization.yaml", "resources: [../a]"),
            "leads back",
        ),
        (
            with(
                "a/kustomization.yaml",
                b"patches:\n- patch: '{apiVersion: v1, kind: Pod, metadata: {name: p}}'",
            ),
            "not among its resources",
        ),
        (with("a/kustomization.yaml", b"resources: [../../../../etc/hostname]"), "outside the root"),
        (doubling.with("o30/kustomization.yaml", "resources: []"), "passes the limit"),
    ] {
        let report = project.json(".");
        let messages: Vec<&str> =
            items(&report["findings"]).iter().map(|own| text(&own["message"])).collect();
        assert!(
            messages.len() == 2 && messages.iter().any(|message| message.contains(cause)),
            "{cause}: {messages:?}"
        );
        assert!(findings(&report).contains(&"warning missing-prestop".into()));
    }
}

#[test]
fn cycles_end_as_unknown() {
    let parent = |name: &str, other: &str| {
        format!(
            "<project><parent><groupId>g</groupId><artifactId>{other}</artifactId></parent><artifactId>{name}</artifactId><version>${{project.version}}</version></project>"
        )
    };
    let project = beside_a_fault()
        .replacing(CONFIG, "20s", "${a}\n    x: 1")
        .replacing(CONFIG, "server:", "a: ${b}${b}\nb: ${a}${a}\nspring.config.import: classpath:application.yml\nspring.profiles.group.default: default\nserver:")
        .with("Dockerfile", "FROM debian\nCOPY run /\nCMD [\"/run\"]\n")
        .with("run", "#!/bin/sh\nexec /run\n")
        .with("src/main/java/A.java", "class A { static final long X = Y, Y = X; @PreDestroy void a() { b(); } void b() { a(); b(); Thread.sleep(X); } }")
        .with("a/pom.xml", parent("a", "b"))
        .with("b/pom.xml", parent("b", "a"))
        .with("g/build.gradle", "apply from: 'build.gradle'\ndef a = \"$a$a\"");
    let own = &project.json(".")["workloads"][0]["containers"][0];
    assert!(
        own["signal"] == "unknown"
            && own["drain_timeout_seconds"].is_null()
            && text(&own["steps"][0]["note"]).contains("cycle"),
        "{own}"
    );
}

#[cfg(unix)]
#[test]
fn links_and_pipes_neither_hang_nor_leave_the_root() {
    use std::os::unix::fs::symlink;
    let (project, outside) = (
        beside_a_fault(),
        Project::empty().with("Dockerfile", "FROM debian\nCMD java -jar a.jar\n"),
    );
    for (target, link) in [
        (project.path(""), "k8s/loop"),
        (project.path("self.yaml"), "self.yaml"),
        (outside.path(""), "out"),
        (outside.path("Dockerfile"), "k8s/Dockerfile"),
    ] {
        symlink(target, project.path(link)).unwrap();
    }
    assert!(
        std::process::Command::new("mkfifo")
            .arg(project.path("pipe.yaml"))
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(
        project.findings("."),
        ["warning missing-prestop", "warning unreadable-input"]
    );
    assert_eq!(project.run("pipe.yaml").code, 2);
}

#[test]
fn foreign_comments_paths_and_long_lines_change_nothing() {
    let manifest = beside_a_fault().read(MANIFEST).replace(
        "name: app\n",
        &format!("name: app # {}\n", "x".repeat(1 << 20)),
    );
    let project = Project::empty().with(
        "ma boutique/订单.YAML",
        [b"# caf\xe9 \xb6\xa9\xb5\xa5\n", manifest.as_bytes()].concat(),
    );
    assert_eq!(project.findings("."), ["warning missing-prestop"]);
    assert!(project.run(".").out.len() < 2000);
}

const SPLINTERS: [&str; 24] = [
    "\"",
    "'",
    "\n",
    "\t",
    ": ",
    "- ",
    "{",
    "}",
    "[",
    "]",
    "(",
    ")",
    "${",
    "$(",
    "{{",
    "\\",
    "#",
    "é",
    "&a ",
    "*a",
    "@",
    "<<",
    "-1",
    "99999999999999999999",
];

#[test]
fn no_damage_makes_it_panic_or_mislocate() {
    let cases: Vec<_> = AREAS.into_iter().flat_map(load).collect();
    let damage = (
        any::<prop::sample::Index>(),
        any::<prop::sample::Index>(),
        0..12usize,
        prop::sample::select(SPLINTERS.to_vec()),
    );
    for_all(
        150,
        (0..cases.len(), prop::collection::vec(damage, 1..5)),
        |(case, damages)| {
            let mut files = cases[case].files.clone();
            for (file, place, length, splinter) in damages {
                let count = files.len();
                let text = files.values_mut().nth(file.index(count)).unwrap();
                let start = text.floor_char_boundary(place.index(text.len() + 1));
                text.replace_range(start..text.floor_char_boundary(start + length), splinter);
            }
            let project = Project::of(&files);
            let run = project.run(
            "--fix --unsafe-fixes --output json=report.out --output sarif=sarif.out --output html=page.out",
        );
            assert!(
                !run.out.contains("Failed to read")
                    && (run.code < 2
                        || run.err.contains("nothing to check")
                        || run.err.contains("gracelint.toml")),
                "{}",
                run.err
            );
        },
    );
}

#[test]
fn long_source_and_config_are_bounded() {
    let source = |body: String| {
        Project::service().with(
            "src/main/java/A.java",
            format!("@Component class A {{ @PreDestroy void a() {{ {body} }} }}"),
        )
    };
    let report = source("Thread.sleep(1);".repeat(20_000)).json(".");
    assert_eq!(
        report["workloads"][0]["containers"][0]["certain_seconds"],
        11
    );
    assert_eq!(
        source(" ".repeat(17 << 20)).findings("."),
        ["warning unreadable-input"]
    );
    let groups = (0..5000)
        .map(|number| format!("management.endpoint.health.group.g{number}.include=ping\n"));
    let project = Project::service().with(
        "src/main/resources/application.properties",
        groups.collect::<String>(),
    );
    assert_eq!(project.findings("."), [""; 0]);
}
