//! Picks options and operands out of the command lines of other programs.

use crate::source::Text;

/// Returns each value that is given to an option, as `--name value` or as `--name=value`. `names`
/// are the spellings of that one option.
pub(crate) fn option_values<'a>(
    argv: &'a [Text],
    names: &'a [&str],
) -> impl Iterator<Item = Text> + 'a {
    argv.iter()
        .enumerate()
        .filter_map(move |(index, word)| option_value(word, argv.get(index + 1), names))
}

/// Returns the option's value, if `word` is the option.
fn option_value(word: &Text, next_word: Option<&Text>, names: &[&str]) -> Option<Text> {
    match word.split_once('=') {
        Some((name, value)) if names.contains(&name) => Some(Text::new(value, word.span)),
        _ if names.contains(&word.as_str()) => next_word.cloned(),
        _ => None,
    }
}

/// Returns the arguments that follow the leading options. An option that is listed in `with_value`
/// takes the next word with it.
pub(crate) fn operands<'a>(mut arguments: &'a [Text], with_value: &[&str]) -> &'a [Text] {
    while let [first, rest @ ..] = arguments {
        arguments = match first.as_str() {
            "--" => return rest,
            option if with_value.contains(&option) => rest.get(1..).unwrap_or_default(),
            option if option.starts_with('-') => rest,
            _ => break,
        };
    }
    arguments
}
