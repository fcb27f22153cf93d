//! Holds the values that hold others: objects, lists, functions and channels.
//!
//! A [`Value`] is only an index into the heap, so it can be copied as a Go pointer is. Any question
//! may be put about any value. Where it does not apply, the answer is empty.

use rustc_hash::{FxHashMap, FxHashSet};

use super::library::LibraryType;
use super::scopes::ScopeId;
use super::value::Value;
use crate::runtime::go::package::LIFECYCLE_WORDS;
use crate::runtime::go::plan::EventId;
use crate::runtime::go::program::PackageId;
use crate::scan::Node;

/// The place of an object, a list or a function among the others of its kind.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct HeapId(usize);

/// All that one walk has allocated.
#[derive(Default)]
pub(super) struct Heap<'a> {
    objects: Vec<Object<'a>>,
    lists: Vec<Vec<Value<'a>>>,
    functions: Vec<Function<'a>>,
    /// What is sent on each channel.
    payloads: FxHashMap<EventId, Value<'a>>,
    unbuffered_channels: FxHashSet<EventId>,
}

/// A value of a struct type.
struct Object<'a> {
    of_type: ObjectType<'a>,
    fields: FxHashMap<&'a str, Value<'a>>,
    /// What a library's object has been given to run, such as hooks or subcommands.
    parts: Vec<Value<'a>>,
}

/// The type of an object, which says where its methods are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ObjectType<'a> {
    /// A type of the checkout, by its package and its name.
    Declared(PackageId, &'a str),
    Library(LibraryType),
}

/// Something that can be called.
#[derive(Clone, Copy)]
pub(super) enum Function<'a> {
    /// A function literal, and the scope that it sees.
    Literal { node: Node<'a>, scope: ScopeId },
    /// A function or a method of the checkout, whose file may not be parsed yet.
    Declared {
        package: PackageId,
        name: &'a str,
        receiver: Option<Value<'a>>,
    },
    /// A method of a library's value, such as a server or a context.
    Method { receiver: Value<'a>, name: &'a str },
    /// A library's function that returns once a context has ended.
    Await(EventId),
}

