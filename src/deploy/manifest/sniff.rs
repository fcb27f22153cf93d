//! Cheap looks at the text of YAML, which save parsing the many documents that do not matter.

use crate::deploy::kinds::relevant_kind;
use crate::syntax::contains;

/// What a search for `kind:` finds in a document.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum KindLine<'a> {
    /// The value of an unindented `kind:`, which is the kind of the document itself.
    TopLevel(&'a str),
    /// There is no such line, as in JSON. This is the first kind that matters at any depth.
    Nested(&'a str),
    None,
}

impl<'a> KindLine<'a> {
    pub fn find(document: &'a str) -> Self {
        const KEY: &str = "kind";

        let mut found = Self::None;
        for offset in memchr::memmem::find_iter(document.as_bytes(), KEY) {
            let Some((before, from_key)) = document.split_at_checked(offset) else {
                continue;
            };
            let Some(kind) = from_key.strip_prefix(KEY).and_then(value_after_key) else {
                continue;
            };

            if before.is_empty() || before.ends_with('\n') {
                return Self::TopLevel(kind);
            }
            if found == Self::None && relevant_kind(kind).is_some() {
                found = Self::Nested(kind);
            }
        }
        found
    }

    /// The kind as it is written, if it is one that matters.
    pub fn relevant(self) -> Option<&'a str> {
        match self {
            Self::TopLevel(kind) if relevant_kind(kind).is_some() => Some(kind),
            Self::Nested(kind) => Some(kind),
            Self::TopLevel(_) | Self::None => None,
        }
    }
}

/// The word that follows the colon, given the text right after a key of YAML or JSON.
fn value_after_key(text: &str) -> Option<&str> {
    let after_colon = text
        .trim_start_matches(['"', '\'', ' '])
        .strip_prefix(':')?;
    let value = after_colon.trim_start_matches([' ', '\t', '\n', '"', '\'']);
    value
        .split(|character: char| !character.is_ascii_alphanumeric())
        .next()
}

/// Whether a text may hold a manifest. Two common mistakes count too, so that they get reported:
/// the key in lower case, and UTF-16 without a byte order mark, which has a NUL after each letter.
pub(super) fn mentions_api_version(text: &str) -> bool {
    let has_key = |text: &str| contains(text, "apiVersion") || contains(text, "apiversion");
    has_key(text) || (text.contains('\0') && has_key(&text.replace('\0', "")))
}

/// Whether the first key of a document is `apiVersion` or `kind`.
pub(super) fn starts_like_an_object(document: &str) -> bool {
    let is_content = |line: &&str| !matches!(*line, "" | "---" | "{") && !line.starts_with('#');
    let Some(first_line) = document.lines().map(str::trim).find(is_content) else {
        return false;
    };

    let first_key = first_line.trim_start_matches(['{', '"', ' ']);
    first_key.starts_with("apiVersion") || first_key.starts_with("kind")
}

/// Cuts a CustomResourceDefinition off before its `spec`, if all that identifies it comes first.
///
/// Schemas are most of the bytes in a repository that vendors operators, and only the name matters.
pub(super) fn without_schema(document: &str) -> &str {
    let Some((head, _spec)) = document.split_once("\nspec:") else {
        return document;
    };

    let is_in_head = |key| head.lines().any(|line| line.starts_with(key));
    if ["apiVersion:", "kind:", "metadata:"]
        .into_iter()
        .all(is_in_head)
    {
        head
    } else {
        document
    }
}
