//! Cheap looks at the text of YAML, which save parsing the many documents that do not matter.
//!
//! They skip only what they are sure of, and leave any unusual form to the parser. A property test
//! holds them to that.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::deploy::custom;
use crate::deploy::kinds::{api_group, relevant_kind};
use crate::syntax::contains;

/// The top-level keys that say what a document is. `None` means that the key is surely absent.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Header<'a> {
    pub kind: Option<&'a str>,
    api_version: Option<&'a str>,
    metadata: Option<IgnoredAny>,
}

impl<'a> Header<'a> {
    /// Reads the header of a document, or gives `None` if only the parser can tell what it is.
    pub(super) fn of(document: &'a str) -> Option<Self> {
        if document.trim_start().starts_with('{') {
            // Stepping over JSON is many times quicker than building its tree.
            return serde_json::from_str(document).ok();
        }
        Self::of_block_mapping(document)
    }

    /// Reads a mapping whose keys all start their lines, and have no quotes, anchors or tags.
    fn of_block_mapping(document: &'a str) -> Option<Self> {
        let mut header = Self::default();
        // Indented lines may only belong to a key whose value is of no interest here.
        let mut may_be_indented = false;

        for line in document.split('\n') {
            let is_indented =
                line.starts_with([' ', '\t']) || line.starts_with("- ") || line == "-";
            if (is_indented && may_be_indented) || is_filler(line) {
                continue;
            }

            let (key, value) = simple_entry(line)?;
            may_be_indented = !matches!(key, "kind" | "apiVersion");
            match key {
                "kind" => set_once(&mut header.kind, simple_value(value)?)?,
                "apiVersion" => set_once(&mut header.api_version, simple_value(value)?)?,
                "metadata" => header.metadata = Some(IgnoredAny),
                _ => {}
            }
        }
        Some(header)
    }

    /// Whether the document may hold an object that matters, or a slip that is reported.
    pub(super) fn may_matter(&self, document: &str) -> bool {
        if self.kind.and_then(relevant_kind).is_some() {
            return true;
        }
        let (Some(kind), Some(api_version)) = (self.kind, self.api_version) else {
            // With `kind` or `apiVersion` missing, it matters only as a slip: in an object, which
            // has `metadata`, or in a list of workloads.
            let may_be_list = self.api_version == Some("v1") && contains(document, "containers");
            return self.metadata.is_some() || may_be_list;
        };

        let may_be_misspelt_service = api_version == "v1" && contains(document, "ports");
        kind.ends_with("List")
            || may_be_misspelt_service
            || custom::may_have_payload(api_group(api_version), document)
    }
}

/// Whether a line adds nothing to a document: it is blank, a comment, or a marker on its own.
fn is_filler(line: &str) -> bool {
    let content = line.strip_prefix("--- ").unwrap_or(line).trim_start();
    line == "---" || content.is_empty() || content.starts_with('#')
}

/// Splits a line such as `replicas: 3` at its colon, if the key is one plain word.
fn simple_entry(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let is_separated = value.is_empty() || value.starts_with([' ', '\t']);
    (is_separated && is_simple_word(key)).then_some((key, value))
}

/// The value that follows a colon, if it is one word, with or without quotes and a comment.
fn simple_value(value: &str) -> Option<&str> {
    let written = value.split(" #").next()?.trim();
    let word = without_quotes(written, '"')
        .or_else(|| without_quotes(written, '\''))
        .unwrap_or(written);

    let is_null = word.eq_ignore_ascii_case("null");
    (is_simple_word(word) && !is_null).then_some(word)
}

fn without_quotes(text: &str, quote: char) -> Option<&str> {
    text.strip_prefix(quote)?.strip_suffix(quote)
}

/// Whether a text is made of characters that mean nothing special in YAML.
fn is_simple_word(text: &str) -> bool {
    let is_simple = |byte: u8| byte.is_ascii_alphanumeric() || b"./-_".contains(&byte);
    !text.is_empty() && text.bytes().all(is_simple)
}

/// Fills a slot, or fails if it is full. A key that comes twice suggests two objects run together.
fn set_once<'a>(slot: &mut Option<&'a str>, value: &'a str) -> Option<()> {
    match slot.replace(value) {
        Some(_) => None,
        None => Some(()),
    }
}

/// Whether a text has the words without which no manifest can be written, even one with a slip in
/// its `apiVersion` or `kind`.
pub(super) fn has_manifest_words(text: &str) -> bool {
    let has_any = |words: &[&str]| words.iter().any(|word| contains(text, word));

    let may_name_its_kind = contains(text, "kind") && has_any(&["apiVersion", "apiversion"]);
    may_name_its_kind
        || (contains(text, "metadata") && has_any(&["containers", "selector", "ConfigMap"]))
}

/// Whether a file may hold a manifest. UTF-16 without a byte order mark, which has a NUL after each
/// letter, counts too, so that it gets reported.
pub(super) fn may_hold_manifests(text: &str) -> bool {
    has_manifest_words(text) || (text.contains('\0') && has_manifest_words(&text.replace('\0', "")))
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
