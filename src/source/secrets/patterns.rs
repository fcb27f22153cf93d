//! Finds credentials by what is written next to them: a telling name, an option or a URL.
//!
//! Each pattern is a list of pieces that are joined into one regular expression, which ignores
//! case. Whatever it captures is a secret, apart from the group called `name`.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::{blocks, exempt, windows};

type Pattern = &'static [&'static str];

/// Captures a name which says that its value is a secret.
const SECRET_NAME: &str = concat!(
    r"(?P<name>[\w.\[\]-]*",
    r"(?:passw(?:or)?d|passphrase|pwd|[_.-]pass|pass\b|[_.-](?:auth|salt|signature)\b|pw\b",
    r"|secret|token|credentials?|authorization|cookie|dsn",
    r"|(?:api|access|private|license|licence|account|encrypt|signing|master)[_.-]?key",
    // A bare `key` is a field of selectors, tolerations and references.
    r"|[\w.-]key(?:\b|_))",
    r"[\w.\]-]*)",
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
    "salt",
    "signature",
];

/// Captures a value in escaped quotes, double quotes, single quotes or none.
const VALUE: &str = r#"(?:\\"(.*?)\\"(?:[\s,}"]|$)|"([^"\n]*)"|'([^'\n]*)'|([^\s"']+))"#;

/// Captures a value in YAML or JSON, which may have several words even with no quotes.
const DATA_VALUE: &str = r#"(?:"([^"\n]*)"|'([^'\n]*)'|(\{\{.*\}\}|\$\{.*\}|[^\s"'][^,}\r\n]*))"#;

/// What may stand between an option and its value, in a shell command or a list of words.
const OPTION_GAP: &str = r#"["']?(?:[\s,=]+(?:-[ \t])?)?"#;

/// Matches a whole line such as `password: two words`.
const KEY_AND_REST_OF_LINE: Pattern = &[
    r#"(?m)^[ \t#-]*["']?"#,
    SECRET_NAME,
    r#"["']?[ \t]*(?::[ \t]|[ \t]=)[ \t]*(\S.*)$"#,
];

/// Matches a whole line such as `db.password=two words` or `db.password two words`.
const DOTTED_PROPERTY: Pattern = &[
    r"(?m)^[ \t#]*\w[\w\[\]-]*\.",
    SECRET_NAME,
    r"(?:=|[ \t]+)([^\s=:].*)$",
];

/// Matches `{password: two words, …}`.
const FLOW_MAPPING_ENTRY: Pattern = &[r"[{,][ \t]*", SECRET_NAME, r":[ \t]+", DATA_VALUE];

/// Matches `<password>value</password>`.
const XML_ELEMENT: Pattern = &["<", SECRET_NAME, r">([^\n]*?)(?:</|\n|$)"];

/// Matches `PASSWORD=value`, `"password":"value"`, `${PASSWORD:-value}` and HTTP headers.
const ASSIGNMENT: Pattern = &[
    SECRET_NAME,
    r#"\\?["']?[ \t]*(?::-|[:=])[ \t]*(?:(?:basic|bearer|token|apikey)[ \t]+)?"#,
    VALUE,
];

/// Matches a line such as `password value`, as in `.netrc`.
const BARE_PASSWORD_LINE: Pattern = &[r"(?m)^[ \t]*password[ \t]+([^\s=:]\S*)$"];

/// Matches `--password value` and `ENV PASSWORD value`. The value may be on the next line.
const OPTION_THEN_VALUE: Pattern = &[
    r"(?:\B-|\b(?:ENV|ARG)[ \t]+)",
    SECRET_NAME,
    r#"["']?(?:[ \t]*\r?\n[ \t]*-[ \t]+|[ \t,]+(?:\\?\r?\n\s*)?)"#,
    VALUE,
];

/// Matches a container's variable or a probe's header: `name: PASSWORD`, then `value: …`.
const NAME_THEN_VALUE: Pattern = &[
    r#"name["']?[ \t]*:[ \t]*["']?"#,
    SECRET_NAME,
    r#"["']?(?:[\s,]|#.*)*["']?value["']?[ \t]*:[ \t]*"#,
    DATA_VALUE,
];

