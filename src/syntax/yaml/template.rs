//! Makes YAML that a pipeline or a build fills in readable, without moving any offset.

use std::cell::LazyCell;
use std::ops::Range;

use compact_str::CompactString;

use crate::source::UNKNOWN;
use crate::syntax::{lines, range_of};

/// Takes the place of each masked byte: legal anywhere in a scalar, and rare in one.
const FILLER: char = '^';

pub struct Masked {
    pub text: String,
    /// Template lines that may add to the document, or choose between its parts.
    pub holes: Vec<Range<usize>>,
}

/// The bodies of `|` and `>` scalars, in order.
fn block_scalars(text: &str) -> Vec<Range<usize>> {
    let (mut blocks, mut open) = (Vec::<Range<usize>>::new(), None);
    for (start, line) in lines(text).filter(|(_, line)| !line.trim().is_empty()) {
        let indent = line.len() - line.trim_start().len();
        if let Some(block) = blocks
            .last_mut()
            .filter(|_| open.is_some_and(|outer| indent > outer))
        {
            block.end = start + line.len();
        } else if line
            .trim_end()
            .trim_end_matches(['-', '+'])
            .ends_with(['|', '>'])
        {
            open = Some(if line.contains(": ") {
                line.len() - line.trim_start_matches([' ', '-']).len()
            } else {
                indent
            });
            blocks.push(start + line.len()..start + line.len());
        } else {
            open = None;
        }
    }
    blocks
}

/// Masks `{{ }}` and `{% %}`. An action alone on its line is dropped. One in a block scalar is left,
/// since it is text there, and as likely a template for Vault or Istio.
pub fn mask_actions(text: &str) -> Option<Masked> {
    let mut masked: Option<Masked> = None;
    let (mut from, blocks) = (0, LazyCell::new(|| block_scalars(text)));
    while let Some(start) = memchr::memchr(b'{', &text.as_bytes()[from..]).map(|at| from + at) {
        from = start + 1;
        let closer = match text.as_bytes().get(from) {
            Some(b'{') => "}}",
            Some(b'%') => "%}",
            _ => continue,
        };
        if let Some(block) = blocks
            .get(blocks.partition_point(|block| block.end <= start))
            .filter(|block| block.start <= start)
        {
            from = block.end;
            continue;
        }
        let Some(end) = text[start..].find(closer).map(|at| start + at + 2) else {
            break;
        };
        from = end;
        let alone = text[..start]
            .trim_end_matches([' ', '\t'])
            .chars()
            .next_back()
            .is_none_or(|c| c == '\n')
            && text[end..]
                .trim_start_matches([' ', '\t'])
                .chars()
                .next()
                .is_none_or(|c| c == '\n');
        let masked = masked.get_or_insert_with(|| Masked {
            text: text.into(),
            holes: Vec::new(),
        });
        let fill = |byte| {
            if byte == b'\n' {
                '\n'
            } else if alone {
                ' '
            } else {
                FILLER
            }
        };
        masked.text.replace_range(
            start..end,
            &text[start..end].bytes().map(fill).collect::<String>(),
        );
        let verb = text[start + 2..end]
            .trim_start_matches(['-', ' '])
            .split([' ', '-', '}', '%'])
            .next();
        if alone && !matches!(verb, Some("end" | "endif" | "endfor" | "/*")) {
            masked.holes.push(start..end);
        }
    }
    masked
}

/// Masks Maven's `@name@` tokens, which are not YAML until the build has replaced them.
pub fn mask_maven_tokens(text: &str) -> Option<String> {
    let mut masked: Option<String> = None;
    memchr::memchr(b'@', text.as_bytes())?;
    for (_, line) in lines(text) {
        for token in maven_tokens(line) {
            let range = range_of(&line[token], text);
            masked
                .get_or_insert_with(|| text.into())
                .replace_range(range.clone(), &FILLER.to_string().repeat(range.len()));
        }
    }
    masked
}

