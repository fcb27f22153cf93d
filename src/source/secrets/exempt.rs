//! Names and values that a pattern matches, but that are no secret.
//!
//! Ordinary manifests are full of them, and a diff is withheld wherever it would show a secret.

/// Endings of names whose value says where a secret is or how it is used, as `secretName` does.
const HARMLESS_ENDINGS: &[&str] = &[
    "name",
    "names",
    "namespace",
    "ref",
    "file",
    "path",
    "dir",
    "uri",
    "url",
    "endpoint",
    "class",
    "type",
    "version",
    "timeout",
    "seconds",
    "timezone",
    "encoding",
    "sslmode",
    "pullsecret",
    "pullsecrets",
    "topologykey",
    "passwordkey",
    "publickey",
    "nopasswd",
    "disabledpassword",
];

/// Values that switch something on or off, or leave it empty.
const EMPTY_VALUES: [&str; 9] = ["", "true", "false", "null", "~", "[]", "{}", "[", "{"];

pub(super) fn is_harmless_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['_', '-', '.'], "");

    // Charts call the name of a Secret that the user supplies `existingSecret`.
    name.contains("existingsecret") || HARMLESS_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Whether a value is empty or a switch, or only points to a secret that is kept elsewhere.
pub(super) fn is_harmless_value(value: &str) -> bool {
    let without_comment = value.split(" #").next().unwrap_or_default();
    let value = without_comment.trim().trim_end_matches(',');
    let value = value.trim_matches(['"', '\'']);

    EMPTY_VALUES
        .iter()
        .any(|empty| value.eq_ignore_ascii_case(empty))
        || is_variable(value)
        || is_template_action(value)
        || is_mapping(value)
        || is_file_path(value)
}

/// Whether a value is `$NAME`, `${name}` or `$(NAME)`, which says only where the secret is.
fn is_variable(value: &str) -> bool {
    let Some(reference) = value.strip_prefix('$') else {
        return false;
    };

    // With no brackets, only capitals tell a variable from a password that starts with `$`.
    let name = reference.trim_matches(['{', '}', '(', ')']);
    let is_bracketed = name != reference;
    (is_bracketed || !name.contains(char::is_lowercase))
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}

/// Whether a value is `{{ … }}` with no string in it that could be the secret.
fn is_template_action(value: &str) -> bool {
    let is_whole_action = value.starts_with("{{") && value.ends_with("}}");
    // The string after `include` is the name of a template, and so no secret.
    let may_state_value = value.contains('"') && !value.contains("include \"");

    // A pattern that captures one word gets only the opening.
    matches!(value, "{{" | "{{-") || (is_whole_action && !may_state_value)
}

/// Whether a value starts as `{secretName: …}` does. Its entries are matched one by one.
fn is_mapping(value: &str) -> bool {
    let Some(entries) = value.strip_prefix('{') else {
        return false;
    };
    let first_word = entries.split_whitespace().next().unwrap_or_default();
    first_word.strip_suffix(':').is_some_and(is_harmless_name)
}

/// Whether a value is a path such as `/run/secrets/db`. Base64 may start with `/` too, but has
/// capitals.
fn is_file_path(value: &str) -> bool {
    let Some(below_root) = value.strip_prefix('/') else {
        return false;
    };
    below_root.contains('/') && !below_root.contains(char::is_uppercase)
}

/// Whether a text ends as `shop/token-service:` or `k8s/secret.yaml:` does. What follows is then a
/// tag or a line number, and no secret.
pub(super) fn ends_with_path_and_colon(text: &str) -> bool {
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
