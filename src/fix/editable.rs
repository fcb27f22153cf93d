//! Decides whether a fix may change the text at a place.

use super::edit::Reason;
use crate::source::{Locator, Span, Store};
use crate::syntax::yaml;

/// Fails if an edit at this place could not be written, or would change more than it means to.
pub(super) fn check(store: &Store, at: Span) -> Result<(), Reason> {
    if !store.is_on_disk(at.file) {
        return Err("it is not in a file of the repository");
    }
    if store.text(at.file).contains(char::REPLACEMENT_CHARACTER) {
        return Err(
            "the file is not valid UTF-8 or UTF-16, so writing it back would change other bytes",
        );
    }
    if is_in_shared_anchor(store, at) {
        return Err("it lies in a YAML anchor that other places share");
    }
    Ok(())
}

/// Whether a place is inside an `&anchor` that an `*alias` repeats elsewhere.
fn is_in_shared_anchor(store: &Store, at: Span) -> bool {
    // Few files have both signs, and the others need not be parsed again.
    let text = store.text(at.file);
    if !store.is_yaml(at.file) || !text.contains('&') || !text.contains('*') {
        return false;
    }

    let mut documents = yaml::documents(text).into_iter();
    let Some(document) = documents.find(|range| range.contains(&at.range().start)) else {
        return false;
    };
    let Ok(parsed) = yaml::parse(text, document, None, &Locator::file(at.file)) else {
        return false;
    };
    parsed.shared.iter().any(|anchor| anchor.contains(at))
}
