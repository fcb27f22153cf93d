//! Layered key-value config with relaxed names and `${name:default}`, as Spring and Quarkus have it.

use std::sync::Arc;

use compact_str::CompactString;

use crate::build::Jvm;
use crate::shell::Environment;
use crate::source::{Doubt, Fact, Label, Phrase, Span, Text, UNKNOWN};
use crate::syntax::yaml::{Entry, Node, template};

/// Placeholders that one value may resolve. A cycle or a bomb runs out of them.
const PLACEHOLDER_LIMIT: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Arguments,
    /// `SPRING_APPLICATION_JSON`.
    Json,
    Environment,
    /// Inside the jar, where the build may have replaced `@tokens@`.
    Packaged,
    External,
    /// A config tree, whose values are taken as they are.
    Tree,
}

pub struct Property {
    /// In lower case, with dots as the only separator.
    pub name: CompactString,
    pub key: Text,
    pub value: Node,
}

#[derive(Clone)]
pub struct Layer {
    pub kind: Kind,
    pub properties: Arc<[Property]>,
    /// Why it may or may not apply. With no properties, it stands for config that could hold anything.
    pub doubt: Option<Doubt>,
}

pub struct Config<'a> {
    /// Highest priority first.
    pub layers: Vec<Layer>,
    pub jvm: Option<&'a Jvm>,
    /// Whether a name that no layer holds may still be set.
    pub is_open: bool,
}

/// A property's value with its placeholders filled in.
#[derive(Clone)]
pub struct Setting {
    pub key: Text,
    pub value: Text,
    pub kind: Kind,
    /// Where the values of those placeholders are written.
    pub via: Vec<Label>,
    /// A placeholder that nothing fills in.
    pub unresolved: Option<String>,
    pub unknown: Option<Phrase>,
}

pub fn canonical(key: &str) -> CompactString {
    let bytes = key
        .bytes()
        .filter(|byte| !matches!(byte, b'-' | b'_' | b']'));
    CompactString::from_utf8_lossy(
        &bytes
            .map(|byte| {
                if byte == b'[' {
                    b'.'
                } else {
                    byte.to_ascii_lowercase()
                }
            })
            .collect::<Vec<_>>(),
    )
}

impl Layer {
    pub fn new(kind: Kind, entries: impl IntoIterator<Item = Entry>) -> Self {
        let property = |Entry { key, value }| {
            let is_variable = kind == Kind::Environment && !key.contains('.');
            Property {
                name: if is_variable {
                    canonical(&key.trim_end_matches('_').replace('_', "."))
                } else {
                    canonical(&key)
                },
                key,
                value,
            }
        };
        Self {
            kind,
            properties: entries.into_iter().map(property).collect(),
            doubt: None,
        }
    }

    pub fn of_environment(environment: &Environment) -> Self {
        Self::new(
            Kind::Environment,
            environment.iter().map(|var| Entry {
                key: var.name.clone(),
                value: Node::string(&var.value),
            }),
        )
    }

    pub fn opaque(doubt: Doubt) -> Self {
        Self {
            kind: Kind::External,
            properties: Arc::default(),
            doubt: Some(doubt),
        }
    }

    fn holds(&self, key: &str) -> bool {
        let name = canonical(key);
        self.find(key, &name).is_some()
            || self
                .properties
                .iter()
                .any(|own| own.name.strip_prefix(name.as_str()) == Some(".0"))
    }

    /// `name` is the canonical form of `key`.
    pub fn find(&self, key: &str, name: &str) -> Option<&Property> {
        let mut found = None;
        for property in self
            .properties
            .iter()
            .filter(|property| property.name == name || property.key.len() == key.len())
        {
            let is_variable = self.kind == Kind::Environment;
            // The older spelling of a variable has `_` for each dash too.
            if property.name != name
                && property.key.as_str() != key
                && !(is_variable && is_older_spelling(&property.key, key))
            {
                continue;
            }
            let rank = (
                is_variable && !property.key.contains(char::is_lowercase),
                property.key.as_str() == key,
                property.name == name,
            );
            found = Some((rank, property))
                .filter(|_| found.is_none_or(|(best, _)| rank >= best))
                .or(found);
        }
        found.map(|(_, property)| property)
    }
}

