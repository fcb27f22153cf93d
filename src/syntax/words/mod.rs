//! Shell words: splitting, quotes and variables. Dockerfiles and Compose files use the same forms.
//!
//! Whatever the files do not decide, such as the output of a command, expands to the character
//! [`UNKNOWN`](crate::source::UNKNOWN).

mod expansion;
mod parameter;
mod scan;
mod variables;

pub(crate) use expansion::{ALL_ELEMENTS, Field, expand, fields};
pub(crate) use scan::{split, unquoted};
pub(crate) use variables::{Variable, Variables};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::UNKNOWN;

    fn variables(name: &str) -> Variable {
        match name {
            "OPTS" => Variable::Set("-a  -b".into()),
            "JAR" => Variable::Set("lib/x.jar".into()),
            "SECRET" => Variable::Unseen,
            _ => Variable::Unset,
        }
    }

    /// Returns the fields of a command line, with `?` for what is unknown.
    fn expand_line(line: &str) -> Vec<String> {
        split(line)
            .into_iter()
            .flat_map(|range| fields(&line[range], &variables))
            .map(|field| field.text.replace(UNKNOWN, "?"))
            .collect()
    }

    #[test]
    fn only_an_unquoted_value_is_split_into_fields() {
        assert_eq!(
            expand_line(r#"x$OPTS "$OPTS" $NONE "$NONE" '$OPTS' a\ b"#),
            ["x-a", "-b", "-a  -b", "", "$OPTS", "a b"]
        );
    }

    #[test]
    fn operators_give_defaults_and_remove_patterns() {
        assert_eq!(
            expand_line("${N:-${M:-5}} ${JAR##*/} ${JAR%.jar} ${JAR:+y} ${SECRET:-d}"),
            ["5", "x.jar", "lib/x", "y", "d"]
        );
    }

    #[test]
    fn unseen_variables_command_output_and_other_operators_are_unknown() {
        assert_eq!(
            expand_line(r#"$SECRET/bin/java -D=$(a "b)") ${JAR/x/y}"#),
            ["?/bin/java", "-D=?", "?"]
        );
    }
}
