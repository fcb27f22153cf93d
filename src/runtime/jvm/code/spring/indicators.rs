//! The health indicators that an app defines, and the shared stores that they check.

use super::beans::made_class;
use crate::runtime::jvm::code::annotations::{attribute_text, stereotype};
use crate::runtime::jvm::code::facts::CustomIndicator;
use crate::scan::{Kind, Node};
use crate::source::Span;

/// The ending of an indicator's types, which Boot also drops from a bean's name to get its id.
const SUFFIX: &str = "HealthIndicator";

/// The indicators that a file defines: in `@Bean` methods, and as a class.
pub(crate) fn indicators(root: Node) -> Vec<CustomIndicator> {
    let mut indicators: Vec<_> = root.functions().filter_map(from_bean_method).collect();
    indicators.extend(from_class(root));
    indicators
}

/// The indicator that a method makes, if it is a `@Bean` method that returns one.
fn from_bean_method(method: Node) -> Option<CustomIndicator> {
    let bean = method.annotation("Bean")?;
    if !made_class(method).ends_with(SUFFIX) {
        return None;
    }

    let bean_name = attribute_text(bean, "value")
        .or_else(|| attribute_text(bean, "name"))
        .unwrap_or(method.name());
    Some(CustomIndicator {
        id: bean_name.trim_end_matches(SUFFIX).into(),
        store: names_inside(method).find_map(store_of_client),
    })
}

/// The indicator that a file defines as a class, if it has one with a `health` or `doHealthCheck`
/// method.
fn from_class(root: Node) -> Option<CustomIndicator> {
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
    // A class has many names that are no clients, so only those of other types count.
    let store = names_inside(class)
        .filter(|name| name.text() != class.name() && name.text().starts_with(char::is_uppercase))
        .find_map(store_of_client);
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

/// The names in a declaration that follow its name, which leaves out its annotations.
fn names_inside(declaration: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let start = declaration.name_node().map_or(0, Node::end);
    declaration
        .all(Kind::Name)
        .filter(move |name| name.start() >= start)
}

/// The shared store that a name suggests a client of, and where the name is.
fn store_of_client(name: Node) -> Option<(&'static str, Span)> {
    const DATABASE_CLIENTS: [&str; 4] = ["jdbc", "datasource", "entitymanager", "repository"];

    let store = match name.text().to_ascii_lowercase() {
        // Kafka Streams reports the state of its threads, and not that of the brokers.
        name if name.contains("streams") => return None,
        name if DATABASE_CLIENTS.iter().any(|part| name.contains(part)) => "the database",
        name if name.contains("mongo") => "MongoDB",
        name if name.contains("redis") => "Redis",
        name if name.contains("dynamo") => "DynamoDB",
        name if name.contains("kafka") => "Kafka",
        name if name.contains("rabbit") => "RabbitMQ",
        _ => return None,
    };
    Some((store, name.span()))
}
