//! Splits a Dockerfile into instructions as BuildKit does. Their arguments are not interpreted.

use std::str::SplitTerminator;

use serde_json::value::RawValue;

use super::error::SyntaxError;
use super::text::range_of;
use super::words;
use crate::source::{FileId, Locator, Span, Text};

const KEYWORDS: [&str; 18] = [
    "ADD",
    "ARG",
    "CMD",
    "COPY",
    "ENTRYPOINT",
    "ENV",
    "EXPOSE",
    "FROM",
    "HEALTHCHECK",
    "LABEL",
    "MAINTAINER",
    "ONBUILD",
    "RUN",
    "SHELL",
    "STOPSIGNAL",
    "USER",
    "VOLUME",
    "WORKDIR",
];

/// BuildKit has three parser directives, `syntax`, `escape` and `check`, each allowed once.
const DIRECTIVE_LIMIT: usize = 3;

/// One instruction, which may span several lines.
#[derive(Clone, Debug)]
pub(crate) struct Instruction {
    /// The keyword in upper case. For `ONBUILD RUN` it is `RUN`.
    pub keyword: &'static str,
    /// Whether the instruction follows `ONBUILD`, which puts it off to the stages that start from
    /// this one.
    pub is_deferred: bool,
    /// All that follows the keyword, with continued lines joined.
    pub arguments: Text,
    /// The heredocs that the arguments open, in the order of their markers.
    pub heredocs: Vec<Heredoc>,
    /// Where the instruction is written, without the bodies of its heredocs.
    pub span: Span,
}

/// The lines that follow an instruction with a `<<EOF`, up to the line `EOF`.
#[derive(Clone, Debug)]
pub(crate) struct Heredoc {
    /// The word that closes it, without any quotes.
    pub delimiter: String,
    /// The lines before the delimiter, as they are written.
    pub body: Text,
}

/// Returns the instructions of a Dockerfile, or the first fault for which BuildKit would refuse it.
pub(crate) fn parse(text: &str, file: FileId) -> Result<Vec<Instruction>, SyntaxError> {
    let mut reader = Reader {
        text,
        file,
        lines: text.split_terminator('\n'),
        escape: escape_character(text),
        has_stage: false,
    };

    let mut instructions = Vec::new();
    while let Some(line) = reader.next_content_line() {
        instructions.push(reader.instruction(line)?);
    }
    Ok(instructions)
}

/// Returns the words of arguments in exec form, which is strictly a JSON array of strings. Docker
/// takes anything else for shell form, however close it comes.
pub(crate) fn exec_form(arguments: &str, locator: &Locator) -> Option<Vec<Text>> {
    if !arguments.starts_with('[') {
        return None;
    }

    // Raw values are slices of `arguments`, which gives each word its place.
    let items: Vec<&RawValue> = serde_json::from_str(arguments).ok()?;
    let mut words = Vec::with_capacity(items.len());
    for item in items {
        let word: String = serde_json::from_str(item.get()).ok()?;
        let span = locator.span(range_of(item.get(), arguments));
        words.push(Text::new(word, span));
    }
    Some(words)
}

/// A Dockerfile that is being read line by line.
struct Reader<'a> {
    text: &'a str,
    file: FileId,
    /// The lines that have not been read yet.
    lines: SplitTerminator<'a, char>,
    /// The character that continues a line.
    escape: char,
    /// Whether a `FROM` has been read.
    has_stage: bool,
}

