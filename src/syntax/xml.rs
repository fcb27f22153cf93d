//! XML without attributes, such as a pom, as the same tree that YAML gives.
//! Repeated elements stay as repeated keys.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::Arc;

use roxmltree::{Document, Error, ParsingOptions};

use super::yaml::{Entry, Node, Value};
use super::{NESTING_LIMIT, SyntaxError, lines, range_of};
use crate::source::{FileId, Locator, Span, Text, UNKNOWN};

pub fn parse(text: &str, file: FileId) -> Result<Node, SyntaxError> {
    read(text, &Locator::file(file), |root, span| {
        convert(root, span, 0)
    })
}

/// The XML form of a `.properties` file.
pub fn properties(text: &str, locator: &Locator) -> Result<Vec<Entry>, SyntaxError> {
    read(text, locator, |root, span| {
        let entry = |element: roxmltree::Node| {
            let key = element.attribute_node("key")?;
            let value = Text::new(
                element.text().unwrap_or(""),
                span(element.first_child().unwrap_or(element).range()),
            );
            Some(Entry {
                key: Text::new(key.value(), span(key.range_value())),
                value: Node::string(&value),
            })
        };
        Ok(root.children().filter_map(entry).collect())
    })
}

type Spans<'s> = &'s dyn Fn(Range<usize>) -> Span;

fn read<T>(
    text: &str,
    locator: &Locator,
    convert: impl Fn(roxmltree::Node, Spans) -> Result<T, SyntaxError>,
) -> Result<T, SyntaxError> {
    // Maven accepts blank lines before the declaration, and HTML's entities; the parser does not.
    let body = text.trim_start();
    let parse = |text| {
        Document::parse_with_options(
            text,
            ParsingOptions {
                allow_dtd: true,
                ..Default::default()
            },
        )
    };
    let (offset, masked) = (
        text.len() - body.len(),
        LazyCell::new(|| mask_entities(body)),
    );
    let document = match parse(body) {
        Err(Error::UnknownEntityReference(..)) => parse(&masked),
        parsed => parsed,
    };
    let document = document.map_err(|error| {
        let line = lines(body)
            .nth(error.pos().row.saturating_sub(1) as usize)
            .map_or(0..0, |(_, line)| range_of(line.trim(), text));
        SyntaxError::new(
            locator.span(line),
            format!("invalid XML: {}", describe(&error)),
        )
    })?;
    convert(document.root_element(), &|range| {
        locator.span(offset + range.start..offset + range.end)
    })
}

/// Makes each entity that XML itself lacks an `UNKNOWN`, without moving any offset.
fn mask_entities(text: &str) -> String {
    let mut masked = text.to_owned();
    for (start, _) in text.match_indices('&') {
        let length = text[start + 1..]
            .bytes()
            .take_while(u8::is_ascii_alphanumeric)
            .count();
        let (name, end) = (&text[start + 1..start + 1 + length], start + length + 2);
        if text[end - 1..].starts_with(';')
            && !["", "amp", "lt", "gt", "quot", "apos"].contains(&name)
        {
            masked.replace_range(start..end, &format!("{UNKNOWN}{}", "_".repeat(length - 1)));
        }
    }
    masked
}

/// The parser's own words quote the text, which may be a part of a password.
fn describe(error: &Error) -> &'static str {
    match error {
        Error::UnknownEntityReference(..) | Error::MalformedEntityReference(_) => {
            "an `&` has to be written `&amp;`"
        }
        Error::EntityReferenceLoop(_) => "its entities expand too far",
        Error::UnexpectedCloseTag(..) => "a closing tag does not match the open element",
        Error::UnclosedRootNode | Error::UnexpectedEndOfStream => {
            "it ends before its elements are closed"
        }
        Error::NoRootNode => "it has no element",
        _ => "the markup is malformed",
    }
}

fn convert(element: roxmltree::Node, span: Spans, depth: usize) -> Result<Node, SyntaxError> {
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
        return Ok(Node {
            span: span(element.range()),
            value: Value::Map(Arc::new(entries)),
        });
    }
    let content = element
        .children()
        .find(|child| child.is_text() && child.text().is_some_and(|text| !text.trim().is_empty()));
    let text = content
        .and_then(|content| content.text())
        .unwrap_or("")
        .trim();
    Ok(Node::string(&Text::new(
        text,
        span(content.unwrap_or(element).range()),
    )))
}

/// The values of all child elements, whatever their names.
pub fn children(node: &Node) -> impl Iterator<Item = &Node> {
    node.entries().iter().map(|entry| &entry.value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn html_entities_are_accepted() {
        let text = "<a><b>S&oslash;ren &amp; co</b><c>1</c></a>";
        assert_eq!(
            parse(text, FileId::default()).map(|root| &text[root["c"].span.range()]),
            Ok("1")
        );
    }

    #[test]
    fn an_error_quotes_nothing() {
        for text in [
            "<a>x<secret></a>",
            "<a>&secret-1;</a>",
            "<a><secret:b/></a>",
        ] {
            assert!(
                parse(text, FileId::default())
                    .is_err_and(|error| !error.message.contains("secret"))
            );
        }
    }
}
