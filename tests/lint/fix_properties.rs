//! Checks what must hold of every fix: it works, it settles, and it touches nothing else.

use proptest::prelude::*;
use proptest::{option, sample};

use crate::fixes::FIX_ALL;
use crate::random::for_all;
use crate::support::archive::Files;
use crate::support::case::{Case, self_contained_cases};
use crate::support::encoding::{Encoding, decode};
use crate::support::project::{CONFIG, HOOK, MANIFEST, Project, service};
use crate::support::report::{findings, items};

#[test]
fn every_case_is_fixed_without_harm() {
    for case in self_contained_cases() {
        // Piped manifests have no file to fix.
        if case.header.stdin.is_none() {
            assert_fixes_do_no_harm(&case);
        }
    }
}

/// Asserts that what was fixable is gone, that nothing is new, and that a second run is idle.
pub(crate) fn assert_fixes_do_no_harm(case: &Case) {
    let name = &case.name;
    let arguments = case.arguments();
    let project = case.project();

    let before = findings(&project.json(arguments));
    let fixing = project.run(&format!("{arguments} {FIX_ALL} --format json"));
    let after = project.json(arguments);

    assert_eq!(
        fixing.json()["findings"],
        after["findings"],
        "{name}: the run that fixes does not report what is left"
    );
    for finding in items(&after["findings"]) {
        let is_fixable = !finding["fix"].is_null();
        assert!(!is_fixable, "{name}: a fix is left: {}", fixing.stderr);
    }
    for finding in findings(&after) {
        assert!(before.contains(&finding), "{name}: `{finding}` is new");
    }

    let again = project.run(&format!("{arguments} --diff --unsafe-fixes"));
    assert_eq!(again.stdout, "", "{name}: the fixes do not settle");
    assert_eq!(again.code, 0, "{name}");
}

/// A way to break the correct service that has a fix.
#[derive(Clone, Debug)]
struct Fault {
    path: &'static str,
    correct: &'static str,
    faulty: &'static str,
}

const EXEC_FORM: &str = r#"["java", "-jar", "/app/app.jar"]"#;

const FAULTS: &[Fault] = &[
    Fault {
        path: MANIFEST,
        correct: "      terminationGracePeriodSeconds: 45\n",
        faulty: "",
    },
    Fault {
        path: MANIFEST,
        correct: "Seconds: 45",
        faulty: "Seconds: '45'",
    },
    Fault {
        path: MANIFEST,
        correct: "          ports:\n",
        faulty: "          terminationGracePeriodSeconds: 60\n          ports:\n",
    },
    Fault {
        path: MANIFEST,
        correct: r#"["sleep", "10"]"#,
        faulty: r#"["sleep 10"]"#,
    },
    Fault {
        path: MANIFEST,
        correct: HOOK,
        faulty: "",
    },
    Fault {
        path: MANIFEST,
        correct: "health/liveness",
        faulty: "health",
    },
    Fault {
        path: CONFIG,
        correct: "server:\n  shutdown: graceful\n",
        faulty: "",
    },
    Fault {
        path: CONFIG,
        correct: "20s",
        faulty: "50",
    },
    Fault {
        path: "Dockerfile",
        correct: EXEC_FORM,
        faulty: "java $OPTS \\\n  -jar /app/app.jar",
    },
    Fault {
        path: "Dockerfile",
        correct: EXEC_FORM,
        faulty: "['java', '-jar', '/app/app.jar']",
    },
];

/// A fix of one of the [`FAULTS`] may change or remove only a line that has one of these words.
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
    let faults = sample::subsequence(FAULTS, 1..5);
    let encodings =
        sample::select(vec!["", "crlf", "bom", "utf-16 crlf"]).prop_map(Encoding::parse);
    let comment_spacings = option::of(2..7_usize);

    let inputs = (faults, encodings, comment_spacings);
    for_all(60, inputs, |(faults, encoding, comment_spacing)| {
        let mut files = service_with(&faults);
        if let Some(spacing) = comment_spacing {
            for path in [MANIFEST, CONFIG] {
                files.insert(path.to_owned(), with_comments(&files[path], spacing));
            }
        }
        assert_fixed_cleanly(&files, encoding);
    });
}

/// Returns the service with these faults. Of two that change the same text, the first counts.
fn service_with(faults: &[Fault]) -> Files {
    let mut files = service();
    for fault in faults {
        let text = files.get_mut(fault.path).unwrap();
        *text = text.replacen(fault.correct, fault.faulty, 1);
    }
    files
}

/// Returns YAML with a comment before every `spacing` lines. The comments are not ASCII.
fn with_comments(yaml: &str, spacing: usize) -> String {
    let mut commented = String::new();
    for (index, line) in yaml.split_inclusive('\n').enumerate() {
        if index % spacing == 0 {
            commented += &format!("# é {index}\n");
        }
        commented += line;
    }
    commented
}

fn assert_fixed_cleanly(files: &Files, encoding: Encoding) {
    let project = Project::encoded(files, encoding);
    let before = project.findings(".");

    project.run(FIX_ALL);

    // A misplaced field is the only one of the faults that sometimes has no fix.
    for finding in project.findings(".") {
        assert_eq!(finding, "error misplaced-field");
        assert!(before.contains(&finding), "`{finding}` is new");
    }
    assert_eq!(project.run("--diff --unsafe-fixes").stdout, "");

    for (path, original) in files {
        let bytes = project.read_bytes(path);
        let fixed = decode(&bytes);
        assert_eq!(
            encoding.encode(&fixed),
            bytes,
            "{path} is saved in another way"
        );
        assert!(keeps_other_lines(original, &fixed), "{path}:\n{fixed}");
    }
}

/// Says whether every line that is not [`TOUCHABLE`] is still there, in its order.
fn keeps_other_lines(original: &str, fixed: &str) -> bool {
    let mut remaining = fixed.lines();
    for line in original.lines() {
        if TOUCHABLE.iter().any(|word| line.contains(word)) {
            continue;
        }

        // A comment may have been indented along with the lines around it.
        let is_comment = line.starts_with('#');
        if !remaining.any(|kept| kept == line || (is_comment && kept.trim() == line)) {
            return false;
        }
    }
    true
}