/// Matches a variable or a header whose `value` comes first.
const VALUE_THEN_NAME: Pattern = &[
    r#"value["']?[ \t]*:[ \t]*"#,
    DATA_VALUE,
    r#"[\s,]*["']?name["']?[ \t]*:[ \t]*["']?"#,
    SECRET_NAME,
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

/// Matches each `name=value` in the query of a URL.
const QUERY_PARAMETER: Pattern = &[r#"[?&](?P<name>[\w.-]+)=([^\s&"'`]*[^\s&"'`,;)\]}])"#];

/// Matches the path of a webhook's URL, which is all that it takes to post to it.
const WEBHOOK_PATH: Pattern = &[r#"://(?:hooks\.[\w.-]+|[^\s"']*/webhook\w*)/([^\s"'`]+)"#];

/// Matches `-u user:password` and `--user user:password`, for any program. Ids are left out.
const USER_OPTION: Pattern = &[
    r#"\B(?:-[a-z]{0,4}u|--user)"#,
    OPTION_GAP,
    r#"["']?[a-z$][\w.@${}-]*:([^\s"'/-][^\s"']*)"#,
];

/// Matches `mysql -ppassword`, `redis-cli -a password` and the like. With other programs these
/// options are ordinary, as in `mkdir -p`. Case counts, because `-P` is the port.
const CLIENT_PASSWORD_OPTION: Pattern = &[
    r"\b(?:mysql\w*|mariadb|mongo\w*|\w+admin|\w+-cli|sshpass|login)\b",
    // Other words, continued lines and the items of a YAML list may come before the option.
    r#"(?:\\\r?\n|\n[ \t]*-|[^\n;&|])*?[\s"']"#,
    r"(?-i:-p|-a\b)",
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
        triggers: &["?", "//hooks.", "/webhook"],
        reach: 0,
        patterns: LazyLock::new(|| compile(&[QUERY_PARAMETER, WEBHOOK_PATH])),
    },
    Family {
        triggers: &[
            "curl", "-u", "mysql", "mariadb", "mongo", "admin", "-cli", "sshpass", "login",
        ],
        // A command that is written as a YAML list has each word on a line of its own.
        reach: 12,
        patterns: LazyLock::new(|| compile(&[USER_OPTION, CLIENT_PASSWORD_OPTION])),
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
        for window in windows::around(&lower_text, family.triggers, family.reach) {
            family.search(text, window, &mut secrets);
        }
    }

    secrets
}

impl Family {
    /// Adds the secrets that the patterns capture in one window of the text.
    fn search(&self, text: &str, window: Range<usize>, secrets: &mut Vec<Range<usize>>) {
        let lines = text.get(window.clone()).unwrap_or_default();

        for pattern in self.patterns.iter() {
            for captures in pattern.captures_iter(lines) {
                for value in captured_values(&captures, window.start) {
                    secrets.extend(secret_at(text, value));
                }
            }
        }
    }
}

/// The ranges of the values in a match, whose window starts at the offset `base`. There are none if
/// the match has a name such as `secretName`, which holds no secret.
fn captured_values(captures: &Captures, base: usize) -> Vec<Range<usize>> {
    let name = captures.name("name");
    let mut values = Vec::new();

    if !name.is_some_and(|name| exempt::is_harmless_name(name.as_str())) {
        // The first group is the whole match.
        for group in captures.iter().skip(1).flatten() {
            if Some(group) != name {
                values.push(base + group.start()..base + group.end());
            }
        }
    }
    values
}

/// The secret that a captured value stands for, unless the value is harmless. For a `|`, the secret
/// is the block of lines below it.
fn secret_at(text: &str, value: Range<usize>) -> Option<Range<usize>> {
    let before = text.get(..value.start)?;
    let written = text.get(value.clone())?;

    if blocks::is_block_indicator(written) {
        Some(blocks::lines_below(text, value.start))
    } else if exempt::is_harmless_value(written) || exempt::ends_with_path_and_colon(before) {
        None
    } else {
        Some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles_and_has_a_capture_group() {
        for family in &FAMILIES {
            for pattern in family.patterns.iter() {
                assert!(pattern.captures_len() > 1, "{pattern}");
            }
        }
    }
}
