//! Reads from a chart's templates which values decide whether it prints a field.

use crate::source::{FileId, FileKind, Store};

/// A block around one of these decides whether the workload or container exists, not its fields.
const LANDMARKS: [&str; 3] = ["kind:", "containers:", "image:"];

/// With these, an action reaches values that it does not name.
const INDIRECTIONS: [&str; 7] = [
    "define", "include", "template", "tpl", "index", "dig", "get",
];

/// The values that decide whether a field is printed.
#[derive(Default)]
pub(super) struct Switches<'a> {
    /// The keys that lead to each value, as far as the template names them.
    paths: Vec<Vec<&'a str>>,
    /// Whether there may be others, as when a library chart prints the pod.
    is_incomplete: bool,
}

impl<'a> Switches<'a> {
    /// The switches for any of these keys in a template and in the helpers of its chart.
    pub(super) fn of(store: &'a Store, template: FileId, keys: &[&str]) -> Self {
        let mut texts = vec![store.text(template)];
        if let Some((chart, _)) = store.path(template).rsplit_once("/templates/") {
            let templates = store.under(&format!("{chart}/templates"));
            let helpers = templates.filter(|&file| store.name(file).starts_with('_'));
            texts.extend(helpers.map(|file| store.text(file)));
        }

        let mut switches = Self {
            paths: Vec::new(),
            // If no text has the containers, the pod is printed by a template that is not read
            // here.
            is_incomplete: !texts.iter().any(|text| text.contains("containers:")),
        };
        for text in texts {
            switches.scan(text, keys);
        }
        switches
    }

    /// Adds the values in the conditions around each of the keys, and those printed after it.
    fn scan(&mut self, template: &'a str, keys: &[&str]) {
        // For each open block, its conditions that have not been dealt with yet.
        let mut blocks: Vec<Vec<&str>> = Vec::new();
        // This says whether the last plain text ended in one of the keys, so that an action prints
        // its value.
        let mut follows_key = false;

        for piece in template.split("{{") {
            let (action, literal) = piece.split_once("}}").unwrap_or(("", piece));
            let action = action.trim_matches('-').trim();
            match words(action).next() {
                _ if action.starts_with("/*") => {}
                Some("if" | "with" | "range" | "define" | "block") => blocks.push(vec![action]),
                Some("else") if let Some(block) = blocks.last_mut() => block.push(action),
                Some("end") => drop(blocks.pop()),
                _ if follows_key => self.add(action),
                _ => {}
            }

            if LANDMARKS.iter().any(|landmark| literal.contains(landmark)) {
                blocks.iter_mut().for_each(Vec::clear);
            }
            if keys.iter().any(|key| literal.contains(key)) {
                for condition in blocks.iter_mut().flat_map(std::mem::take) {
                    self.add(condition);
                }
            }
            if !literal.trim().is_empty() {
                let last_word = literal.trim_end().trim_end_matches(':');
                follows_key = keys.iter().any(|key| last_word.ends_with(key));
            }
        }
    }

    /// Adds the values that an action reads.
    fn add(&mut self, action: &'a str) {
        for term in action.split([' ', '\t', '\n', '(', ')', '|', ',']) {
            // What a variable holds was decided somewhere else.
            let is_variable = term.starts_with('$') && term.len() > 1 && !term.contains('.');
            let is_all_values = term.ends_with(".Values");
            self.is_incomplete |= is_variable || is_all_values || INDIRECTIONS.contains(&term);

            if term.starts_with(['.', '$']) {
                let keys = term.split('.').skip(1);
                let keys = keys.filter(|key| !matches!(*key, "" | "Values"));
                let path: Vec<&str> = keys.collect();
                if !path.is_empty() {
                    self.paths.push(path);
                }
            }
        }
    }

    /// Whether a values file, or a deployer with values in it, may set one of the switches.
    pub(super) fn may_be_set_by(&self, store: &Store, file: FileId) -> bool {
        let text = store.text(file);
        // With unknown switches, any file that may hold values counts. That is every values file,
        // and each deployer, such as a kustomization or a HelmRelease, that mentions values.
        if self.is_incomplete {
            let is_deployer =
                store.kind(file) == FileKind::Kustomization || text.contains("apiVersion:");
            let marks_of_values = ["values", "Values", "parameters"];
            return !is_deployer || marks_of_values.iter().any(|mark| text.contains(mark));
        }
        self.paths.iter().any(|path| sets(text, path))
    }
}

/// Whether a text names every key of a path, or erases a mapping on the way.
fn sets(text: &str, path: &[&str]) -> bool {
    let is_named = |key: &&str| {
        let mut lines = text.lines().filter_map(|line| line.split('#').next());
        lines.any(|line| words(line).any(|word| word == *key))
    };
    let is_erased =
        |key: &&str| text.contains(&format!("{key}: null")) || text.contains(&format!("{key}: ~"));
    path.iter().all(is_named) || path.iter().any(is_erased)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scanned(template: &str) -> Switches<'_> {
        let mut switches = Switches::default();
        switches.scan(template, &["lifecycle"]);
        switches
    }

    #[test]
    fn only_the_values_around_the_field_and_in_it_count() {
        let switches = scanned(
            "{{- if .Values.enabled }}\ncontainers:\n{{ if .Values.tty }}tty: true{{ end }}\n\
             {{- if $.Values.hook.on -}}\nlifecycle:\n  {{ toYaml .Values.hooks }}\n{{ end }}\n\
             name: {{ .Values.name }}{{ end }}",
        );
        assert_eq!(switches.paths, [vec!["hook", "on"], vec!["hooks"]]);
        assert!(!switches.is_incomplete);
    }

    #[test]
    fn a_condition_that_is_decided_elsewhere_leaves_them_incomplete() {
        for opening in ["if $hook", "if include \"on\" .", "define \"hook\""] {
            let template = format!("{{{{ {opening} }}}}lifecycle: {{}}\n{{{{ end }}}}");
            assert!(scanned(&template).is_incomplete, "{opening}");
        }
    }
}
