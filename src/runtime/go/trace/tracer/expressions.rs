//! Works out expressions: names, indexes and literals.

use super::Tracer;
use crate::runtime::go::trace::heap::{Function, ObjectType};
use crate::runtime::go::trace::library::{self, untraced};
use crate::runtime::go::trace::value::Value;
use crate::scan::{Kind, Node, Role};

/// The built-in functions that bear on a plan.
const BUILT_IN: [&str; 6] = ["append", "close", "len", "make", "new", "panic"];

impl<'a> Tracer<'a> {
    /// Works out an expression, and adds the actions of its calls and receives to the plan.
    pub(super) fn evaluate(&mut self, node: Node<'a>) -> Value<'a> {
        let value = self.descend(node, |tracer| match node.kind() {
            Kind::Name => tracer.name(node.text()),
            Kind::Number => match node.fold(&|_| None) {
                Some(number) => Value::Number(number, node.span()),
                None => Value::Unknown,
            },
            Kind::String => node.string().map_or(Value::Unknown, Value::Text),
            Kind::Member => {
                let receiver = tracer.evaluate_part(node, Role::Receiver);
                tracer.member(receiver, node)
            }
            Kind::Call => {
                let (callee, call) = tracer.prepare_call(node);
                tracer.call(callee, &call)
            }
            Kind::Index => tracer.element(node),
            Kind::Lambda => {
                let scope = tracer.scopes.current();
                tracer.heap.new_function(Function::Literal { node, scope })
            }
            Kind::New => tracer.composite_literal(node),
            Kind::Binary => tracer.binary(node),
            Kind::Unary => tracer.unary(node),
            Kind::Cast => tracer.evaluate_part(node, Role::Value),
            Kind::TypeName => tracer.evaluate_part(node, Role::Name),
            _ => Value::Unknown,
        });
        value.unwrap_or(Value::Unknown)
    }

    /// Works out the part of a node that has a role. One that is missing is unknown.
    pub(super) fn evaluate_part(&mut self, node: Node<'a>, role: Role) -> Value<'a> {
        let part = node.part(role);
        part.map_or(Value::Unknown, |part| self.evaluate(part))
    }

    /// What a name stands for: a local variable, a built-in name, an import or a name of the
    /// package.
    fn name(&mut self, name: &'a str) -> Value<'a> {
        if let Some(value) = self.scopes.local(name) {
            return value;
        }
        match name {
            "nil" => return Value::Nil,
            "true" | "false" => return Value::Bool(name == "true"),
            _ if BUILT_IN.contains(&name) => return Value::Symbol { path: "", name },
            _ => {}
        }

        let Some((package, file)) = self.scopes.current_file() else {
            return Value::Unknown;
        };
        let program = self.sources.program;
        match program.import_named(file, name) {
            Some(path) => program
                .find(path)
                .map_or(Value::Library(path), Value::Package),
            None => self.global(package, name),
        }
    }

    /// Works out `a[b]`.
    fn element(&mut self, node: Node<'a>) -> Value<'a> {
        let whole = self.evaluate_part(node, Role::Receiver);
        match (whole, self.evaluate_part(node, Role::Value)) {
            // These brackets hold a type argument.
            (Value::Function(_) | Value::Type(..), _) => whole,
            (Value::Symbol { .. }, Value::Number(position, _)) => {
                library::item(self, whole, position as usize)
            }
            (Value::List(_), Value::Number(position, _)) => {
                let item = self.heap.items(whole).get(position as usize);
                item.copied().unwrap_or(Value::Unknown)
            }
            // Any other key than that of the only item leads to an error.
            _ => match *self.heap.items(whole) {
                [only @ (Value::Object(_) | Value::Function(_) | Value::Server(_))] => only,
                _ => Value::Unknown,
            },
        }
    }

    /// Works out the literal of a struct, a slice or a map.
    fn composite_literal(&mut self, node: Node<'a>) -> Value<'a> {
        let (Some(written_type), Some(body)) = (node.part(Role::Name), node.part(Role::Arguments))
        else {
            return Value::Unknown;
        };
        let is_map = written_type.text().starts_with("map[string]");
        if !is_map && !written_type.text().starts_with('[') {
            let of_type = self.evaluate(written_type);
            return self.struct_literal(of_type, body);
        }

        let mut items = Vec::new();
        for element in body.children() {
            // Only the values of a map are kept, for a loop that goes through them all.
            let item = match element.part(Role::Value) {
                Some(value) if is_map => value,
                _ => element,
            };
            items.push(match written_type.children().last() {
                // The type of an element may be left out.
                Some(item_type) if item.is(Kind::Block) => {
                    let of_type = self.evaluate(item_type);
                    self.struct_literal(of_type, item)
                }
                _ => self.evaluate(item),
            });
        }

        // Any other map is mostly filled later, which the walk does not see.
        let runs = |item: &Value| matches!(item, Value::Function(_) | Value::Server(_));
        let holds_functions = written_type.text().starts_with("map[string]func");
        if is_map && !holds_functions && !items.iter().any(runs) {
            return Value::Unknown;
        }
        self.heap.new_list(items)
    }

    /// Makes a value of a type, and sets the fields that the body of its literal gives.
    fn struct_literal(&mut self, of_type: Value<'a>, body: Node<'a>) -> Value<'a> {
        let made = self.instance_of(of_type);
        for (position, element) in body.children().enumerate() {
            let (name, written) = match element.part(Role::Value) {
                Some(written) if element.is(Kind::NamedArgument) => (element.name(), written),
                _ => (self.field_name_at(of_type, position), element),
            };

            let value = self.evaluate(written);
            match made {
                Value::Server(server) if name == "Addr" => {
                    self.plan.set_address(server, written.text())
                }
                Value::Outside(path) => {
                    untraced::give_to_library(self, path, value, written.span())
                }
                _ => self.heap.set_field(made, name, value),
            }
        }
        made
    }

    /// The field that a literal with no keys sets at a position. It is empty if it is not known.
    fn field_name_at(&mut self, of_type: Value<'a>, position: usize) -> &'a str {
        let Value::Type(package, name) = of_type else {
            return "";
        };
        let declared = self.sources.struct_type(package, name);
        let field = declared.and_then(|declared| declared.fields().get(position).copied());
        field.map_or("", |field| field.name)
    }

    /// A new value of a type, with nothing in it yet.
    pub(crate) fn instance_of(&mut self, of_type: Value<'a>) -> Value<'a> {
        match of_type {
            Value::Type(package, name) => self.heap.new_object(ObjectType::Declared(package, name)),
            Value::Symbol { path, name } => library::instance(self, path, name),
            _ => Value::Unknown,
        }
    }

    /// What a variable or a field holds that is declared with a type and no value.
    pub(super) fn zero_value(&mut self, declaration: Node<'a>) -> Value<'a> {
        let of_type = self.evaluate_part(declaration, Role::Type);
        let is_pointer = declaration.text().contains('*');
        match of_type {
            // Only an assignment tells which server or group a pointer refers to.
            Value::Symbol { .. } | Value::Type(..) if is_pointer => Value::Unknown,
            Value::Type(package, name) => match self.sources.struct_type(package, name) {
                Some(declared) if !declared.fields().is_empty() => self.instance_of(of_type),
                _ => Value::Unknown,
            },
            // A library's type may be an interface, which something of the checkout implements.
            _ => match self.instance_of(of_type) {
                Value::Outside(path) if path != "sync" => Value::Unknown,
                made => made,
            },
        }
    }
}
