//! Dockerfile instructions, split as BuildKit splits them.

use serde_json::value::RawValue;

use super::{SyntaxError, lines, range_of, words};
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

#[derive(Clone, Debug)]
pub struct Instruction {
    /// In upper case.
    pub keyword: &'static str,
    /// After `ONBUILD`, which puts it off to the stages that start from this one.
    pub is_deferred: bool,
    /// With continued lines joined.
    pub arguments: Text,
    /// Each with its delimiter.
    pub heredocs: Vec<(String, Text)>,
    pub span: Span,
}

pub fn parse(text: &str, file: FileId) -> Result<Vec<Instruction>, SyntaxError> {
    let escape = escape_directive(text);
    let span = |part: &str| Span::new(file, range_of(part, text));
    let is_content =
        |line: &&str| !line.trim_start().is_empty() && !line.trim_start().starts_with('#');
    let (mut lines, mut instructions) =
        (lines(text).map(|(_, line)| line), Vec::<Instruction>::new());
    while let Some(first) = lines.find(is_content) {
        let (word, rest) = first_word(first, escape);
        let Some(keyword) = as_keyword(word) else {
            return Err(SyntaxError::new(
                span(word),
                "this is not a Dockerfile instruction",
            ));
        };
        let (inner, after) = first_word(rest, escape);
        let deferred = as_keyword(inner).filter(|_| keyword == "ONBUILD");
        let (keyword, mut line) = deferred.map_or((keyword, rest), |inner| (inner, after));
        if !matches!(keyword, "ARG" | "FROM")
            && !instructions.iter().any(|earlier| earlier.keyword == "FROM")
        {
            return Err(SyntaxError::new(
                span(word),
                format!("{keyword} comes before any FROM"),
            ));
        }
        let (mut joined, mut written) = (String::new(), span(line.trim_start()));
        loop {
            let continued = line
                .trim_end()
                .strip_suffix(escape)
                .filter(|rest| !rest.ends_with(escape));
            joined.push_str(continued.unwrap_or(line));
            let Some(next) = continued.and_then(|_| lines.find(is_content)) else {
                break;
            };
            (line, written) = (next, written.to(span(next.trim_end())));
        }
        let mut heredocs = Vec::new();
        for (delimiter, strips_tabs) in heredoc_delimiters(keyword, &joined) {
            let mut body: Option<Span> = None;
            loop {
                let unclosed = || {
                    SyntaxError::new(written, format!("the heredoc {delimiter} is never closed"))
                };
                let line = lines.next().ok_or_else(unclosed)?;
                if line == delimiter || (strips_tabs && line.trim_start_matches('\t') == delimiter)
                {
                    let body = body.unwrap_or(span(line).before());
                    heredocs.push((delimiter, Text::new(&text[body.range()], body)));
                    break;
                }
                body = Some(body.map_or(span(line), |body| body.to(span(line))));
            }
        }
        let arguments = Text::new(joined.trim(), written);
        let is_deferred = deferred.is_some();
        instructions.push(Instruction {
            keyword,
            is_deferred,
            arguments,
            heredocs,
            span: span(word).to(written),
        });
    }
    Ok(instructions)
}

fn first_word(line: &str, escape: char) -> (&str, &str) {
    let line = line.trim();
    line.split_at(line.find([' ', '\t', escape]).unwrap_or(line.len()))
}

fn as_keyword(word: &str) -> Option<&'static str> {
    KEYWORDS
        .into_iter()
        .find(|keyword| keyword.eq_ignore_ascii_case(word))
}

fn escape_directive(text: &str) -> char {
    let directives = text
        .lines()
        .map_while(|line| line.trim().strip_prefix('#')?.split_once('='));
    let backtick = |(key, value): (&str, &str)| {
        key.trim().eq_ignore_ascii_case("escape") && value.trim() == "`"
    };
    if directives.take(3).any(backtick) {
        '`'
    } else {
        '\\'
    }
}

/// Each with whether it is written `<<-`.
fn heredoc_delimiters(keyword: &str, arguments: &str) -> Vec<(String, bool)> {
    if !matches!(keyword, "RUN" | "COPY" | "ADD" | "ONBUILD")
        || !arguments.contains("<<")
        || arguments.trim_start().starts_with('[')
    {
        return Vec::new();
    }
    let words: Vec<&str> = words::split(arguments)
        .into_iter()
        .map(|range| &arguments[range])
        .collect();
    let delimiter = |(index, word): (usize, &&str)| {
        let name = word
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .strip_prefix("<<")?
            .trim_start_matches('-');
        let name = if name.is_empty() {
            words.get(index + 1)?
        } else {
            name
        };
        (!name.contains('<')).then(|| (name.replace(['"', '\'', '\\'], ""), word.contains("<<-")))
    };
    words.iter().enumerate().filter_map(delimiter).collect()
}

/// The words of an exec form: strictly a JSON array of strings. Anything else is shell form.
pub fn exec_form(arguments: &str, locator: &Locator) -> Option<Vec<Text>> {
    let items: Vec<&RawValue> = arguments
        .starts_with('[')
        .then(|| serde_json::from_str(arguments).ok())??;
    let word = |item: &RawValue| {
        let value: String = serde_json::from_str(item.get()).ok()?;
        Some(Text::new(
            value,
            locator.span(range_of(item.get(), arguments)),
        ))
    };
    items.into_iter().map(word).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        let show = |i: &Instruction| {
            format!(
                "{} {}{}",
                i.keyword,
                i.arguments,
                i.heredocs
                    .iter()
                    .map(|h| format!("<{}>", h.1))
                    .collect::<String>()
            )
        };
        parse(text, FileId::default())
            .unwrap()
            .iter()
            .map(show)
            .collect()
    }

    #[test]
    fn continuations_skip_comments_and_blank_lines() {
        assert_eq!(
            read(" from a\ncmd java \\ \n # heap\n\n  -jar x"),
            ["FROM a", "CMD java   -jar x"]
        );
        assert_eq!(
            read("# escape=`\nFROM a\nCMD c:\\ `\n b"),
            ["FROM a", "CMD c:\\  b"]
        );
    }

    #[test]
    fn heredocs_may_stand_anywhere_in_a_command() {
        let text = "FROM a\nRUN cat <<'EOF' > /run.sh\nCMD no\nEOF\nRUN echo $((1 << 2)) '<<X'\nENTRYPOINT []";
        assert_eq!(
            read(text)[1..],
            [
                "RUN cat <<'EOF' > /run.sh<CMD no>",
                "RUN echo $((1 << 2)) '<<X'",
                "ENTRYPOINT []"
            ]
        );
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
    fn almost_json_is_not_exec_form() {
        let locator = Locator::file(FileId::default());
        assert_eq!(
            exec_form(r#"["a", "b c"]"#, &locator).unwrap()[1]
                .span
                .range(),
            6..11
        );
        for text in ["['a']", r#"["a",]"#, r#"["a"] # note"#, r#"["a", 1]"#] {
            assert!(exec_form(text, &locator).is_none(), "{text}");
        }
    }
}