impl<'a> Reader<'a> {
    /// Reads on to the next line that is neither blank nor a comment.
    fn next_content_line(&mut self) -> Option<&'a str> {
        self.lines.find(|line| {
            let content = line.trim_start();
            !content.is_empty() && !content.starts_with('#')
        })
    }

    /// Reads the instruction that starts on `line`, with any further lines that belong to it.
    fn instruction(&mut self, line: &'a str) -> Result<Instruction, SyntaxError> {
        let (first_word, mut rest) = self.split_first_word(line);
        let keyword_span = self.span(first_word);
        let Some(mut keyword) = as_keyword(first_word) else {
            let message = "this is not a Dockerfile instruction";
            return Err(SyntaxError::new(keyword_span, message));
        };

        let mut is_deferred = false;
        if keyword == "ONBUILD" {
            let (second_word, after_second_word) = self.split_first_word(rest);
            if let Some(deferred_keyword) = as_keyword(second_word) {
                keyword = deferred_keyword;
                rest = after_second_word;
                is_deferred = true;
            }
        }

        self.has_stage |= keyword == "FROM";
        // Only ARG may come first, since it gives values to the FROM lines.
        if !self.has_stage && keyword != "ARG" {
            let message = format!("{keyword} comes before any FROM");
            return Err(SyntaxError::new(keyword_span, message));
        }

        let arguments = self.arguments(rest);
        Ok(Instruction {
            keyword,
            is_deferred,
            heredocs: self.heredocs(keyword, &arguments)?,
            span: keyword_span.to(arguments.span),
            arguments,
        })
    }

    /// Joins the rest of an instruction's first line with the lines that continue it. Comments and
    /// blank lines among those are left out, and do not end the instruction.
    fn arguments(&mut self, rest_of_line: &'a str) -> Text {
        let mut joined = String::new();
        let mut span = self.span(rest_of_line.trim_start());
        let mut line = rest_of_line;

        loop {
            let Some(continued) = self.strip_continuation(line) else {
                joined.push_str(line);
                break;
            };
            joined.push_str(continued);

            let Some(next_line) = self.next_content_line() else {
                break;
            };
            span = span.to(self.span(next_line.trim_end()));
            line = next_line;
        }
        Text::new(joined.trim(), span)
    }

    /// Returns a line without the escape character that continues it, or `None` if none does.
    fn strip_continuation(&self, line: &'a str) -> Option<&'a str> {
        let continued = line.trim_end().strip_suffix(self.escape)?;
        // A doubled escape character stands for itself.
        if continued.ends_with(self.escape) {
            return None;
        }
        Some(continued)
    }

    /// Reads the bodies of the heredocs that an instruction opens, which follow it in order.
    fn heredocs(&mut self, keyword: &str, arguments: &Text) -> Result<Vec<Heredoc>, SyntaxError> {
        let mut heredocs = Vec::new();
        for marker in heredoc_markers(keyword, arguments) {
            let Some(body) = self.heredoc_body(&marker) else {
                let message = format!("the heredoc {} is never closed", marker.delimiter);
                return Err(SyntaxError::new(arguments.span, message));
            };
            heredocs.push(Heredoc {
                delimiter: marker.delimiter,
                body,
            });
        }
        Ok(heredocs)
    }

    /// Reads up to a heredoc's delimiter. Returns `None` if the file ends first.
    fn heredoc_body(&mut self, marker: &HeredocMarker) -> Option<Text> {
        let first_line = self.lines.next()?;
        let mut span = self.span(first_line).before();

        let mut line = first_line;
        while !marker.is_closed_by(line) {
            span = span.to(self.span(line));
            line = self.lines.next()?;
        }
        Some(Text::new(self.text.get(span.range())?, span))
    }

    /// Splits off the first word of a line, which the escape character ends too, as in `RUN\`.
    fn split_first_word(&self, line: &'a str) -> (&'a str, &'a str) {
        let line = line.trim();
        let length = line.find([' ', '\t', self.escape]).unwrap_or(line.len());
        line.split_at(length)
    }

    /// Returns where a slice of the text lies in the file.
    fn span(&self, part: &str) -> Span {
        Span::new(self.file, range_of(part, self.text))
    }
}

/// Returns the keyword that a word spells, in any case.
fn as_keyword(word: &str) -> Option<&'static str> {
    KEYWORDS
        .into_iter()
        .find(|keyword| keyword.eq_ignore_ascii_case(word))
}

/// Returns the character that continues a line. A directive at the top of the file can make that a
/// backtick, which suits Windows paths.
pub(crate) fn escape_character(text: &str) -> char {
    let directives = text
        .lines()
        .map_while(|line| line.trim().strip_prefix('#')?.split_once('='))
        .take(DIRECTIVE_LIMIT);

    for (name, value) in directives {
        if name.trim().eq_ignore_ascii_case("escape") && value.trim() == "`" {
            return '`';
        }
    }
    '\\'
}

/// The `<<EOF` that opens a heredoc.
struct HeredocMarker {
    /// The word that closes the heredoc, without any quotes.
    delimiter: String,
    /// Whether the marker is written `<<-`, which lets tabs indent the closing line.
    allows_tabs: bool,
}