impl<'a> Heap<'a> {
    /// Makes a slice or an array.
    pub(super) fn new_list(&mut self, items: Vec<Value<'a>>) -> Value<'a> {
        self.lists.push(items);
        Value::List(HeapId(self.lists.len() - 1))
    }

    /// Makes the result of a function that returns several values.
    pub(super) fn new_tuple(&mut self, items: Vec<Value<'a>>) -> Value<'a> {
        self.lists.push(items);
        Value::Tuple(HeapId(self.lists.len() - 1))
    }

    /// The items of a list or a tuple.
    pub(super) fn items(&self, value: Value<'a>) -> &[Value<'a>] {
        match value {
            Value::List(id) | Value::Tuple(id) => self.lists.get(id.0).map_or(&[], Vec::as_slice),
            _ => &[],
        }
    }

    /// Makes a value of a function.
    pub(super) fn new_function(&mut self, function: Function<'a>) -> Value<'a> {
        self.functions.push(function);
        Value::Function(HeapId(self.functions.len() - 1))
    }

    /// The function that a value refers to.
    pub(super) fn function(&self, value: Value<'a>) -> Option<Function<'a>> {
        match value {
            Value::Function(id) => self.functions.get(id.0).copied(),
            _ => None,
        }
    }

    /// Makes an object with no fields set.
    pub(super) fn new_object(&mut self, of_type: ObjectType<'a>) -> Value<'a> {
        self.objects.push(Object {
            of_type,
            fields: FxHashMap::default(),
            parts: Vec::new(),
        });
        Value::Object(HeapId(self.objects.len() - 1))
    }

    /// The type of an object.
    pub(super) fn type_of(&self, object: Value<'a>) -> Option<ObjectType<'a>> {
        Some(self.object(object)?.of_type)
    }

    /// The value that a field of an object has been given.
    pub(super) fn field(&self, object: Value<'a>, name: &str) -> Option<Value<'a>> {
        self.object(object)?.fields.get(name).copied()
    }

    /// The context that a struct of the checkout embeds, or else the value itself.
    pub(super) fn as_context(&self, value: Value<'a>) -> Value<'a> {
        match (self.type_of(value), self.field(value, "Context")) {
            (Some(ObjectType::Declared(..)), Some(context @ Value::Context(_))) => context,
            _ => value,
        }
    }

    /// Stores as much of a value in a field as stays known there.
    pub(super) fn set_field(&mut self, object: Value<'a>, name: &'a str, value: Value<'a>) {
        if let Some(object) = self.object_mut(object) {
            object.fields.insert(name, value.in_setting());
        }
    }

    /// What a library's object has been given to run, in order.
    pub(super) fn parts(&self, object: Value<'a>) -> Vec<Value<'a>> {
        let object = self.object(object);
        object.map_or(Vec::new(), |object| object.parts.clone())
    }

    /// Gives a library's object more to run.
    pub(super) fn add_parts(&mut self, object: Value<'a>, parts: &[Value<'a>]) {
        if let Some(object) = self.object_mut(object) {
            object.parts.extend(parts);
        }
    }

    /// Records that a send on a channel waits for its receiver.
    pub(super) fn set_unbuffered(&mut self, channel: EventId) {
        self.unbuffered_channels.insert(channel);
    }

    /// Whether a send on a channel waits for its receiver.
    pub(super) fn is_unbuffered(&self, channel: EventId) -> bool {
        self.unbuffered_channels.contains(&channel)
    }

    /// Records one more value that a receive from a channel may yield.
    pub(super) fn add_payload(&mut self, channel: EventId, value: Value<'a>) {
        let payload = self.payloads.entry(channel).or_insert(value);
        *payload = payload.or(value);
    }

    /// Records the one value that a receive from a channel yields, whatever else was sent on it.
    pub(super) fn set_payload(&mut self, channel: EventId, value: Value<'a>) {
        self.payloads.insert(channel, value);
    }

    /// What a receive from a channel yields.
    pub(super) fn payload(&self, channel: Value<'a>) -> Value<'a> {
        let Value::Channel(channel) = channel else {
            return Value::Unknown;
        };
        let sent = self.payloads.get(&channel).copied();
        sent.map_or(Value::Unknown, Value::in_variable)
    }

    /// Whether a function that gets this value has to be entered, for its sake or for that of a
    /// field or an item of it, or an item of such a field.
    pub(super) fn bears_on_shutdown(&self, value: Value<'a>) -> bool {
        let fields = self.object(value).into_iter();
        let fields = fields.flat_map(|object| object.fields.values());
        let listed = fields.clone().flat_map(|&field| self.items(field));
        let mut held = fields.chain(listed).chain(self.items(value));
        self.can_start_or_stop(value) || held.any(|&value| self.can_start_or_stop(value))
    }

    /// Whether a value lets its holder start or stop something. A context is left out, since nearly
    /// every function gets one.
    fn can_start_or_stop(&self, value: Value<'a>) -> bool {
        match self.function(value) {
            Some(Function::Literal { node, .. }) => LIFECYCLE_WORDS.is_in(node.text()),
            Some(Function::Method { .. } | Function::Await(_)) => true,
            Some(Function::Declared { .. }) => false,
            None => matches!(
                value,
                Value::Channel(_)
                    | Value::Cancel(_)
                    | Value::Group { .. }
                    | Value::Signal(_)
                    | Value::ServerClosed
            ),
        }
    }

    fn object(&self, value: Value<'a>) -> Option<&Object<'a>> {
        match value {
            Value::Object(id) => self.objects.get(id.0),
            _ => None,
        }
    }

    fn object_mut(&mut self, value: Value<'a>) -> Option<&mut Object<'a>> {
        match value {
            Value::Object(id) => self.objects.get_mut(id.0),
            _ => None,
        }
    }
}
