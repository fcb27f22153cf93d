//! Parses a config file into its documents, and reports config that Spring would not accept.

use super::refusals::Refusal;
use super::startup::Startup;
use crate::runtime::jvm::config::{Layer, LayerKind};
use crate::source::{Doubt, Text};
use crate::syntax::settings;

/// Returns a layer for each document of a file, in the order in which they are written. A file
/// that cannot be read gives one opaque layer. `format` is a file extension.
pub(super) fn parse(startup: &Startup, text: &Text, format: &str, kind: LayerKind) -> Vec<Layer> {
    let context = startup.evidence.context;
    let parsed = match settings::parse(format, text, &context.store.locator(text)) {
        Ok(parsed) if text.is_known() => parsed,
        Ok(_) => return vec![unreadable(text)],
        Err(error) => {
            context.malformed("this config", &error);
            return vec![unreadable(text)];
        }
    };

    if let Some(key) = &parsed.duplicate_key {
        startup.refusals.add(key.span, Refusal::DuplicateKey);
    }

    parsed
        .documents
        .into_iter()
        .filter(|entries| !entries.is_empty())
        .map(|entries| Layer::new(kind, entries))
        .collect()
}

fn unreadable(text: &Text) -> Layer {
    let what = "a config file that cannot be read";
    Layer::opaque(Doubt::new(what, text.span.before()))
}
