//! Finds what looks like a credential in any text.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

const SECRET_NAME: &str = r"(?:passw(?:or)?d|passphrase|pwd|[_.-]pass|pass\b|[_.-](?:auth|pw)\b|secret|token|credentials?|(?:api|access|private|license|licence|account|encrypt|signing|master)[_.-]?key|_key|authorization|cookie|dsn)";
const VALUE: &str = r#"(?:\\"(.*?)\\"(?:[\s,}"]|$)|"([^"\n]*)"|'([^'\n]*)'|([^\s"']+))"#;
/// What may stand between a program and its option: also continued lines, and the items of a YAML list.
const WORDS: &str = r#"(?:\\\r?\n|\n[ \t]*-|.)*?[\s"']"#;
const GAP: &str = r#"["']?(?:[\s,=]+(?:-[ \t])?)?"#;

/// Every `SECRET_NAME` holds one of these.
const NAME_PARTS: &[&str] = &[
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
const ALL_LINES: usize = usize::MAX;

/// Patterns whose captures are secrets. They are slow, so they only see the lines around a trigger.
struct Family {
    /// In lower case. Every match holds one.
    triggers: &'static [&'static str],
    /// The lines that a match may have on each side of its trigger. Blank ones do not count.
    reach: usize,
    patterns: LazyLock<Vec<Regex>>,
}

fn compile<const N: usize>(patterns: [&str; N]) -> Vec<Regex> {
    patterns
        .iter()
        .filter_map(|pattern| Regex::new(&format!("(?i){pattern}")).ok())
        .collect()
}

