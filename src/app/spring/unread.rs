//! Shutdown settings that nothing reads.

use super::Boot;
use super::keys::{KEYS, PHASE_TIMEOUT, SHUTDOWN};
use super::libraries::DUBBO_WAITS;
use crate::app::code::squashed;
use crate::app::config::{Kind, Layer, Property, canonical};
use crate::app::jvm::{assignment, words_of};
use crate::app::{App, Flaw, Remedy, SettingFault};
use crate::source::{Change, Label, Span, Text};
use crate::syntax::duration;

/// Keys that people expect and Boot does not have, without separators, and what they mean.
const IMAGINED_KEYS: [(&str, &str); 9] = [
    ("springservershutdown", SHUTDOWN),
    ("springlifecycleshutdown", SHUTDOWN),
    ("servertomcatshutdown", SHUTDOWN),
    ("servergracefulshutdown", SHUTDOWN),
    ("servershutdowngraceperiod", PHASE_TIMEOUT),
    ("servershutdowntimeout", PHASE_TIMEOUT),
    ("springlifecycletimeout", PHASE_TIMEOUT),
    ("springtaskexecutionsimpletaskterminationtimeout", KEYS[3].0),
    ("springtaskschedulingsimpletaskterminationtimeout", KEYS[5].0),
];

impl Boot<'_, '_> {
    /// A key that is nearly one of ours.
    pub(super) fn stray(&self, property: &Property, layer: &Layer, app: &App) -> Option<SettingFault> {
        let is_framework_key = ["spring.", "server.", "management.", "lifecycle."]
            .iter()
            .any(|start| property.name.starts_with(start));
        let is_suspect = ["shut", "down", "termin", "lifecy"].iter().any(|part| property.name.contains(part));
        if !is_framework_key
            || !is_suspect
            || property.value.is_null()
            || (layer.doubt.is_some() && self.evidence.pod.is_some())
        {
            return None;
        }
        let is_it = |key: &str| {
            property.name == canonical(key)
                || (layer.kind == Kind::Environment && property.name == key.replace('-', "."))
        };
        if KEYS.iter().any(|(key, ..)| is_it(key)) {
            return None;
        }
        let own = squashed(&property.name);
        let is_near =
            |key: &&str| strsim::osa_distance(&own, &squashed(key)) <= 1 + usize::from(key.len() > 20);
        let by_ending = || {
            let in_task_tree = |key: &&str| {
                own.starts_with("springtask")
                    && key.contains(if own.contains("schedul") { "scheduling" } else { "execution" })
            };
            let mut keys =
                KEYS.iter().map(|(key, ..)| *key).filter(|key| *key == PHASE_TIMEOUT || in_task_tree(key));
            keys.find(|key| own.ends_with(&squashed(key.rsplit('.').next().unwrap_or(key))))
        };
        let imagined = || IMAGINED_KEYS.iter().find(|(name, _)| *name == own).map(|(_, key)| *key);
        let meant =
            KEYS[..9].iter().map(|(key, ..)| *key).find(is_near).or_else(by_ending).or_else(imagined)?;
        let reference = format!("${{{}", property.key);
        if self
            .config
            .properties()
            .any(|(other, _)| other.value.str().is_some_and(|value| value.contains(&reference)))
        {
            return None;
        }

        let setting = self.config.resolve(property, layer);
        let is_variable = layer.kind == Kind::Environment && !property.key.contains('.');
        let proper = if is_variable {
            canonical(meant).replace('.', "_").to_ascii_uppercase()
        } else {
            meant.to_owned()
        };
        let is_bare = meant != SHUTDOWN && setting.value.parse::<u32>().is_ok_and(|number| number < 1000);
        let value = format!(
            "{}{}",
            property.value.str().unwrap_or(""),
            if is_bare && setting.via.is_empty() { "s" } else { "" }
        );
        let changes = match layer.kind {
            _ if self
                .config
                .get(meant)
                .is_some_and(|taken| taken.key.span.file == property.key.span.file && !is_variable) =>
            {
                Vec::new()
            }
            Kind::Environment if !is_bare => vec![Change::set(property.key.span, &proper)],
            Kind::Packaged | Kind::External => vec![
                Change::RemoveSetting { key: property.key.span },
                Change::AddSetting { near: property.key.span, key: meant, value: value.clone() },
            ],
            _ => Vec::new(),
        };
        let (new, old) = (
            duration::spring(&value).or(duration::spring(&setting.value)),
            app.drain_timeout.value().unwrap_or(0.0),
        );
        let adds = match (meant, app.graceful.value() == Some(true)) {
            (SHUTDOWN, false) => old,
            (PHASE_TIMEOUT, true) => new.unwrap_or(old) - old,
            (SHUTDOWN | PHASE_TIMEOUT, _) => 0.0,
            _ => new.unwrap_or(0.0),
        };
        let advice = format!(
            "write `{proper}`{}",
            if is_bare { format!(", with a unit: `{}s`", setting.value) } else { String::new() }
        );
        let mut fault = ignored(
            &property.key,
            property.key.span,
            "Spring has no such key",
            Remedy { advice, changes, adds },
        );
        fault.labels.push(Label::new(property.value.span, ""));
        Some(fault)
    }

    /// `-D` options that never reach the JVM.
    pub(super) fn unread_options(&self) -> Vec<SettingFault> {
        let ours = |word: &Text| {
            let key = assignment(word, "-D")?.key;
            KEYS.iter()
                .map(|(key, ..)| *key)
                .chain(DUBBO_WAITS.map(|(key, _)| key))
                .any(|own| canonical(own) == canonical(&key))
                .then_some(key)
        };
        let late =
            self.command_line.arguments.iter().filter_map(ours).filter(|_| self.command_line.is_complete);
        let mut faults: Vec<_> = late
            .map(|key| {
                ignored(
                    &key,
                    key.span,
                    "after the jar, `-D` is only an argument",
                    Remedy::advice("move it before `-jar`"),
                )
            })
            .collect();
        for var in self.evidence.environment().iter().filter(|var| {
            self.command_line.is_complete && var.value.contains("-D") && var.name.contains("OPT")
        }) {
            let unread = words_of(self.evidence, &var.value)
                .into_iter()
                .filter(|word| !self.command_line.options.iter().any(|option| option.value == word.value));
            let advice = Remedy::advice("put it in JAVA_TOOL_OPTIONS, which the JVM reads by itself");
            faults.extend(unread.filter_map(|word| ours(&word)).map(|key| {
                ignored(&key, key.span, &format!("nothing expands {}", var.name), advice.clone())
            }));
        }
        faults
    }
}

pub(super) fn ignored(key: &str, at: Span, why: &str, remedy: Remedy) -> SettingFault {
    SettingFault {
        flaw: Flaw::Ignored,
        message: format!("never reads `{key}`: {why}"),
        labels: vec![Label::new(at, "has no effect")],
        remedy,
    }
}