impl HeredocMarker {
    /// Reads a word as a marker. In `<< EOF` the delimiter is the next word.
    fn from_word(word: &str, next_word: Option<&str>) -> Option<Self> {
        // The number of a file descriptor may come first, as in `3<<EOF`.
        let after_operator = word
            .trim_start_matches(|character: char| character.is_ascii_digit())
            .strip_prefix("<<")?;
        let delimiter = match after_operator.trim_start_matches('-') {
            "" => next_word?,
            delimiter => delimiter,
        };

        // `<<<` opens a here-string, which has no body.
        if delimiter.contains('<') {
            return None;
        }
        Some(Self {
            delimiter: delimiter.replace(['"', '\'', '\\'], ""),
            allows_tabs: after_operator.starts_with('-'),
        })
    }

    fn is_closed_by(&self, line: &str) -> bool {
        line == self.delimiter
            || (self.allows_tabs && line.trim_start_matches('\t') == self.delimiter)
    }
}

/// Returns the markers of the heredocs that an instruction opens. BuildKit looks for them only
/// after a few keywords, and never in exec form.
fn heredoc_markers(keyword: &str, arguments: &str) -> Vec<HeredocMarker> {
    let takes_heredocs = matches!(keyword, "RUN" | "COPY" | "ADD" | "ONBUILD");
    if !takes_heredocs || arguments.starts_with('[') || !arguments.contains("<<") {
        return Vec::new();
    }

    let words: Vec<&str> = words::split(arguments)
        .into_iter()
        .map(|range| &arguments[range])
        .collect();
    words
        .iter()
        .enumerate()
        .filter_map(|(index, word)| HeredocMarker::from_word(word, words.get(index + 1).copied()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Shows an instruction with the body of each heredoc in angle brackets after it.
    fn show(instruction: &Instruction) -> String {
        let mut shown = format!("{} {}", instruction.keyword, instruction.arguments);
        for Heredoc { body, .. } in &instruction.heredocs {
            shown.push_str(&format!("<{body}>"));
        }
        shown
    }

    fn read(text: &str) -> Vec<String> {
        let instructions = parse(text, FileId::default()).unwrap();
        instructions.iter().map(show).collect()
    }

    #[test]
    fn continuations_skip_comments_and_blank_lines() {
        assert_eq!(
            read(" from a\ncmd java \\ \n # heap\n\n  -jar x"),
            ["FROM a", "CMD java   -jar x"]
        );
    }

    #[test]
    fn a_directive_changes_the_escape_character() {
        assert_eq!(
            read("# escape=`\nFROM a\nCMD c:\\ `\n b"),
            ["FROM a", "CMD c:\\  b"]
        );
    }

    #[test]
    fn a_heredoc_opens_mid_command_but_not_in_arithmetic_or_quotes() {
        let text = "FROM a\n\
                    RUN cat <<'EOF' > /run.sh\n\
                    CMD no\n\
                    EOF\n\
                    RUN echo $((1 << 2)) '<<X'\n\
                    ENTRYPOINT []";

        assert_eq!(
            read(text)[1..],
            [
                "RUN cat <<'EOF' > /run.sh<CMD no>",
                "RUN echo $((1 << 2)) '<<X'",
                "ENTRYPOINT []"
            ]
        );
    }

    #[test]
    fn a_heredoc_has_to_be_closed() {
        assert!(parse("FROM a\nCOPY <<EOF /x\nbody", FileId::default()).is_err());
    }

    #[test]
    fn only_a_dash_lets_a_heredoc_end_on_an_indented_line() {
        assert_eq!(
            read("FROM a\nRUN <<\\EOF\n\tEOF\nEOF\nRUN <<-X\nb\n\tX")[1..],
            ["RUN <<\\EOF<\tEOF>", "RUN <<-X<b>"]
        );
    }

    #[test]
    fn each_word_of_an_exec_form_has_its_place() {
        let words = exec_form(r#"["a", "b c"]"#, &Locator::file(FileId::default())).unwrap();

        assert_eq!(words[1].span.range(), 6..11);
    }

    #[test]
    fn almost_json_is_not_exec_form() {
        let locator = Locator::file(FileId::default());
        for text in ["['a']", r#"["a",]"#, r#"["a"] # note"#, r#"["a", 1]"#] {
            assert!(exec_form(text, &locator).is_none(), "{text}");
        }
    }
}