#[rustfmt::skip]
static FAMILIES: [Family; 6] = [
    Family { triggers: NAME_PARTS, reach: 0, patterns: LazyLock::new(|| compile([
        // A whole line of YAML or properties, whose value may hold spaces.
        &format!(r#"(?m)^[ \t#-]*["']?[\w.\[\]-]*{SECRET_NAME}[\w.\]-]*["']?[ \t]*(?::[ \t]|[ \t]=)[ \t]*([^\s|>].*)$"#),
        &format!(r"(?m)^[ \t#]*[\w\[\]-]+\.[\w.\[\]-]*{SECRET_NAME}[\w.\]-]*(?:=|[ \t]+)([^\s=:].*)$"),
        &format!(r#"[{{,][ \t]*[\w.-]*{SECRET_NAME}[\w.-]*:[ \t]+([^\s"'{{$][^,}}\n]*)"#),
        &format!(r"<[\w.-]*{SECRET_NAME}[\w.-]*>([^\n]*?)(?:</|\n|$)"),
        &format!(r#"{SECRET_NAME}[\w.-]*\\?["']?[ \t]*(?::-|[:=])[ \t]*(?:(?:basic|bearer|token)[ \t]+)?{VALUE}"#),
        r"(?m)^[ \t]*password[ \t]+([^\s=:]\S*)$",
    ])) },
    Family { triggers: NAME_PARTS, reach: 2, patterns: LazyLock::new(|| compile([
        &format!(r#"(?:\B--?[\w.-]*|\b(?:ENV|ARG)[ \t]+\w*){SECRET_NAME}[\w.-]*["']?(?:[ \t]*\r?\n[ \t]*-[ \t]+|[ \t,]+(?:\\?\r?\n\s*)?){VALUE}"#),
        &format!(r#"name["']?[ \t]*:[ \t]*["']?[\w.-]*{SECRET_NAME}[\w.-]*["']?[\s,]*["']?value["']?[ \t]*:[ \t]*{VALUE}"#),
        &format!(r#"value["']?[ \t]*:[ \t]*{VALUE}[\s,]*["']?name["']?[ \t]*:[ \t]*["']?[\w.-]*{SECRET_NAME}"#),
    ])) },
    Family { triggers: &["|\n", "|\r", "|-", "|+", ">\n", ">\r", ">-", ">+"], reach: ALL_LINES, patterns: LazyLock::new(|| compile([
        &format!(r"(?m){SECRET_NAME}[\w.-]*[ \t]*:[ \t]*[|>][-+]?\r?\n[ \t]*(.*(?:\n[ \t]+[^\s:#-][^:\n]*$)*)"),
    ])) },
    Family { triggers: &["stringdata", "\"secret\""], reach: ALL_LINES, patterns: LazyLock::new(|| compile([
        r#"stringData"?\s*:\s*\{([^}]*)|"Secret".*?"data"\s*:\s*\{([^}]*)|"data"\s*:\s*\{([^}]*)\}[^{}\n]*"Secret""#,
    ])) },
    Family { triggers: &["@", "bearer"], reach: 0, patterns: LazyLock::new(|| compile([
        r#"://[^\s/:@"']*:([^\s"']+)@|://([^\s/:@"']{4,})@|:[\w$]+/([^\s/@:"']+)@(?://|[\w.-]+:\d+[:/])"#,
        r#"\w:([^\s/:@"']+)@(?:[\w-]+\.|tcp\()"#,
        r#"\bbearer[ \t]+([^\s"']+)"#,
    ])) },
    Family { triggers: &["curl", "mysql", "mongo", "sshpass", "login", "redis-cli"], reach: 12, patterns: LazyLock::new(|| compile([
        &format!(r#"\bcurl\b{WORDS}(?:-u|--user){GAP}["']?[^\s:"']*:([^\s"']+)"#),
        &format!(r#"\b(?:mysql\w*|mongo\w*|sshpass|login)\b{WORDS}(?-i:-p)["']?[ \t,]*{VALUE}"#),
        &format!(r#"\bredis-cli\b{WORDS}-a\b{GAP}{VALUE}"#),
    ])) },
];

impl Family {
    /// Runs of whole lines, in order and apart.
    fn places(&self, lower: &str) -> Vec<Range<usize>> {
        let mut hits: Vec<usize> = (self
            .triggers
            .iter()
            .filter(|trigger| lower.contains(*trigger)))
        .flat_map(|trigger| lower.match_indices(trigger).map(|(at, _)| at))
        .collect();
        hits.sort_unstable();
        let (bytes, mut places, mut line_end) = (lower.as_bytes(), Vec::<Range<usize>>::new(), 0);
        let ends_text = |end: usize| {
            !lower[..end]
                .trim_end_matches([' ', '\t', '\r', ','])
                .ends_with('\n')
        };
        for at in hits {
            if at < line_end || places.last().is_some_and(|last| last.end == bytes.len()) {
                continue;
            }
            let after = memchr::memchr_iter(b'\n', &bytes[at..])
                .map(|end| at + end)
                .filter(|&end| ends_text(end));
            let mut before =
                memchr::memrchr_iter(b'\n', &bytes[..at]).filter(|&end| ends_text(end));
            let end_after = |lines| after.clone().nth(lines).map_or(bytes.len(), |end| end + 1);
            let start = before.nth(self.reach).map_or(0, |end| end + 1);
            line_end = end_after(0);
            match places.last_mut().filter(|last| last.end >= start) {
                Some(last) => last.end = end_after(self.reach),
                None => places.push(start..end_after(self.reach)),
            }
        }
        places
    }
}

/// They may overlap.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let (lower, mut found) = (text.to_ascii_lowercase(), Vec::new());
    for family in &FAMILIES {
        for place in family.places(&lower) {
            for captures in family
                .patterns
                .iter()
                .flat_map(|pattern| pattern.captures_iter(&text[place.clone()]))
            {
                found.extend(
                    captures
                        .iter()
                        .skip(1)
                        .flatten()
                        .map(|own| place.start + own.start()..place.start + own.end()),
                );
            }
        }
    }
    found.retain(|secret| {
        !is_reference(&text[secret.clone()]) && !follows_a_path(&text[..secret.start])
    });
    found
}

/// The tag of `shop/token-service:1.4` and the line of `k8s/secret.yaml:14` are no secrets.
fn follows_a_path(before: &str) -> bool {
    let word = before.strip_suffix(':').and_then(|rest| {
        rest.rsplit(|c: char| !c.is_alphanumeric() && !"/._-".contains(c))
            .next()
    });
    word.is_some_and(|word| word.contains('/') && !word.starts_with('/'))
}

/// `$NAME` and `${NAME}` say where a secret is, not what it is.
fn is_reference(value: &str) -> bool {
    let name = value
        .strip_prefix('$')
        .unwrap_or("")
        .trim_matches(['{', '}', '(', ')']);
    !name.is_empty()
        && name
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte == b'_')
}
