//! The objects of SARIF 2.1.0, with those of their properties that we write.
//!
//! Types and fields have the names that the standard gives them:
//! <https://docs.oasis-open.org/sarif/sarif/v2.1.0/sarif-v2.1.0.html>.

use serde::Serialize;
use serde_json::value::RawValue;

use crate::rules::{Confidence, Level};

/// The whole file.
#[derive(Serialize)]
pub(super) struct Log {
    #[serde(rename = "$schema")]
    pub schema: &'static str,
    pub version: &'static str,
    pub runs: [Run; 1],
}

/// One run of one tool.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Run {
    pub tool: Tool,
    /// The unit in which columns are counted.
    pub column_kind: &'static str,
    /// Each is a [`SarifResult`] as JSON, so that they can be serialised in parallel.
    pub results: Vec<Box<RawValue>>,
}

#[derive(Serialize)]
pub(super) struct Tool {
    pub driver: ToolComponent,
}

/// The program that ran, and its rules.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ToolComponent {
    pub name: &'static str,
    pub rules: Vec<ReportingDescriptor>,
    pub semantic_version: &'static str,
}

/// A rule.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ReportingDescriptor {
    pub default_configuration: ReportingConfiguration,
    pub full_description: Message,
    pub help: MultiformatMessage,
    pub id: &'static str,
    pub name: &'static str,
    pub properties: RuleProperties,
    pub short_description: Message,
}

#[derive(Serialize)]
pub(super) struct ReportingConfiguration {
    pub level: Level,
}

/// A text in two forms, of which a viewer shows the richer one that it can.
#[derive(Serialize)]
pub(super) struct MultiformatMessage {
    pub markdown: &'static str,
    pub text: &'static str,
}

#[derive(Serialize)]
pub(super) struct RuleProperties {
    /// GitHub lets users filter alerts by these.
    pub tags: &'static [&'static str],
}

/// A finding. The standard calls it a result.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SarifResult<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixes: Vec<Fix<'a>>,
    pub level: Level,
    pub locations: [Location; 1],
    pub message: Message,
    pub partial_fingerprints: PartialFingerprints<'a>,
    pub properties: ResultProperties,
    pub related_locations: Vec<RelatedLocation>,
    pub rule_id: &'static str,
    /// The position of the rule in [`ToolComponent::rules`].
    pub rule_index: Option<usize>,
}

/// What identifies a result from one run to the next.
#[derive(Serialize)]
pub(super) struct PartialFingerprints<'a> {
    #[serde(rename = "gracelint/v1")]
    pub version_1: &'a str,
}

/// What we say of a result beyond the standard's properties.
#[derive(Serialize)]
pub(super) struct ResultProperties {
    pub confidence: Confidence,
}

#[derive(Serialize)]
pub(super) struct Message {
    pub text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Location {
    pub physical_location: PhysicalLocation,
}

/// A further place, to which the result's message links by its id.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RelatedLocation {
    pub id: usize,
    pub message: Message,
    pub physical_location: PhysicalLocation,
}

/// A range in a file.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PhysicalLocation {
    pub artifact_location: ArtifactLocation,
    pub region: Region,
}

/// A file, as a relative URI and the name of the folder that it starts from.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ArtifactLocation {
    pub uri: String,
    pub uri_base_id: &'static str,
}

/// A range of text. Lines and columns start at 1, and the end column is one past the last.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Region {
    pub end_column: usize,
    pub end_line: usize,
    pub start_column: usize,
    pub start_line: usize,
}

/// Edits that clear a result if all of them are made.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Fix<'a> {
    pub artifact_changes: Vec<ArtifactChange<'a>>,
    pub description: Message,
}

/// The edits to one file.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ArtifactChange<'a> {
    pub artifact_location: ArtifactLocation,
    pub replacements: Vec<Replacement<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Replacement<'a> {
    pub deleted_region: Region,
    pub inserted_content: ArtifactContent<'a>,
}

#[derive(Serialize)]
pub(super) struct ArtifactContent<'a> {
    pub text: &'a str,
}
