//! Lenient reading of other tools' config, for the readers of recipes to share.

use crate::source::{FileId, Locator, Store};
use crate::syntax::yaml::{self, Node};

/// Returns the documents of a YAML file. One that does not parse is left out without a complaint:
/// the file is not our input, and only gives evidence.
pub(super) fn read(store: &Store, file: FileId) -> Vec<Node> {
    let text = store.text(file);
    let locator = Locator::file(file);

    yaml::documents(text)
        .into_iter()
        .filter_map(|range| yaml::parse(text, range, None, &locator).ok())
        .map(|parsed| parsed.root)
        .collect()
}

/// Returns the names and values in a mapping, or in a list of `NAME=value`.
pub(super) fn variables(node: &Node) -> Vec<(String, String)> {
    let mapped = node
        .entries()
        .iter()
        .filter_map(|entry| Some((entry.key.to_string(), entry.value.str()?.to_owned())));
    let listed = node
        .items()
        .iter()
        .filter_map(|item| assignment(item.str()?));

    mapped.chain(listed).collect()
}

/// Splits `NAME=value`.
pub(super) fn assignment(text: &str) -> Option<(String, String)> {
    let (name, value) = text.split_once('=')?;
    Some((name.into(), value.into()))
}
