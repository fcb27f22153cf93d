//! The cases in `tests/cases`. Each starts at `=== name`, and changes the correct service of `service.txt`.
//!
//! ```text
//! run:     arguments (default `.`)
//! stdin:   a file of the case to pipe in
//! save:    crlf, bom or utf-16: how every file is saved
//! without: files of the service that it does not have
//! expect:  LEVEL[|LEVEL] RULE [PATH[:LINE]]...   one finding labels all these places
//! allow:   RULE                                  may or may not be reported
//! quiet:   PREFIX                                no error or warning labels a path under it
//! model:   WORKLOAD KEY=VALUE...                 the workload, or one of its containers, has these
//! -- PATH --           a whole file
//! -- PATH < BASE --    a file of the service, edited: `@LINE`, then the lines to remove (-) and to add (+)
//! ```
//!
//! Any other error or warning fails the case.

use serde_json::Value;

use crate::project::{Files, Project, Run, items, repository, service, split_files, text};

pub struct Case {
    pub name: String,
    header: Vec<(String, String)>,
    pub files: Files,
}

fn edited(base: &str, edits: &str) -> String {
    let (lines, mut result, mut done): (Vec<&str>, _, _) = (base.lines().collect(), Vec::new(), 0);
    for (mark, rest) in edits.lines().map(|line| line.split_at(1)) {
        match mark {
            "@" => {
                let next = rest.parse::<usize>().unwrap() - 1;
                result.extend(&lines[std::mem::replace(&mut done, next)..next]);
            }
            "-" => (done, ()) = (done + 1, assert_eq!(lines[done], rest)),
            _ => result.push(rest),
        }
    }
    result
        .iter()
        .chain(&lines[done..])
        .flat_map(|line| [*line, "\n"])
        .collect()
}

pub fn load(area: &str) -> Vec<Case> {
    let all =
        std::fs::read_to_string(repository().join(format!("tests/cases/{area}.txt"))).unwrap();
    let case = |body: &str| {
        let (name, body) = body.split_once('\n').unwrap();
        let header = body
            .lines()
            .take_while(|line| !line.starts_with("-- "))
            .filter_map(|line| line.split_once(':'));
        let mut case = Case {
            name: name.into(),
            header: header
                .map(|(key, value)| (key.into(), value.trim().into()))
                .collect(),
            files: service(),
        };
        for path in case.values("without").join(" ").split_whitespace() {
            case.files.remove(path);
        }
        case.files.extend(
            split_files(&format!("{body}\n"))
                .into_iter()
                .map(|(title, body)| match title.split_once(" < ") {
                    Some((path, base)) => (path.into(), edited(&service()[base], &body)),
                    None => (title, body),
                }),
        );
        case
    };
    format!("\n{}", all.trim_end())
        .split("\n=== ")
        .skip(1)
        .map(case)
        .collect()
}

/// Every area that needs no other program.
pub const AREAS: [&str; 12] = [
    "recipes",
    "signal",
    "hook",
    "budget",
    "application",
    "code",
    "probes",
    "platform",
    "linking",
    "overlays",
    "input",
    "policy",
];

impl Case {
    pub fn values(&self, key: &str) -> Vec<&str> {
        self.header
            .iter()
            .filter(|(own, _)| own == key)
            .map(|(_, value)| value.as_str())
            .collect()
    }

    pub fn arguments(&self) -> &str {
        self.values("run").first().unwrap_or(&".")
    }

    pub fn project(&self) -> Project {
        let save = self.values("save").join(" ");
        self.files
            .iter()
            .fold(Project::empty(), |project, (path, text)| {
                project.with(path, saved(text, &save))
            })
    }

