//! Tests of input that is damaged, endless or past a limit. The rest must still be checked.

use proptest::prelude::*;
use proptest::sample::{self, Index};

use crate::random::for_all;
use crate::support::archive::Files;
use crate::support::case::self_contained_cases;
use crate::support::project::{CONFIG, MANIFEST, Project, assert_contains};
use crate::support::report::{first_container, has_finding, items, text};

/// The lines that make a YAML file look like a manifest, so that gracelint tries to read it.
const CONFIG_MAP: &str = "apiVersion: v1\nkind: ConfigMap\n";

const MEBIBYTE: usize = 1 << 20;

/// A number of bytes that passes gracelint's limit for one file.
const OVERSIZE: usize = 17 * MEBIBYTE;

/// Asserts that the service without its hook keeps that finding, and has one more with this cause.
#[track_caller]
fn assert_refused(project: &Project, cause: &str) {
    let report = project.json(".");
    let findings = items(&report["findings"]);
    let messages: Vec<&str> = findings
        .iter()
        .map(|finding| text(&finding["message"]))
        .collect();

    assert_eq!(messages.len(), 2, "{messages:?}");
    assert_contains(&messages.join("\n"), cause);
    assert!(has_finding(&report, "warning missing-prestop"));
}

/// Asserts that one added file is refused with this cause, and that the rest is still checked.
#[track_caller]
fn assert_file_refused(path: &str, bytes: impl AsRef<[u8]>, cause: &str) {
    assert_refused(&Project::service_without_hook().with(path, bytes), cause);
}

#[test]
fn a_malformed_manifest_is_refused_with_its_cause() {
    let indented_by_tab = format!("{CONFIG_MAP}data:\n\ta: b\n");
    assert_file_refused("x.yaml", indented_by_tab, "tabs");

    let lower_case_kind = "apiVersion: apps/v1\nkind: deployment\n";
    assert_file_refused("x.yaml", lower_case_kind, "spelt `Deployment`");

    let misspelt_group =
        "apiVersion: app/v1\nkind: Deployment\nspec: {template: {spec: {containers: []}}}\n";
    assert_file_refused("x.yaml", misspelt_group, "in this `apiVersion`");

    let unmarked_utf_16: Vec<u8> = CONFIG_MAP
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_file_refused("x.yaml", unmarked_utf_16, "byte order mark");

    assert_file_refused("x.yaml", CONFIG_MAP.replace('\n', "\r"), "CR alone");
}

#[test]
fn a_malformed_dockerfile_is_refused_with_its_cause() {
    let path = "x/Dockerfile";
    assert_file_refused(path, b"\x89PNG\0\0", "binary");
    assert_file_refused(path, "FROM a\nCMDD b\n", "not a Dockerfile instruction");
    assert_file_refused(path, "#".repeat(OVERSIZE), "limit of 16 MiB");
}

#[test]
fn a_malformed_config_is_refused_with_its_cause() {
    let yaml = "x/src/main/resources/application.yml";
    assert_file_refused(yaml, "spring:\n  a: 1\n b: 2\n", "invalid YAML");

    let properties = "x/src/main/resources/application.properties";
    assert_file_refused(properties, "\0GITCRYPT\0", "encrypted");
}

#[test]
fn deep_nesting_is_refused() {
    let yaml = format!("{CONFIG_MAP}data: {}", "[".repeat(100_000));
    assert_file_refused("x.yaml", yaml, "limit of 255");

    let xml = "<a>".repeat(9000) + &"</a>".repeat(9000);
    assert_file_refused("x/pom.xml", xml, "limit of 255");
}

#[test]
fn aliases_that_grow_tenfold_at_each_level_are_refused() {
    let mut yaml = format!("{CONFIG_MAP}a0: &a0 x\n");
    for level in 1..12 {
        let aliases = format!("*a{},", level - 1).repeat(10);
        yaml += &format!("a{level}: &a{level} [{aliases}]\n");
    }

    assert_file_refused("x.yaml", yaml, "aliases expand");
}

