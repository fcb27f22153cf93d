//! Finds what looks like a credential in any text.
//!
//! Each pattern is a list of pieces that are joined into one regular expression, which ignores
//! case. Whatever it captures is a secret.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

type Pattern = &'static [&'static str];

/// The part of a name that says that its value is a secret.
const SECRET_NAME: &str = concat!(
    r"(?:passw(?:or)?d|passphrase|pwd|[_.-]pass|pass\b|[_.-](?:auth|pw)\b|secret|token",
    r"|credentials?",
    r"|(?:api|access|private|license|licence|account|encrypt|signing|master)[_.-]?key|_key",
    r"|authorization|cookie|dsn)",
);

/// Every match of `SECRET_NAME` holds one of these.
const SECRET_NAME_TRIGGERS: &[&str] = &[
    "pass",
    "pw",
    "secret",
    "token",
    "credential",
    "key",
    "auth",
    "cookie",
    "dsn",
];

/// Captures a value in escaped quotes, double quotes, single quotes or none.
const VALUE: &str = r#"(?:\\"(.*?)\\"(?:[\s,}"]|$)|"([^"\n]*)"|'([^'\n]*)'|([^\s"']+))"#;

/// What may stand between a program and its option: other words, continued lines, and the items of
/// a YAML list.
const OTHER_ARGUMENTS: &str = r#"(?:\\\r?\n|\n[ \t]*-|.)*?[\s"']"#;

/// What may stand between an option and its value, in a shell command or a list of words.
const OPTION_GAP: &str = r#"["']?(?:[\s,=]+(?:-[ \t])?)?"#;

/// Matches a whole line such as `password: two words`.
const KEY_AND_REST_OF_LINE: Pattern = &[
    r#"(?m)^[ \t#-]*["']?[\w.\[\]-]*"#,
    SECRET_NAME,
    r#"[\w.\]-]*["']?[ \t]*(?::[ \t]|[ \t]=)[ \t]*([^\s|>].*)$"#,
];

/// Matches a whole line such as `db.password=two words` or `db.password two words`.
const DOTTED_PROPERTY: Pattern = &[
    r"(?m)^[ \t#]*[\w\[\]-]+\.[\w.\[\]-]*",
    SECRET_NAME,
    r"[\w.\]-]*(?:=|[ \t]+)([^\s=:].*)$",
];

/// Matches `{password: two words, …}`.
const FLOW_MAPPING_ENTRY: Pattern = &[
    r"[{,][ \t]*[\w.-]*",
    SECRET_NAME,
    r#"[\w.-]*:[ \t]+([^\s"'{$][^,}\n]*)"#,
];

/// Matches `<password>value</password>`.
const XML_ELEMENT: Pattern = &[r"<[\w.-]*", SECRET_NAME, r"[\w.-]*>([^\n]*?)(?:</|\n|$)"];

/// Matches `PASSWORD=value`, `"password":"value"`, `${PASSWORD:-value}` and HTTP headers.
const ASSIGNMENT: Pattern = &[
    SECRET_NAME,
    r#"[\w.-]*\\?["']?[ \t]*(?::-|[:=])[ \t]*(?:(?:basic|bearer|token)[ \t]+)?"#,
    VALUE,
];

/// Matches a line such as `password value`, as in `.netrc`.
const BARE_PASSWORD_LINE: Pattern = &[r"(?m)^[ \t]*password[ \t]+([^\s=:]\S*)$"];

/// Matches `--password value` and `ENV PASSWORD value`. The value may be on the next line.
const OPTION_THEN_VALUE: Pattern = &[
    r"(?:\B--?[\w.-]*|\b(?:ENV|ARG)[ \t]+\w*)",
    SECRET_NAME,
    r#"[\w.-]*["']?(?:[ \t]*\r?\n[ \t]*-[ \t]+|[ \t,]+(?:\\?\r?\n\s*)?)"#,
    VALUE,
];

/// Matches a container's variable: `name: PASSWORD`, then `value: …`.
const NAME_THEN_VALUE: Pattern = &[
    r#"name["']?[ \t]*:[ \t]*["']?[\w.-]*"#,
    SECRET_NAME,
    r#"[\w.-]*["']?[\s,]*["']?value["']?[ \t]*:[ \t]*"#,
    VALUE,
];

/// Matches a container's variable whose `value` comes first.
const VALUE_THEN_NAME: Pattern = &[
    r#"value["']?[ \t]*:[ \t]*"#,
    VALUE,
    r#"[\s,]*["']?name["']?[ \t]*:[ \t]*["']?[\w.-]*"#,
    SECRET_NAME,
];

