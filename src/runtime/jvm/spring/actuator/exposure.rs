//! The two conditions for an endpoint to be served: it is given access, and it is exposed.

use super::url_settings::UrlSettings;
use crate::runtime::SettingFault;
use crate::runtime::jvm::config::parse_boolean;
use crate::runtime::jvm::spring::boot::Boot;
use crate::runtime::jvm::spring::faults;
use crate::source::UNKNOWN;

pub(super) const EXPOSURE_INCLUDE: &str = "management.endpoints.web.exposure.include";
const EXPOSURE_EXCLUDE: &str = "management.endpoints.web.exposure.exclude";

/// The first Boot that has the `access` keys, which take the place of the `enabled` flags.
const ACCESS_SINCE: [u32; 2] = [3, 4];

/// What callers may do with an endpoint, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Access {
    None,
    ReadOnly,
    Unrestricted,
}

impl Access {
    /// Parses the value of an `access` key or of an `enabled` flag.
    fn parse(text: &str) -> Option<Self> {
        let word = text.to_ascii_lowercase().replace(['-', '_', ' '], "");
        match word.as_str() {
            "none" => Some(Self::None),
            "readonly" => Some(Self::ReadOnly),
            "unrestricted" => Some(Self::Unrestricted),
            flag if parse_boolean(flag)? => Some(Self::Unrestricted),
            _ => Some(Self::None),
        }
    }
}

/// Returns the access to the endpoint `id`. Its own setting beats the one for all endpoints, which
/// beats the endpoint's `default`. A further setting caps the result.
pub(super) fn access(settings: &mut UrlSettings, id: &str, default: Access) -> Access {
    let given = stated_access(settings, &access_key(id), &enabled_key(id))
        .or_else(|| {
            stated_access(
                settings,
                "management.endpoints.access.default",
                "management.endpoints.enabled-by-default",
            )
        })
        .unwrap_or(default);

    let cap = access_text(settings, "management.endpoints.access.max-permitted")
        .and_then(|text| Access::parse(&text))
        .unwrap_or(Access::Unrestricted);
    given.min(cap)
}

/// Reads an `access` key, or else the `enabled` flag that it replaces.
fn stated_access(settings: &mut UrlSettings, key: &str, older_key: &str) -> Option<Access> {
    let text = access_text(settings, key).or_else(|| settings.text(older_key))?;
    Access::parse(&text)
}

/// Reads an `access` key, unless the app's Boot is too old to have it.
fn access_text(settings: &mut UrlSettings, key: &str) -> Option<String> {
    if settings.boot.release.is_before(&ACCESS_SINCE) {
        return None;
    }
    settings.text(key)
}

fn access_key(id: &str) -> String {
    format!("management.endpoint.{id}.access")
}

fn enabled_key(id: &str) -> String {
    format!("management.endpoint.{id}.enabled")
}

/// Reports an endpoint that has both an `access` key and an `enabled` flag, which Boot refuses.
pub(super) fn conflicting_access(boot: &Boot) -> Option<SettingFault> {
    if !boot.release.is_at_least(&ACCESS_SINCE) {
        return None;
    }

    for id in ["shutdown", "health"] {
        if let Some(access) = boot.config.known(&access_key(id))
            && let Some(enabled) = boot.config.known(&enabled_key(id))
        {
            let why = format!("`{}` and `{}` exclude each other", access.key, enabled.key);
            let mut labels = enabled.labels("the older key");
            labels.extend(access.labels("the newer key"));
            return Some(faults::does_not_start(&why, labels, "keep only `access`"));
        }
    }
    None
}

/// Whether the endpoint `id` is exposed over HTTP.
pub(super) fn is_exposed(settings: &mut UrlSettings, id: &str) -> bool {
    let included = settings.items(EXPOSURE_INCLUDE);
    let is_included = if included.is_empty() {
        // By default Boot exposes `health`, and before 2.5 `info` as well.
        id == "health" || (id == "info" && settings.boot.release.is_before(&[2, 5]))
    } else {
        names_endpoint(&included, id)
    };
    if !is_included {
        return false;
    }

    // A list whose value the files do not show is taken to exclude nothing.
    let excluded = settings.items(EXPOSURE_EXCLUDE);
    let is_unknown = excluded.first().is_some_and(|name| name.contains(UNKNOWN));
    is_unknown || !names_endpoint(&excluded, id)
}

/// Whether a list names the endpoint `id`. A name that the files do not show is taken to be
/// `health`, which nearly every such list has.
fn names_endpoint(names: &[String], id: &str) -> bool {
    names.iter().any(|name| {
        name == "*" || name.eq_ignore_ascii_case(id) || (id == "health" && name.contains(UNKNOWN))
    })
}
