//! Shutdown and health settings that fail to bind, bind as nobody meant, or are never read.

use super::Boot;
use super::libraries::{DUBBO_WAITS, NACOS_WAIT};
use crate::app::config::{Kind, Layer, Property, Setting, boolean, canonical};
use crate::app::jvm::{assignment, words_of};
use crate::app::{App, Flaw, Remedy, SettingFault};
use crate::source::{Change, Label, Seconds, Span, Text};
use crate::syntax::duration;

pub(super) const SHUTDOWN: &str = "server.shutdown";
pub(super) const PHASE_TIMEOUT: &str = "spring.lifecycle.timeout-per-shutdown-phase";

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Duration,
    Milliseconds,
    Flag,
    OneOf(&'static [&'static str]),
}

const MODES: Type = Type::OneOf(&["graceful", "immediate"]);
const SHOW: Type = Type::OneOf(&["never", "when-authorized", "always"]);

/// Each key's type, and the Boot version that first reads it. From Boot's `*Properties` classes.
const KEYS: [(&str, Type, [u32; 2]); 12] = [
    (SHUTDOWN, MODES, [2, 3]),
    (PHASE_TIMEOUT, Type::Duration, [2, 3]),
    ("spring.task.execution.shutdown.await-termination", Type::Flag, [2, 2]),
    ("spring.task.execution.shutdown.await-termination-period", Type::Duration, [2, 2]),
    ("spring.task.scheduling.shutdown.await-termination", Type::Flag, [2, 2]),
    ("spring.task.scheduling.shutdown.await-termination-period", Type::Duration, [2, 2]),
    ("spring.main.register-shutdown-hook", Type::Flag, [1, 0]),
    ("spring.quartz.wait-for-jobs-to-complete-on-shutdown", Type::Flag, [2, 1]),
    (NACOS_WAIT, Type::Milliseconds, [3, 2]),
    ("management.endpoint.shutdown.access", Type::OneOf(&["none", "read-only", "unrestricted"]), [3, 4]),
    ("management.endpoint.health.show-details", SHOW, [2, 0]),
    ("management.endpoint.health.show-components", SHOW, [2, 2]),
];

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

