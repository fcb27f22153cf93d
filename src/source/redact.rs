//! Keeps credentials and terminal control codes out of everything that we print.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::UNKNOWN;

const SECRET_NAME: &str = r"(?:passw(?:or)?d|passphrase|pwd|[_.-]pass|pass\b|[_.-](?:auth|pw)\b|secret|token|credentials?|(?:api|access|private|license|licence|account|encrypt|signing|master)[_.-]?key|_key|authorization|cookie|dsn)";
const VALUE: &str = r#"(?:\\"(.*?)\\"(?:[\s,}"]|$)|"([^"\n]*)"|'([^'\n]*)'|([^\s"']+))"#;

/// Any of these must occur for a pattern to match, which spares most text the patterns.
const TRIGGERS: [&str; 17] = [
    "stringdata",
    "pass",
    "pw",
    "secret",
    "token",
    "credential",
    "key",
    "auth",
    "cookie",
    "dsn",
    "@",
    "bearer",
    "curl",
    "mysql",
    "redis-cli",
    "mongo",
    "login",
];

/// Each pattern's captures are the secrets.
static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    [
        // A whole line of YAML or properties, whose value may hold spaces.
        format!(r#"(?m)^[ \t#-]*["']?[\w.\[\]-]*{SECRET_NAME}[\w.\]-]*["']?[ \t]*(?::[ \t]|[ \t]=)[ \t]*([^\s|>].*)$"#),
        format!(r"(?m)^[ \t#]*[\w\[\]-]+\.[\w.\[\]-]*{SECRET_NAME}[\w.\]-]*(?:=|[ \t]+)([^\s=:].*)$"),
        format!(r#"[{{,][ \t]*[\w.-]*{SECRET_NAME}[\w.-]*:[ \t]+([^\s"'{{$][^,}}\n]*)"#),
        format!(r"(?m){SECRET_NAME}[\w.-]*[ \t]*:[ \t]*[|>][-+]?\r?\n[ \t]*(.*(?:\n[ \t]+[^\s:#-][^:\n]*$)*)"),
        format!(r"<[\w.-]*{SECRET_NAME}[\w.-]*>([^\n]*?)(?:</|\n|$)"),
        r#"stringData"?\s*:\s*\{([^}]*)|"Secret".*?"data"\s*:\s*\{([^}]*)|"data"\s*:\s*\{([^}]*)\}[^{}\n]*"Secret""#.into(),
        format!(r#"{SECRET_NAME}[\w.-]*\\?["']?[ \t]*(?::-|[:=])[ \t]*(?:(?:basic|bearer|token)[ \t]+)?{VALUE}"#),
        format!(r#"(?:\B--?[\w.-]*|\b(?:ENV|ARG)[ \t]+\w*){SECRET_NAME}[\w.-]*["']?[ \t,]+(?:\\\r?\n\s*)?{VALUE}"#),
        format!(r#"name["']?[ \t]*:[ \t]*["']?[\w.-]*{SECRET_NAME}[\w.-]*["']?[\s,]*["']?value["']?[ \t]*:[ \t]*{VALUE}"#),
        format!(r#"value["']?[ \t]*:[ \t]*{VALUE}[\s,]*["']?name["']?[ \t]*:[ \t]*["']?[\w.-]*{SECRET_NAME}"#),
        r#"://[^\s/:@"']*:([^\s"']+)@|://([^\s/:@"']{4,})@|:[\w$]+/([^\s/@:"']+)@(?://|[\w.-]+:\d+[:/])"#.into(),
        r#"\w:([^\s/:@"']+)@(?:[\w-]+\.|tcp\()"#.into(),
        r"(?m)^[ \t]*password[ \t]+([^\s=:]\S*)$".into(),
        r#"\bbearer[ \t]+([^\s"']+)"#.into(),
        r#"\bcurl\b.*?[\s"'](?:-u|--user)["']?[ \t,=]*["']?[^\s:"']*:([^\s"']+)"#.into(),
        format!(r#"\b(?:mysql\w*|mongo\w*|sshpass|login)\b.*?[\s"'](?-i:-p)["']?[ \t,]*{VALUE}"#),
        format!(r#"\bredis-cli\b.*?[\s"']-a["']?[ \t,]+{VALUE}"#),
    ]
    .iter()
    .filter_map(|pattern| Regex::new(&format!("(?i){pattern}")).ok())
    .collect()
});

/// Overwrites credential-like values with `*`, byte for byte, so that offsets stay valid.
pub fn mask_secrets(text: &str) -> Cow<'_, str> {
    let lower = text.to_ascii_lowercase();
    let mut masked = Cow::Borrowed(text);
    if !TRIGGERS.iter().any(|trigger| lower.contains(trigger)) {
        return masked;
    }
    for captures in PATTERNS.iter().flat_map(|pattern| pattern.captures_iter(text)) {
        for secret in captures
            .iter()
            .skip(1)
            .flatten()
            .filter(|secret| !is_reference(secret.as_str()) && !follows_a_path(&text[..secret.start()]))
        {
            let stars = secret
                .as_str()
                .bytes()
                .map(|byte| if byte == b'\n' || byte == b'\r' { char::from(byte) } else { '*' });
            masked.to_mut().replace_range(secret.range(), &stars.collect::<String>());
        }
    }
    masked
}

/// The tag of `shop/token-service:1.4` and the line of `k8s/secret.yaml:14` are no secrets.
fn follows_a_path(before: &str) -> bool {
    let word = before
        .strip_suffix(':')
        .and_then(|rest| rest.rsplit(|c: char| !c.is_alphanumeric() && !"/._-".contains(c)).next());
    word.is_some_and(|word| word.contains('/') && !word.starts_with('/'))
}

/// `$NAME` and `${NAME}` say where a secret is, not what it is.
fn is_reference(value: &str) -> bool {
    let name = value.strip_prefix('$').unwrap_or("").trim_matches(['{', '}', '(', ')']);
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
}

/// A character that can neither move the cursor nor reorder the line.
pub fn harmless(character: char) -> char {
    match character {
        UNKNOWN => '…',
        '\n' | '\t' | '\r' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '�',
        _ if character.is_control() => '�',
        _ => character,
    }
}

/// Users' text, made safe to print: no secrets, no control codes and no line breaks.
pub fn printable(text: &str) -> String {
    let masked = mask_secrets(text);
    if masked.bytes().all(|byte| (b' '..0x7f).contains(&byte)) {
        return masked.into_owned();
    }
    masked.chars().map(harmless).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_masked_in_place() {
        for line in [
            "java -Dspring.datasource.password=hunter2 -jar app.jar",
            "  password: my hunter2 words",
            r#"["java", "--db-password", "hunter2"]"#,
            r#"{"server":{"shutdown":"immediate"},"db":{"password":"hunter2"}}"#,
            r#""{\"secret\": \"a hunter2\"}""#,
            "- {name: API_TOKEN, value: hunter2}",
            "- name: DB_PASS\n  value: hunter2",
            "url: jdbc:postgresql://shop:hun@ter2hunter2@db/shop",
            "-Djavax.net.ssl.keyStorePass=hunter2",
            "keytool -storepass hunter2",
            "DBPASS=hunter2 java",
            "db.password=my hunter2",
            "spring.redis.auth hunter2",
            "db: {password: my hunter2, a: b}",
            "pass: @hunter2",
            "<flyway.password>hunter2</flyway.password>",
            r#""--db.password", "hunter2""#,
            "java --password \\\n  hunter2",
            "- value: hunter2\n  name: DB_PASSWORD",
            "password: |\n  one\n  hunter2\n",
            "https://hunter2@example.com/a.git",
            r#"{"kind":"Secret","data":{"k":"hunter2"}}"#,
            "shop:hunter2@tcp(db:3306)/shop",
            "jdbc:oracle:thin:scott/hunter2@db:1521/shop",
            "curl -H 'Authorization: Basic hunter2' localhost",
            "curl -s -u admin:hunter2 localhost",
            "mysqladmin -uroot -phunter2 shutdown",
            "redis-cli -a hunter2 save",
            "ENV DB_PASSWORD hunter2",
            "x ${DB_PASSWORD:-hunter2}",
        ] {
            let masked = mask_secrets(line);
            assert!(!masked.contains("hunter2") && masked.len() == line.len(), "{masked}");
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for line in [
            "password: ${DB_PASSWORD}",
            "image: shop/orders:1.4@sha256:0a1b",
            "shop/token-service:1.4 (k8s/secret.yaml:14)",
            "dash does not pass it on: add exec",
        ] {
            assert_eq!(mask_secrets(line), line);
        }
        assert_eq!(printable("a\u{1b}[2J\n::error"), "a�[2J ::error");
    }
}