fn is_older_spelling(variable: &str, key: &str) -> bool {
    variable
        .bytes()
        .zip(key.bytes())
        .all(|(a, b)| a.eq_ignore_ascii_case(&b) || (a == b'_' && matches!(b, b'.' | b'-')))
}

impl Config<'_> {
    pub fn get(&self, key: &str) -> Option<Setting> {
        self.lookup(key, &mut PLACEHOLDER_LIMIT.clone())
    }

    fn lookup(&self, key: &str, budget: &mut usize) -> Option<Setting> {
        let name = canonical(key);
        let mut unsure: Option<(Setting, &Doubt)> = None;
        for layer in &self.layers {
            match (layer.find(key, &name), &layer.doubt) {
                (Some(property), Some(doubt)) if unsure.is_none() => {
                    unsure = Some((self.resolve_within(property, layer, budget), doubt))
                }
                (Some(property), doubt) => {
                    let setting = self.resolve_within(property, layer, budget);
                    match unsure {
                        Some((other, doubt)) if other.value.value != setting.value.value => {
                            return Some(other.in_doubt(doubt));
                        }
                        _ if doubt.is_none() => return Some(setting),
                        _ => {}
                    }
                }
                (None, Some(doubt)) if layer.properties.is_empty() => {
                    return Some(
                        Setting::of(
                            Text::new(key, doubt.at),
                            Text::new("", doubt.at),
                            layer.kind,
                        )
                        .in_doubt(doubt),
                    );
                }
                (None, _) => {}
            }
        }
        unsure.map(|(setting, doubt)| setting.in_doubt(doubt))
    }

    pub fn resolve(&self, property: &Property, layer: &Layer) -> Setting {
        self.resolve_within(property, layer, &mut PLACEHOLDER_LIMIT.clone())
    }

    fn resolve_within(&self, property: &Property, layer: &Layer, budget: &mut usize) -> Setting {
        let node = &property.value;
        let typed = node.boolean().map(|flag| flag.to_string()).or_else(|| {
            node.integer()
                .or_else(|| base_60(node))
                .map(|number| number.to_string())
        });
        let mut setting = Setting::of(
            property.key.clone(),
            Text::new(typed.as_deref().or(node.str()).unwrap_or(""), node.span),
            layer.kind,
        );
        for token in template::maven_tokens(&setting.value)
            .into_iter()
            .rev()
            .filter(|_| layer.kind == Kind::Packaged)
        {
            let value = self
                .jvm
                .and_then(|jvm| jvm.filter(&setting.value[token.start + 1..token.end - 1]));
            let value = value.unwrap_or_else(|| Text::new(UNKNOWN.to_string(), node.span));
            setting.via.extend(
                (value.span != node.span)
                    .then(|| Label::new(value.span, "the build fills it in from here")),
            );
            setting.value.value.replace_range(token, &value);
        }
        let build = self
            .jvm
            .filter(|jvm| jvm.fills_placeholders && layer.kind == Kind::Packaged);
        if let Some(jvm) = build.filter(|_| setting.value.contains('$')) {
            setting.fill_from_build(jvm);
        }
        if setting.value.contains("${") && layer.kind != Kind::Tree {
            setting.value.value = self
                .fill(&setting.value.clone(), &mut setting, layer.kind, budget)
                .into();
        }
        if setting.value.contains(UNKNOWN) || setting.value.contains("{{") {
            setting
                .unknown
                .get_or_insert("its value is not in these files".into());
        }
        setting
    }

    fn fill(&self, text: &str, setting: &mut Setting, kind: Kind, budget: &mut usize) -> String {
        let (mut filled, mut rest) = (String::new(), text);
        while let Some((before, (inner, after))) = rest
            .split_once("${")
            .and_then(|(before, open)| Some((before, split_outside_braces(open, '}')?)))
        {
            if *budget == 0 || filled.len() > 1 << 16 {
                setting.unknown = Some("its placeholders refer to one another in a cycle".into());
                return UNKNOWN.into();
            }
            *budget -= 1;
            let (name, default) = split_outside_braces(inner, ':')
                .map_or((inner, None), |(name, default)| (name, Some(default)));
            let name = self.fill(name, setting, kind, budget);
            filled.push_str(before);
            match (self.lookup(&name, budget), default) {
                (Some(found), _) => {
                    filled.push_str(&found.value);
                    setting.via.extend(
                        [Label::new(
                            found.value.span,
                            format!("fills in ${{{name}}}"),
                        )]
                        .into_iter()
                        .chain(found.via),
                    );
                    setting.unknown = setting.unknown.take().or(found.unknown);
                    setting.unresolved = setting.unresolved.take().or(found.unresolved);
                }
                (None, Some(default)) => {
                    filled.push_str(&self.fill(default, setting, kind, budget))
                }
                // Outside the jar a pipeline may fill it in, and `random.` is Spring's own.
                (None, None) => {
                    let is_sure = !self.is_open
                        && kind == Kind::Packaged
                        && !self.jvm.is_some_and(|jvm| jvm.fills_placeholders)
                        && !name.starts_with("random.")
                        && !name.contains("_SERVICE_");
                    setting.unresolved = is_sure.then(|| name.clone());
                    setting.unknown = Some(format!("nothing here sets {name}").into());
                    filled.push(UNKNOWN);
                }
            }
            rest = after;
        }
        filled + rest
    }

    /// A list, given with commas or with indexes. The highest layer that has it replaces the others.
    pub fn list(&self, key: &str) -> Option<(Vec<String>, Setting)> {
        let (name, holder) = (
            canonical(key),
            self.layers.iter().find(|layer| layer.holds(key)),
        );
        let items = holder
            .filter(|layer| layer.find(key, &name).is_none())
            .map(|layer| {
                let keys = (0..).map(|index| format!("{key}[{index}]"));
                let found = keys
                    .map_while(|key| layer.find(&key, &canonical(&key)))
                    .take(PLACEHOLDER_LIMIT)
                    .map(|item| self.resolve(item, layer));
                found
                    .map(|item| layer.doubt.iter().fold(item, Setting::in_doubt))
                    .collect::<Vec<_>>()
            });
        let items = items.or_else(|| Some(vec![self.get(key)?]))?;
        let words = items
            .iter()
            .flat_map(|item| item.value.split(','))
            .map(str::trim)
            .filter(|word| !word.is_empty())
            .map(str::to_owned)
            .collect();
        let unknown = items.iter().find_map(|item| item.unknown.clone());
        let last = items.last()?.value.span;
        let first = items.into_iter().next()?;
        Some((
            words,
            Setting {
                unknown,
                value: Text {
                    span: first.value.span.to(last),
                    ..first.value
                },
                ..first
            },
        ))
    }

    /// Whether the highest layer has this key, as a value or as a list.
    pub fn top_has(&self, key: &str) -> bool {
        self.layers.first().is_some_and(|layer| layer.holds(key))
    }

    /// A typed value. `None` if it is absent or empty, which leaves the default.
    pub fn fact<T>(&self, key: &str, parse: impl Fn(&str) -> Option<T>) -> Option<Fact<T>> {
        self.get(key)
            .filter(|setting| !setting.value.is_empty())
            .map(|setting| setting.fact(parse))
    }

    pub fn flag(&self, key: &str) -> Option<Fact<bool>> {
        self.fact(key, boolean)
    }

    pub fn is(&self, key: &str, wanted: bool) -> bool {
        self.flag(key)
            .is_some_and(|flag| flag.value() == Some(wanted))
    }

    /// The properties that apply, or may.
    pub fn properties(&self) -> impl Iterator<Item = (&Property, &Layer)> {
        self.layers.iter().flat_map(|layer| {
            layer
                .properties
                .iter()
                .map(move |property| (property, layer))
        })
    }

    /// A key in the main config file, near which another can be added.
    pub fn main_file(&self) -> Option<Span> {
        let is_main = |layer: &&Layer| {
            matches!(layer.kind, Kind::Packaged | Kind::External) && layer.doubt.is_none()
        };
        self.layers
            .iter()
            .rev()
            .filter(is_main)
            .find_map(|layer| layer.properties.first())
            .map(|property| property.key.span)
    }
}

