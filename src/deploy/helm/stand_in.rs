//! What takes the place of a missing dependency, so that the rest of a chart can be judged.
//!
//! An empty chart stands in for the dependency itself. Each named template that nothing defines
//! gets a stand-in too: from `common.tpl` if its meaning is known, and else one that prints a mark.
//! Whatever a mark may hide is unknown. A template whose result steers a branch gets no stand-in,
//! since the wrong branch would give objects that nobody deploys. If Helm then fails, `salvage` takes
//! over.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::chart::{Chart, is_partial};
use super::metadata::Dependency;
use crate::deploy::Object;
use crate::source::{Doubt, Store};
use crate::syntax::yaml::outline::{keys_upward, outline};

/// The stand-ins whose meaning is known, separated by blank lines.
const KNOWN_TEMPLATES: &str = include_str!("common.tpl");

/// The file of a job that holds the stand-ins for named templates.
pub(super) const FILE: &str = "chart/templates/_stand-ins.tpl";

/// What an unknown template prints. It has the form of a placeholder, so it reads as unknown.
pub(super) const MARK: &str = "__UNKNOWN__";

/// The start of the comment that an empty chart prints. Its key follows.
const ENABLED_COMMENT: &str = "# An empty chart stands in for ";

/// The words of an action that uses a template's result for more than printing it.
const STEERING_WORDS: [&str; 12] = [
    "if",
    "with",
    "range",
    ":=",
    "=",
    "eq",
    "ne",
    "ternary",
    "fromYaml",
    "fromYamlArray",
    "fromJson",
    "fromJsonArray",
];

/// The keys whose value, known or not, cannot make a finding false.
const HARMLESS_KEYS: [&str; 9] = [
    "affinity",
    "image",
    "imagePullSecrets",
    "name",
    "namespace",
    "resources",
    "securityContext",
    "serviceAccountName",
    "tolerations",
];

/// The one template of an empty chart. Helm prints it only if the dependency is enabled.
pub(super) fn enabled_probe() -> String {
    format!("{ENABLED_COMMENT}{{{{ .Chart.Name }}}}\n")
}

/// Whether a chart's output shows that the values enable a missing dependency.
pub(super) fn is_enabled(dependency: &Dependency, output: &str) -> bool {
    output.contains(&format!("{ENABLED_COMMENT}{}\n", dependency.key()))
}

/// How a named template is used. One that is used in several ways counts as the last of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Usage {
    /// It gives a scalar, or a part of one.
    Scalar,
    /// It gives lines of a map or a list, or whole objects.
    Block,
    Steering,
}

/// The named templates that some texts define and use.
#[derive(Default)]
struct Names<'a> {
    defined: FxHashSet<&'a str>,
    used: BTreeMap<&'a str, Usage>,
}

/// The stand-ins for the named templates that a chart's family uses and does not define.
pub(super) fn named_templates(store: &Store, chart: &Chart) -> String {
    let mut names = Names::default();
    for member in chart.family() {
        for (path, file) in member.templates(store) {
            names.scan(path, store.text(file));
        }
        for archive in &member.archives {
            for template in archive.templates(store) {
                names.scan(&template.path, &template.text);
            }
        }
    }
    names.stand_ins()
}

impl<'a> Names<'a> {
    /// Notes the named templates that each action of the file at `path` defines or uses. An action
    /// is what stands between `{{` and `}}`.
    fn scan(&mut self, path: &str, text: &'a str) {
        let mut rest = text;
        // In a file of named templates, an action alone on its line is often the whole body of a
        // `define` that gives one scalar. After a key, it gives more keys.
        let mut is_among_keys = !is_partial(path);
        while let Some((before, opened)) = rest.split_once("{{")
            && let Some((action, after)) = opened.split_once("}}")
        {
            let starts_line = before.trim_end_matches(' ').ends_with('\n') || before.is_empty();
            is_among_keys |= before.contains(": ") || before.contains(":\n");
            is_among_keys &= !(is_partial(path) && action.contains("define \""));

            let is_block = action.contains("indent") || (starts_line && is_among_keys);
            self.scan_action(action, usage_in(action, is_block));
            rest = after;
        }
    }

    /// Notes each quoted name that follows `define`, `block`, `include` or `template`. An action
    /// that is a comment is passed over.
    fn scan_action(&mut self, action: &'a str, usage: Usage) {
        if action.trim_start_matches(['-', ' ']).starts_with("/*") {
            return;
        }

        let mut parts = action.split('"');
        while let (Some(code), Some(string)) = (parts.next(), parts.next()) {
            match code.trim_end().rsplit([' ', '(', '-', '\n']).next() {
                Some("define" | "block") => {
                    self.defined.insert(string);
                }
                Some("include" | "template") => {
                    let known = self.used.entry(string).or_insert(usage);
                    *known = usage.max(*known);
                }
                _ => {}
            }
        }
    }

