//! Walks calls, and enters those functions of the checkout that may matter.

use std::cmp::Reverse;

use super::Tracer;
use super::statements::result_names;
use crate::runtime::go::plan::Action;
use crate::runtime::go::program::{PackageId, Program};
use crate::runtime::go::servers::{HTTP, ServerKind};
use crate::runtime::go::trace::builder::PlanBuilder;
use crate::runtime::go::trace::heap::{Function, ObjectType};
use crate::runtime::go::trace::library::{self, untraced};
use crate::runtime::go::trace::scopes::ScopeId;
use crate::runtime::go::trace::sources::Declared;
use crate::runtime::go::trace::value::{Call, Value};
use crate::scan::{Kind, Node, Role};
use crate::syntax::contains;

impl<'a> Tracer<'a> {
    /// Walks the `init` functions that may set up a server or a command. Those of `main` run last.
    pub(super) fn call_initializers(&mut self) {
        let store = self.sources.store;
        let mut files: Vec<_> = self.sources.program.files().collect();
        files.retain(|(_, file)| {
            file.has_lifecycle_words && contains(store.text(file.id), "func init()")
        });
        files.sort_by_key(|&(package, _)| Reverse(package));

        for (package, file) in files {
            let root = self.sources.root(file.id).into_iter();
            for node in root.flat_map(Node::children) {
                if node.is(Kind::Function) && node.name() == "init" {
                    let init = Declared {
                        node,
                        package,
                        file,
                    };
                    self.enter_declared(init, None, &[]);
                }
            }
        }
    }

    /// Walks the function `main`.
    pub(super) fn call_main(&mut self) {
        if let Some(main) = self.sources.function(Program::MAIN, "main") {
            self.enter_declared(main, None, &[]);
        }
    }

    /// Works out what a call calls, and with which arguments.
    pub(super) fn prepare_call(&mut self, node: Node<'a>) -> (Value<'a>, Call<'a>) {
        let callee = match node.part(Role::Receiver) {
            Some(receiver) => {
                let receiver = self.evaluate(receiver);
                self.member(receiver, node)
            }
            None => self.evaluate_part(node, Role::Name),
        };

        let mut arguments = Vec::new();
        for argument in node.arguments() {
            let value = self.evaluate(argument);
            match value {
                Value::List(_) if argument.operator() == "..." => {
                    arguments.extend(self.heap.items(value));
                }
                Value::Tuple(_) => arguments.extend(self.heap.items(value)),
                _ => arguments.push(value),
            }
        }

        // To a library, a struct that embeds a context is just that context.
        let is_for_library = match self.heap.function(callee) {
            Some(function) => matches!(
                function,
                Function::Method {
                    receiver: Value::Server(_),
                    ..
                }
            ),
            None => matches!(callee, Value::Symbol { path, .. } if !path.is_empty()),
        };
        if is_for_library && let Some(first) = arguments.first_mut() {
            *first = self.heap.as_context(*first);
        }
        (callee, Call { node, arguments })
    }

