//! `gracelint.toml`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::Policy;
use crate::context::{ChartSetting, ImageSetting, LinkSetting, Settings};
use crate::image::Base;
use crate::rules::{Level, Rule, suggestion};
use crate::source::{FileId, Span, Text, paths};

/// The settings of gracelint. Paths start at the folder of this file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", default)]
#[schemars(title = "gracelint.toml")]
pub struct Config {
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
#[serde(deny_unknown_fields)]
struct Chart {
    #[schemars(with = "String")]
    path: Spanned<String>,
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    values: Vec<Spanned<String>>,
    #[serde(default)]
    set: BTreeMap<String, serde_json::Value>,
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

fn rule_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"enum": crate::rules::RULES.iter().map(|rule| rule.id).collect::<Vec<_>>()})
}

fn levels_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"type": "object", "propertyNames": rule_schema(generator), "additionalProperties": generator.subschema_for::<RuleLevel>()})
}

pub struct Ignore {
    pub rule: &'static Rule,
    pub workload: Option<String>,
    pub namespace: Option<String>,
    pub container: Option<String>,
    pub variant: Option<String>,
    pub path: Option<Gitignore>,
    pub at: Span,
}

/// A complaint about these bytes of the config.
pub struct Invalid(pub Range<usize>, pub String);

fn checked<T>(
    value: &Spanned<String>,
    check: impl FnOnce(&str) -> Result<T, String>,
) -> Result<T, Invalid> {
    check(value.get_ref()).map_err(|message| Invalid(value.span(), message))
}

fn seconds(value: &Option<Spanned<String>>) -> Result<Option<f64>, Invalid> {
    let parse = |text: &str| {
        humantime::parse_duration(text)
            .map_err(|_| format!("`{text}` is not a duration; write one such as \"5s\""))
    };
    value
        .as_ref()
        .map(|value| checked(value, parse).map(|duration| duration.as_secs_f64()))
        .transpose()
}

/// The minor number of a version such as `1.31` or `v1.31.2`.
pub fn kubernetes_minor(text: &str) -> Result<u32, String> {
    let minor = text
        .trim_start_matches('v')
        .strip_prefix("1.")
        .and_then(|rest| rest.split(['.', '+', '-']).next()?.parse().ok());
    minor.ok_or_else(|| format!("`{text}` is not a Kubernetes version; write one such as \"1.31\""))
}

fn patterns<'a>(
    folder: &str,
    lines: impl IntoIterator<Item = &'a Spanned<String>>,
) -> Result<Gitignore, Invalid> {
    let mut builder = GitignoreBuilder::new(folder);
    for line in lines {
        checked(line, |text| {
            builder
                .add_line(None, text.trim_start_matches("./"))
                .map(drop)
                .map_err(|error| error.to_string())
        })?;
    }
    builder
        .build()
        .map_err(|error| Invalid(0..0, error.to_string()))
}

pub(super) fn path_matches(rules: &Gitignore, path: &str) -> bool {
    Path::new(path).starts_with(rules.path())
        && rules.matched_path_or_any_parents(path, false).is_ignore()
}

