//! A scratch project, and the real binary run in it.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub type Files = BTreeMap<String, String>;

pub const MANIFEST: &str = "k8s/orders.yaml";
pub const CONFIG: &str = "src/main/resources/application.yml";

pub struct Project(tempfile::TempDir);

pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The files of a text in which each follows a `-- path --` line.
pub fn split_files(text: &str) -> Vec<(String, String)> {
    let mut files: Vec<(String, String)> = Vec::new();
    for line in text.split_inclusive('\n') {
        match line
            .strip_prefix("-- ")
            .and_then(|rest| rest.strip_suffix(" --\n"))
        {
            Some(name) => files.push((name.into(), String::new())),
            None => files
                .last_mut()
                .into_iter()
                .for_each(|(_, body)| body.push_str(line)),
        }
    }
    files
}

/// A correct Spring Boot service, which most tests break in one way.
pub fn service() -> Files {
    split_files(include_str!("../cases/service.txt"))
        .into_iter()
        .collect()
}

pub fn json_lines(path: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(repository().join(path)).unwrap();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

impl Project {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn of(files: &Files) -> Self {
        files.iter().fold(Self::empty(), |project, (path, text)| {
            project.with(path, text)
        })
    }

    pub fn service() -> Self {
        Self::of(&service())
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn with(self, path: &str, bytes: impl AsRef<[u8]>) -> Self {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), bytes).unwrap();
        self
    }

    pub fn replacing(self, path: &str, old: &str, new: &str) -> Self {
        let text = self.read(path);
        assert!(text.contains(old), "{path} has no `{old}`");
        self.with(path, text.replacen(old, new, 1))
    }

    pub fn without_hook(self) -> Self {
        let hook = "          lifecycle:\n            preStop:\n              exec:\n                command: [\"sleep\", \"10\"]\n";
        self.replacing(MANIFEST, hook, "")
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gracelint"));
        command
            .args(arguments.split_whitespace())
            .current_dir(self.path(""));
        command
            .env_remove("CLICOLOR_FORCE")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments), b"")
    }

    pub fn json(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} --format json")).json()
    }

    /// Each finding as `level rule`.
    pub fn findings(&self, arguments: &str) -> Vec<String> {
        findings(&self.json(arguments))
    }
}

pub fn findings(report: &Value) -> Vec<String> {
    items(&report["findings"])
        .iter()
        .map(|own| format!("{} {}", text(&own["severity"]), text(&own["rule"])))
        .collect()
}

impl Run {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).ok();
        let output = child.wait_with_output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!err.contains("has a bug"), "{err}");
        Self {
            code: output.status.code().expect("it ended on a signal"),
            out,
            err,
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out)
            .unwrap_or_else(|_| panic!("no report, exit {}: {}", self.code, self.err))
    }
}