    /// Carries out a call, and returns its result.
    pub(crate) fn call(&mut self, callee: Value<'a>, call: &Call<'a>) -> Value<'a> {
        if let Some(function) = self.heap.function(callee) {
            return self.call_function(function, call);
        }
        match callee {
            // To call a type converts the argument to it.
            Value::Type(..) => call.argument(0),
            _ => library::call(self, callee, call),
        }
    }

    /// Calls the function that is an argument of a call, with no arguments of its own.
    pub(crate) fn call_back(&mut self, call: &Call<'a>, index: usize) -> Value<'a> {
        self.call(call.argument(index), &call.inner(index))
    }

    /// Carries out the call of a function that is known.
    fn call_function(&mut self, function: Function<'a>, call: &Call<'a>) -> Value<'a> {
        match function {
            Function::Literal { node, scope } => self.enter(node, scope, &call.arguments),
            Function::Await(context) => {
                self.plan.receive(context, call.span());
                Value::Unknown
            }
            // This counts as a step, since a framework may be given its own method to run.
            Function::Method { receiver, name } => self
                .descend(call.node, |tracer| {
                    library::call_method(tracer, receiver, name, call)
                })
                .unwrap_or(Value::Unknown),
            Function::Declared {
                package,
                name,
                receiver,
            } => {
                if ServerKind::is_drain(name) || HTTP.serves.contains(&name) {
                    self.coverage.add_call(call.span());
                }
                match self.declaration_to_enter(package, name, receiver, call) {
                    Some(declared) => self.enter_declared(declared, receiver, &call.arguments),
                    None => untraced::call(self, None, call),
                }
            }
        }
    }

    /// Parses the function that a call refers to, if it may matter.
    fn declaration_to_enter(
        &mut self,
        package: PackageId,
        name: &str,
        receiver: Option<Value<'a>>,
        call: &Call<'a>,
    ) -> Option<Declared<'a>> {
        let receiver_type = match receiver.and_then(|receiver| self.heap.type_of(receiver)) {
            Some(ObjectType::Declared(_, type_name)) => Some(type_name),
            Some(ObjectType::Library(_)) => return None,
            None => None,
        };
        let line = self.sources.function_line(package, name, receiver_type)?;

        let mut given = receiver.iter().chain(&call.arguments);
        let may_matter = self.sources.program.leads_to_lifecycle(package)
            || given.any(|&value| self.heap.bears_on_shutdown(value))
            || returns_context(self.sources.store.slice(line.line))
            || (name.starts_with("New") && self.sources.may_keep_cleanups(line.file));
        // A logger's `Fatal` is hard to follow to its exit, and its name says enough.
        if !may_matter || name.starts_with("Fatal") {
            return None;
        }

        let declared = self.sources.parse(package, line);
        if declared.is_none() && self.sources.is_exhausted() {
            self.give_up(call.span());
        }
        declared
    }

    /// Walks a function or a method that is declared at the top level, and returns its result.
    pub(crate) fn enter_declared(
        &mut self,
        declared: Declared<'a>,
        receiver: Option<Value<'a>>,
        arguments: &[Value<'a>],
    ) -> Value<'a> {
        // Helpers that call each other would use up all steps, if they were walked for each call.
        let function = declared.node.span();
        let is_given_something = receiver.iter().chain(arguments).any(|&value| {
            matches!(value, Value::Server(_) | Value::Function(_))
                || self.heap.bears_on_shutdown(value)
        });
        if !is_given_something && self.limits.is_fruitless(function) {
            return Value::Unknown;
        }

        let scope = self.scopes.new_for_file(declared.package, declared.file);
        if let Some(receiver) = receiver
            && let Some(parameter) = declared.node.part(Role::Receiver)
        {
            self.in_frame(scope, |tracer| {
                tracer.scopes.define(parameter.name(), receiver);
            });
        }

        let size_of_plan = |plan: &PlanBuilder| (plan.so_far().main.len(), plan.server_count());
        let (size, steps) = (size_of_plan(&self.plan), self.limits.steps());
        let result = self.enter(declared.node, scope, arguments);
        if size == size_of_plan(&self.plan) {
            self.limits.note_fruitless(function, steps);
        }
        result
    }

    /// Walks the body of a function that sees the scope `outer`, and returns its result.
    fn enter(&mut self, function: Node<'a>, outer: ScopeId, arguments: &[Value<'a>]) -> Value<'a> {
        let Some(body) = function.part(Role::Body) else {
            return Value::Unknown;
        };
        if !self.limits.enter_function(function.span()) {
            return Value::Unknown;
        }

        let scope = self.scopes.new_within(outer);
        let mut result = None;
        let actions = self.capture(|tracer| {
            tracer.in_frame(scope, |tracer| {
                tracer.bind_parameters(function, arguments);
                let outer_defers = std::mem::take(&mut tracer.defers);
                tracer.statements(body);
                tracer.revisit_defers();
                tracer.defers = outer_defers;
                result = tracer.frame.result;
            });
        });
        self.limits.leave_function();

        let only_returns = actions
            .iter()
            .all(|action| matches!(action, Action::Return));
        if !only_returns {
            self.plan.push(Action::Call(actions));
        }
        result.unwrap_or(Value::Unknown)
    }

    /// Declares the parameters and the named results of a function.
    fn bind_parameters(&mut self, function: Node<'a>, arguments: &[Value<'a>]) {
        let mut arguments = arguments.iter().copied();
        for parameter in function.parameters() {
            let names = parameter.parts(Role::Name);
            for name in names.filter(|name| name.is(Kind::Name)) {
                let value = if parameter.is_variadic() {
                    self.heap.new_list(arguments.by_ref().collect())
                } else {
                    arguments.next().unwrap_or(Value::Unknown)
                };
                self.scopes.define(name.text(), value);
            }
        }
        for name in result_names(function) {
            self.scopes.define(name.text(), Value::Unknown);
        }
    }
}

/// Whether the line that declares a function has a context among its results.
fn returns_context(line: &str) -> bool {
    let head = line.trim_end_matches([' ', '{', '\r']);
    let Some((_, results)) = head.rsplit_once(") ") else {
        return false;
    };
    // What follows the receiver of a method with no results is its name and its parameters.
    let is_results = results.starts_with('(') || !results.contains('(');
    is_results && (results.contains("context.Context") || results.contains("*Context"))
}
