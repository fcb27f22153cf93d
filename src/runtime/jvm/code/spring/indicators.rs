//! The health indicators that an app defines, and the shared stores that they check.

use super::beans::made_class;
use crate::runtime::jvm::code::annotations::{attribute_text, stereotype};
use crate::runtime::jvm::code::clients::{
    client_in_class, client_named, client_used_by, names_inside,
};
use crate::runtime::jvm::code::facts::CustomIndicator;
use crate::scan::Node;

/// The ending of an indicator's types, which Boot also drops from a bean's name to get its id.
const SUFFIX: &str = "HealthIndicator";

/// The name of a class that is there only to check something contains one of these.
const CHECK_WORDS: [&str; 3] = ["Health", "Indicator", "Check"];

/// The indicators that a file with this text defines: in `@Bean` methods, and as a class.
pub(crate) fn indicators(root: Node, text: &str) -> Vec<CustomIndicator> {
    let mut indicators: Vec<_> = root
        .functions()
        .filter_map(|method| from_bean_method(method, text))
        .collect();
    indicators.extend(from_class(root, text));
    indicators
}

/// The indicator that a method makes, if it is a `@Bean` method that returns one.
fn from_bean_method(method: Node, text: &str) -> Option<CustomIndicator> {
    let bean = method.annotation("Bean")?;
    if !made_class(method).ends_with(SUFFIX) {
        return None;
    }

    let bean_name = attribute_text(bean, "value")
        .or_else(|| attribute_text(bean, "name"))
        .unwrap_or(method.name());
    Some(CustomIndicator {
        id: bean_name.trim_end_matches(SUFFIX).into(),
        store: names_inside(method).find_map(|name| client_named(name, text)),
    })
}

/// The indicator that a file defines as a class, if it has one with a `health` or `doHealthCheck`
/// method.
fn from_class(root: Node, text: &str) -> Option<CustomIndicator> {
    let check = root
        .functions()
        .find(|method| matches!(method.name(), "health" | "doHealthCheck"))?;
    let class = check.enclosing_named_type()?;
    if !class.supertypes().any(|name| name.ends_with(SUFFIX)) {
        return None;
    }

    let bean_name = match stereotype(class).and_then(|bean| attribute_text(bean, "value")) {
        Some(name) => name.into(),
        None => default_bean_name(class.name()),
    };
    // A class with other jobs may hold clients that its check never touches.
    let is_named_for_check = CHECK_WORDS.iter().any(|word| class.name().contains(word));
    let has_other_jobs =
        !is_named_for_check || class.supertypes().any(|name| !name.ends_with(SUFFIX));
    let store = if has_other_jobs {
        client_used_by(check, class, text)
    } else {
        client_in_class(class, text)
    };
    Some(CustomIndicator {
        id: bean_name.trim_end_matches(SUFFIX).into(),
        store,
    })
}

/// The name that Spring gives the bean of a class. One that starts with two capitals keeps them.
fn default_bean_name(class: &str) -> String {
    match class.split_at_checked(1) {
        Some((first, rest)) if !rest.starts_with(char::is_uppercase) => first.to_lowercase() + rest,
        _ => class.into(),
    }
}
