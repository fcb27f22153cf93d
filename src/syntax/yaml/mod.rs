//! Parses YAML and JSON into a tree in which every node knows where it is written.
//!
//! A stream is first split into [`documents`], each of which is then given to [`parse`]. Subtrees
//! are shared, so aliases and overlays copy nothing. Parsing YAML is a large part of a run's time,
//! so measure any change to the work that is done for each node.

mod builder;
mod events;
mod mapping;
mod node;
pub(crate) mod outline;
mod stream;
pub(crate) mod template;

pub(crate) use builder::Parsed;
pub(crate) use events::parse;
pub(crate) use node::{ABSENT, Entry, Node, Value};
pub(crate) use stream::{documents, parse_first, parse_templates};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{FileId, Locator};
    use crate::syntax::SyntaxError;

    fn read(text: &str) -> Result<Node, SyntaxError> {
        parse_first(text, &Locator::file(FileId::default()))
    }

    /// Returns a document of lists, each of which holds `copies` aliases of the list before it.
    fn nested_aliases(levels: usize, copies: usize) -> String {
        let mut text = String::from("a0: &a0 x\n");
        for level in 1..levels {
            let aliases = format!("*a{},", level - 1).repeat(copies);
            text.push_str(&format!("a{level}: &a{level} [{aliases}]\n"));
        }
        text
    }

    #[test]
    fn merged_keys_lose_to_written_keys_and_the_last_duplicate_wins() {
        let root = read("base: &b {x: 1, y: 2}\napp:\n  x: 3\n  <<: *b\n  z: 4\n  z: 5\n").unwrap();

        assert_eq!(root["app"]["x"].integer(), Some(3));
        assert_eq!(root["app"]["y"].integer(), Some(2));
        assert_eq!(root["app"]["z"].integer(), Some(5));
    }

    #[test]
    fn a_span_counts_bytes_from_the_start_of_the_stream() {
        let text = "# é\n---\na:\n  - \"订单\" # note\n";

        let span = read(text).unwrap()["a"].items()[0].span;

        assert_eq!(&text[span.range()], "\"订单\"");
    }

    #[test]
    fn numbers_follow_yaml_1_1() {
        let root = read("[030, 30_000, -5, '7', 1.5, !!str 8]").unwrap();

        let numbers: Vec<_> = root.items().iter().map(Node::integer).collect();

        assert_eq!(numbers, [Some(24), Some(30000), Some(-5), None, None, None]);
    }

    #[test]
    fn aliases_that_multiply_are_refused() {
        let error = read(&nested_aliases(12, 10)).unwrap_err();

        assert!(error.message.contains("aliases"));
    }

    #[test]
    fn an_alias_inside_its_anchor_is_refused() {
        assert!(read("a: &a [*a]").is_err());
    }

    #[test]
    fn deep_nesting_is_refused_also_through_aliases() {
        for text in ["[".repeat(10_000), nested_aliases(300, 1)] {
            assert!(read(&text).unwrap_err().message.contains("255"));
        }
    }
}
