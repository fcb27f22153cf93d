//! Keeps credentials and terminal control codes out of everything that we print.

use std::borrow::Cow;

use super::{UNKNOWN, secrets};

/// Overwrites credential-like values with `*`, byte for byte, so that offsets stay valid.
pub fn mask_secrets(text: &str) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);

    for secret in secrets::find(text) {
        let value = text.get(secret.clone()).unwrap_or_default();
        let stars: String = value.bytes().map(mask_byte).collect();
        masked.to_mut().replace_range(secret, &stars);
    }

    masked
}

/// Hides a byte of a secret. Line breaks stay, so that line numbers do too.
fn mask_byte(byte: u8) -> char {
    match byte {
        b'\n' | b'\r' => char::from(byte),
        _ => '*',
    }
}

/// Replaces a character that could move the cursor or reorder the line.
pub fn harmless(character: char) -> char {
    match character {
        UNKNOWN => '…',
        '\n' | '\t' | '\r' => ' ',
        // These are Unicode's controls for the direction of text.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '�',
        _ if character.is_control() => '�',
        _ => character,
    }
}

/// Makes users' text safe to print: no secrets, no control codes and no line breaks.
pub fn printable(text: &str) -> String {
    let masked = mask_secrets(text);

    let is_plain_ascii = masked.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if is_plain_ascii {
        return masked.into_owned();
    }
    masked.chars().map(harmless).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_masked(text: &str) {
        let masked = mask_secrets(text);

        assert!(!masked.contains("hunter2"), "{masked}");
        assert_eq!(masked.len(), text.len(), "{masked}");
    }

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
            "- name: DB_PASSWORD\n\n \n\n  value: hunter2",
            "- value: hunter2\r\n\r\n\r\n\r\n  name: DB_PASSWORD",
            "password: |\n  one\n  hunter2\n",
            "https://hunter2@example.com/a.git",
            r#"{"kind":"Secret","data":{"k":"hunter2"}}"#,
            "shop:hunter2@tcp(db:3306)/shop",
            "jdbc:oracle:thin:scott/hunter2@db:1521/shop",
            "curl -H 'Authorization: Basic hunter2' localhost",
            "curl -s -u admin:hunter2 localhost",
            "curl -X POST \\\n  -u admin:hunter2 \\\n  localhost",
            "- curl\n- -s\n- -u\n- admin:hunter2",
            "- redis-cli\n- -a\n- hunter2",
            "- --db-password\n- hunter2",
            "\"--db-password\",\n\"hunter2\"",
            "mysqladmin -uroot -phunter2 shutdown",
            "redis-cli -a hunter2 save",
            "ENV DB_PASSWORD hunter2",
            "x ${DB_PASSWORD:-hunter2}",
        ] {
            assert_masked(line);

            // In a longer file, only the lines around a trigger are searched.
            let padding = "a: b\n".repeat(20);
            assert_masked(&format!("key: é\n{padding}{line}\n{padding}"));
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
    }

    #[test]
    fn control_codes_and_line_breaks_are_replaced() {
        assert_eq!(printable("a\u{1b}[2J\n::error"), "a�[2J ::error");
    }
}
