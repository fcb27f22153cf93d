//! What the files of a Python project say: the commands that it installs, and the versions that it
//! pins.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::Version;
use crate::source::Store;
use crate::syntax::{lines, range_of};

/// The files in which a project declares its commands.
const DECLARING_FILES: [&str; 3] = ["pyproject.toml", "setup.cfg", "setup.py"];

/// The files that list a project's dependencies. Those with the exact versions come first.
const REQUIREMENT_FILES: [&str; 13] = [
    "uv.lock",
    "poetry.lock",
    "pdm.lock",
    "requirements.txt",
    "requirements-prod.txt",
    "requirements/production.txt",
    "requirements/prod.txt",
    "requirements/base.txt",
    "pyproject.toml",
    "Pipfile",
    "Pipfile.lock",
    "setup.cfg",
    "setup.py",
];

/// `NAME = MODULE:FUNCTION`, with the quotes of any of the declaring files.
static CONSOLE_SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"([\w.-]+)["']?\s*=\s*["']?([A-Za-z_][\w.]*):([A-Za-z_]\w*)"#)
        .expect("the pattern is valid")
});

/// What follows a package's name where a range allows only one major version.
static ONE_MAJOR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^(?:\[[^\]]*\])? *(?:~=|==|= *["'](?:\^|~=?)) *(\d+)\."#)
        .expect("the pattern is valid")
});

/// What follows a package's name where its version is pinned: `==2.0` in a requirement, `= "2.0"`
/// or `= "==2.0"` in TOML, or the next line in a lock file.
static PIN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^(?:(?:\[[^\]]*\])?\s*==\s*|\s*=\s*["']=*|"\nversion = ")(\d+\.\d+\.\d[\d.]*)"#)
        .expect("the pattern is valid")
});

/// The function that an installed command calls.
#[derive(Debug, PartialEq)]
pub(crate) struct ConsoleScript {
    pub module: String,
    pub function: String,
}

/// Finds a command that the project in a folder installs.
pub(crate) fn console_script(store: &Store, folder: &str, name: &str) -> Option<ConsoleScript> {
    let lines = texts(store, folder, &DECLARING_FILES).flat_map(str::lines);
    for line in lines.filter(|line| line.contains(name)) {
        let mut declarations = CONSOLE_SCRIPT.captures_iter(without_comment(line));
        if let Some(declaration) = declarations.find(|declaration| &declaration[1] == name) {
            return Some(ConsoleScript {
                module: declaration[2].to_owned(),
                function: declaration[3].to_owned(),
            });
        }
    }
    None
}

/// Yields the texts of the files that list the dependencies of the project in a folder.
pub(crate) fn requirements<'a>(store: &'a Store, folder: &'a str) -> impl Iterator<Item = &'a str> {
    texts(store, folder, &REQUIREMENT_FILES)
}

/// Whether a list of dependencies or an install command names a package, given in lower case.
pub(crate) fn names_package(text: &str, package: &str) -> bool {
    let text = text.to_ascii_lowercase();

    // A lock file also names the optional dependencies of each package, which are not installed.
    if text.contains("[[package]]") {
        return text.contains(&format!("\nname = \"{package}\""));
    }
    mentions(&text, package).next().is_some()
}

/// The exact version that a list of dependencies or an install command gives a package.
pub(crate) fn pinned_version(text: &str, package: &str) -> Option<Version> {
    let text = text.to_ascii_lowercase();
    let pin = mentions(&text, package).find_map(|rest| PIN.captures(rest))?;
    Version::parse(pin.get(1)?.as_str())
}

/// The major version of a package, if it is pinned or held to one, as by `~=2.14` or `"^2.14"`.
pub(crate) fn major_version(text: &str, package: &str) -> Option<u32> {
    let text = text.to_ascii_lowercase();
    let found = mentions(&text, package)
        .find_map(|rest| PIN.captures(rest).or_else(|| ONE_MAJOR.captures(rest)))?;
    found.get(1)?.as_str().split('.').next()?.parse().ok()
}

/// Yields the text after each mention of a package that is not in a comment or a longer name.
fn mentions<'a>(text: &'a str, package: &'a str) -> impl Iterator<Item = &'a str> {
    let is_in_name = |character: char| character.is_alphanumeric() || "-_".contains(character);

    lines(text).filter_map(move |(_, line)| {
        let (before, after) = without_comment(line).split_once(package)?;
        if before.ends_with(is_in_name) || after.starts_with(is_in_name) {
            return None;
        }
        text.get(range_of(after, text).start..)
    })
}

fn texts<'a>(
    store: &'a Store,
    folder: &'a str,
    names: &'static [&'static str],
) -> impl Iterator<Item = &'a str> {
    names
        .iter()
        .filter_map(move |name| Some(store.text(store.find_in(folder, name)?)))
}

fn without_comment(line: &str) -> &str {
    line.split('#').next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_found_in_each_declaring_file() {
        for (path, text) in [
            ("/pyproject.toml", "[project.scripts]\ndepot = \"a.b:main\""),
            ("/setup.cfg", "console_scripts =\n  depot = a.b:main"),
            ("/setup.py", "s = ['my-depot=c:d', 'depot=a.b:main']"),
        ] {
            let script = console_script(&Store::of(&[(path, text)]), "/", "depot");

            let target = script.map(|script| (script.module, script.function));
            assert_eq!(target, Some(("a.b".into(), "main".into())), "{text}");
        }
    }

    #[test]
    fn a_range_may_settle_the_major_version() {
        for (text, expected) in [
            ("connexion[swagger-ui]~=2.14", Some(2)),
            ("connexion==3.*", Some(3)),
            ("connexion = \"^3.1\"", Some(3)),
            ("name = \"connexion\"\nversion = \"2.14.2\"", Some(2)),
            ("connexion>=2.14", None),
        ] {
            assert_eq!(major_version(text, "connexion"), expected, "{text}");
        }
    }

    #[test]
    fn only_an_exact_version_is_a_pin() {
        for (text, expected) in [
            ("flask\nuWSGI==2.0.21 \\\n", Some("2.0.21")),
            ("pip install uwsgi==2.0.25.1 flask", Some("2.0.25.1")),
            ("uwsgi[a,b] == 2.0.21", Some("2.0.21")),
            ("uwsgi = \"==2.0.21\"", Some("2.0.21")),
            ("name = \"uwsgi\"\nversion = \"2.0.28\"", Some("2.0.28")),
            ("uwsgi = \"^2.0.21\"", None),
            ("uwsgi>=2.0.21", None),
            ("uwsgi==2.0.*", None),
            ("# uwsgi==2.0.21", None),
            ("django-uwsgi==1.0.1", None),
        ] {
            let version = pinned_version(text, "uwsgi").map(|version| version.to_string());
            assert_eq!(version.as_deref(), expected, "{text}");
        }
    }

    #[test]
    fn an_optional_dependency_in_a_lock_file_is_not_installed() {
        let lock = "[[package]]\nname = \"depot\"\n[package.extras]\napm = [\"ddtrace (>=1)\"]\n";

        assert!(names_package(lock, "depot"));
        assert!(!names_package(lock, "ddtrace"));
    }
}