    /// Writes a definition for each template that is used and not defined.
    fn stand_ins(mut self) -> String {
        // If nothing is undefined, not even the known templates are needed.
        let mut text = String::new();
        if self.used.keys().all(|name| self.defined.contains(name)) {
            return text;
        }

        // Known templates call each other, so all are added.
        for definition in KNOWN_TEMPLATES.split("\n\n") {
            if let Some((_, from_name)) = definition.split_once("define \"")
                && let Some((name, _)) = from_name.split_once('"')
                && self.defined.insert(name)
            {
                text.push_str(definition);
            }
        }

        for (name, usage) in self.used {
            let output = match usage {
                // A second definition could replace the real one. A name with a backslash or a line
                // break may not be a valid string between the quotes below, and would fail the
                // whole chart.
                _ if self.defined.contains(name) || name.contains(['\\', '\n']) => continue,
                Usage::Scalar => MARK.to_owned(),
                // A comment is the only line that fits into both a map and a list.
                Usage::Block => format!("\n# {MARK}\n"),
                // A made-up result could choose the wrong branch.
                Usage::Steering => continue,
            };
            text.push_str(&definition(name, &output));
        }
        text
    }
}

/// Writes a named template that prints `output`.
pub(super) fn definition(name: &str, output: &str) -> String {
    format!("{{{{ define \"{name}\" }}}}{output}{{{{ end }}}}")
}

fn usage_in(action: &str, is_block: bool) -> Usage {
    let mut words = action.split([' ', '\n', '(', ')', '|', '-']);
    if words.any(|word| STEERING_WORDS.contains(&word)) {
        Usage::Steering
    } else if is_block {
        Usage::Block
    } else {
        Usage::Scalar
    }
}

/// What the marks in one rendered document hide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hidden {
    NothingThatMatters,
    Fields,
    /// A part of a selector, so that it is not known which pods are meant.
    Selector,
}

/// What the marks in a rendered document hide, judging by the keys above each of them.
pub(super) fn hidden_in(document: &str) -> Hidden {
    if !document.contains(MARK) {
        return Hidden::NothingThatMatters;
    }
    // An outline has no comments. So the mark of a block, which is one, is made a plain line first.
    let uncommented = document.replace(&format!("# {MARK}"), MARK);
    let lines = outline(&uncommented);

    let mut hidden = Hidden::NothingThatMatters;
    for (index, line) in lines.iter().enumerate() {
        if !line.value.contains(MARK) {
            continue;
        }
        let keys = keys_upward(&lines, index);
        // The last key is the outermost. A mark in the object's own `metadata` is taken as
        // harmless, unlike one in that of its pod template. That is a risk which we accept: nearly
        // every chart takes its labels from a library, and could otherwise not be judged at all.
        let is_about_the_object = keys.last() == Some(&"metadata");

        // Nothing ranks above a hidden selector, so the other marks need no look.
        if keys.contains(&"selector") {
            return Hidden::Selector;
        }
        if !is_about_the_object && !keys.iter().any(|key| HARMLESS_KEYS.contains(key)) {
            hidden = Hidden::Fields;
        }
    }
    hidden
}

/// Marks an object as one to which a missing dependency may add fields.
pub(super) fn cast_doubt(object: &mut Object, dependency: &Dependency) {
    let what = "a template of a missing dependency";
    object.doubt = Some(Doubt::new(what, dependency.name.span));
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn stand_ins_for(template: &str) -> String {
        let mut names = Names::default();
        names.scan("app.yaml", template);
        names.stand_ins()
    }

    #[test]
    fn a_template_that_steers_a_branch_gets_no_stand_in() {
        let stand_ins = stand_ins_for(
            r#"name: {{ include "lib.name" . }}{{ if (include "lib.slow" .) }}{{ end }}"#,
        );

        assert!(stand_ins.contains(r#"{{ define "lib.name" }}__UNKNOWN__{{ end }}"#));
        assert!(!stand_ins.contains("lib.slow"));
    }

    #[test]
    fn in_a_named_template_only_a_line_after_a_key_gives_lines() {
        let mut names = Names::default();
        let text = "{{ define \"labels\" }}\napp: a\n{{ include \"lib.labels\" . }}\n{{ end }}\n\
                    {{ define \"name\" }}\n{{ include \"lib.name\" . }}\n{{ end }}";
        names.scan("_helpers.tpl", text);

        assert_eq!(names.used["lib.labels"], Usage::Block);
        assert_eq!(names.used["lib.name"], Usage::Scalar);
    }

    #[test]
    fn what_the_chart_defines_is_not_replaced() {
        let stand_ins = stand_ins_for(
            r#"{{- define "common.names.fullname" }}{{ include "common.names.name" . }}{{ end }}"#,
        );

        assert!(stand_ins.contains(r#"define "common.names.name""#));
        assert!(!stand_ins.contains("common.names.fullname"));
    }

    #[test]
    fn a_mark_matters_by_where_it_stands() {
        let in_labels = "metadata:\n  labels:\n    # __UNKNOWN__\n";
        let in_container = "spec:\n  containers:\n    - name: a\n      # __UNKNOWN__\n";

        assert_eq!(hidden_in(in_labels), Hidden::NothingThatMatters);
        assert_eq!(hidden_in(in_container), Hidden::Fields);
    }

    proptest! {
        #![proptest_config(crate::seeded::config(300))]

        #[test]
        fn fuzz_damaged_templates_are_scanned(
            text in r#"(\{\{|\}\}|include |define |"|if |é|a|\n|: |# __UNKNOWN__| ){0,40}"#
        ) {
            hidden_in(&text);
            let stand_ins = stand_ins_for(&text);
            prop_assert!(text.contains("include") || stand_ins.is_empty());
        }
    }
}
