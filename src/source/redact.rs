//! Keeps credentials and terminal control codes out of everything that we print.
//!
//! Masking overwrites with `*` byte for byte, so that offsets into the text stay valid.

use std::borrow::Cow;
use std::ops::Range;

use super::{UNKNOWN, commands, secrets};

/// Programs that our own messages tell the user to run. Those commands are shown whole.
const ADVISED_TOOLS: [&str; 7] = [
    "gracelint",
    "helm",
    "helmfile",
    "skaffold",
    "kustomize",
    "kubectl",
    "git",
];

/// Masks whatever looks like a credential in the text of a file.
pub(crate) fn mask_secrets(text: &str) -> Cow<'_, str> {
    mask(text, secrets::in_file(text))
}

/// Masks one of the user's commands, so that a message can quote it. Its program and the names of
/// its options stay.
pub(crate) fn mask_command(command: &str) -> String {
    let mut hidden = commands::hidden_words(command);
    hidden.extend(secrets::in_file(command));
    mask(command, hidden).into_owned()
}

/// Masks credentials, and all words of commands but those that are known to be harmless.
///
/// The text is a part of a file, of which the lines from the offset `first_line` on are to be
/// shown. A label on a single word says that the finding is about that word, so it stays, unless it
/// looks like a credential.
pub(crate) fn mask_commands(text: &str, first_line: usize, labels: &[Range<usize>]) -> String {
    let mut masked = mask(text, commands::hidden_words_from(text, first_line)).into_owned();

    for label in labels {
        // Masking splits no character, so a range of the text is a range of the masked text too.
        if let Some(labelled) = text.get(label.clone())
            && is_single_word(labelled)
        {
            masked.replace_range(label.clone(), labelled);
        }
    }
    mask(&masked, secrets::in_file(text)).into_owned()
}

/// Whether a labelled text is one word, apart from its quotes. A list or an XML element may hold
/// several with no space between them.
fn is_single_word(text: &str) -> bool {
    let unquoted = text.trim_matches(['"', '\'']);
    !unquoted.contains(|character: char| character.is_whitespace() || "\"'[<".contains(character))
}

/// Overwrites the ranges with stars. The text is copied only if there is something to hide.
fn mask(text: &str, ranges: Vec<Range<usize>>) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);

    for range in ranges {
        if let Some(hidden) = masked.get(range.clone()) {
            let stars: String = hidden.bytes().map(mask_byte).collect();
            masked.to_mut().replace_range(range, &stars);
        }
    }
    masked
}

/// Hides a byte. Line breaks stay, so that line numbers do too.
fn mask_byte(byte: u8) -> char {
    match byte {
        b'\n' | b'\r' => char::from(byte),
        _ => '*',
    }
}

/// Returns the bytes to hide in the quotations between backticks that may be commands.
///
/// This is a guess, for quoted input that is not known to be a command: the value of a setting, or
/// the complaint of another tool. Whoever quotes a command masks it with [`mask_command`].
fn hidden_words_in_quotations(message: &str) -> Vec<Range<usize>> {
    let mut hidden = Vec::new();
    let mut start = 0;

    for (index, part) in message.split('`').enumerate() {
        let is_quotation = index % 2 == 1;
        if is_quotation && may_be_users_command(part) {
            for word in commands::hidden_words(part) {
                hidden.push(start + word.start..start + word.end);
            }
        }
        start += part.len() + "`".len();
    }
    hidden
}

/// Whether a quotation may be a command of the user's. It is not if it is a single word, such as
/// the name of a key, or if it starts as our own advice on running a tool does.
fn may_be_users_command(quotation: &str) -> bool {
    match quotation.split_once(char::is_whitespace) {
        Some((first_word, _)) => {
            !ADVISED_TOOLS.contains(&first_word) && !first_word.starts_with("--")
        }
        // A JSON list such as `["a","b"]` is a whole command even with no space in it.
        None => quotation.starts_with("[\""),
    }
}

/// Replaces a character that could move the cursor or reorder the line.
pub(crate) fn harmless(character: char) -> char {
    match character {
        UNKNOWN => '…',
        '\n' | '\t' | '\r' => ' ',
        // These are Unicode's controls for the direction of text.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '�',
        _ if character.is_control() => '�',
        _ => character,
    }
}

/// Makes a message, a name or a path safe to print: no secrets, no operands of the commands that it
/// quotes between backticks, no control codes and no line breaks.
pub(crate) fn printable(text: &str) -> String {
    let mut hidden = secrets::in_message(text);
    hidden.extend(hidden_words_in_quotations(text));
    let masked = mask(text, hidden);

    let is_plain_ascii = masked.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if is_plain_ascii {
        return masked.into_owned();
    }
    masked.chars().map(harmless).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_command_loses_its_operands() {
        assert_eq!(
            printable("no shell splits `vault login abc`, so it fails"),
            "no shell splits `vault ***** ***`, so it fails"
        );
        assert_eq!(
            printable(r#"write `CMD ["node", "app.js", "--id", "abc"]`"#),
            r#"write `CMD ["node", "app.js", "--id", "***"]`"#
        );
    }

    #[test]
    fn a_command_is_masked_whatever_its_program_and_despite_backticks() {
        assert_eq!(mask_command("git fetch abc"), "git ***** ***");
        assert_eq!(mask_command("unlock `id` abc"), "unlock `**` ***");
    }

    #[test]
    fn advice_and_names_are_shown_whole() {
        for message in [
            "run `helm dependency build`, or pass `--values envs/prod.yaml`",
            "add `readinessProbe: {httpGet: {path: /ready, port: 8080}}`",
            "set `server.shutdown=graceful`, and write `exec java`",
            "shop/orders:3f7a9c1e5b2d8f4a6c0e9b7d5a3f1c8e2b4d6a09",
        ] {
            assert_eq!(printable(message), message);
        }
    }

    #[test]
    fn control_codes_and_line_breaks_are_replaced() {
        assert_eq!(printable("a\u{1b}[2J\n::error"), "a�[2J ::error");
    }
}
