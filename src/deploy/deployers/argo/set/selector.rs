//! The label selectors with which generators pick clusters and sets of parameters.

use super::parameters::Flat;
use crate::syntax::yaml::Node;

/// Whether labels may meet a selector. One whose value is unknown meets any requirement.
pub(super) fn may_match(selector: &Node, labels: &Flat) -> bool {
    let has_labels = selector["matchLabels"].entries().iter().all(|wanted| {
        let label = labels.get(&wanted.key);
        label.is_some_and(|label| !label.is_known() || wanted.value.is(label))
    });

    let mut expressions = selector["matchExpressions"].items().iter();
    has_labels && expressions.all(|expression| may_meet(expression, labels))
}

fn may_meet(expression: &Node, labels: &Flat) -> bool {
    let label = labels.get(expression["key"].str().unwrap_or(""));
    if label.is_some_and(|label| !label.is_known()) {
        return true;
    }

    let values = expression["values"].items();
    let is_listed = label.is_some_and(|label| values.iter().any(|value| value.is(label)));
    match expression["operator"].str() {
        Some("In") => is_listed,
        Some("NotIn") => !is_listed,
        Some("Exists") => label.is_some(),
        Some("DoesNotExist") => label.is_none(),
        _ => false,
    }
}