impl Setting {
    fn of(key: Text, value: Text, kind: Kind) -> Self {
        Self {
            key,
            value,
            kind,
            via: Vec::new(),
            unresolved: None,
            unknown: None,
        }
    }

    /// The build fills in `${name}` and `$name` before Spring sees them, and leaves `\${name}` as a placeholder.
    fn fill_from_build(&mut self, jvm: &Jvm) {
        let text = std::mem::take(&mut self.value.value);
        let mut parts = text.split('$');
        self.value.value.extend(parts.next());
        for part in parts {
            let braced = part
                .strip_prefix('{')
                .map(|rest| rest.split_once('}').unwrap_or((rest, "")));
            let (name, rest) = braced.unwrap_or((part, ""));
            let filled = &mut self.value.value;
            if filled.ends_with('\\') {
                filled.pop();
                filled.extend(["$", part]);
            } else if let Some(value) = jvm.filter(name) {
                filled.extend([&value, rest]);
                self.via
                    .push(Label::new(value.span, "the build fills it in from here"));
            } else if braced.is_some() {
                filled.extend(["$", part]);
            } else {
                filled.push(UNKNOWN);
            }
        }
    }

    fn in_doubt(self, doubt: &Doubt) -> Self {
        Self {
            value: Text::new(UNKNOWN.to_string(), self.value.span),
            unknown: Some(format!("it depends on {}", doubt.what).into()),
            unresolved: None,
            ..self
        }
    }

