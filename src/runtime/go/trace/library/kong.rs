//! The command-line library Kong, whose commands are the fields of a struct that have a `cmd` tag.

use super::LibraryType;
use crate::runtime::go::trace::heap::ObjectType;
use crate::runtime::go::trace::sources::{Declared, Field};
use crate::runtime::go::trace::tracer::Tracer;
use crate::runtime::go::trace::value::{Call, Value};
use crate::scan::{Kind, Node, Role};

pub(super) const PATH: &str = "github.com/alecthomas/kong";

/// The field of the parser in which the chosen commands are kept, the root first. Its parts are the
/// values that have been bound.
const CHOSEN_FIELD: &str = "Path";

/// How deep commands may nest. A struct may hold a pointer to its own type.
const NESTING_LIMIT: usize = 6;

/// Carries out a function of Kong.
pub(super) fn call_function<'a>(
    tracer: &mut Tracer<'a>,
    name: &str,
    call: &Call<'a>,
) -> Option<Value<'a>> {
    match name {
        // Such an option is kept as the value that it binds.
        "Bind" | "BindTo" | "BindFor" => Some(call.argument(0)),
        "Parse" | "Must" => Some(new_parser(tracer, call)),
        "New" => {
            let parser = new_parser(tracer, call);
            Some(tracer.heap.new_tuple(vec![parser, Value::Nil]))
        }
        _ => None,
    }
}

/// Carries out a method of the parser or its context.
pub(super) fn call_method<'a>(
    tracer: &mut Tracer<'a>,
    parser: Value<'a>,
    name: &str,
    call: &Call<'a>,
) -> Value<'a> {
    match name {
        "Parse" => return tracer.heap.new_tuple(vec![parser, Value::Nil]),
        "Bind" | "BindTo" => tracer.heap.add_parts(parser, &call.arguments),
        "Run" => {
            tracer.heap.add_parts(parser, &call.arguments);
            run(tracer, parser, call);
        }
        _ => {}
    }
    Value::Unknown
}

/// Makes a parser, and has it choose among the commands of its first argument.
fn new_parser<'a>(tracer: &mut Tracer<'a>, call: &Call<'a>) -> Value<'a> {
    let mut chosen = vec![call.argument(0)];
    let mut declared = struct_of(tracer, call.argument(0)).or_else(|| variable_of(tracer, call));
    let mut from = 0;
    while let Some(parent) = declared
        && chosen.len() < NESTING_LIMIT
        && let Some(command) = choose(tracer, parent, &mut from, call)
    {
        chosen.push(command);
        declared = struct_of(tracer, command);
    }

    let parser = (tracer.heap).new_object(ObjectType::Library(LibraryType::Kong));
    let chosen = tracer.heap.new_list(chosen);
    tracer.heap.set_field(parser, CHOSEN_FIELD, chosen);
    tracer.heap.add_parts(parser, &call.arguments);
    parser
}

/// The command of a struct that the arguments name from position `from` on, or else its default one.
/// The others are recorded as unused.
fn choose<'a>(
    tracer: &mut Tracer<'a>,
    parent: Declared<'a>,
    from: &mut usize,
    call: &Call<'a>,
) -> Option<Value<'a>> {
    let mut fields = parent.fields();
    fields.retain(|field| tag_value(field, "cmd").is_some());

    let names = fields.iter().map(command_name).collect();
    let index = match tracer.inputs.subcommand(*from, names) {
        Some(named) => {
            *from = named.position + 1;
            named.index
        }
        None => (fields.iter()).position(|field| tag_value(field, "default").is_some())?,
    };

    let chosen = fields.remove(index);
    for other in fields {
        let command = instance(tracer, parent, other);
        let method = tracer.member_named(command, "Run");
        tracer.unused_commands.push((method, call.with(Vec::new())));
    }
    Some(instance(tracer, parent, chosen))
}

/// Calls the `Run` method of the chosen command, and then those of its parents.
fn run<'a>(tracer: &mut Tracer<'a>, parser: Value<'a>, call: &Call<'a>) {
    let chosen = tracer.heap.field(parser, CHOSEN_FIELD);
    let chosen = tracer.heap.items(chosen.unwrap_or(Value::Unknown)).to_vec();
    for command in chosen.into_iter().rev() {
        let Some(method) = run_method(tracer, command) else {
            continue;
        };
        let arguments: Vec<Value> = (method.node.parameters())
            .map(|parameter| bound_value(tracer, parser, parameter))
            .collect();
        let method = tracer.member_named(command, "Run");
        tracer.call(method, &call.with(arguments));
    }
}