impl Config {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        toml::from_str(text).map_err(|error| {
            // serde quotes the unknown word first, and then each that it knows.
            let mut quoted = error.message().split('`').skip(1).step_by(2);
            let hint = quoted
                .next()
                .filter(|_| error.message().starts_with("unknown"))
                .and_then(|word| Some((word, suggestion(word, quoted)?)));
            let what = if error.message().starts_with("unknown field") {
                "key"
            } else {
                "value"
            };
            Invalid(
                error.span().unwrap_or(0..0),
                hint.map_or(error.message().into(), |(word, hint)| {
                    format!("unknown {what} `{word}`; {hint}")
                }),
            )
        })
    }

    pub fn excluded(&self, folder: &str) -> Result<Gitignore, Invalid> {
        patterns(folder, &self.exclude)
    }

    /// `file` is the config itself, in `folder`.
    pub fn settings(&self, folder: &str, file: FileId) -> Result<Settings, Invalid> {
        let existing = |path: &Spanned<String>| {
            checked(path, |text| {
                Some(paths::join(folder, text))
                    .filter(|path| Path::new(path).exists())
                    .ok_or_else(|| format!("`{text}` does not exist"))
            })
        };
        let mut settings = Settings::default();
        settings.kubernetes_minor = self
            .kubernetes_version
            .as_ref()
            .map(|version| checked(version, kubernetes_minor))
            .transpose()?;
        settings.cleanup_margin = seconds(&self.cleanup_margin)?.unwrap_or(settings.cleanup_margin);
        settings.routing_lag = seconds(&self.routing_lag)?;
        for Link {
            image,
            dockerfile,
            module,
        } in &self.link
        {
            if dockerfile.is_none() && module.is_none() {
                return Err(Invalid(
                    image.span(),
                    "a [[link]] needs `dockerfile`, `module` or both".into(),
                ));
            }
            let (dockerfile, module) = (
                dockerfile.as_ref().map(existing).transpose()?,
                module.as_ref().map(existing).transpose()?,
            );
            settings.links.push(LinkSetting {
                image: image.get_ref().clone(),
                dockerfile,
                module,
                at: Span::new(file, image.span()),
            });
        }
        for Image {
            name,
            like,
            drain_timeout,
        } in &self.image
        {
            let public = |text: &str| match Base::new(
                Text::new(text, Span::NOWHERE),
                &Settings::default(),
            )
            .is_known()
            {
                true => Ok(text.to_owned()),
                false => Err(format!(
                    "`{text}` is not a base image that gracelint knows; name one such as \"debian\" or \"alpine\""
                )),
            };
            let at = Span::new(file, drain_timeout.as_ref().map_or(0..0, Spanned::span));
            settings.images.push(ImageSetting {
                name: name.clone(),
                like: like
                    .as_ref()
                    .map(|like| checked(like, public))
                    .transpose()?,
                drain_timeout: seconds(drain_timeout)?,
                at,
            });
        }
        for Chart { path, values, set } in &self.chart {
            let folder = existing(path)?;
            checked(path, |text| {
                Path::new(&folder)
                    .join("Chart.yaml")
                    .exists()
                    .then_some(())
                    .ok_or_else(|| format!("`{text}` holds no Chart.yaml"))
            })?;
            let mut assignments = Vec::new();
            set.iter()
                .for_each(|(key, value)| flatten(key, value, &mut assignments));
            settings.charts.push(ChartSetting {
                path: Some(folder),
                values: values.iter().map(existing).collect::<Result<_, _>>()?,
                set: assignments,
            });
        }
        Ok(settings)
    }

    pub fn policy(self, folder: &str, file: FileId) -> Result<Policy, Invalid> {
        let mut policy = Policy::default();
        for (id, level) in &self.rules {
            let level = [
                Some(Level::Error),
                Some(Level::Warning),
                Some(Level::Note),
                None,
            ][*level as usize];
            policy.levels.insert(checked(id, Rule::named)?.id, level);
        }
        for IgnoreEntry {
            rule,
            workload,
            namespace,
            container,
            variant,
            path,
            ..
        } in self.ignore
        {
            let (at, path) = (
                Span::new(file, rule.span()),
                path.map(|path| patterns(folder, [&path])).transpose()?,
            );
            policy.ignores.push(Ignore {
                rule: checked(&rule, Rule::named)?,
                workload,
                namespace,
                container,
                variant,
                path,
                at,
            });
        }
        Ok(policy)
    }
}

/// `image.tag = "1"` without quotes around the key is a nested table to TOML.
fn flatten(key: &str, value: &serde_json::Value, into: &mut Vec<String>) {
    match value {
        serde_json::Value::Object(table) => table
            .iter()
            .for_each(|(inner, value)| flatten(&format!("{key}.{inner}"), value, into)),
        serde_json::Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(index, value)| flatten(&format!("{key}[{index}]"), value, into)),
        serde_json::Value::String(text) => into.push(format!(
            "{key}={}",
            text.replace('\\', "\\\\").replace(',', "\\,")
        )),
        other => into.push(format!("{key}={other}")),
    }
}
