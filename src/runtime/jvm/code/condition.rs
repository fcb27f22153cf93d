//! The annotations by which config switches a whole class off.

use super::file::File;
use crate::syntax::tokens::Kind;

#[derive(Clone, Debug)]
pub enum Condition {
    /// An expression, as in `@Profile("!prod")`.
    Profile(String),
    /// With no `wanted` value, any but `false` will do.
    Property { key: String, wanted: Option<String> },
}

impl File<'_> {
    /// That of the class at the top of the file, if there is one class and its condition is one literal.
    pub(super) fn condition(&self) -> Option<Condition> {
        let list = &self.tokens.list;
        let mut tops = (0..list.len()).filter(|&at| list[at].within.is_none() && list[at].is("{"));
        let class = tops.next().filter(|_| tops.next().is_none())?;
        let mut annotations =
            (1..class).filter(|&at| list[at - 1].is("@") && list[at].within.is_none());
        annotations.find_map(|at| {
            // The outer `None` is an attribute that is no single string.
            let literal = |names: &[&str]| match self.attribute(at, names).map(|value| &list[value])
            {
                None => Some(None),
                Some([only]) if only.kind == Kind::String => Some(Some(only.text)),
                Some(_) => None,
            };
            match list[at].text {
                "Profile" => Some(Condition::Profile(literal(&["value"])??.into())),
                "ConditionalOnProperty" => {
                    let (prefix, name) = (literal(&["prefix"])?, literal(&["name", "value"])??);
                    let key = prefix.map_or(name.into(), |prefix| {
                        format!("{}.{name}", prefix.trim_end_matches('.'))
                    });
                    Some(Condition::Property {
                        key,
                        wanted: literal(&["havingValue"])?.map(str::to_owned),
                    })
                }
                _ => None,
            }
        })
    }
}
