//! What an expression stands for, as far as that can be told without running it.

use super::Code;
use super::exports::assigned_target;
use super::server::{STOPPABLE, Server};
use crate::runtime::node::program::Topic;
use crate::scan::{Kind, Node, Role};

/// What an expression stands for. A promise stands for its result.
#[derive(Clone)]
pub(crate) enum Value<'a> {
    /// A function, literal or module of the app. A class also stands for its instances.
    Own(Node<'a>),
    Foreign(Foreign<'a>),
    Server(Server<'a>),
    ServerMethod(Server<'a>, &'a str),
    /// A function that takes a callback, turned into one that returns a promise.
    Promisified(Box<Value<'a>>),
    /// The function that resolves the promise with this number.
    Resolver(usize),
    Unknown,
}

/// Something that comes from a package, from Node or from the language.
#[derive(Clone)]
pub(crate) struct Foreign<'a> {
    /// The package, or the name of a global such as `process`.
    pub package: &'a str,
    /// The names that lead from the package to the value, as `env` and `PORT` do from `process`.
    pub members: Vec<&'a str>,
    /// The calls on the way, which may have made an object and given it its options.
    pub calls: Vec<Node<'a>>,
}

impl<'a> Foreign<'a> {
    /// A package or a global itself.
    pub(super) fn of(package: &'a str) -> Self {
        Self {
            package,
            members: Vec::new(),
            calls: Vec::new(),
        }
    }

    /// Its own name: the last member, or else the package.
    pub(crate) fn name(&self) -> &'a str {
        self.members.last().copied().unwrap_or(self.package)
    }
}

/// Whether a node is a function, named or not.
pub(crate) fn is_function(node: Node) -> bool {
    matches!(node.kind(), Kind::Function | Kind::Lambda)
}

impl<'a> Code<'a> {
    /// What an expression stands for.
    pub(crate) fn value(&self, node: Node<'a>) -> Value<'a> {
        match self.step(|| self.evaluate(node)) {
            Some(Value::Unknown) | None => self.server_by_name(node),
            Some(value) => value,
        }
    }

    /// The value of one part of a node.
    pub(super) fn value_of_part(&self, node: Node<'a>, role: Role) -> Value<'a> {
        node.part(role)
            .map_or(Value::Unknown, |part| self.value(part))
    }

    /// Does as [`Self::value`], once the step has been counted.
    fn evaluate(&self, node: Node<'a>) -> Value<'a> {
        match node.kind() {
            Kind::Name if matches!(node.text(), "true" | "false") => Value::Own(node),
            Kind::Name => self.value_of_name(node),
            Kind::This => {
                let method = node.enclosing(Kind::Function);
                let object = method
                    .and_then(Node::parent)
                    .filter(|owner| owner.is(Kind::Object));
                let owner = object.or_else(|| node.enclosing(Kind::Type));
                owner.map_or(Value::Unknown, Value::Own)
            }
            Kind::Member => {
                match self.member(self.value_of_part(node, Role::Receiver), node.name()) {
                    Value::Foreign(foreign) => self.kept_on_foreign(node, foreign),
                    value => value,
                }
            }
            Kind::Call | Kind::New => self.result_of(node),
            Kind::Cast => self.value_of_part(node, Role::Value),
            Kind::Unary if node.operator() == "await" => self.value_of_part(node, Role::Value),
            Kind::Assignment => self.value_of_part(node, Role::Right),
            Kind::If => self.common_value(node.parts(Role::Then).chain(node.parts(Role::Else))),
            _ => Value::Own(node),
        }
    }

    /// The value of something that is one of several expressions. A choice between servers, such
    /// as one for HTTP and one for HTTPS, is still a server.
    pub(super) fn common_value(&self, choices: impl Iterator<Item = Node<'a>>) -> Value<'a> {
        let mut values = choices.map(|choice| self.value(choice));
        let first = values.next().unwrap_or(Value::Unknown);
        let is_alike = |other: Value| match (&first, other) {
            (Value::Server(first), Value::Server(other)) => first.kind == other.kind,
            _ => false,
        };
        if values.all(is_alike) {
            first
        } else {
            Value::Unknown
        }
    }

    /// The function or class that a call calls.
    pub(crate) fn callee(&self, call: Node<'a>) -> Value<'a> {
        let callee = match (call.part(Role::Receiver), call.part(Role::Name)) {
            (Some(receiver), _) => self.member(self.value(receiver), call.name()),
            (None, Some(name)) => self.value(name),
            (None, None) => self.value_of_part(call, Role::Value),
        };
        self.without_module(callee)
    }

    /// A property of a value.
    pub(crate) fn member(&self, owner: Value<'a>, name: &'a str) -> Value<'a> {
        match owner {
            Value::Own(module) if module.is(Kind::File) => self.export(module, name),
            Value::Own(object) if object.is(Kind::Object) => {
                let value =
                    property(object, name).map_or(Value::Unknown, |found| self.value(found));
                self.unless_replaced(value, object, name)
            }
            Value::Own(class) if class.is(Kind::Type) => {
                self.unless_replaced(self.member_of_class(class, name), class, name)
            }
            Value::Foreign(mut foreign) => {
                if name != "default" {
                    foreign.members.push(name);
                }
                Value::Foreign(foreign)
            }
            Value::Server(server) => server.member(name),
            _ => Value::Unknown,
        }
    }

    /// The value of a member, unless that is a function for which the code may put in another.
    fn unless_replaced(&self, value: Value<'a>, owner: Node<'a>, name: &str) -> Value<'a> {
        let function = match value {
            Value::Own(function) if is_function(function) => function,
            _ => return value,
        };

        let is_field = owner.is(Kind::Type) && function.parent() != Some(owner.body());
        let replaces = |target: Node| {
            let assigned = target
                .parent()
                .and_then(|assignment| assignment.part(Role::Right));
            // What a class assigns to its own fields has been weighed, and `a.stop = a.stop.bind(a)`
            // changes nothing.
            target
                .parent()
                .is_some_and(|parent| parent.is(Kind::Assignment))
                && !(is_field && owner.contains(target))
                && assigned.is_some_and(|assigned| !is_same_member(assigned, name))
        };

        let files = self.files_about(Topic::Server).chain([owner.file()]);
        let mut targets = (files.flat_map(|file| file.occurrences(name)))
            .map(Node::named_node)
            .filter(|mention| mention.is(Kind::Member) && mention.role() == Role::Left);
        if targets.any(replaces) {
            Value::Unknown
        } else {
            value
        }
    }

    /// A method of a class, or the value that it keeps in a field.
    fn member_of_class(&self, class: Node<'a>, name: &str) -> Value<'a> {
        let mut members = class.body().children();
        let declared = members.find(|member| member.name() == name);
        if let Some(method) = declared.filter(|member| member.is(Kind::Function)) {
            return Value::Own(method);
        }

        let initial = declared.and_then(|field| field.part(Role::Value));
        // A singleton is kept in a static field, which is assigned by the name of its class.
        let owners = ["this", class.name()].into_iter();
        let mut targets = owners.map(|owner| format!("{owner}.{name}"));
        let is_assigned = |target: &String| {
            let mut assignments = class.all(Kind::Assignment);
            assignments.any(|assignment| assigned_target(assignment) == target)
        };
        match (targets.find(is_assigned), initial) {
            (Some(target), _) => self.value_of_variable(initial, class, &target),
            (None, Some(initial)) if !matches!(initial.text(), "null" | "undefined") => {
                self.value(initial)
            }
            (None, _) => {
                parameter_property(class, name).map_or(Value::Unknown, |given| self.argument(given))
            }
        }
    }

    /// What a call returns, or a constructor makes.
    fn result_of(&self, call: Node<'a>) -> Value<'a> {
        let first_argument = call.arguments().next();
        match (call.name(), call.part(Role::Receiver), first_argument) {
            ("require" | "import", None, Some(module)) => return self.module(module),
            ("bind", Some(function), _) => return self.value(function),
            ("promisify", _, Some(function)) => {
                return Value::Promisified(Box::new(self.value(function)));
            }
            ("freeze", Some(_), Some(object)) => return self.value(object),
            _ => {}
        }

        match self.callee(call) {
            Value::Own(class) if class.is(Kind::Type) => {
                self.note_construction(class, call);
                Value::Own(class)
            }
            Value::Own(function) if is_function(function) => {
                self.bind(function, self.arguments_of(call));
                self.common_value(returned_expressions(function).into_iter())
            }
            // stoppable returns the server that it is given, with a method added.
            Value::Foreign(foreign) if foreign.package == STOPPABLE => {
                match first_argument.map(|server| self.value(server)) {
                    Some(Value::Server(server)) => Value::Server(Server {
                        creation: Some(call),
                        ..server
                    }),
                    _ => Value::Unknown,
                }
            }
            Value::Foreign(mut foreign) => {
                foreign.calls.push(call);
                Server::made_by(&foreign).map_or(Value::Foreign(foreign), Value::Server)
            }
            Value::ServerMethod(server, method) => server.result_of(method),
            _ => Value::Unknown,
        }
    }

    /// The values of a call's arguments.
    pub(crate) fn arguments_of(&self, call: Node<'a>) -> Vec<Value<'a>> {
        call.arguments()
            .map(|argument| self.value(argument))
            .collect()
    }
}

/// The expression or method that an object literal has under a key.
pub(crate) fn property<'a>(object: Node<'a>, key: &str) -> Option<Node<'a>> {
    let has_key = |entry: &Node| {
        entry.name() == key || entry.part(Role::Name).and_then(Node::string) == Some(key)
    };
    let entry = object.children().filter(has_key).last()?;
    match entry.kind() {
        Kind::NamedArgument => entry.part(Role::Value),
        _ => Some(entry),
    }
}

/// Whether an expression is a member of this name, bound or not.
fn is_same_member(expression: Node, name: &str) -> bool {
    let function = match expression.part(Role::Receiver) {
        Some(bound) if expression.name() == "bind" => bound,
        _ => expression,
    };
    function.value_name() == Some(name)
}

/// The parameter that declares a field in TypeScript, as in `constructor(private server: Server)`.
fn parameter_property<'a>(class: Node<'a>, name: &str) -> Option<Node<'a>> {
    let mut members = class.body().children();
    let constructor = members.find(|member| member.name() == "constructor")?;
    let mut parameters = constructor.parts(Role::Parameter);
    parameters.find(|parameter| parameter.name() == name)
}

/// The expressions whose values a function may return.
fn returned_expressions(function: Node<'_>) -> Vec<Node<'_>> {
    let body = function.body();
    if !body.is(Kind::Block) {
        return vec![body];
    }

    let is_own = |exit: &Node| exit.ancestors().find(|outer| is_function(*outer)) == Some(function);
    let exits = body.all(Kind::Return).filter(is_own);
    exits.filter_map(|exit| exit.children().next()).collect()
}
