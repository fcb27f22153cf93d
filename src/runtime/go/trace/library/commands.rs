//! The command-line libraries Cobra and urfave/cli, which run the subcommand that a container names.

use super::LibraryType;
use super::flags::PFLAG;
use crate::runtime::go::trace::heap::{Function, Heap, ObjectType};
use crate::runtime::go::trace::tracer::Tracer;
use crate::runtime::go::trace::value::{Call, Value};

/// The fields of a command that hold the functions which it runs, in the order in which it does.
const FUNCTION_FIELDS: [&str; 5] = ["PreRun", "PreRunE", "Run", "RunE", "Action"];

/// The fields that hold the function which runs before those, also for its subcommands.
const PERSISTENT_FIELDS: [&str; 2] = ["PersistentPreRunE", "PersistentPreRun"];

/// The fields in which urfave/cli holds a command's subcommands.
const SUBCOMMAND_FIELDS: [&str; 2] = ["Commands", "Subcommands"];

/// The field in which a command's context is kept.
const CONTEXT_FIELD: &str = "Context";

/// The field in which the name of the subcommand is kept that a command runs by default.
const DEFAULT_FIELD: &str = "DefaultCommand";

/// Carries out a method of a command.
pub(super) fn call_method<'a>(
    tracer: &mut Tracer<'a>,
    command: Value<'a>,
    name: &str,
    call: &Call<'a>,
) -> Value<'a> {
    let mut arguments = call.arguments.iter().copied();
    if let Some(context) = arguments.find(|value| matches!(value, Value::Context(_))) {
        tracer.heap.set_field(command, CONTEXT_FIELD, context);
    }

    match name {
        "AddCommand" => tracer.heap.add_parts(command, &call.arguments),
        "Execute" | "ExecuteC" | "ExecuteContext" | "Run" | "RunContext" => {
            execute(tracer, command, call);
        }
        // The context of urfave/cli 2 embeds that of its app.
        "Done" => {
            if let Some(Value::Context(context)) = tracer.heap.field(command, CONTEXT_FIELD) {
                return Value::Channel(context);
            }
        }
        // Programs do this to run a subcommand when the arguments name none.
        "SetArgs" => {
            if let [name @ Value::Text(_), ..] = *tracer.heap.items(call.argument(0)) {
                tracer.heap.set_field(command, DEFAULT_FIELD, name);
            }
        }
        // The flags of a command are declared with the same functions as those of a program.
        "Flags" | "PersistentFlags" => return Value::Library(PFLAG),
        _ => {}
    }
    Value::Unknown
}

/// Calls the functions of the command that the container's arguments name.
pub(super) fn execute<'a>(tracer: &mut Tracer<'a>, root: Value<'a>, call: &Call<'a>) {
    let lineage = named_commands(tracer, root, call);
    let command = lineage.last().copied().unwrap_or(root);

    let context = match tracer.heap.field(root, CONTEXT_FIELD) {
        Some(context) => context,
        None => Value::Context(tracer.plan.new_event()),
    };
    tracer.heap.set_field(command, CONTEXT_FIELD, context);
    let call = call.with(match tracer.heap.type_of(root) {
        Some(ObjectType::Library(LibraryType::CommandWithContext)) => vec![context, command],
        _ => vec![command],
    });

    // Cobra runs the nearest persistent function of the command or its parents.
    let persistent = lineage.iter().rev().find_map(|&ancestor| {
        let mut fields = PERSISTENT_FIELDS.iter();
        fields.find_map(|field| tracer.heap.field(ancestor, field))
    });
    if let Some(function) = persistent {
        tracer.call(function, &call);
    }
    for field in FUNCTION_FIELDS {
        if let Some(function) = tracer.heap.field(command, field) {
            tracer.call(function, &call);
        }
    }
}

/// The root, followed by each subcommand that the arguments name, as in `shop admin serve`.
fn named_commands<'a>(tracer: &mut Tracer<'a>, root: Value<'a>, call: &Call<'a>) -> Vec<Value<'a>> {
    let mut lineage = Vec::new();
    let (mut command, mut from) = (root, 0);
    loop {
        lineage.push(command);
        let mut others = subcommands(&tracer.heap, command);
        let names = others.iter().map(|&other| name_of(&tracer.heap, other));
        let names: Vec<String> = names.collect();
        let default = match tracer.heap.field(command, DEFAULT_FIELD) {
            Some(Value::Text(default)) => names.iter().position(|name| name == default),
            _ => None,
        };

        let index = match (tracer.inputs.subcommand(from, names), default) {
            (Some(named), _) => {
                from = named.position + 1;
                named.index
            }
            (None, Some(default)) if lineage.len() == 1 => default,
            (None, _) => return lineage,
        };
        command = others.remove(index);
        for other in others {
            note_unused(tracer, other, call);
        }
    }
}

/// Records the functions of a command that is not run, whose handlers therefore do not count.
fn note_unused<'a>(tracer: &mut Tracer<'a>, command: Value<'a>, call: &Call<'a>) {
    for field in FUNCTION_FIELDS {
        let function = tracer.heap.field(command, field);
        let unused = function.map(|function| (function, call.with(Vec::new())));
        tracer.unused_commands.extend(unused);

        let node = match function.and_then(|function| tracer.heap.function(function)) {
            Some(Function::Literal { node, .. }) => Some(node),
            Some(Function::Declared {
                package,
                name,
                receiver: None,
            }) => tracer
                .sources
                .function(package, name)
                .map(|found| found.node),
            _ => None,
        };
        if let Some(node) = node {
            tracer.coverage.add_unused_function(node.span());
        }
    }
}

/// The commands directly below one, whether they were added to it or stand in a field.
fn subcommands<'a>(heap: &Heap<'a>, command: Value<'a>) -> Vec<Value<'a>> {
    let mut subcommands = heap.parts(command);
    for field in SUBCOMMAND_FIELDS {
        if let Some(list) = heap.field(command, field) {
            subcommands.extend(heap.items(list));
        }
    }
    subcommands
}

/// The name of a command, which for Cobra is the first word of its usage line. It is empty if it is
/// not known.
fn name_of<'a>(heap: &Heap<'a>, command: Value<'a>) -> String {
    match heap.field(command, "Use").or(heap.field(command, "Name")) {
        Some(Value::Text(usage)) => usage.split(' ').take(1).collect(),
        _ => String::new(),
    }
}
