//! Replays recordings of what real programs did, which are files with one JSON record on each line.

use serde_json::Value;

use crate::support::project::{Project, read_repository_file};
use crate::support::report::text;

/// Reads a recording. `at_least` guards against one that was cut short by mistake.
pub(crate) fn read_records(path: &str, at_least: usize) -> Vec<Value> {
    let records: Vec<Value> = read_repository_file(path)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();

    assert!(records.len() >= at_least, "{path} has too few records");
    records
}

/// Fails with every way in which gracelint disagrees with the records, if there is any.
pub(crate) fn replay(records: &[Value], disagreements_with: impl Fn(&Value) -> Vec<String>) {
    let mut lines = Vec::new();
    for record in records {
        for disagreement in disagreements_with(record) {
            lines.push(format!("{}: {disagreement}", text(&record["id"])));
        }
    }

    let count = lines.len();
    assert!(count == 0, "{count} disagreements:\n{}", lines.join("\n"));
}

/// Writes a record's object of paths and texts into a folder of the project.
pub(crate) fn write_files(project: &Project, folder: &str, files: &Value) {
    for (path, body) in files.as_object().unwrap() {
        project.write(&format!("{folder}/{path}"), text(body));
    }
}
