//! A complaint about the config that knows its place.

use std::ops::Range;

use toml::Spanned;

use crate::rules::suggestion;

/// The reason why the config is refused.
pub(crate) struct Invalid {
    /// The bytes of the config that are at fault.
    pub range: Range<usize>,
    pub message: String,
}

impl Invalid {
    pub(super) fn at(value: &Spanned<String>, message: impl Into<String>) -> Self {
        Self {
            range: value.span(),
            message: message.into(),
        }
    }
}

impl From<toml::de::Error> for Invalid {
    fn from(error: toml::de::Error) -> Self {
        let message = error.message();
        Self {
            range: error.span().unwrap_or_default(),
            message: suggest_for_unknown_word(message).unwrap_or_else(|| message.into()),
        }
    }
}

/// Rewords serde's complaint about an unknown key or value, if a known one is close to it.
fn suggest_for_unknown_word(message: &str) -> Option<String> {
    let what = if message.starts_with("unknown field") {
        "key"
    } else if message.starts_with("unknown") {
        "value"
    } else {
        return None;
    };

    // serde quotes the unknown word first, and then each one that it knows.
    let mut quoted = message.split('`').skip(1).step_by(2);
    let unknown = quoted.next()?;
    let hint = suggestion(unknown, quoted)?;
    Some(format!("unknown {what} `{unknown}`; {hint}"))
}

/// Converts a value of the config, and places any complaint at that value.
pub(super) fn convert<T>(
    value: &Spanned<String>,
    conversion: impl FnOnce(&str) -> Result<T, String>,
) -> Result<T, Invalid> {
    conversion(value.get_ref()).map_err(|message| Invalid::at(value, message))
}

/// Does what [`convert`] does, for a key that may be left out.
pub(super) fn convert_optional<T>(
    value: &Option<Spanned<String>>,
    conversion: impl FnOnce(&str) -> Result<T, String>,
) -> Result<Option<T>, Invalid> {
    match value {
        Some(value) => convert(value, conversion).map(Some),
        None => Ok(None),
    }
}