#[test]
fn a_kustomization_that_cannot_be_built_is_refused_with_its_cause() {
    let path = "a/kustomization.yaml";

    let stray_patch = "patches:\n- patch: '{apiVersion: v1, kind: Pod, metadata: {name: p}}'";
    assert_file_refused(path, stray_patch, "not among its resources");

    let outside = "resources: [../../../../elsewhere/app.yaml]";
    assert_file_refused(path, outside, "outside the root");

    let cycle = Project::service_without_hook()
        .with(path, "resources: [../b]")
        .with("b/kustomization.yaml", "resources: [../a]");
    assert_refused(&cycle, "leads back");
}

#[test]
fn overlays_that_double_at_each_level_are_refused() {
    let project = Project::service_without_hook().with("o30/kustomization.yaml", "resources: []");
    for level in 0..30 {
        let next = format!("../o{}", level + 1);
        let kustomization = format!("resources: [{next}, {next}/]");
        project.write(&format!("o{level}/kustomization.yaml"), kustomization);
    }

    assert_refused(&project, "passes the limit");
}

/// Returns a POM with this parent, and with a version that refers to itself.
fn pom_with_parent(name: &str, parent: &str) -> String {
    format!(
        "<project><parent><groupId>g</groupId><artifactId>{parent}</artifactId></parent>\
         <artifactId>{name}</artifactId><version>${{project.version}}</version></project>"
    )
}

#[test]
fn cycles_end_as_unknown() {
    let cyclic_settings = "\
a: ${b}${b}
b: ${a}${a}
spring.config.import: classpath:application.yml
spring.profiles.group.default: default
server:";
    let cyclic_code = "class A { static final long X = Y, Y = X; \
        @PreDestroy void a() { b(); } void b() { a(); b(); Thread.sleep(X); } }";
    let cyclic_build = "apply from: 'build.gradle'\ndef a = \"$a$a\"";
    let project = Project::service_without_hook()
        .replacing(CONFIG, "20s", "${a}\n    x: 1")
        .replacing(CONFIG, "server:", cyclic_settings)
        .with("Dockerfile", "FROM debian\nCOPY run /\nCMD [\"/run\"]\n")
        .with("run", "#!/bin/sh\nexec /run\n")
        .with("src/main/java/A.java", cyclic_code)
        .with("a/pom.xml", pom_with_parent("a", "b"))
        .with("b/pom.xml", pom_with_parent("b", "a"))
        .with("g/build.gradle", cyclic_build);

    let report = project.json(".");

    let container = first_container(&report);
    assert_eq!(container["signal"], "unknown");
    assert!(container["drain_timeout_seconds"].is_null(), "{container}");
    assert_contains(text(&container["steps"][0]["note"]), "cycle");
}

#[cfg(unix)]
#[test]
fn links_and_pipes_neither_hang_nor_leave_the_root() {
    use std::os::unix::fs::symlink;
    use std::process::Command;

    let project = Project::service_without_hook();
    let outside = Project::empty().with("Dockerfile", "FROM debian\nCMD java -jar a.jar\n");
    symlink(project.root(), project.path("k8s/loop")).unwrap();
    symlink(project.path("self.yaml"), project.path("self.yaml")).unwrap();
    symlink(outside.root(), project.path("out")).unwrap();
    symlink(outside.path("Dockerfile"), project.path("k8s/Dockerfile")).unwrap();
    let mkfifo = Command::new("mkfifo")
        .arg(project.path("pipe.yaml"))
        .status();
    assert!(mkfifo.unwrap().success());

    // The pipe and the three links that lead nowhere or outside are named, and nothing is read.
    let report = project.json(".");
    assert_eq!(items(&report["coverage"]["unchecked"]).len(), 4);
    assert_eq!(report["coverage"]["standalone"], 0);
    assert!(has_finding(&report, "warning missing-prestop"));
    assert!(has_finding(&report, "warning unreadable-input"));
    assert_eq!(project.run("pipe.yaml").code, 2);
}

