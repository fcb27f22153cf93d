//! The keys of `gracelint.toml`.
//!
//! The doc comments here are also the descriptions in its JSON Schema, so they are written for
//! users. `Spanned` keeps the place of a value for a complaint, and the schema sees through it.

mod invalid;
mod rules;
mod settings;

use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use toml::Spanned;

pub(crate) use self::invalid::Invalid;
pub(crate) use self::settings::kubernetes_minor;
use crate::rules::RULES;

/// The settings of gracelint. Paths start at the folder of this file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", default)]
#[schemars(title = "gracelint.toml")]
pub(crate) struct Config {
    /// The cluster's version, such as "1.31".
    #[schemars(with = "Option<String>")]
    kubernetes_version: Option<Spanned<String>>,
    /// The time that should be left after the last wait. The default is "5s".
    #[schemars(with = "Option<String>")]
    cleanup_margin: Option<Spanned<String>>,
    /// How long requests still reach a deleted pod, if you have measured it.
    #[schemars(with = "Option<String>")]
    routing_lag: Option<Spanned<String>>,
    /// Patterns, as in .gitignore, of what is never read.
    #[schemars(with = "Vec<String>")]
    exclude: Vec<Spanned<String>>,
    /// A level for each rule that you name.
    #[schemars(schema_with = "levels_schema")]
    rules: BTreeMap<Spanned<String>, RuleLevel>,
    link: Vec<Link>,
    image: Vec<Image>,
    chart: Vec<Chart>,
    ignore: Vec<IgnoreEntry>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum RuleLevel {
    Error,
    Warning,
    Note,
    Off,
}

/// Where an image comes from, if the repository does not say.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Link {
    /// The image's name. `*` matches anything.
    #[schemars(with = "String")]
    image: Spanned<String>,
    #[schemars(with = "Option<String>")]
    dockerfile: Option<Spanned<String>>,
    /// The folder of its build file.
    #[schemars(with = "Option<String>")]
    module: Option<Spanned<String>>,
}

/// A private base image, or an image whose source is elsewhere.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Image {
    /// The image's name. `*` matches anything.
    name: String,
    /// A public image with the same shell and tools.
    #[schemars(with = "Option<String>")]
    like: Option<Spanned<String>>,
    /// How long its app drains on the stop signal.
    #[schemars(with = "Option<String>")]
    drain_timeout: Option<Spanned<String>>,
}

/// The values that a chart is deployed with. Name a chart once for each set of them.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Chart {
    /// The chart's folder, or a glob such as "charts/*".
    #[schemars(with = "String")]
    path: Spanned<String>,
    /// Values files, of which later ones win. One may be a glob; each match is checked by itself.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    values: Vec<Spanned<String>>,
    #[serde(default)]
    set: BTreeMap<String, serde_json::Value>,
    /// The name of the release. The default is the chart's name.
    name: Option<String>,
    namespace: Option<String>,
    /// The cluster's APIs beyond the built-in ones, as in "monitoring.coreos.com/v1".
    #[serde(default)]
    api_versions: Vec<String>,
}

/// Hides the findings that match every key given. `*` matches anything.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct IgnoreEntry {
    #[schemars(schema_with = "rule_schema")]
    rule: Spanned<String>,
    /// As in "Deployment/legacy-*".
    workload: Option<String>,
    namespace: Option<String>,
    container: Option<String>,
    variant: Option<String>,
    /// A pattern, as in .gitignore, for any file that the finding labels.
    #[schemars(with = "Option<String>")]
    path: Option<Spanned<String>>,
    /// For the next reader.
    #[serde(rename = "reason")]
    _reason: Option<String>,
}

impl Config {
    /// Reads the keys. Their values are checked as they are turned into settings and a policy.
    pub(crate) fn parse(text: &str) -> Result<Self, Invalid> {
        Ok(toml::from_str(text)?)
    }
}

/// The schema of a rule's id, which lists them all so that an editor can complete one.
fn rule_schema(_: &mut SchemaGenerator) -> Schema {
    let ids: Vec<&str> = RULES.iter().map(|rule| rule.id).collect();
    json_schema!({ "enum": ids })
}

/// The schema of `[rules]`.
fn levels_schema(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "object",
        "propertyNames": rule_schema(generator),
        "additionalProperties": generator.subschema_for::<RuleLevel>(),
    })
}
