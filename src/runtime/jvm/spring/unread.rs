//! Shutdown settings that nothing reads.

use super::Boot;
use super::keys::{KEYS, PHASE_TIMEOUT, SHUTDOWN};
use super::libraries::DUBBO_WAITS;
use crate::runtime::jvm::code::squashed;
use crate::runtime::jvm::command_line::{assignment, words_of};
use crate::runtime::jvm::config::{Kind, Layer, Property, boolean, canonical};
use crate::runtime::{App, Remedy, SettingFault, SettingFaultKind};
use crate::source::{Change, Label, Span, Text};
use crate::syntax::duration;

const STRAY_LIMIT: usize = 100;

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
    (
        "springtaskschedulingsimpletaskterminationtimeout",
        KEYS[5].0,
    ),
];

impl Boot<'_, '_> {
    /// Keys that are nearly ours.
    pub(super) fn check_strays(&self, app: &mut App) {
        let near = self
            .config
            .properties()
            .filter_map(|(own, layer)| Some((own, layer, self.meant_by(own, layer)?)));
        let strays: Vec<_> = near
            .take(STRAY_LIMIT)
            .filter(|(own, ..)| !self.is_read(own))
            .collect();
        // A drain that is turned on will have the timeout that was meant.
        let timeout = strays
            .iter()
            .filter(|(.., meant)| *meant == PHASE_TIMEOUT)
            .find_map(|(own, layer, _)| {
                duration::spring(&with_unit(&self.config.resolve(own, layer).value))
                    .filter(|seconds| *seconds > 0.0)
            });
        if app.drain_remedy.adds > 0.0 {
            app.drain_remedy.adds = timeout.unwrap_or(app.drain_remedy.adds);
        }
        for (property, layer, meant) in strays {
            let fault = self.stray(property, layer, meant, app);
            // That fix turns the drain on, so a second one would add its time twice.
            if meant == SHUTDOWN && !fault.remedy.changes.is_empty() && app.graceful.is_default() {
                app.drain_remedy.changes.clear();
            }
            app.setting_faults.push(fault);
        }
    }

    /// Whether a placeholder or the app's own code reads it.
    fn is_read(&self, property: &Property) -> bool {
        let reference = format!("${{{}", property.key);
        self.config.properties().any(|(other, _)| {
            other
                .value
                .str()
                .is_some_and(|value| value.contains(&reference))
        }) || self
            .evidence
            .code
            .reads_key(self.evidence.context.store, &property.key)
    }

    fn meant_by(&self, property: &Property, layer: &Layer) -> Option<&'static str> {
        let is_framework_key = ["spring.", "server.", "management.", "lifecycle."]
            .iter()
            .any(|start| property.name.starts_with(start));
        let is_suspect = ["shut", "down", "termin", "lifecy"]
            .iter()
            .any(|part| property.name.contains(part));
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
        let is_near = |key: &&str| {
            strsim::osa_distance(&own, &squashed(key)) <= 1 + usize::from(key.len() > 20)
        };
        let by_ending = || {
            let in_task_tree = |key: &&str| {
                own.starts_with("springtask")
                    && key.contains(if own.contains("schedul") {
                        "scheduling"
                    } else {
                        "execution"
                    })
            };
            let mut keys = KEYS
                .iter()
                .map(|(key, ..)| *key)
                .filter(|key| *key == PHASE_TIMEOUT || in_task_tree(key));
            keys.find(|key| own.ends_with(&squashed(key.rsplit('.').next().unwrap_or(key))))
        };
        let imagined = || {
            IMAGINED_KEYS
                .iter()
                .find(|(name, _)| *name == own)
                .map(|(_, key)| *key)
        };
        KEYS[..9]
            .iter()
            .map(|(key, ..)| *key)
            .find(is_near)
            .or_else(by_ending)
            .or_else(imagined)
    }

    fn stray(
        &self,
        property: &Property,
        layer: &Layer,
        meant: &'static str,
        app: &App,
    ) -> SettingFault {
        let setting = self.config.resolve(property, layer);
        let is_variable = layer.kind == Kind::Environment && !property.key.contains('.');
        let proper = if is_variable {
            canonical(meant).replace('.', "_").to_ascii_uppercase()
        } else {
            meant.to_owned()
        };
        let (written, is_bare) = (
            property.value.str().unwrap_or(""),
            meant != SHUTDOWN && lacks_unit(&setting.value),
        );
        let value = match boolean(written).filter(|_| meant == SHUTDOWN) {
            Some(is_on) => (if is_on { "graceful" } else { "immediate" }).into(),
            None if is_bare => with_unit(written),
            None => written.to_owned(),
        };
        let store = self.evidence.context.store;
        // It moves with its quotes, without which it may not parse.
        let spelling = store.slice(property.value.span);
        let is_movable = spelling.contains(written)
            && store.line_of(property.key.span) == store.line_of(property.value.span.after());
        let changes = match layer.kind {
            _ if self.config.get(meant).is_some_and(|taken| {
                taken.key.span.file == property.key.span.file && !is_variable
            }) =>
            {
                Vec::new()
            }
            Kind::Environment if !is_bare => vec![Change::set(property.key.span, &proper)],
            Kind::Packaged | Kind::External if is_movable => vec![
                Change::RemoveSetting {
                    key: property.key.span,
                    successor: meant,
                },
                Change::AddSetting {
                    near: property.key.span,
                    key: meant,
                    value: spelling.replacen(written, &value, 1),
                },
            ],
            _ => Vec::new(),
        };
        let (new, old) = (
            duration::spring(&value).or(duration::spring(&setting.value)),
            app.drain_timeout.value().unwrap_or(0.0),
        );
        let adds = match (meant, app.graceful.value() == Some(true)) {
            (SHUTDOWN, false) => app.drain_remedy.adds,
            (PHASE_TIMEOUT, true) => new.unwrap_or(old) - old,
            (SHUTDOWN | PHASE_TIMEOUT, _) => 0.0,
            _ => new.unwrap_or(0.0),
        };
        let advice = format!(
            "write `{proper}`{}",
            if is_bare {
                format!(", with a unit: `{}s`", setting.value)
            } else {
                String::new()
            }
        );
        let mut fault = ignored(
            &property.key,
            property.key.span,
            "Spring has no such key",
            Remedy {
                advice,
                changes,
                adds,
            },
        );
        fault.labels.push(Label::new(property.value.span, ""));
        fault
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
        let late = self
            .command_line
            .arguments
            .iter()
            .filter_map(ours)
            .filter(|_| self.command_line.is_complete);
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
                .filter(|word| {
                    !self
                        .command_line
                        .options
                        .iter()
                        .any(|option| option.value == word.value)
                });
            let advice =
                Remedy::advice("put it in JAVA_TOOL_OPTIONS, which the JVM reads by itself");
            faults.extend(unread.filter_map(|word| ours(&word)).map(|key| {
                ignored(
                    &key,
                    key.span,
                    &format!("nothing expands {}", var.name),
                    advice.clone(),
                )
            }));
        }
        faults
    }
}

fn lacks_unit(value: &str) -> bool {
    value.parse::<u32>().is_ok_and(|number| number < 1000)
}

fn with_unit(value: &str) -> String {
    format!("{value}{}", if lacks_unit(value) { "s" } else { "" })
}

pub(super) fn ignored(key: &str, at: Span, why: &str, remedy: Remedy) -> SettingFault {
    SettingFault {
        flaw: SettingFaultKind::Ignored,
        message: format!("never reads `{key}`: {why}"),
        labels: vec![Label::new(at, "has no effect")],
        remedy,
    }
}