fn squashed(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// Enums ignore case and whatever is not a letter or digit.
pub(super) fn shutdown_mode(text: &str) -> Option<bool> {
    Some(squashed(text))
        .filter(|mode| mode == "graceful" || mode == "immediate")
        .map(|mode| mode == "graceful")
}

impl Boot<'_, '_> {
    pub(super) fn check_keys(&self, app: &mut App) {
        for &(key, type_, since) in &KEYS {
            let name = canonical(key);
            // With no workload any profile may be the one that is deployed.
            let settings: Vec<Setting> = match self.evidence.pod {
                Some(_) => self.config.get(key).into_iter().collect(),
                None => self
                    .config
                    .layers
                    .iter()
                    .filter_map(|layer| Some(self.config.resolve(layer.find(key, &name)?, layer)))
                    .collect(),
            };
            for setting in settings.iter().filter(|setting| {
                !setting.value.is_empty() && (setting.unknown.is_none() || setting.unresolved.is_some())
            }) {
                let fault = match self.release.is_before(&since) {
                    true if key.starts_with("management") => None,
                    true => Some(ignored(
                        key,
                        setting.key.span,
                        &format!("{} does not have it", self.release.name()),
                        Remedy::advice(format!("upgrade to {}.{} or later", since[0], since[1])),
                    )),
                    false => self.check_value(key, type_, setting, app),
                };
                app.setting_faults.extend(fault);
            }
        }
        let strays = self
            .config
            .properties()
            .filter_map(|(property, layer)| self.stray(property, layer, app))
            .collect::<Vec<_>>();
        app.setting_faults.extend(strays.into_iter().chain(self.unread_options()));
    }

    fn check_value(&self, key: &str, type_: Type, setting: &Setting, app: &App) -> Option<SettingFault> {
        let text = setting.value.as_str();
        let fault = |flaw, message: String, label, remedy| {
            Some(SettingFault { flaw, message, labels: setting.labels(label), remedy })
        };
        let invalid = |advice: String| {
            fault(
                Flaw::Invalid,
                format!("does not start: `{text}` is no valid value for `{key}`"),
                "does not bind",
                Remedy::advice(advice),
            )
        };
        if let Some(name) = &setting.unresolved {
            let advice =
                Remedy::advice(format!("set {name} on the container, or give the placeholder a default"));
            return fault(
                Flaw::Invalid,
                format!("does not start: `{key}` needs {name}, which nothing sets"),
                "unresolved",
                advice,
            );
        }
        let seconds = match type_ {
            Type::Flag if boolean(text).is_none() => return invalid("write true or false".into()),
            Type::OneOf(values)
                if !values.iter().any(|value| {
                    squashed(value) == squashed(text)
                        || (*value, text) == ("never", "false")
                        || (*value, text) == ("always", "true")
                }) =>
            {
                return invalid(format!("write one of: {}", values.join(", ")));
            }
            Type::Milliseconds if text.trim().parse::<i32>().is_err() => {
                return invalid("write a bare number of milliseconds, such as 10000".into());
            }
            Type::Duration | Type::Milliseconds => duration::spring(text),
            _ => return None,
        };
        let Some(seconds) = seconds else {
            let bare = text.split('#').next().unwrap_or("").replace(' ', "");
            let meant = duration::spring(&bare)
                .or_else(|| duration::go(&bare))
                .map_or("30s".into(), |seconds| Seconds(seconds).to_string());
            let cause = if text.contains('#') {
                "; a .properties file has no comments at the end of a line"
            } else if text.trim() != text {
                "; the space around it counts"
            } else {
                ""
            };
            return invalid(format!("write one whole number and one unit, such as `{meant}`{cause}"));
        };
        let is_bare = text.parse::<i64>().is_ok() && seconds > 0.0 && seconds < 1.0;
        if !is_bare && (seconds >= 0.0 || type_ == Type::Milliseconds) {
            return None;
        }
        let meant = if is_bare { (seconds * 1e3).round() } else { -seconds };
        let value =
            if type_ == Type::Milliseconds { (meant * 1e3).to_string() } else { Seconds(meant).to_string() };
        let at = setting.via.last().map_or(setting.value.span, |label| label.span);
        let written = self.evidence.context.store.slice(at);
        // The value may be a placeholder's default, or the end of a `-D` option.
        let change = written.rfind(text).map(|start| {
            Change::replace(
                Span::new(at.file, at.start as usize + start..at.start as usize + start + text.len()),
                &value,
            )
        });
        let adds = if key == PHASE_TIMEOUT && app.graceful.value() != Some(true) { 0.0 } else { meant };
        let (reading, advice) = match is_bare {
            true => {
                (format!("{}: a bare number is milliseconds", Seconds(seconds)), format!("write `{value}`"))
            }
            false => (
                format!("minus {}, so it does not wait at all", Seconds(meant)),
                format!("write `{value}`; a Spring placeholder's default follows `:`, not `:-`"),
            ),
        };
        fault(
            Flaw::Unintended,
            format!("reads `{key}` as {reading}"),
            "not what was meant",
            Remedy { advice, changes: change.into_iter().collect(), adds },
        )
    }

    /// A key that is nearly one of ours.
    fn stray(&self, property: &Property, layer: &Layer, app: &App) -> Option<SettingFault> {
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
    fn unread_options(&self) -> Vec<SettingFault> {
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

fn ignored(key: &str, at: Span, why: &str, remedy: Remedy) -> SettingFault {
    SettingFault {
        flaw: Flaw::Ignored,
        message: format!("never reads `{key}`: {why}"),
        labels: vec![Label::new(at, "has no effect")],
        remedy,
    }
}
