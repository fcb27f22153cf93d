//! SARIF 2.1.0, as GitHub code scanning wants it.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rayon::prelude::*;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::Report;
use crate::group::Group;
use crate::rules::{RULES, Rule};
use crate::source::{Span, mask_secrets};

const URI_ESCAPES: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    tool: Value,
    column_kind: &'static str,
    results: Vec<Box<RawValue>>,
}

#[derive(serde::Serialize)]
struct Log {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run; 1],
}

pub(super) fn render(report: &Report) -> String {
    let rules: Vec<Value> = RULES.iter().map(|own| rule(own)).collect();
    let tool = json!({"driver": {"name": "gracelint", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": rules}});
    let results = report
        .groups
        .par_iter()
        .filter_map(|group| to_raw_value(&result(report, group)).ok())
        .collect();
    let run = Run {
        tool,
        column_kind: "unicodeCodePoints",
        results,
    };
    serde_json::to_string(&Log {
        schema: "https://json.schemastore.org/sarif-2.1.0.json",
        version: "2.1.0",
        runs: [run],
    })
    .unwrap_or_default()
        + "\n"
}

fn rule(rule: &Rule) -> Value {
    json!({
        "id": rule.id,
        "name": rule.id,
        "shortDescription": {"text": rule.summary()},
        "fullDescription": {"text": rule.summary()},
        "help": {"text": rule.page, "markdown": rule.page},
        "defaultConfiguration": {"level": rule.level},
        "properties": {"tags": ["reliability", "kubernetes"]},
    })
}

/// Brackets would start a link, and braces a placeholder.
fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]")
        .replace('{', "{{")
        .replace('}', "}}")
}

fn artifact(report: &Report, at: Span) -> Value {
    let path = report.store.rooted(report.store.path(at.file));
    json!({"uri": utf8_percent_encode(&path, URI_ESCAPES).to_string(), "uriBaseId": "%SRCROOT%"})
}

fn region(report: &Report, at: Span) -> Value {
    let [start, end] = [at.start, at.end].map(|offset| report.store.position(at.file, offset));
    json!({"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column})
}

/// GitHub shows an alert on a pull request only if all its lines are in the diff, so it gets one.
fn physical(report: &Report, at: Span) -> Value {
    let at = report.store.trimmed(at);
    let line = report.store.line(at.file, report.store.line_of(at));
    json!({"artifactLocation": artifact(report, at), "region": region(report, Span { end: at.end.min(line.end), ..at })})
}

fn result(report: &Report, group: &Group) -> Value {
    let anchor = group.anchor(report.store);
    let others = std::iter::once(&group.primary)
        .chain(&group.related)
        .filter(|label| label.span != anchor.span && report.store.is_on_disk(label.span.file));
    let (mut links, mut related) = (Vec::new(), Vec::new());
    for (id, label) in (1..).zip(others) {
        let text = if label.text.is_empty() {
            report.place(label.span)
        } else {
            label.text.to_string()
        };
        links.push(format!("[{}]({id})", escaped(&text)));
        related.push(json!({"id": id, "message": {"text": escaped(&text)}, "physicalLocation": physical(report, label.span)}));
    }
    let see = if links.is_empty() {
        String::new()
    } else {
        format!("\nSee {}.", links.join(", "))
    };
    let mut result = json!({
        "ruleId": group.rule.id,
        "ruleIndex": RULES.iter().position(|rule| rule.id == group.rule.id),
        "level": group.level,
        "message": {"text": format!("{}.\nTo fix it: {}.{see}", escaped(&group.headline()), escaped(&group.help))},
        "locations": [{"physicalLocation": physical(report, anchor.span)}],
        "partialFingerprints": {"gracelint/v1": group.fingerprint},
    });
    result["relatedLocations"] = related.into();
    if let Some((_, edits)) = report.fix_of(group).filter(|(_, edits)| {
        !edits.is_empty()
            && edits
                .iter()
                .all(|edit| mask_secrets(&edit.text) == edit.text)
    }) {
        let mut edits: Vec<_> = edits.iter().collect();
        edits.sort_by_key(|edit| edit.at);
        let changes = edits.chunk_by(|a, b| a.at.file == b.at.file).map(|edits| {
            let replacements: Vec<_> = edits.iter().map(|edit| json!({"deletedRegion": region(report, edit.at), "insertedContent": {"text": edit.text}})).collect();
            json!({"artifactLocation": artifact(report, edits[0].at), "replacements": replacements})
        });
        result["fixes"] = json!([{"description": {"text": escaped(&group.help)}, "artifactChanges": changes.collect::<Vec<_>>()}]);
    }
    result
}
