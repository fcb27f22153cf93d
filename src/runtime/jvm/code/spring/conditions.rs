//! The annotations by which profiles and properties decide whether a class is loaded.

use crate::runtime::jvm::code::annotations::{attribute, is_condition};
use crate::runtime::jvm::code::wait::{Condition, Wait};
use crate::scan::{Kind, Node, Role};

/// Makes the waits of a file conditional if anything in it is, and gives them the condition where
/// the app's config can decide it.
pub(crate) fn apply_conditions(root: Node, waits: &mut [Wait]) {
    if !root.all(Kind::Annotation).any(is_condition) {
        return;
    }

    let condition = file_condition(root);
    for wait in waits {
        wait.make_conditional();
        wait.condition.clone_from(&condition);
    }
}

/// The condition on the only class of a file, if it is written with plain strings.
fn file_condition(root: Node) -> Option<Condition> {
    let mut with_code = root
        .children()
        .filter(|declaration| declaration.part(Role::Body).is_some());
    let class = with_code.next()?;
    // The condition is given to every wait in the file, which is wrong if there are two classes.
    if with_code.next().is_some() {
        return None;
    }

    class
        .annotations()
        .find_map(|annotation| match annotation.name() {
            "Profile" => {
                let expression = attribute(annotation, "value")?.string()?;
                Some(Condition::Profile(expression.into()))
            }
            "ConditionalOnProperty" => property_condition(annotation),
            _ => None,
        })
}

/// Reads a `@ConditionalOnProperty`. An attribute that is there but is no plain string makes the
/// whole condition unknown.
fn property_condition(annotation: Node) -> Option<Condition> {
    let name = attribute(annotation, "name")
        .or_else(|| attribute(annotation, "value"))?
        .string()?;
    let key = match attribute(annotation, "prefix") {
        Some(prefix) => format!("{}.{name}", prefix.string()?.trim_end_matches('.')),
        None => name.into(),
    };
    let wanted = match attribute(annotation, "havingValue") {
        Some(value) => Some(value.string()?.into()),
        None => None,
    };
    Some(Condition::Property { key, wanted })
}
