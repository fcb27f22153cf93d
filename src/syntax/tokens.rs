//! Tokens of Java, Kotlin and Groovy, without comments. Enough to find a call and its arguments.

use std::ops::Range;

use super::NESTING_LIMIT;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    Number,
    String,
    Mark,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    /// A string's text has no quotes.
    pub text: &'a str,
    pub range: Range<usize>,
    pub starts_line: bool,
    /// For a bracket, the index of its partner. For any other token, its own index.
    pub partner: usize,
    /// The opening bracket around it.
    pub within: Option<usize>,
}

impl Token<'_> {
    /// Whether it is this name or mark.
    pub fn is(&self, text: &str) -> bool {
        self.text == text && self.kind != Kind::String
    }
}

pub struct Tokens<'a> {
    pub list: Vec<Token<'a>>,
    /// The offset of the first bracket with no partner, or of one that nests too deep.
    pub unbalanced: Option<usize>,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let bytes = text.as_bytes();
        let (mut list, mut open, mut unbalanced) = (Vec::<Token>::new(), Vec::<usize>::new(), None);
        let (mut at, mut starts_line) = (0, true);
        let in_word =
            |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
        while at < bytes.len() && open.len() <= NESTING_LIMIT {
            let (start, rest) = (at, &text[at..]);
            let run = |more: &dyn Fn(u8) -> bool| {
                start
                    + rest
                        .bytes()
                        .position(|byte| !more(byte))
                        .unwrap_or(rest.len())
            };
            let (kind, inner) = match bytes[at] {
                byte if byte.is_ascii_whitespace() => {
                    (at, starts_line) = (at + 1, starts_line || byte == b'\n');
                    continue;
                }
                b'/' if rest.starts_with("//") || rest.starts_with("/*") => {
                    let end = if rest.starts_with("//") {
                        rest.find('\n')
                    } else {
                        rest[2..].find("*/").map(|end| end + 4)
                    };
                    at += end.unwrap_or(rest.len());
                    continue;
                }
                b'"' | b'\'' => {
                    let inner;
                    (inner, at) = string(text, at);
                    (Kind::String, inner)
                }
                b'0'..=b'9' => (
                    Kind::Number,
                    start..run(&|byte| in_word(byte)).max(decimal_end(bytes, start)),
                ),
                byte if in_word(byte) => (Kind::Name, start..run(&in_word)),
                _ => (Kind::Mark, start..start + 1),
            };
            at = at.max(inner.end);
            let index = list.len();
            let mut token = Token {
                kind,
                text: &text[inner],
                range: start..at,
                starts_line,
                partner: index,
                within: open.last().copied(),
            };
            if let Some(opener) = [(")", "("), ("]", "["), ("}", "{")]
                .iter()
                .find(|(closer, _)| token.is(closer))
                .map(|pair| pair.1)
            {
                match open.pop_if(|last| list[*last].is(opener)) {
                    Some(partner) => {
                        (token.partner, token.within, list[partner].partner) =
                            (partner, list[partner].within, index)
                    }
                    None => unbalanced = unbalanced.or(Some(start)),
                }
            } else if kind == Kind::Mark && "([{".contains(token.text) {
                open.push(index);
            }
            list.push(token);
            starts_line = false;
        }
        let unbalanced = unbalanced.or(open.last().map(|&index| list[index].range.start));
        Self { list, unbalanced }
    }

    /// Whether these names and marks follow one another from `index` on.
    pub fn matches(&self, index: usize, pattern: &[&str]) -> bool {
        pattern.iter().enumerate().all(|(offset, text)| {
            self.list
                .get(index + offset)
                .is_some_and(|token| token.is(text))
        })
    }

    /// Where each occurrence of a name is.
    pub fn find(&self, name: &str) -> impl Iterator<Item = usize> {
        (0..self.list.len()).filter(move |&index| self.list[index].is(name))
    }

    /// The tokens between a bracket and its partner.
    pub fn inside(&self, bracket: usize) -> Range<usize> {
        bracket + 1
            ..self
                .list
                .get(bracket)
                .map_or(0, |token| token.partner)
                .max(bracket + 1)
    }

    /// The comma-separated parts between a bracket and its partner.
    pub fn arguments(&self, bracket: usize) -> Vec<Range<usize>> {
        let inside = self.inside(bracket);
        let commas = inside
            .clone()
            .filter(|&index| self.list[index].is(",") && self.list[index].within == Some(bracket));
        let ends: Vec<usize> = std::iter::once(bracket)
            .chain(commas)
            .chain([inside.end])
            .collect();
        ends.windows(2)
            .map(|pair| pair[0] + 1..pair[1])
            .filter(|range| !range.is_empty())
            .collect()
    }

    /// From `start` to the end of its statement: a semicolon, a closing bracket, or a new line that
    /// does not continue it.
    pub fn statement(&self, start: usize) -> Range<usize> {
        let mut end = start;
        while let Some(token) = self.list.get(end) {
            let joins =
                |token: &Token| token.kind == Kind::Mark && "+-*/.,=?:".contains(token.text);
            let breaks =
                end > start && token.starts_line && !joins(token) && !joins(&self.list[end - 1]);
            if token.is(";") || token.partner < end || breaks {
                break;
            }
            end = token.partner + 1;
        }
        start..end
    }

    /// The statements between a bracket and its partner.
    pub fn statements(&self, bracket: usize) -> impl Iterator<Item = Range<usize>> {
        let inside = self.inside(bracket);
        let from = move |start: usize| (start < inside.end).then(|| self.statement(start));
        let all = std::iter::successors(from(bracket + 1), move |last| {
            from(last.end.max(last.start + 1))
        });
        all.filter(|statement| !statement.is_empty())
    }

    /// The earlier tokens in the same brackets, nearest first. A pair of brackets counts as its opening one.
    pub fn before(&self, index: usize) -> impl Iterator<Item = usize> {
        let previous =
            |&at: &usize| Some(self.list[at.checked_sub(1)?].partner).filter(|&own| own < at);
        std::iter::successors(Some(index), previous).skip(1)
    }

    /// The opening brackets around a token, innermost first.
    pub fn enclosing(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.list[index].within, |&bracket| {
            self.list[bracket].within
        })
    }
}

