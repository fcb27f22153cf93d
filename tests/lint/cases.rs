//! The cases of `tests/cases`, for the tests that run on all of them.

use crate::project::{Files, Project};
use crate::support::case;
use crate::support::encoding::Encoding;

pub struct Case {
    pub name: String,
    pub files: Files,
    pub is_piped: bool,
    arguments: String,
    save: Encoding,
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

pub fn load(area: &str) -> Vec<Case> {
    let mut cases = Vec::new();
    for name in case::names() {
        if let Some(short) = name.strip_prefix(&format!("{area}/")) {
            let case = case::Case::load(&name);
            cases.push(Case {
                name: short.into(),
                arguments: case.arguments().into(),
                is_piped: case.header.stdin.is_some(),
                save: case.header.save,
                files: case.files,
            });
        }
    }
    cases
}

impl Case {
    pub fn arguments(&self) -> &str {
        &self.arguments
    }

    pub fn project(&self) -> Project {
        self.files
            .iter()
            .fold(Project::empty(), |project, (path, text)| {
                project.with(path, self.save.encode(text))
            })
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

#[test]
fn windows_line_ends_and_encodings_change_no_report() {
    for case in AREAS
        .into_iter()
        .flat_map(load)
        .filter(|case| case.save == Encoding::default() && !case.is_piped)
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
