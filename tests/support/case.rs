//! Finds and reads the files in `tests/cases`. The top of `tests/cases/main.rs` has their format.

use std::fs;
use std::path::{Path, PathBuf};

use super::archive::{Archive, Files};
use super::encoding::Encoding;
use super::project::{Project, Run, repository, service};

const CONTRAST_MARK: &str = "== contrast ==\n";
const REPORT_MARK: &str = "== report ==\n";

/// One case: a project, how to run gracelint in it, and what gracelint should say.
pub(crate) struct Case {
    /// The name, as `AREA/NAME`.
    pub(crate) name: String,
    pub(crate) header: Header,
    /// The whole project, with the files that it takes from the correct service.
    pub(crate) files: Files,
    /// The paths of the files that the case writes or edits.
    pub(crate) written_paths: Vec<String>,
    /// The files that the contrast changes, with their new text.
    pub(crate) contrast: Files,
    /// The report that stands at the end of the case's file.
    pub(crate) snapshot: String,
    /// All of the case's file that stands before the report.
    definition: String,
}

/// The `KEY: VALUE` lines at the top of a case.
#[derive(Default)]
pub(crate) struct Header {
    about: String,
    run: Option<String>,
    pub(crate) stdin: Option<String>,
    pub(crate) save: Encoding,
    without: Vec<String>,
    pub(crate) inert: Vec<String>,
    pub(crate) expect: Vec<String>,
    pub(crate) quiet: Vec<String>,
    pub(crate) model: Vec<String>,
}

/// Returns the name of every case, in order.
pub(crate) fn names() -> Vec<String> {
    let mut names = Vec::new();
    for area in entries(&repository().join("tests/cases")) {
        if !area.is_dir() {
            continue;
        }
        for file in entries(&area) {
            if file.extension().is_some_and(|extension| extension == "txt") {
                names.push(format!("{}/{}", stem(&area), stem(&file)));
            }
        }
    }

    assert!(!names.is_empty(), "there are no cases");
    names.sort();
    names
}

/// Says whether the case of this name runs `helm`.
pub(crate) fn needs_helm(name: &str) -> bool {
    name.starts_with("helm/")
}

/// Loads every case that needs no other program.
pub(crate) fn self_contained_cases() -> Vec<Case> {
    let names = names().into_iter().filter(|name| !needs_helm(name));
    names.map(|name| Case::load(&name)).collect()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().path())
}

fn stem(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

fn path_of(name: &str) -> PathBuf {
    repository().join(format!("tests/cases/{name}.txt"))
}

impl Case {
    /// Loads the case `AREA/NAME`.
    pub(crate) fn load(name: &str) -> Self {
        let text = fs::read_to_string(path_of(name)).unwrap();
        let (definition, snapshot) = text.split_once(REPORT_MARK).unwrap_or((&text, ""));
        let (project, contrast) = definition
            .split_once(CONTRAST_MARK)
            .unwrap_or((definition, ""));

        let archive = Archive::parse(project);
        let header = Header::parse(&archive.header);
        let mut files = service();
        let written = archive.files(&files);
        let written_paths = written.keys().cloned().collect();

        for path in &header.without {
            assert!(files.remove(path).is_some(), "the service has no {path}");
        }
        files.extend(written);

        Self {
            name: name.to_owned(),
            header,
            written_paths,
            contrast: Archive::parse(contrast).files(&files),
            files,
            snapshot: snapshot.to_owned(),
            definition: definition.to_owned(),
        }
    }

    /// Writes the case's file again, with this report at its end.
    pub(crate) fn save_snapshot(&self, report: &str) {
        let text = format!("{}{REPORT_MARK}{report}", self.definition);
        fs::write(path_of(&self.name), text).unwrap();
    }

    /// Returns gracelint's arguments.
    pub(crate) fn arguments(&self) -> &str {
        self.header.run.as_deref().unwrap_or(".")
    }

    pub(crate) fn project(&self) -> Project {
        Project::encoded(&self.files, self.header.save)
    }

    /// Returns what is piped to gracelint when the project has these files.
    pub(crate) fn input<'a>(&self, files: &'a Files) -> &'a str {
        let piped = self.header.stdin.as_ref().and_then(|path| files.get(path));
        piped.map_or("", String::as_str)
    }

    /// Asks for the JSON report of these files, in the way that the header says.
    pub(crate) fn run_on(&self, files: &Files) -> Run {
        let project = Project::encoded(files, self.header.save);
        let mut command = project.command(self.arguments());
        Run::with_input(command.args(["--format", "json"]), self.input(files))
    }
}

impl Header {
    fn parse(lines: &[&str]) -> Self {
        let mut header = Self::default();
        for line in lines {
            let Some((key, value)) = line.split_once(": ") else {
                panic!("`{line}` is not `KEY: VALUE`");
            };
            let words = value.split_whitespace().map(str::to_owned);

            match key {
                "about" => header.about = value.to_owned(),
                "run" => header.run = Some(value.to_owned()),
                "stdin" => header.stdin = Some(value.to_owned()),
                "save" => header.save = Encoding::parse(value),
                "without" => header.without.extend(words),
                "inert" => header.inert.extend(words),
                "expect" => header.expect.push(value.to_owned()),
                "quiet" => header.quiet.extend(words),
                "model" => header.model.push(value.to_owned()),
                _ => panic!("`{key}` is not a key of a case"),
            }
        }

        assert!(!header.about.is_empty(), "the case needs an `about:` line");
        header
    }
}
