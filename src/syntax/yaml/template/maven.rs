//! Finds and masks the `@name@` tokens that Maven replaces when it copies a resource.

use std::ops::Range;

use super::filler::{FILLER, overwrite};

/// Masks the tokens in a text, since no plain YAML scalar may start with `@`. Returns `None` if the
/// text has none.
pub(crate) fn mask_maven_tokens(text: &str) -> Option<String> {
    let tokens = maven_tokens(text);
    if tokens.is_empty() {
        return None;
    }

    let mut masked = text.to_owned();
    for token in tokens {
        overwrite(&mut masked, token, FILLER);
    }
    Some(masked)
}

/// Returns the ranges of the tokens in a text, each with both its `@` signs.
pub(crate) fn maven_tokens(text: &str) -> Vec<Range<usize>> {
    let mut tokens = Vec::new();
    let mut opening_sign = None;

    for sign in memchr::memchr_iter(b'@', text.as_bytes()) {
        match opening_sign {
            Some(start) if is_property_name(&text[start + 1..sign]) => {
                tokens.push(start..sign + 1);
                opening_sign = None;
            }
            // Any earlier sign opened no token, as in an email address, but this one may.
            _ => opening_sign = Some(sign),
        }
    }
    tokens
}

fn is_property_name(text: &str) -> bool {
    !text.is_empty()
        && text
            .chars()
            .all(|character| character.is_alphanumeric() || matches!(character, '.' | '_' | '-'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_email_address_opens_no_token() {
        assert_eq!(maven_tokens("me@example.com @a.b@"), vec![15..20]);
    }
}