/// The value that Kong gives a parameter, which is the last bound one of its type.
fn bound_value<'a>(tracer: &Tracer<'a>, parser: Value<'a>, parameter: Node) -> Value<'a> {
    let wanted = parameter.declared_type();
    let fits = |&value: &Value<'a>| match (value, tracer.heap.type_of(value)) {
        (Value::Context(_), _) => wanted.map(Node::text) == Some("context.Context"),
        (_, Some(ObjectType::Declared(_, name))) => wanted.map(Node::name) == Some(name),
        _ => false,
    };
    let mut bound = tracer.heap.parts(parser).into_iter();
    bound.rfind(fits).unwrap_or(Value::Unknown)
}

/// The declaration of a command's `Run` method.
fn run_method<'a>(tracer: &mut Tracer<'a>, command: Value<'a>) -> Option<Declared<'a>> {
    let ObjectType::Declared(package, name) = tracer.heap.type_of(command)? else {
        return None;
    };
    let line = tracer.sources.function_line(package, "Run", Some(name))?;
    tracer.sources.parse(package, line)
}

/// The declaration of a command's type.
fn struct_of<'a>(tracer: &mut Tracer<'a>, command: Value<'a>) -> Option<Declared<'a>> {
    let ObjectType::Declared(package, name) = tracer.heap.type_of(command)? else {
        return None;
    };
    tracer.sources.struct_type(package, name)
}

/// The declaration of the variable that a call is given first, as in `var cli struct { ... }`.
fn variable_of<'a>(tracer: &mut Tracer<'a>, call: &Call<'a>) -> Option<Declared<'a>> {
    let name = call.node.arguments().next()?.part(Role::Value)?.text();
    let (package, file) = tracer.scopes.current_file()?;

    let mut locals = call.node.enclosing(Kind::Function)?.all(Kind::Variable);
    if let Some(node) = locals.find(|variable| variable.name() == name) {
        return Some(Declared {
            node,
            package,
            file,
        });
    }
    let line = tracer.sources.lines(package, name).first()?;
    tracer.sources.parse(package, line)
}

/// A new value of a field's type.
fn instance<'a>(tracer: &mut Tracer<'a>, parent: Declared<'a>, field: Field<'a>) -> Value<'a> {
    let Some(written) = field.declaration.declared_type() else {
        return Value::Unknown;
    };
    let scope = tracer.scopes.new_for_file(parent.package, parent.file);
    let of_type = tracer.evaluate_in(scope, written);
    tracer.instance_of(of_type)
}

/// The name of a command, which by default is `serve-api` for the field `ServeAPI`.
fn command_name(field: &Field) -> String {
    if let Some(stated) = tag_value(field, "name") {
        return stated.to_owned();
    }

    let letters: Vec<char> = field.name.chars().collect();
    let mut name = String::new();
    for (index, letter) in letters.iter().enumerate() {
        let is_lower = |index| {
            letters
                .get(index)
                .is_some_and(|near: &char| near.is_lowercase())
        };
        if index > 0 && letter.is_uppercase() && (is_lower(index - 1) || is_lower(index + 1)) {
            name.push('-');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}

/// The value of a key in a field's tag, which is written as `key:"value"` or `kong:"key='value'"`.
/// It is empty for a key that stands by itself.
fn tag_value<'a>(field: &Field<'a>, key: &str) -> Option<&'a str> {
    let mut children = field.declaration.children();
    let tag = children.find(|child| child.is(Kind::String))?.text();
    let tag = tag.trim_matches('`');
    let (tag, quote) = match tag.split_once("kong:\"") {
        Some((_, inner)) => (inner.split('"').next()?, '\''),
        None => (tag, '"'),
    };

    // Keys and quoted values take turns.
    let mut parts = tag.split(quote);
    while let Some(keys) = parts.next() {
        let quoted = parts.next().unwrap_or_default();
        for entry in keys.split([' ', ',']) {
            match entry.split_once([':', '=']) {
                Some((name, "")) if name == key => return Some(quoted),
                Some((name, unquoted)) if name == key => return Some(unquoted),
                None if entry == key => return Some(""),
                _ => {}
            }
        }
    }
    None
}