/// Matches `password: |` and the indented lines below it.
const BLOCK_SCALAR: Pattern = &[
    r"(?m)",
    SECRET_NAME,
    r"[\w.-]*[ \t]*:[ \t]*[|>][-+]?\r?\n[ \t]*(.*(?:\n[ \t]+[^\s:#-][^:\n]*$)*)",
];

/// Matches the data of a Kubernetes Secret in braces, whether the kind comes before or after.
const SECRET_OBJECT_DATA: Pattern = &[
    r#"stringData"?\s*:\s*\{([^}]*)"#,
    r#"|"Secret".*?"data"\s*:\s*\{([^}]*)"#,
    r#"|"data"\s*:\s*\{([^}]*)\}[^{}\n]*"Secret""#,
];

/// Matches `://user:password@`, `://token@`, and Oracle's `:user/password@host:1521`.
const URL_CREDENTIALS: Pattern = &[
    r#"://[^\s/:@"']*:([^\s"']+)@"#,
    r#"|://([^\s/:@"']{4,})@"#,
    r#"|:[\w$]+/([^\s/@:"']+)@(?://|[\w.-]+:\d+[:/])"#,
];

/// Matches `user:password@host.example` and Go's `user:password@tcp(host)`.
const ADDRESS_WITHOUT_SCHEME: Pattern = &[r#"\w:([^\s/:@"']+)@(?:[\w-]+\.|tcp\()"#];

/// Matches `Bearer token`.
const BEARER_TOKEN: Pattern = &[r#"\bbearer[ \t]+([^\s"']+)"#];

/// Matches `curl -u user:password`.
const CURL_USER: Pattern = &[
    r"\bcurl\b",
    OTHER_ARGUMENTS,
    r"(?:-u|--user)",
    OPTION_GAP,
    r#"["']?[^\s:"']*:([^\s"']+)"#,
];

/// Matches `mysql -ppassword` and the like. Case counts, because `-P` is the port.
const SHORT_PASSWORD_OPTION: Pattern = &[
    r"\b(?:mysql\w*|mongo\w*|sshpass|login)\b",
    OTHER_ARGUMENTS,
    r#"(?-i:-p)["']?[ \t,]*"#,
    VALUE,
];

/// Matches `redis-cli -a password`.
const REDIS_AUTH: Pattern = &[
    r"\bredis-cli\b",
    OTHER_ARGUMENTS,
    r"-a\b",
    OPTION_GAP,
    VALUE,
];

/// The reach of patterns that may need all of the text.
const ALL_LINES: usize = usize::MAX;

/// Patterns that share their triggers. They are slow, so they only see the lines around a trigger,
/// and are not compiled until one is found.
struct Family {
    /// Every match holds one of these strings, which are in lower case.
    triggers: &'static [&'static str],
    /// The lines that a match may have on each side of its trigger. Blank ones do not count.
    reach: usize,
    patterns: LazyLock<Vec<Regex>>,
}

static FAMILIES: [Family; 6] = [
    Family {
        triggers: SECRET_NAME_TRIGGERS,
        reach: 0,
        patterns: LazyLock::new(|| {
            compile(&[
                KEY_AND_REST_OF_LINE,
                DOTTED_PROPERTY,
                FLOW_MAPPING_ENTRY,
                XML_ELEMENT,
                ASSIGNMENT,
                BARE_PASSWORD_LINE,
            ])
        }),
    },
    Family {
        triggers: SECRET_NAME_TRIGGERS,
        reach: 2,
        patterns: LazyLock::new(|| compile(&[OPTION_THEN_VALUE, NAME_THEN_VALUE, VALUE_THEN_NAME])),
    },
    Family {
        triggers: &["|\n", "|\r", "|-", "|+", ">\n", ">\r", ">-", ">+"],
        reach: ALL_LINES,
        patterns: LazyLock::new(|| compile(&[BLOCK_SCALAR])),
    },
    Family {
        triggers: &["stringdata", "\"secret\""],
        reach: ALL_LINES,
        patterns: LazyLock::new(|| compile(&[SECRET_OBJECT_DATA])),
    },
    Family {
        triggers: &["@", "bearer"],
        reach: 0,
        patterns: LazyLock::new(|| {
            compile(&[URL_CREDENTIALS, ADDRESS_WITHOUT_SCHEME, BEARER_TOKEN])
        }),
    },
    Family {
        triggers: &["curl", "mysql", "mongo", "sshpass", "login", "redis-cli"],
        // A command that is written as a YAML list has each word on a line of its own.
        reach: 12,
        patterns: LazyLock::new(|| compile(&[CURL_USER, SHORT_PASSWORD_OPTION, REDIS_AUTH])),
    },
];

/// Compiles patterns. It panics on a faulty one, since going on without it would print secrets.
fn compile(patterns: &[Pattern]) -> Vec<Regex> {
    patterns
        .iter()
        .map(|pieces| format!("(?i){}", pieces.concat()))
        .map(|pattern| Regex::new(&pattern).expect("a test compiles every pattern"))
        .collect()
}

/// Returns the bytes of each secret in a text. The ranges may overlap.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let lower_text = text.to_ascii_lowercase();
    let mut secrets = Vec::new();

    for family in &FAMILIES {
        for window in family.windows(&lower_text) {
            family.search(text, window, &mut secrets);
        }
    }

    secrets
}

