//! XML without attributes, such as a pom, as the same tree that YAML gives.
//! Repeated elements stay as repeated keys.

use std::sync::Arc;

use super::yaml::{Entry, Node, Value};
use super::{NESTING_LIMIT, SyntaxError, lines, range_of};
use crate::source::{FileId, Span, Text};

pub fn parse(text: &str, file: FileId) -> Result<Node, SyntaxError> {
    // Maven accepts blank lines before the declaration; the parser does not.
    let body = text.trim_start();
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let offset = text.len() - body.len();
    let document = roxmltree::Document::parse_with_options(body, options).map_err(|error| {
        let line = lines(body)
            .nth(error.pos().row.saturating_sub(1) as usize)
            .map_or(0..0, |(_, line)| range_of(line.trim(), text));
        SyntaxError::new(Span::new(file, line), format!("invalid XML: {error}"))
    })?;
    convert(document.root_element(), &|range| Span::new(file, offset + range.start..offset + range.end), 0)
}

fn convert(
    element: roxmltree::Node,
    span: &impl Fn(std::ops::Range<usize>) -> Span,
    depth: usize,
) -> Result<Node, SyntaxError> {
    if depth > NESTING_LIMIT {
        let start = element.range().start;
        return Err(SyntaxError::new(
            span(start..start),
            format!("it nests deeper than the limit of {NESTING_LIMIT}"),
        ));
    }
    let mut entries = Vec::new();
    for child in element.children().filter(roxmltree::Node::is_element) {
        let (name, start) = (child.tag_name().name(), child.range().start + 1);
        entries.push(Entry {
            key: Text::new(name, span(start..start + name.len())),
            value: convert(child, span, depth + 1)?,
        });
    }
    if !entries.is_empty() {
        return Ok(Node { span: span(element.range()), value: Value::Map(Arc::new(entries)) });
    }
    let content = element
        .children()
        .find(|child| child.is_text() && child.text().is_some_and(|text| !text.trim().is_empty()));
    let text = content.and_then(|content| content.text()).unwrap_or("").trim();
    Ok(Node::string(&Text::new(text, span(content.unwrap_or(element).range()))))
}

/// The values of all child elements, whatever their names.
pub fn children(node: &Node) -> impl Iterator<Item = &Node> {
    node.entries().iter().map(|entry| &entry.value)
}