    fn problems(&self) -> Vec<String> {
        let input: String = self
            .values("stdin")
            .iter()
            .map(|name| self.files[*name].as_str())
            .collect();
        let project = self.project();
        let run = Run::of(
            &mut project.command(&format!("{} --format json", self.arguments())),
            input.as_bytes(),
        );
        let report = run.json();
        let findings = items(&report["findings"]);
        let (mut problems, mut known) = (Vec::new(), self.values("allow"));
        for line in self.values("expect") {
            let [levels, rule, places @ ..] = &line.split(' ').collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            known.extend((*levels != "note").then_some(*rule));
            let is_it = |own: &Value| {
                own["rule"] == *rule
                    && levels.contains(text(&own["severity"]))
                    && places.iter().all(|place| labels(own, place))
            };
            problems
                .extend((!findings.iter().any(is_it)).then(|| {
                    format!("wanted {line}, got {:?}", crate::project::findings(&report))
                }));
        }
        let failing: Vec<&Value> = findings
            .iter()
            .filter(|own| own["severity"] != "note")
            .collect();
        for own in &failing {
            let is_loud = locations(own).any(|at| {
                self.values("quiet")
                    .iter()
                    .any(|prefix| text(&at["path"]).starts_with(prefix))
            });
            problems.extend(
                (is_loud || !known.contains(&text(&own["rule"])))
                    .then(|| format!("unexpected {}: {}", own["rule"], own["message"])),
            );
        }
        for line in self.values("model") {
            let (name, pairs) = line.split_once(' ').unwrap();
            let workloads = items(&report["workloads"])
                .iter()
                .filter(|own| own["name"] == name);
            let mut rows = workloads.flat_map(|workload| {
                items(&workload["containers"])
                    .iter()
                    .map(move |container| [container, workload])
            });
            let holds = |row: [&Value; 2]| {
                let value = |key| {
                    row.iter()
                        .find_map(|part| part.get(key))
                        .map(|value| value.as_str().map_or(value.to_string(), str::to_owned))
                };
                pairs
                    .split(' ')
                    .filter_map(|pair| pair.split_once('='))
                    .all(|(key, wanted)| value(key).as_deref() == Some(wanted))
            };
            problems.extend(
                (!rows.any(holds)).then(|| format!("wanted {line}, got {}", report["workloads"])),
            );
        }
        problems.extend(
            (run.code != i32::from(!failing.is_empty())).then(|| format!("exit code {}", run.code)),
        );
        problems
    }
}

pub fn saved(text: &str, how: &str) -> Vec<u8> {
    let mark = if how.contains("bom") || how.contains("utf-16") {
        "\u{feff}"
    } else {
        ""
    };
    let text = format!(
        "{mark}{}",
        if how.contains("crlf") {
            text.replace('\n', "\r\n")
        } else {
            text.into()
        }
    );
    if how.contains("utf-16") {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else {
        text.into_bytes()
    }
}

fn locations(finding: &Value) -> impl Iterator<Item = &Value> {
    std::iter::once(finding)
        .chain(items(&finding["related"]))
        .map(|labelled| &labelled["location"])
}

fn labels(finding: &Value, place: &str) -> bool {
    let (path, line) = place.split_once(':').map_or((place, None), |(path, line)| {
        (path, line.parse::<u64>().ok())
    });
    locations(finding).any(|at| {
        let [first, last] = ["line", "end_line"].map(|key| at[key].as_u64().unwrap());
        // A span over a whole object points at nothing.
        at["path"] == path
            && line.is_none_or(|line| (first..=last).contains(&line) && last < first + 8)
    })
}

pub fn check(area: &str) {
    let cases = load(area);
    let problems: Vec<String> = cases
        .iter()
        .flat_map(|case| {
            case.problems()
                .into_iter()
                .map(|problem| format!("{}: {problem}", case.name))
        })
        .collect();
    assert!(
        !cases.is_empty() && problems.is_empty(),
        "{}",
        problems.join("\n")
    );
}

#[test]
fn every_case_holds() {
    AREAS.into_iter().for_each(check);
}

#[test]
fn windows_line_ends_and_encodings_change_no_report() {
    for case in AREAS
        .into_iter()
        .flat_map(load)
        .filter(|case| case.values("save").is_empty() && case.values("stdin").is_empty())
        .step_by(3)
    {
        let clean = case.project().json(case.arguments());
        for how in ["crlf bom", "utf-16 crlf"] {
            let resaved = case
                .files
                .iter()
                .filter(|(path, _)| !path.starts_with(".git"));
            let project = resaved.fold(case.project(), |project, (path, text)| {
                project.with(path, saved(text.trim_end_matches('\n'), how))
            });
            assert_eq!(
                project.json(case.arguments())["findings"],
                clean["findings"],
                "{} as {how}",
                case.name
            );
        }
    }
}
