//! Shutdown and health settings that fail to bind, or bind as nobody meant.

use super::Boot;
use super::libraries::NACOS_WAIT;
use super::unread::ignored;
use crate::runtime::jvm::code::squashed;
use crate::runtime::jvm::config::{Kind, Setting, boolean, canonical};
use crate::runtime::{App, Remedy, SettingFault, SettingFaultKind};
use crate::source::{Change, Seconds, Span};
use crate::syntax::duration;

pub(super) const SHUTDOWN: &str = "server.shutdown";
pub(super) const PHASE_TIMEOUT: &str = "spring.lifecycle.timeout-per-shutdown-phase";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Type {
    Duration,
    Milliseconds,
    Flag,
    OneOf(&'static [&'static str]),
}

const MODES: Type = Type::OneOf(&["graceful", "immediate"]);
const SHOW: Type = Type::OneOf(&["never", "when-authorized", "always"]);

/// Each key's type, and the Boot version that first reads it. From Boot's `*Properties` classes.
pub(super) const KEYS: [(&str, Type, [u32; 2]); 12] = [
    (SHUTDOWN, MODES, [2, 3]),
    (PHASE_TIMEOUT, Type::Duration, [2, 3]),
    (
        "spring.task.execution.shutdown.await-termination",
        Type::Flag,
        [2, 2],
    ),
    (
        "spring.task.execution.shutdown.await-termination-period",
        Type::Duration,
        [2, 2],
    ),
    (
        "spring.task.scheduling.shutdown.await-termination",
        Type::Flag,
        [2, 2],
    ),
    (
        "spring.task.scheduling.shutdown.await-termination-period",
        Type::Duration,
        [2, 2],
    ),
    ("spring.main.register-shutdown-hook", Type::Flag, [1, 0]),
    (
        "spring.quartz.wait-for-jobs-to-complete-on-shutdown",
        Type::Flag,
        [2, 1],
    ),
    (NACOS_WAIT, Type::Milliseconds, [3, 2]),
    (
        "management.endpoint.shutdown.access",
        Type::OneOf(&["none", "read-only", "unrestricted"]),
        [3, 4],
    ),
    ("management.endpoint.health.show-details", SHOW, [2, 0]),
    ("management.endpoint.health.show-components", SHOW, [2, 2]),
];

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
                !setting.value.is_empty()
                    && (setting.unknown.is_none() || setting.unresolved.is_some())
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
        self.check_strays(app);
        app.setting_faults.extend(self.unread_options());
    }

    fn check_value(
        &self,
        key: &str,
        type_: Type,
        setting: &Setting,
        app: &App,
    ) -> Option<SettingFault> {
        let text = setting.value.as_str();
        let fault = |flaw, message: String, label, remedy| {
            Some(SettingFault {
                flaw,
                message,
                labels: setting.labels(label),
                remedy,
            })
        };
        // What a placeholder brings in may be anything, a password too.
        let shown = if setting.via.is_empty() {
            format!("`{text}`")
        } else {
            "what is filled in".into()
        };
        let invalid = |advice: String| {
            fault(
                SettingFaultKind::Invalid,
                format!("does not start: {shown} is no valid value for `{key}`"),
                "does not bind",
                Remedy::advice(advice),
            )
        };
        if let Some(name) = &setting.unresolved {
            let advice = Remedy::advice(format!(
                "set {name} on the container, or give the placeholder a default"
            ));
            return fault(
                SettingFaultKind::Invalid,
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
            return invalid(format!(
                "write one whole number and one unit, such as `{meant}`{cause}"
            ));
        };
        let is_bare = text.parse::<i64>().is_ok() && seconds > 0.0 && seconds < 1.0;
        if !is_bare && (seconds >= 0.0 || type_ == Type::Milliseconds) {
            return None;
        }
        let reading = match is_bare {
            true => format!("{}: a bare number is milliseconds", Seconds(seconds)),
            false => format!("minus {}, so it does not wait at all", Seconds(-seconds)),
        };
        let mut remedy = self.as_meant(setting, type_, seconds);
        if key == PHASE_TIMEOUT && app.graceful.value() != Some(true) {
            remedy.adds = 0.0;
        }
        fault(
            SettingFaultKind::Unintended,
            format!("reads `{key}` as {reading}"),
            "not what was meant",
            remedy,
        )
    }

    /// For a duration that is too short or negative. Only the setting's own text is edited, since whatever
    /// fills in a placeholder may have other readers.
    fn as_meant(&self, setting: &Setting, type_: Type, seconds: f64) -> Remedy {
        let (store, at, text) = (
            self.evidence.context.store,
            setting.value.span,
            setting.value.as_str(),
        );
        let is_shell_default = |at: Span| {
            store
                .slice(at)
                .split("${")
                .skip(1)
                .any(|placeholder| placeholder.contains(":-"))
        };
        if seconds < 0.0 && !is_shell_default(setting.via.last().map_or(at, |label| label.span)) {
            return Remedy::advice(
                "write the longest wait that you accept, such as `30s`: no value means \"no limit\"",
            );
        }
        let lacks_unit = text.parse::<i64>().is_ok() && seconds.abs() < 1.0;
        let meant = if lacks_unit {
            (seconds.abs() * 1e3).round()
        } else {
            seconds.abs()
        };
        // In JSON a unit would need quotes.
        let in_millis = type_ == Type::Milliseconds || setting.kind == Kind::Json;
        let value = if in_millis {
            (meant * 1e3).to_string()
        } else {
            Seconds(meant).to_string()
        };
        let written = store.slice(at).trim_end_matches(['"', '\'']);
        let part = |start: usize, end: usize| {
            Span::new(at.file, at.start as usize + start..at.start as usize + end)
        };
        let change = if setting.via.is_empty() {
            // The value may be a placeholder's default, or the end of a `-D` option.
            written
                .rfind(text)
                .map(|start| Change::replace(part(start, start + text.len()), &value))
        } else {
            let takes_unit = seconds > 0.0
                && !in_millis
                && written.ends_with(['}', '@'])
                && !written.contains(':');
            takes_unit.then(|| Change::Prefix {
                at: part(written.len(), written.len()),
                text: "s",
            })
        };
        let cause = if seconds < 0.0 {
            "; a Spring placeholder's default follows `:`, not `:-`"
        } else {
            ""
        };
        let advice = match change {
            Some(Change::Prefix { .. }) => {
                format!("write `s` after the placeholder, which makes it `{value}`")
            }
            _ => format!("write `{value}`{cause}"),
        };
        Remedy {
            advice,
            changes: change.into_iter().collect(),
            adds: meant - seconds.max(0.0),
        }
    }
}