    pub fn fact<T>(self, parse: impl Fn(&str) -> Option<T>) -> Fact<T> {
        match (self.unknown, parse(&self.value)) {
            (None, Some(value)) => Fact::Stated {
                value,
                at: self.value.span,
                via: self.via,
            },
            (why, _) => Fact::unknown(
                why.unwrap_or("its value is not valid".into()),
                Some(self.value.span),
            ),
        }
    }

    pub fn labels(&self, what: impl Into<Phrase>) -> Vec<Label> {
        [Label::new(self.value.span, what)]
            .into_iter()
            .chain(self.via.clone())
            .collect()
    }
}

pub fn boolean(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "on" | "yes" | "1" => Some(true),
        "false" | "off" | "no" | "0" => Some(false),
        _ => None,
    }
}

/// YAML 1.1 reads `1:30` as 90.
fn base_60(node: &Node) -> Option<i64> {
    let text = node
        .plain()
        .filter(|text| text.len() < 12 && text.contains(':') && !text.starts_with('0'))?;
    text.split(':')
        .enumerate()
        .try_fold(0, |total, (index, part)| {
            Some(
                total * 60
                    + part
                        .parse::<i64>()
                        .ok()
                        .filter(|part| index == 0 || (0..60).contains(part))?,
            )
        })
}

fn split_outside_braces(text: &str, mark: char) -> Option<(&str, &str)> {
    let mut depth = 0;
    let at = text.find(|c| {
        let found = c == mark && depth == 0;
        depth += i32::from(c == '{') - i32::from(c == '}');
        found
    })?;
    Some((&text[..at], &text[at + 1..]))
}
