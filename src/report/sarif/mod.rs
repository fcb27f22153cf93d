//! SARIF 2.1.0, as GitHub code scanning wants it.

mod objects;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rayon::prelude::*;
use serde_json::value::to_raw_value;

use self::objects::{
    ArtifactChange, ArtifactContent, ArtifactLocation, Fix, Location, Log, Message,
    MultiformatMessage, PartialFingerprints, PhysicalLocation, Region, RelatedLocation,
    Replacement, ReportingConfiguration, ReportingDescriptor, ResultProperties, RuleProperties,
    Run, SarifResult, Tool, ToolComponent,
};
use super::{AvailableFix, Report, code_host};
use crate::fix::Edit;
use crate::group::Group;
use crate::rules::{RULES, Rule};
use crate::source::{Span, Store, mask_command, mask_secrets, printable};

/// The bytes of a path that a URI has to escape: all but `/` and RFC 3986's unreserved ones.
const URI_ESCAPES: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

pub(super) fn render(report: &Report) -> serde_json::Result<String> {
    let results = report
        .groups
        .par_iter()
        .zip(report.fixes())
        .map(|(group, fix)| result(report, group, fix.as_ref()))
        .map(|result| to_raw_value(&result))
        .collect::<Result<_, _>>()?;
    let driver = ToolComponent {
        name: "gracelint",
        rules: RULES.iter().copied().map(descriptor).collect(),
        semantic_version: env!("CARGO_PKG_VERSION"),
    };

    let log = Log {
        schema: "https://json.schemastore.org/sarif-2.1.0.json",
        version: "2.1.0",
        runs: [Run {
            tool: Tool { driver },
            column_kind: "unicodeCodePoints",
            results,
        }],
    };
    Ok(serde_json::to_string(&log)? + "\n")
}

fn descriptor(rule: &Rule) -> ReportingDescriptor {
    ReportingDescriptor {
        default_configuration: ReportingConfiguration { level: rule.level },
        full_description: Message {
            text: rule.summary().into(),
        },
        help: MultiformatMessage {
            markdown: rule.page,
            text: rule.page,
        },
        id: rule.id,
        name: rule.id,
        properties: RuleProperties {
            tags: &["reliability", "kubernetes"],
        },
        short_description: Message {
            text: rule.summary().into(),
        },
    }
}

fn result<'a>(report: &Report, group: &'a Group, fix: Option<&'a AvailableFix>) -> SarifResult<'a> {
    let anchor = code_host::anchor(report, group);
    let related_locations = related_locations(report, group, anchor);
    let fix = fix.and_then(|fix| proposed_fix(report, group, &fix.edits));

    SarifResult {
        fixes: fix.into_iter().collect(),
        level: group.level,
        locations: [Location {
            physical_location: match anchor {
                Some(span) => physical_location(report, span),
                None => whole_repository(),
            },
        }],
        message: message(report, group, &related_locations),
        partial_fingerprints: PartialFingerprints {
            version_1: &group.fingerprint,
        },
        properties: ResultProperties {
            confidence: group.confidence,
        },
        related_locations,
        rule_id: group.rule.id,
        rule_index: RULES.iter().position(|rule| rule.id == group.rule.id),
    }
}

/// The places that a result links to: its labels in files that the code host has, apart from the
/// `anchor`, which is the result's own location. They are numbered for the links in [`message`].
fn related_locations(report: &Report, group: &Group, anchor: Option<Span>) -> Vec<RelatedLocation> {
    let labels = code_host::labels(group)
        .filter(|label| Some(label.span) != anchor && code_host::can_show(report, label.span.file));

    let mut locations = Vec::new();
    for (id, label) in (1..).zip(labels) {
        // A link needs a text and a hidden label has none, so its place stands in.
        let text = if label.is_hidden() {
            let at = code_host::location(report, label.span);
            escape(&format!("{}:{}", printable(&at.path), at.line))
        } else {
            escape(&label.text)
        };
        locations.push(RelatedLocation {
            id,
            message: Message { text },
            physical_location: physical_location(report, label.span),
        });
    }
    locations
}

