//! The clients of databases, caches and brokers, as a type's name or its import shows them.

use crate::scan::{Kind, Node};
use crate::source::Span;

/// How the clients of one store are recognised.
struct Client {
    /// What a message calls the store.
    what: &'static str,
    /// Words, in lower case, of which a client's name contains one.
    words: &'static [&'static str],
    /// How the imports of clients start whose names have no such word.
    imports: &'static [&'static str],
}

const CLIENTS: &[Client] = &[
    Client {
        what: "the database",
        words: &["jdbc", "datasource", "entitymanager", "repository"],
        imports: &[
            "java.sql.DriverManager",
            "org.jooq.DSLContext",
            "org.springframework.r2dbc.core.DatabaseClient",
        ],
    },
    Client {
        what: "MongoDB",
        words: &["mongo"],
        imports: &[],
    },
    Client {
        what: "Redis",
        words: &["redis", "jedis"],
        imports: &[],
    },
    Client {
        what: "DynamoDB",
        words: &["dynamo"],
        imports: &[],
    },
    Client {
        what: "Kafka",
        words: &["kafka"],
        imports: &["org.apache.kafka.clients.admin.Admin"],
    },
    Client {
        what: "RabbitMQ",
        words: &["rabbit"],
        imports: &[
            "com.rabbitmq.client.Connection",
            "org.springframework.amqp.core.Amqp",
        ],
    },
    Client {
        what: "Elasticsearch",
        words: &["elasticsearch"],
        imports: &["org.elasticsearch.client.Rest"],
    },
    Client {
        what: "Cassandra",
        words: &["cassandra", "cqlsession"],
        imports: &[],
    },
    Client {
        what: "the JMS broker",
        words: &["jmstemplate"],
        imports: &["javax.jms.Connection", "jakarta.jms.Connection"],
    },
];

/// A place where code names the client of a store or broker that all replicas share.
#[derive(Clone, Copy)]
pub(crate) struct StoreUse {
    /// What a message calls the store.
    pub what: &'static str,
    pub at: Span,
}

/// The first client that a class names. A class has many names that are no clients, so only those
/// of other types count. `text` is that of its file.
pub(super) fn client_in_class(class: Node, text: &str) -> Option<StoreUse> {
    names_inside(class)
        .filter(|name| name.text() != class.name() && name.text().starts_with(char::is_uppercase))
        .find_map(|name| client_named(name, text))
}

/// The first client that a method names or holds in a variable, itself or through other methods of
/// its class.
pub(super) fn client_used_by<'a>(
    method: Node<'a>,
    class: Node<'a>,
    text: &str,
) -> Option<StoreUse> {
    // The list of methods is also the queue, and grows on the way.
    let mut methods = vec![method];
    let mut visited = 0;
    while let Some(&method) = methods.get(visited) {
        visited += 1;
        for name in names_inside(method) {
            let declared = name.type_of_variable(name.text()).and_then(Node::name_node);
            let type_name = declared.unwrap_or(name);
            if type_name.text().starts_with(char::is_uppercase)
                && let Some(client) = client_named(type_name, text)
            {
                return Some(client);
            }
        }

        for callee in class.functions() {
            if !methods.contains(&callee) && method.mentions(&[callee.name()]) {
                methods.push(callee);
            }
        }
    }
    None
}

/// The names in a declaration that follow its name, which leaves out its annotations.
pub(super) fn names_inside(declaration: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let start = declaration.name_node().map_or(0, Node::end);
    declaration
        .all(Kind::Name)
        .filter(move |name| name.start() >= start)
}

/// The store that a name suggests a client of, in a file with this text.
pub(super) fn client_named(name: Node, text: &str) -> Option<StoreUse> {
    let lower_case = name.text().to_ascii_lowercase();
    // Kafka Streams reports the state of its threads, and not that of the brokers.
    if lower_case.contains("streams") {
        return None;
    }

    let import = import_of(name.text(), text).unwrap_or_default();
    let client = CLIENTS.iter().find(|client| {
        client.words.iter().any(|word| lower_case.contains(word))
            || client.imports.iter().any(|start| import.starts_with(start))
    })?;
    Some(StoreUse {
        what: client.what,
        at: name.span(),
    })
}

/// The qualified name by which a file imports a class.
fn import_of<'a>(class: &str, text: &'a str) -> Option<&'a str> {
    // No import follows the first brace, so only the head of the file is searched.
    let head = text.split_once('{').map_or(text, |(head, _)| head);
    head.lines()
        .filter_map(|line| line.trim().strip_prefix("import "))
        .map(|import| import.trim_end_matches(';').trim())
        .find(|import| import.rsplit('.').next() == Some(class))
}
