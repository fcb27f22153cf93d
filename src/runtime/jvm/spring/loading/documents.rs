//! Parses a config file into its documents, and reports config that Spring would not accept.

use crate::runtime::Evidence;
use crate::runtime::jvm::config::{Layer, LayerKind};
use crate::source::{Doubt, Span, Text};
use crate::syntax::{SyntaxError, settings};

/// Returns a layer for each document of a file, in the order in which they are written. A file
/// that cannot be read gives one opaque layer. `format` is a file extension.
pub(super) fn parse(evidence: &Evidence, text: &Text, format: &str, kind: LayerKind) -> Vec<Layer> {
    let context = evidence.context;
    let parsed = match settings::parse(format, text, &context.store.locator(text)) {
        Ok(parsed) if text.is_known() => parsed,
        Ok(_) => return vec![unreadable(text)],
        Err(error) => {
            context.malformed("this config", &error);
            return vec![unreadable(text)];
        }
    };

    if let Some(key) = &parsed.duplicate_key {
        report_refused(evidence, key.span, "this key stands twice in one mapping");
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

/// Reports config with which Spring does not start.
pub(super) fn report_refused(evidence: &Evidence, at: Span, why: &str) {
    let error = SyntaxError::new(at, format!("Spring refuses to start with it: {why}"));
    evidence.context.malformed("this config", &error);
}
