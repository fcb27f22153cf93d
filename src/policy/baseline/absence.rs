//! Finds the patches and values files that may have taken a field away.
//!
//! An absent field has no line, so a finding on it points at the base, whichever overlay removed it.
//! The files are judged by their text, and one that leaves doubt counts: a baseline had better fail
//! than hide a new fault.

use rustc_hash::FxHashMap;

use super::switches::Switches;
use crate::rules::{Finding, Target};
use crate::source::{FileId, Store};

/// A field whose absence can be a fault.
struct Field {
    /// Its name in [`Target::absent_fields`].
    name: &'static str,
    /// The keys whose removal leads to that fault.
    keys: &'static [&'static str],
    /// The rules whose findings may rest on its absence.
    rules: &'static [&'static str],
}

const FIELDS: &[Field] = &[
    Field {
        name: "preStop",
        keys: &["lifecycle", "preStop"],
        rules: &[
            "missing-prestop",
            "registry-not-drained",
            "sidecar-exits-first",
        ],
    },
    Field {
        name: "readinessProbe",
        keys: &["readinessProbe", "startupProbe"],
        rules: &["missing-readiness-probe"],
    },
    Field {
        name: "terminationGracePeriodSeconds",
        keys: &["terminationGracePeriodSeconds"],
        rules: &[
            "drain-exceeds-grace",
            "no-cleanup-margin",
            "sleep-exceeds-grace",
            "waits-exceed-grace",
        ],
    },
];

/// Traces absent fields. It remembers its answers, since many findings share their files.
pub(super) struct Absences<'a> {
    store: &'a Store,
    /// Whether a file removes a field by name.
    removals: FxHashMap<(FileId, &'static str), bool>,
    /// The values that decide whether a template prints a field.
    switches: FxHashMap<(FileId, &'static str), Switches<'a>>,
}

impl<'a> Absences<'a> {
    pub(super) fn new(store: &'a Store) -> Self {
        Self {
            store,
            removals: FxHashMap::default(),
            switches: FxHashMap::default(),
        }
    }

    /// The files that may have taken away a field on whose absence a finding rests.
    pub(super) fn files_behind(&mut self, finding: &Finding) -> Vec<FileId> {
        let Some(target) = &finding.target else {
            return Vec::new();
        };

        let mut files = Vec::new();
        for field in FIELDS {
            let is_absent = target.absent_fields.contains(&field.name);
            if !is_absent || !field.rules.contains(&finding.rule.id) {
                continue;
            }
            for &file in &target.shaped_by {
                if !is_part_of_base(self.store, file, target)
                    && (self.removes(file, field) || self.switches_off(file, field, target))
                {
                    files.push(file);
                }
            }
        }
        files
    }

    fn removes(&mut self, file: FileId, field: &Field) -> bool {
        let known = self.removals.entry((file, field.name));
        *known.or_insert_with(|| removes_key(self.store.text(file), field.keys))
    }

    /// Whether a file gives a chart a value that decides if it prints a field.
    fn switches_off(&mut self, file: FileId, field: &Field, target: &Target) -> bool {
        let store = self.store;
        if !target.shaped_by.iter().any(|&file| is_chart(store, file)) {
            return false;
        }

        let template = target.at.file;
        let known = self.switches.entry((template, field.name));
        let switches = known.or_insert_with(|| Switches::of(store, template, field.keys));
        switches.may_be_set_by(store, file)
    }
}

/// Whether a file is the one that defines the workload, or the metadata or defaults of its chart.
fn is_part_of_base(store: &Store, file: FileId, target: &Target) -> bool {
    let below_folder = store.path(target.at.file).strip_prefix(store.folder(file));
    let is_beside_templates = below_folder.is_some_and(|rest| rest.starts_with("/templates/"));
    let is_defaults = is_beside_templates && store.name(file) == "values.yaml";

    file == target.at.file || is_defaults || is_chart(store, file)
}

/// Whether a file is a chart's metadata or its output, which goes by the same name.
fn is_chart(store: &Store, file: FileId) -> bool {
    store.name(file) == "Chart.yaml"
}

/// Whether a text has a patch or a value that removes one of these keys.
fn removes_key(text: &str, keys: &[&str]) -> bool {
    let lines = text.lines().filter_map(|line| line.split('#').next());
    let lines: Vec<&str> = lines.filter(|line| !line.trim().is_empty()).collect();

    // Without quotes and spaces, block style, flow style and JSON look alike.
    let mut compact = lines.join(",") + ",";
    compact.retain(|character| !character.is_whitespace() && !"\"'".contains(character));
    // Joining the lines has put a comma between a key and the value below it, which this removes.
    let compact = compact.replace(":,", ":").replace(":{,", ":{");

    // This drops whatever the patch does not repeat.
    if compact.contains("$patch:replace") {
        return true;
    }

    let has =
        |before: &str, key: &str, after: &str| compact.contains(&[before, key, after].concat());
    // A JSON patch takes a key away by one of these operations, on a path that ends in that key.
    let has_operation = ["remove", "replace", "move"]
        .iter()
        .any(|operation| has("op:", operation, ""));
    keys.iter().any(|key| {
        let ends_a_pointer = has("/", key, ",") || has("/", key, "}");
        let erasers = [":null", ":~", ":{}", ":$patch:delete", ":{$patch:delete"];
        (has_operation && ends_a_pointer)
            || erasers.iter().any(|eraser| has("", key, eraser))
            || has_no_value(&lines, key)
    })
}

/// Whether a key stands with nothing after it or below it, which YAML reads as null.
fn has_no_value(lines: &[&str], key: &str) -> bool {
    let indent = |line: &str| line.len() - line.trim_start().len();
    lines.iter().enumerate().any(|(index, line)| {
        let next_indent = lines.get(index + 1).map_or(0, |next| indent(next));
        line.trim().strip_suffix(':') == Some(key) && next_indent <= indent(line)
    })
}

#[cfg(test)]
mod tests {
    use super::removes_key;

    const KEYS: &[&str] = &["lifecycle", "preStop"];

    #[test]
    fn every_way_to_remove_a_key_is_seen() {
        for text in [
            "- op: remove\r\n  path: /spec/containers/0/lifecycle\r\n",
            r#"[{"op": "replace", "path": "/a/lifecycle", "value": {}}]"#,
            "lifecycle:\n  preStop: null # off\n",
            "{name: app, lifecycle: ~}",
            "  lifecycle:\n  image: a\n",
            "lifecycle:\n  $patch: delete\n",
            "- name: app\n  $patch: replace\n",
        ] {
            assert!(removes_key(text, KEYS), "{text}");
        }
    }

    #[test]
    fn setting_it_or_removing_another_is_no_removal() {
        for text in [
            "lifecycle:\n  preStop:\n    sleep: {seconds: 5}\n",
            "- op: remove\n  path: /spec/replicas\n",
            "# lifecycle: null\nresources: null\n",
        ] {
            assert!(!removes_key(text, KEYS), "{text}");
        }
    }
}