impl Family {
    /// Adds the secrets that the patterns capture in one window of the text.
    fn search(&self, text: &str, window: Range<usize>, secrets: &mut Vec<Range<usize>>) {
        let lines = text.get(window.clone()).unwrap_or_default();
        let matches = self
            .patterns
            .iter()
            .flat_map(|pattern| pattern.captures_iter(lines));

        for captures in matches {
            // The first group is the whole match.
            for value in captures.iter().skip(1).flatten() {
                let start = window.start + value.start();
                let before = text.get(..start).unwrap_or_default();
                if !is_reference(value.as_str()) && !ends_with_path_and_colon(before) {
                    secrets.push(start..start + value.len());
                }
            }
        }
    }

    /// Returns the runs of whole lines that are within reach of a trigger, in order and apart.
    fn windows(&self, lower_text: &str) -> Vec<Range<usize>> {
        let mut windows: Vec<Range<usize>> = Vec::new();
        // A second trigger on a line reaches no further than the first.
        let mut handled_until = 0;

        for trigger in self.trigger_offsets(lower_text) {
            if trigger < handled_until {
                continue;
            }
            handled_until = end_of_lines_after(lower_text, trigger, 0);

            let start = start_of_lines_before(lower_text, trigger, self.reach);
            let end = end_of_lines_after(lower_text, trigger, self.reach);
            match windows.last_mut() {
                Some(last) if last.end >= start => last.end = end,
                _ => windows.push(start..end),
            }

            if end == lower_text.len() {
                break;
            }
        }

        windows
    }

    fn trigger_offsets(&self, lower_text: &str) -> Vec<usize> {
        let mut offsets = Vec::new();

        for trigger in self.triggers {
            // Most triggers are absent, and `contains` finds that out faster.
            if lower_text.contains(trigger) {
                offsets.extend(lower_text.match_indices(trigger).map(|(offset, _)| offset));
            }
        }

        offsets.sort_unstable();
        offsets
    }
}

/// Goes back from `offset` over its line and `count` more that are not blank.
fn start_of_lines_before(text: &str, offset: usize, count: usize) -> usize {
    let before = text.as_bytes().get(..offset).unwrap_or_default();
    memchr::memrchr_iter(b'\n', before)
        .filter(|&line_break| !ends_blank_line(text, line_break))
        .nth(count)
        .map_or(0, |line_break| line_break + 1)
}

/// Goes on from `offset` over its line and `count` more that are not blank.
fn end_of_lines_after(text: &str, offset: usize, count: usize) -> usize {
    let after = text.as_bytes().get(offset..).unwrap_or_default();
    memchr::memchr_iter(b'\n', after)
        .map(|distance| offset + distance)
        .filter(|&line_break| !ends_blank_line(text, line_break))
        .nth(count)
        .map_or(text.len(), |line_break| line_break + 1)
}

/// Commas count as blank, because the patterns skip them together with white space.
fn ends_blank_line(text: &str, line_break: usize) -> bool {
    let before = text.get(..line_break).unwrap_or_default();
    before
        .trim_end_matches([' ', '\t', '\r', ','])
        .ends_with('\n')
}

/// Whether a text ends as `shop/token-service:` or `k8s/secret.yaml:` does. What follows is then a
/// tag or a line number, and no secret.
fn ends_with_path_and_colon(text: &str) -> bool {
    let Some(before_colon) = text.strip_suffix(':') else {
        return false;
    };

    let last_word = before_colon
        .rsplit(|character: char| !character.is_alphanumeric() && !"/._-".contains(character))
        .next()
        .unwrap_or_default();
    // A leading slash is that of a URL's `//user:`, which a password does follow.
    last_word.contains('/') && !last_word.starts_with('/')
}

/// Whether a value is `$NAME`, `${NAME}` or `$(NAME)`, which says only where the secret is.
fn is_reference(value: &str) -> bool {
    let Some(reference) = value.strip_prefix('$') else {
        return false;
    };

    let name = reference.trim_matches(['{', '}', '(', ')']);
    !name.is_empty()
        && name
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte == b'_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles_and_captures_something() {
        for family in &FAMILIES {
            for pattern in family.patterns.iter() {
                assert!(pattern.captures_len() > 1, "{pattern}");
            }
        }
    }
}
