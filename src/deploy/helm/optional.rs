//! The workloads that a chart's defaults leave off, and that its users may turn on.
//!
//! They are rendered once more with their switches on, so that a product's optional services are
//! not silently left out.

use super::chart::Chart;
use super::environment::read_values;
use crate::deploy::deployment::{Basis, Deployment, Layer};
use crate::source::{FileId, Store, Text};
use crate::syntax::yaml::Node;

/// The lines by which a template shows that it makes a long-running workload.
const WORKLOAD_LINES: [&str; 2] = ["kind: Deployment", "kind: StatefulSet"];

/// The deployment that turns on each workload which one value of a chart's defaults turns off.
///
/// A chart that leaves all of them off says nothing of how it is used, and gets none.
pub(in crate::deploy) fn with_optional_workloads(
    store: &Store,
    chart: &Chart,
) -> Option<Deployment> {
    let templates = chart.templates(store).into_iter();
    let guards: Vec<Vec<&str>> = templates
        .map(|(_, file)| store.text(file))
        .filter(|text| {
            text.lines()
                .any(|line| WORKLOAD_LINES.contains(&line.trim_end()))
        })
        .map(switches_of)
        .collect();
    if guards.len() < 2 || guards.iter().all(Vec::is_empty) {
        return None;
    }

    let defaults = read_values(store, chart.defaults(store)?)?;
    let is_off = |switch: &&str| defaults.at(switch).boolean() == Some(false);
    let mut switches: Vec<&str> = guards.iter().flatten().copied().filter(is_off).collect();
    if switches.is_empty() || guards.iter().all(|guard| guard.iter().any(is_off)) {
        return None;
    }
    switches.sort_unstable();
    switches.dedup();

    let layers = switches.iter().map(|switch| turn_on(&defaults, switch));
    let mut deployment = chart.deployment(store, layers.collect());
    deployment.basis = Basis::Optional;
    deployment.name = deployment
        .name
        .map(|name| format!("{name}, optional workloads"));
    Some(deployment)
}

fn turn_on(defaults: &Node, switch: &str) -> Layer {
    Layer::Parameter {
        key: switch.to_owned(),
        value: Text::new("true", defaults.at(switch).span),
        is_string: false,
    }
}

/// Whether a template makes its objects only because such a deployment has turned them on.
pub(super) fn is_turned_on(store: &Store, deployment: &Deployment, template: FileId) -> bool {
    let switches = switches_of(store.text(template));
    let mut layers = deployment.values.iter();
    layers.any(
        |layer| matches!(layer, Layer::Parameter { key, .. } if switches.contains(&key.as_str())),
    )
}

/// The values that all have to be true for a template to make its first object, as `worker.enabled`
/// does in `{{- if .Values.worker.enabled }}`. A condition of any other form gives none.
fn switches_of(template: &str) -> Vec<&str> {
    let head = template.split("apiVersion:").next().unwrap_or("");
    let mut switches = Vec::new();
    for (action, _) in head.split("{{").filter_map(|rest| rest.split_once("}}")) {
        let mut words = action.trim_matches('-').split_whitespace();
        match words.next() {
            Some("if") => {
                let operands = words.filter(|word| *word != "and");
                let paths: Option<Vec<_>> =
                    operands.map(|word| word.strip_prefix(".Values.")).collect();
                switches.extend(paths.into_iter().flatten());
            }
            Some("else" | "end") => return Vec::new(),
            _ => {}
        }
    }
    switches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_condition_around_the_object_is_a_switch() {
        for (head, expected) in [
            ("{{- if .Values.web.enabled -}}", &["web.enabled"][..]),
            ("{{/* x */}}{{ if and .Values.a .Values.b }}", &["a", "b"]),
            ("{{ if not .Values.a }}", &[]),
            ("{{ if or .Values.a .Values.b }}", &[]),
            ("{{ if .Values.a }}# x{{ end }}", &[]),
        ] {
            let template = format!("{head}\napiVersion: apps/v1\n{{{{ if .Values.c }}}}");
            assert_eq!(switches_of(&template), expected, "{head}");
        }
    }
}
