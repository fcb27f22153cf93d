//! Reading the command lines of other programs.

use crate::source::Text;

/// The values of an option, written as `--name value` or `--name=value`.
pub fn option_values<'a>(argv: &'a [Text], names: &'a [&str]) -> impl Iterator<Item = Text> + 'a {
    argv.iter()
        .enumerate()
        .filter_map(move |(index, word)| match word.split_once('=') {
            Some((name, value)) if names.contains(&name) => Some(Text::new(value, word.span)),
            _ => argv
                .get(index + 1)
                .filter(|_| names.contains(&word.as_str()))
                .cloned(),
        })
}

/// What follows the leading options, of which those in `with_value` take the next word.
pub fn operands<'a>(mut arguments: &'a [Text], with_value: &[&str]) -> &'a [Text] {
    while let [first, rest @ ..] = arguments {
        match first.as_str() {
            "--" => return rest,
            option if with_value.contains(&option) => arguments = rest.get(1..).unwrap_or(&[]),
            option if option.starts_with('-') => arguments = rest,
            _ => break,
        }
    }
    arguments
}
