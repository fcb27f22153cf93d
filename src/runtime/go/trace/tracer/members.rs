//! Works out what `a.b` stands for: a name in a package, a field or a method.

use super::Tracer;
use crate::runtime::go::package::{Declaration, DeclarationKind};
use crate::runtime::go::program::PackageId;
use crate::runtime::go::trace::heap::{Function, ObjectType};
use crate::runtime::go::trace::library;
use crate::runtime::go::trace::value::Value;
use crate::scan::Node;
use crate::source::only_one;

/// How many levels of embedded structs are searched for a field or a method.
const EMBEDDING_LIMIT: usize = 4;

impl<'a> Tracer<'a> {
    /// The member of a value that a selector or a call names.
    pub(super) fn member(&mut self, receiver: Value<'a>, node: Node<'a>) -> Value<'a> {
        let name = node.name();
        match receiver {
            Value::Package(package) => self.global(package, name),
            Value::Library(path) => library::symbol(path, name, node),
            Value::Symbol { path, .. } | Value::Outside(path) => Value::Outside(path),
            _ => self.member_named(receiver, name),
        }
    }

    /// A field or a method of a value.
    pub(crate) fn member_named(&mut self, receiver: Value<'a>, name: &'a str) -> Value<'a> {
        let member = self.member_of_value(receiver, name, EMBEDDING_LIMIT);
        member.unwrap_or(Value::Unknown)
    }

    /// Finds a field or a method, within at most `levels` of embedded structs.
    fn member_of_value(
        &mut self,
        receiver: Value<'a>,
        name: &'a str,
        levels: usize,
    ) -> Option<Value<'a>> {
        if let Some(field) = self.heap.field(receiver, name) {
            return Some(field);
        }
        match self.heap.type_of(receiver) {
            Some(ObjectType::Declared(package, type_name)) => {
                let member = self.member_of_struct(receiver, (package, type_name), name, levels);
                match self.heap.as_context(receiver) {
                    context @ Value::Context(_) if member.is_none() && name == "Done" => {
                        library::member(self, context, name)
                    }
                    _ => member,
                }
            }
            Some(ObjectType::Library(_)) => {
                Some(self.heap.new_function(Function::Method { receiver, name }))
            }
            None => library::member(self, receiver, name),
        }
    }

    /// Finds a method of a struct, a field that has not been set, or a member of what it embeds.
    fn member_of_struct(
        &mut self,
        object: Value<'a>,
        (package, type_name): (PackageId, &'a str),
        name: &'a str,
        levels: usize,
    ) -> Option<Value<'a>> {
        let method = self.sources.function_line(package, name, Some(type_name));
        if method.is_some() {
            return Some(self.heap.new_function(Function::Declared {
                package,
                name,
                receiver: Some(object),
            }));
        }

        let declared = self.sources.struct_type(package, type_name)?;
        let fields = declared.fields();
        if let Some(field) = fields.iter().find(|field| field.name == name) {
            let scope = self.scopes.new_for_file(package, declared.file);
            let value = self.in_frame(scope, |tracer| tracer.zero_value(field.declaration));
            self.heap.set_field(object, name, value);
            return Some(value);
        }

        let levels = levels.checked_sub(1)?;
        let mut embedded = fields.iter().filter(|field| field.is_embedded);
        embedded.find_map(|field| {
            let inner = self.member_of_value(object, field.name, levels)?;
            self.member_of_value(inner, name, levels)
        })
    }

    /// The object that holds a field, which may be one that the given object embeds.
    pub(super) fn owner_of_field(&mut self, object: Value<'a>, name: &str) -> Value<'a> {
        let Some(ObjectType::Declared(package, type_name)) = self.heap.type_of(object) else {
            return object;
        };
        let declared = self.sources.struct_type(package, type_name);
        let fields = declared.map_or(Vec::new(), |declared| declared.fields());
        if fields.iter().any(|field| field.name == name) {
            return object;
        }

        let embedded = fields.iter().filter(|field| field.is_embedded);
        let objects = embedded
            .filter_map(|field| self.heap.field(object, field.name))
            .filter(|inner| matches!(inner, Value::Object(_)));
        only_one(objects).unwrap_or(object)
    }

    /// What a name at the top level of a package stands for.
    pub(super) fn global(&mut self, package: PackageId, name: &'a str) -> Value<'a> {
        if let Some(value) = self.scopes.global(package, name) {
            return value;
        }

        // This ends a cycle of declarations.
        self.scopes.set_global(package, name, Value::Unknown);
        let mut lines = self.sources.lines(package, name).iter();
        let value = lines.find_map(|line| self.declared_at(package, name, line));
        let value = value.unwrap_or(Value::Unknown);
        self.scopes.set_global(package, name, value);
        value
    }

    /// The value of a name that a line of its package declares.
    fn declared_at(
        &mut self,
        package: PackageId,
        name: &'a str,
        line: &Declaration,
    ) -> Option<Value<'a>> {
        // Most constants and variables are not worth the parse of their file.
        let text = self.sources.store.slice(line.line);
        let is_amount = !text.contains('"') && text.contains('=');
        let may_matter = self.sources.program.leads_to_lifecycle(package);

        match line.kind {
            DeclarationKind::Function => Some(self.heap.new_function(Function::Declared {
                package,
                name,
                receiver: None,
            })),
            DeclarationKind::Type => Some(Value::Type(package, name)),
            DeclarationKind::Constant if is_amount => self.initial_value(package, name, line),
            DeclarationKind::Constant => plain_text_in(text).map(Value::Text),
            DeclarationKind::Variable if may_matter => {
                Some(self.initial_value(package, name, line)?.in_setting())
            }
            _ => None,
        }
    }

    /// Parses the declaration of a constant or a variable, and works out what it starts as.
    fn initial_value(
        &mut self,
        package: PackageId,
        name: &str,
        line: &Declaration,
    ) -> Option<Value<'a>> {
        let declared = self.sources.parse(package, line)?;
        let scope = self.scopes.new_for_file(package, declared.file);
        let values = self.in_frame(scope, |tracer| tracer.declared_values(declared.node));
        let (_, value) = values.into_iter().find(|(declared, _)| *declared == name)?;
        Some(value)
    }
}

/// The text in a line such as `mode = "api"`, if that is all that it assigns.
fn plain_text_in(line: &str) -> Option<&str> {
    let (_, value) = line.split_once('=')?;
    let (text, rest) = value.trim_start().strip_prefix('"')?.split_once('"')?;
    let is_all = rest.trim().is_empty() || rest.trim_start().starts_with("//");
    is_all.then_some(text)
}