#[test]
fn foreign_comments_paths_and_long_lines_change_nothing() {
    let long_line = format!("name: app # {}\n", "x".repeat(MEBIBYTE));
    let service = Project::service_without_hook().replacing(MANIFEST, "name: app\n", &long_line);
    // The comment is in Latin-1 and then in GBK.
    let mut manifest = b"# caf\xe9 \xb6\xa9\xb5\xa5\n".to_vec();
    manifest.extend(service.read_bytes(MANIFEST));
    let project = Project::empty().with("ma boutique/订单.YAML", manifest);

    assert_eq!(project.findings("."), ["warning missing-prestop"]);
    assert!(
        project.run(".").stdout.len() < 2000,
        "the long line is printed whole"
    );
}

/// Makes the service with a bean that runs these statements at shutdown.
fn with_teardown(statements: &str) -> Project {
    let source = format!("@Component class A {{ @PreDestroy void a() {{ {statements} }} }}");
    Project::service().with("src/main/java/A.java", source)
}

#[test]
fn only_so_many_sleeps_are_counted() {
    let report = with_teardown(&"Thread.sleep(1);".repeat(20_000)).json(".");

    // These are the hook's 10 s and the first 1000 sleeps.
    assert_eq!(first_container(&report)["certain_seconds"], 11);
}

#[test]
fn an_oversize_source_file_is_reported() {
    let project = with_teardown(&" ".repeat(OVERSIZE));
    assert_eq!(project.findings("."), ["warning unreadable-input"]);
}

#[test]
fn thousands_of_health_groups_are_no_problem() {
    let groups: String = (0..5000)
        .map(|number| format!("management.endpoint.health.group.g{number}.include=ping\n"))
        .collect();
    let project = Project::service().with("src/main/resources/application.properties", groups);

    assert_eq!(project.findings("."), [""; 0]);
}

/// Bits of text that mean something to one of the parsers.
const FRAGMENTS: &[&str] = &[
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

/// The replacement of a few bytes, somewhere in a project, by one of the [`FRAGMENTS`].
#[derive(Debug)]
struct Damage {
    file: Index,
    offset: Index,
    length: usize,
    fragment: &'static str,
}

impl Damage {
    fn strategy() -> impl Strategy<Value = Self> {
        let parts = (
            any::<Index>(),
            any::<Index>(),
            0..12_usize,
            sample::select(FRAGMENTS),
        );
        parts.prop_map(|(file, offset, length, fragment)| Self {
            file,
            offset,
            length,
            fragment,
        })
    }

    fn apply(&self, files: &mut Files) {
        let file = self.file.index(files.len());
        let text = files.values_mut().nth(file).unwrap();

        let start = text.floor_char_boundary(self.offset.index(text.len() + 1));
        let end = text.floor_char_boundary(start + self.length);
        text.replace_range(start..end, self.fragment);
    }
}

#[test]
fn no_damage_makes_it_panic_or_mislocate() {
    let cases = self_contained_cases();
    let damages = prop::collection::vec(Damage::strategy(), 1..5);

    for_all(150, (0..cases.len(), damages), |(case, damages)| {
        let mut files = cases[case].files.clone();
        for damage in damages {
            damage.apply(&mut files);
        }
        assert_survives(&Project::of(&files));
    });
}

/// Runs the fixes and the richest formats. The run itself fails the test if gracelint panics.
fn assert_survives(project: &Project) {
    let run = project.run(
        "--fix --unsafe-fixes --output json=report.out --output sarif=sarif.out \
         --output html=page.out",
    );

    // miette prints this in place of a snippet when a label lies outside its file.
    assert!(!run.stdout.contains("Failed to read"), "{}", run.stdout);

    let has_reason_to_stop =
        run.stderr.contains("nothing to check") || run.stderr.contains("gracelint.toml");
    assert!(run.code < 2 || has_reason_to_stop, "{}", run.stderr);
}