/// The `@name@` tokens in a string, with their marks.
pub fn maven_tokens(text: &str) -> Vec<Range<usize>> {
    let (mut tokens, mut open) = (Vec::new(), None);
    for at in memchr::memchr_iter(b'@', text.as_bytes()) {
        let is_name = |name: &str| {
            !name.is_empty()
                && name
                    .chars()
                    .all(|c| c.is_alphanumeric() || "._-".contains(c))
        };
        match open.take() {
            Some(start) if is_name(&text[start + 1..at]) => tokens.push(start..at + 1),
            _ => open = Some(at),
        }
    }
    tokens
}

/// Puts the original bytes back into a scalar that was read from `range` of the masked text.
pub(super) fn restore(
    scalar: &str,
    masked: &str,
    original: &str,
    range: Range<usize>,
) -> CompactString {
    if !scalar.contains(FILLER) {
        return scalar.into();
    }
    let pairs = masked.as_bytes()[range.clone()]
        .iter()
        .zip(&original.as_bytes()[range]);
    let mut hidden = pairs
        .filter(|(byte, _)| **byte == FILLER as u8)
        .map(|(_, byte)| *byte);
    let bytes: Vec<u8> = scalar
        .bytes()
        .map(|byte| {
            if byte == FILLER as u8 {
                hidden.next().unwrap_or(byte)
            } else {
                byte
            }
        })
        .collect();
    CompactString::from_utf8_lossy(&bytes)
}

/// The string with `UNKNOWN` for each part that a template or `envsubst` fills in.
pub fn blank_placeholders(text: &str) -> CompactString {
    const MARKS: [(&str, &str); 7] = [
        ("${{", "}}"),
        ("{{", "}}"),
        ("${", "}"),
        ("$(", ")"),
        ("#{", "}#"),
        ("<", ">"),
        ("__", "__"),
    ];
    let (mut blanked, mut rest) = (CompactString::default(), text);
    while let Some(at) = rest.find(['$', '{', '#', '<', '_']) {
        let (before, from) = rest.split_at(at);
        let closed = MARKS
            .iter()
            .find_map(|(open, close)| Some(from.strip_prefix(open)?.split_once(close)?.1));
        let bare = from
            .strip_prefix('$')
            .map(|name| name.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_'));
        blanked.push_str(before);
        blanked.push(if closed.or(bare).is_some() {
            UNKNOWN
        } else {
            char::from(from.as_bytes()[0])
        });
        rest = closed.or(bare).unwrap_or(&from[1..]);
    }
    blanked + rest
}

pub fn has_placeholder(text: &str) -> bool {
    text.contains(['$', '{', '<', '_', UNKNOWN]) && blank_placeholders(text).contains(UNKNOWN)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{FileId, Locator};

    #[test]
    fn masked_scalars_keep_their_text() {
        let text =
            "image: {{ .Values.r | default \"a: b\" }}/app^:{{é}}\n{{- if x }}\nb: 1\n{{- end }}\n";
        let masked = mask_actions(text).unwrap();
        let root = super::super::parse(
            text,
            0..text.len(),
            Some(&masked.text),
            &Locator::file(FileId::default()),
        );
        assert!(root.unwrap().root["image"].is("{{ .Values.r | default \"a: b\" }}/app^:{{é}}"));
        assert_eq!(
            masked
                .holes
                .iter()
                .map(|hole| &text[hole.clone()])
                .collect::<Vec<_>>(),
            ["{{- if x }}"]
        );
    }

    #[test]
    fn placeholders_of_any_tool_are_unknown() {
        assert_eq!(
            blank_placeholders("${R}/a_b-$X:{{ t }}").replace(UNKNOWN, "?"),
            "?/a_b-?:?"
        );
        assert_eq!(maven_tokens("me@example.com @a.b@"), vec![15..20]);
    }
}
