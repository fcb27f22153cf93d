//! Harm to an edited file that no new finding would show, as when the file already had one.

use crate::source::{FileId, Locator, Store, Text};
use crate::syntax::yaml::{self, Parsed};

pub(super) struct Damage {
    pub file: FileId,
    /// A key that a mapping now has twice, which Kustomize and Spring reject. Without one, a document
    /// no longer parses.
    pub repeated_key: Option<Text>,
}

/// The repeated keys of a text, and a `None` for each document that does not parse.
fn flaws(text: &str, file: FileId) -> Vec<Option<Text>> {
    let of_document = |parsed: Result<Parsed, _>| match parsed {
        Ok(parsed) => parsed.duplicate_keys.into_iter().map(Some).collect(),
        Err(_) => vec![None],
    };
    yaml::parse_templates(text, &Locator::file(file))
        .flat_map(of_document)
        .collect()
}

/// What is wrong with the file now, and was not with its `old` text.
pub(super) fn since(store: &Store, file: FileId, old: &str) -> Vec<Damage> {
    let mut new = if store.is_yaml(file) {
        flaws(store.text(file), file)
    } else {
        Vec::new()
    };
    for known in if new.is_empty() {
        Vec::new()
    } else {
        flaws(old, file)
    } {
        new.iter()
            .position(|own| own.as_deref() == known.as_deref())
            .map(|index| new.remove(index));
    }
    new.into_iter()
        .map(|repeated_key| Damage { file, repeated_key })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_new_flaws_are_damage() {
        let store = Store::of(&[("a.yaml", "a: 1\na: 2\n---\nb: [\n")]);
        let keys = |old: &str| -> Vec<Option<String>> {
            let found = since(&store, FileId::default(), old).into_iter();
            found
                .map(|own| own.repeated_key.map(|key| key.to_string()))
                .collect()
        };
        assert_eq!(keys("a: 1\n"), [Some("a".into()), None]);
        assert_eq!(keys("a: 1\na: 2\n"), [None]);
        assert_eq!(keys("c: {\n---\na: 0\na: 0\n"), []);
    }
}