fn decimal_end(bytes: &[u8], start: usize) -> usize {
    let digits = |from: usize| {
        from + bytes[from..]
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count()
    };
    let point = digits(start);
    if bytes.get(point) == Some(&b'.') && digits(point + 1) > point + 1 {
        digits(point + 1)
    } else {
        point
    }
}

/// The inside of the string that starts at `start`, and its end.
fn string(text: &str, start: usize) -> (Range<usize>, usize) {
    let bytes = text.as_bytes();
    let quote = bytes[start];
    if bytes[start..].starts_with(&[quote; 3]) {
        let end = text[start + 3..]
            .find(&text[start..start + 3])
            .map_or(text.len(), |end| start + 3 + end);
        return (start + 3..end, (end + 3).min(text.len()));
    }
    let mut at = start + 1;
    while let Some(&byte) = bytes
        .get(at)
        .filter(|&&byte| byte != quote && byte != b'\n')
    {
        // An interpolation may hold quotes of its own.
        let interpolation = || {
            bytes[at..]
                .iter()
                .take(200)
                .take_while(|&&byte| byte != b'\n')
                .position(|&byte| byte == b'}')
        };
        at += match byte {
            b'\\' if bytes.get(at + 1).is_some_and(u8::is_ascii) => 2,
            b'$' if bytes.get(at + 1) == Some(&b'{') && bytes.get(at + 2) != Some(&quote) => {
                interpolation().unwrap_or(1)
            }
            _ => 1,
        };
    }
    (start + 1..at, (at + 1).min(text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_strings_hide_their_brackets() {
        let tokens =
            Tokens::new("f(1.5, /* ) */ \"a\\\")${g(\"x\")}\", '(', \"\"\"\n}\"\"\") // {\nnext");
        assert_eq!((tokens.unbalanced, tokens.arguments(1).len()), (None, 4));
        assert_eq!(tokens.statement(0).end, tokens.list.len() - 1);
    }

    #[test]
    fn an_unclosed_bracket_is_located() {
        assert_eq!(Tokens::new("class A { void f() {").unbalanced, Some(19));
    }
}