/// The text of a result. It links to each related location, since GitHub shows no others.
fn message(report: &Report, group: &Group, related: &[RelatedLocation]) -> Message {
    let headline = escape(&group.headline());
    let mut text = format!("{headline}.\nTo fix it: {}.", escape(&group.help));

    let links: Vec<String> = related
        .iter()
        .map(|location| format!("[{}]({})", location.message.text, location.id))
        .collect();
    if !links.is_empty() {
        text += &format!("\nSee {}.", links.join(", "));
    }

    // A place outside the repository cannot be linked to, so it is named.
    for label in code_host::labels(group) {
        if !label.is_hidden() && !code_host::can_show(report, label.span.file) {
            text += &format!("\n{}.", escape(&code_host::describe_label(report, label)));
        }
    }
    Message { text }
}

/// Escapes brackets, which would start a link, and braces, which would start a placeholder.
fn escape(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]")
        .replace('{', "{{")
        .replace('}', "}}")
}

/// The edits as a fix, unless one is outside the repository or would show a secret.
fn proposed_fix<'a>(report: &Report, group: &Group, edits: &'a [Edit]) -> Option<Fix<'a>> {
    let can_propose_all = edits.iter().all(|edit| {
        code_host::can_show(report, edit.at.file) && !may_show_secret(report.store, edit)
    });
    if edits.is_empty() || !can_propose_all {
        return None;
    }

    let mut edits: Vec<&Edit> = edits.iter().collect();
    edits.sort_by_key(|edit| edit.at);
    let artifact_changes = edits
        .chunk_by(|edit, next| edit.at.file == next.at.file)
        .filter_map(|edits_of_file| artifact_change(report, edits_of_file))
        .collect();

    Some(Fix {
        artifact_changes,
        description: Message {
            text: escape(&group.help),
        },
    })
}

/// Whether the text that an edit writes may hold a secret. Such a fix is left out of the report,
/// since a viewer that applied a masked one would write stars into the file.
fn may_show_secret(store: &Store, edit: &Edit) -> bool {
    // An edit that replaces several words rewrites a command, and repeats the user's operands.
    // Any other edit writes words of ours, which the stricter masking of commands would hide too.
    let rewrites_command = store.slice(edit.at).contains([' ', ',']);

    if rewrites_command {
        mask_command(&edit.text) != edit.text
    } else {
        mask_secrets(&edit.text) != edit.text
    }
}

/// Gathers edits that are all in one file. Gives `None` if there are none.
fn artifact_change<'a>(report: &Report, edits_of_file: &[&'a Edit]) -> Option<ArtifactChange<'a>> {
    let file = edits_of_file.first()?.at.file;
    let replacements = edits_of_file.iter().map(|edit| Replacement {
        deleted_region: region(report.store, edit.at),
        inserted_content: ArtifactContent { text: &edit.text },
    });

    Some(ArtifactChange {
        artifact_location: artifact_location(&code_host::path(report, file)),
        replacements: replacements.collect(),
    })
}

/// Locates the first line of a span. GitHub shows an alert on a pull request only if all of its
/// lines are in the diff.
fn physical_location(report: &Report, span: Span) -> PhysicalLocation {
    let store = report.store;
    let mut span = store.trimmed(span);
    let first_line = store.line(span.file, store.line_of(span));
    span.end = span.end.min(first_line.end);

    PhysicalLocation {
        artifact_location: artifact_location(&code_host::path(report, span.file)),
        region: region(store, span),
    }
}

/// The location of a result that has no line in the repository. GitHub refuses a whole upload if
/// one result has no location.
fn whole_repository() -> PhysicalLocation {
    PhysicalLocation {
        artifact_location: artifact_location(code_host::WHOLE_REPOSITORY),
        region: Region {
            start_line: 1,
            start_column: 1,
            end_line: 1,
            end_column: 1,
        },
    }
}

fn artifact_location(path: &str) -> ArtifactLocation {
    ArtifactLocation {
        uri: utf8_percent_encode(path, URI_ESCAPES).to_string(),
        uri_base_id: "%SRCROOT%",
    }
}

fn region(store: &Store, span: Span) -> Region {
    let start = store.position(span.file, span.start);
    let end = store.position(span.file, span.end);
    Region {
        start_line: start.line,
        start_column: start.column,
        end_line: end.line,
        end_column: end.column,
    }
}
