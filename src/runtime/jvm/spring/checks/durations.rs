//! Durations that Spring refuses or reads as nobody meant, and what to write instead.

use crate::runtime::jvm::config::{LayerKind, Setting};
use crate::runtime::jvm::spring::keys::{CheckedKey, ValueType};
use crate::runtime::{Remedy, SettingFault, SettingFaultKind};
use crate::source::{Change, Seconds, Span, Store};
use crate::syntax::duration;

const MILLISECONDS_PER_SECOND: f64 = 1e3;

/// Tries to bind `text` as a duration. The error is advice on what to write instead.
pub(super) fn bind(text: &str) -> Result<(), String> {
    if duration::spring(text).is_some() {
        return Ok(());
    }

    // The example keeps the time that was meant, where a more lenient reading can tell.
    let cleaned = text.split('#').next().unwrap_or(text).replace(' ', "");
    let example = match duration::spring(&cleaned).or_else(|| duration::go(&cleaned)) {
        Some(seconds) => Seconds(seconds).to_string(),
        None => "30s".into(),
    };

    let hint = if text.contains('#') {
        "; a .properties file has no comments at the end of a line"
    } else if text.trim() != text {
        "; the space around it counts"
    } else {
        ""
    };
    Err(format!(
        "write one whole number and one unit, such as `{example}`{hint}"
    ))
}

/// Reports a duration that binds, but is negative, or is a bare number that was meant as seconds.
pub(super) fn unintended(
    store: &Store,
    key: &CheckedKey,
    setting: &Setting,
) -> Option<SettingFault> {
    let takes_unit = match key.value_type {
        ValueType::Duration => true,
        ValueType::Milliseconds => false,
        ValueType::Flag | ValueType::OneOf(_) => return None,
    };
    let misread = Misread {
        store,
        setting,
        seconds: duration::spring(&setting.value)?,
        // In JSON a unit would need quotes.
        can_add_unit: takes_unit && setting.kind != LayerKind::Json,
    };

    let seconds = misread.seconds;
    let reading = if seconds > 0.0 && misread.lacks_unit() {
        format!("{}: a bare number is milliseconds", Seconds(seconds))
    } else if seconds < 0.0 && takes_unit {
        format!("minus {}, so it does not wait at all", Seconds(-seconds))
    } else {
        return None;
    };

    Some(SettingFault {
        kind: SettingFaultKind::Unintended,
        message: format!("reads `{}` as {reading}", key.name),
        labels: setting.labels("not what was meant"),
        remedy: misread.remedy(),
    })
}

/// A duration that is too short or negative.
struct Misread<'a> {
    store: &'a Store,
    setting: &'a Setting,
    /// What Spring makes of it.
    seconds: f64,
    /// Whether a fix may write a unit. If not, it writes milliseconds.
    can_add_unit: bool,
}

impl Misread<'_> {
    /// Whether the value is a bare number that comes to less than a second, as `30` does.
    fn lacks_unit(&self) -> bool {
        self.setting.value.parse::<i64>().is_ok() && self.seconds.abs() < 1.0
    }

    /// Says what to write. A fix edits only the setting's own text, since whatever fills in a
    /// placeholder may have other readers.
    fn remedy(&self) -> Remedy {
        if self.seconds < 0.0 && !self.has_shell_style_default() {
            return Remedy::advice(
                "write the longest wait that you accept, such as `30s`: \
                 no value means \"no limit\"",
            );
        }

        // The bare number that Spring has read as milliseconds was meant as seconds.
        let meant = if self.lacks_unit() {
            (self.seconds.abs() * MILLISECONDS_PER_SECOND).round()
        } else {
            self.seconds.abs()
        };
        let value = if self.can_add_unit {
            Seconds(meant).to_string()
        } else {
            (meant * MILLISECONDS_PER_SECOND).to_string()
        };
        let adds = meant - self.seconds.max(0.0);

        if let Some(change) = self.add_unit_after_placeholder() {
            return Remedy {
                advice: format!("write `s` after the placeholder, which makes it `{value}`"),
                changes: vec![change],
                adds,
            };
        }

        let hint = if self.seconds < 0.0 {
            "; a Spring placeholder's default follows `:`, not `:-`"
        } else {
            ""
        };
        Remedy {
            advice: format!("write `{value}`{hint}"),
            changes: self.replace_number(&value).into_iter().collect(),
            adds,
        }
    }

    /// Whether the minus comes from `${NAME:-30}`, whose default in Spring is `-30`.
    fn has_shell_style_default(&self) -> bool {
        let written_at = match self.setting.via.last() {
            Some(filled_from) => filled_from.span,
            None => self.setting.value.span,
        };

        let mut placeholders = self.store.slice(written_at).split("${").skip(1);
        placeholders.any(|placeholder| placeholder.contains(":-"))
    }

    /// Replaces the number, if it is written in the setting itself.
    fn replace_number(&self, value: &str) -> Option<Change> {
        if !self.setting.via.is_empty() {
            return None;
        }

        // The span may cover more: the number may be a placeholder's default, or end a `-D` option.
        let number = self.setting.value.as_str();
        let offset = self.written().rfind(number)?;
        Some(Change::replace(self.part(offset, number.len()), value))
    }

    /// Turns `${TIMEOUT}` or `@timeout@` into seconds. A placeholder with a default is left alone,
    /// since that default may have a unit already.
    fn add_unit_after_placeholder(&self) -> Option<Change> {
        let written = self.written();
        let is_filled_in = !self.setting.via.is_empty() && written.ends_with(['}', '@']);
        let has_default = written.contains(':');
        if !is_filled_in || has_default || !self.can_add_unit || self.seconds <= 0.0 {
            return None;
        }

        Some(Change::Prefix {
            at: self.part(written.len(), 0),
            text: "s",
        })
    }

    /// Returns the value as it stands in its file, without a closing quote.
    fn written(&self) -> &str {
        let written = self.store.slice(self.setting.value.span);
        written.trim_end_matches(['"', '\''])
    }

    /// Returns the span of a part of [`Self::written`].
    fn part(&self, offset: usize, length: usize) -> Span {
        let whole = self.setting.value.span;
        let start = whole.range().start + offset;
        Span::new(whole.file, start..start + length)
    }
}
