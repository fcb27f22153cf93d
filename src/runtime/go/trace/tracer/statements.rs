//! Walks statements: declarations, assignments and jumps.

use super::Tracer;
use super::loops::ITEM_LIMIT;
use crate::runtime::go::plan::Action;
use crate::runtime::go::trace::value::Value;
use crate::scan::{Kind, Node, Role};

/// Where control goes after a statement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    Next,
    /// To the end of the innermost `switch` or `select`.
    EndsCase,
    /// Out of the function, or of this round of a loop.
    Leaves,
}

impl<'a> Tracer<'a> {
    /// Walks the statements of a block, or of an arm of a `switch` or a `select`.
    pub(super) fn block(&mut self, block: Node<'a>) -> Flow {
        self.in_block(|tracer| tracer.statements(block))
    }

    /// Walks the children of a node that have no particular role, in the present scope.
    pub(super) fn statements(&mut self, parent: Node<'a>) -> Flow {
        for statement in parent.parts(Role::Other) {
            let flow = self.statement(statement);
            if flow != Flow::Next {
                return flow;
            }
        }
        Flow::Next
    }

    /// Walks one statement of any kind.
    pub(super) fn statement(&mut self, node: Node<'a>) -> Flow {
        let flow = self.descend(node, |tracer| match node.kind() {
            Kind::Block => tracer.block(node),
            Kind::If => tracer.in_block(|tracer| tracer.if_statement(node)),
            Kind::Switch if node.operator() == "select" => tracer.select(node),
            Kind::Switch => tracer.in_block(|tracer| tracer.switch(node)),
            Kind::Loop => tracer.in_block(|tracer| tracer.for_loop(node)),
            Kind::Return => tracer.return_statement(node),
            Kind::Break => tracer.jump(node),
            _ => {
                tracer.simple_statement(node);
                Flow::Next
            }
        });
        flow.unwrap_or(Flow::Next)
    }

    /// Walks a statement after which control always goes on to the next.
    fn simple_statement(&mut self, node: Node<'a>) {
        match (node.kind(), node.operator()) {
            (Kind::Variable, _) => {
                for (name, value) in self.declared_values(node) {
                    self.scopes.define(name, value.in_variable());
                }
            }
            (Kind::Assignment, _) => self.assignment(node),
            (Kind::Binary, "<-") => self.send(node),
            (Kind::Unary, "go") => self.go_statement(node),
            (Kind::Unary, "defer") => self.defer_statement(node),
            (Kind::Type | Kind::Case, _) => {}
            _ => {
                self.evaluate(node);
            }
        }
    }

    /// The names that a `var` or a `const` declares, with their values.
    pub(super) fn declared_values(&mut self, node: Node<'a>) -> Vec<(&'a str, Value<'a>)> {
        let names: Vec<&str> = node.parts(Role::Name).map(Node::text).collect();
        let values = if node.part(Role::Value).is_some() {
            self.evaluate_each(node.parts(Role::Value), names.len())
        } else {
            names.iter().map(|_| self.zero_value(node)).collect()
        };
        names.into_iter().zip(values).collect()
    }

    /// Evaluates the right side of an assignment to `count` targets.
    fn evaluate_each(
        &mut self,
        expressions: impl Iterator<Item = Node<'a>>,
        count: usize,
    ) -> Vec<Value<'a>> {
        let mut values: Vec<Value> = expressions.map(|node| self.evaluate(node)).collect();
        if let [tuple @ Value::Tuple(_)] = *values.as_slice() {
            values = self.heap.items(tuple).to_vec();
        }
        values.resize(count, Value::Unknown);
        values
    }

    /// Walks `:=`, `=` or an assignment such as `+=`, whose result is not known.
    fn assignment(&mut self, node: Node<'a>) {
        let targets: Vec<Node> = node.parts(Role::Left).collect();
        let values = self.evaluate_each(node.parts(Role::Right), targets.len());

        for (target, value) in targets.into_iter().zip(values) {
            let value = match value {
                Value::Context(_) => value,
                _ => self.wrapped_context(node, target).unwrap_or(value),
            };
            match node.operator() {
                ":=" => self.scopes.define(target.text(), value.in_variable()),
                "=" => self.assign(target, value),
                _ => self.assign(target, Value::Unknown),
            }
        }
    }

    /// In `ctx = logger.Into(ctx)` with a call that was not traced, the context stays what it is.
    fn wrapped_context(&mut self, assignment: Node<'a>, target: Node<'a>) -> Option<Value<'a>> {
        let call = assignment.part(Role::Right)?;
        let is_passed = call.arguments().any(|word| word.text() == target.text());
        let is_derived = call.text().starts_with("context.") || call.name().contains("Detach");
        if !call.is(Kind::Call) || !is_passed || is_derived {
            return None;
        }
        let old = self.scopes.local(target.text())?;
        matches!(old, Value::Context(_)).then_some(old)
    }

    /// Stores a value in a variable or a field that exists already.
    pub(crate) fn assign(&mut self, target: Node<'a>, value: Value<'a>) {
        // Code forgets a server only once it has stopped it, which may be walked before the signal.
        if value == Value::Nil && matches!(self.evaluate(target), Value::Server(_)) {
            return;
        }

        let name = target.name();
        if target.is(Kind::Member) {
            match self.evaluate_part(target, Role::Receiver) {
                Value::Package(package) => {
                    self.scopes.set_global(package, name, value.in_setting())
                }
                outer => {
                    let object = self.owner_of_field(outer, name);
                    let old = self.heap.field(object, name).unwrap_or(Value::Unknown);
                    let new = self.frame.after_assignment(old, value);
                    self.heap.set_field(object, name, new);
                }
            }
            return;
        }

        if target.is(Kind::Index) {
            return self.store_item(target, value);
        }

        // What is stored through a pointer is lost to the walk.
        if !target.is(Kind::Name) || name == "_" {
            return;
        }
        if let Some(old) = self.scopes.local(name) {
            let new = self.frame.after_assignment(old, value.in_variable());
            self.scopes.set_local(name, new);
        } else if let Some((package, _)) = self.scopes.current_file() {
            self.scopes.set_global(package, name, value.in_setting());
        }
    }

    /// Walks `whole[key] = item`. A map is kept as the list of those of its items that have code.
    fn store_item(&mut self, target: Node<'a>, item: Value<'a>) {
        let (Some(whole), Value::Object(_) | Value::Function(_) | Value::Server(_)) =
            (target.part(Role::Receiver), item)
        else {
            return;
        };
        let old = self.evaluate(whole);
        let mut items = self.heap.items(old).to_vec();
        if !items.contains(&item) && items.len() < ITEM_LIMIT {
            items.push(item);
            let new = self.heap.new_list(items);
            self.assign(whole, new);
        }
    }

    /// Walks `channel <- value`.
    pub(super) fn send(&mut self, node: Node<'a>) {
        let channel = self.evaluate_part(node, Role::Left);
        let value = self.evaluate_part(node, Role::Right);
        if let Value::Channel(channel) = channel {
            self.heap.add_payload(channel, value);
            self.plan.push(Action::Send(channel));

            // A `select` sends only if that takes no waiting.
            if self.heap.is_unbuffered(channel) && node.role() != Role::Condition {
                self.plan.push(Action::AwaitReceiver(channel));
            }
        }
    }

    /// Walks a `return`, and merges what it yields into the result of its function.
    fn return_statement(&mut self, node: Node<'a>) -> Flow {
        let values: Vec<Value> = node.children().map(|value| self.evaluate(value)).collect();
        let value = match *values.as_slice() {
            [] => self.named_results(node),
            // Which arm of a `select` is taken is only known once the plan is played through.
            [Value::ServerClosed] if self.frame.is_in_select => Value::Unknown,
            [only] => only,
            _ => self.heap.new_tuple(values),
        };

        self.frame.result = Some(match self.frame.result {
            Some(earlier) => self.either_result(earlier, value),
            None => value,
        });
        self.plan.push(Action::Return);
        Flow::Leaves
    }

    /// What a bare `return` yields.
    fn named_results(&mut self, node: Node<'a>) -> Value<'a> {
        let mut ancestors = node.ancestors();
        let function = ancestors.find(|node| node.is(Kind::Function) || node.is(Kind::Lambda));
        let values: Vec<Value> = function
            .into_iter()
            .flat_map(result_names)
            .map(|name| self.evaluate(name))
            .collect();
        match *values.as_slice() {
            [] => Value::Unknown,
            [only] => only,
            _ => self.heap.new_tuple(values),
        }
    }

    /// The result of a function that has two `return` statements.
    fn either_result(&mut self, earlier: Value<'a>, later: Value<'a>) -> Value<'a> {
        if !matches!((earlier, later), (Value::Tuple(_), Value::Tuple(_))) {
            return earlier.or(later);
        }
        let pairs = self.heap.items(earlier).iter().zip(self.heap.items(later));
        let merged = pairs.map(|(earlier, later)| earlier.or(*later)).collect();
        self.heap.new_tuple(merged)
    }

    /// Walks a `break` or a `continue`. One with a label is taken to mean the innermost loop.
    fn jump(&mut self, node: Node<'a>) -> Flow {
        let mut ancestors = node.ancestors();
        let innermost = ancestors.find(|node| node.is(Kind::Loop) || node.is(Kind::Switch));
        let is_in_case = innermost.is_some_and(|node| node.is(Kind::Switch));
        let is_break = node.operator() == "break";
        if is_break && is_in_case && node.part(Role::Value).is_none() {
            return Flow::EndsCase;
        }

        // Any other loop is walked for one round, so both jumps end it.
        let repeats = !is_break && self.frame.is_in_endless_loop;
        let action = if repeats {
            Action::Continue
        } else {
            Action::Break
        };
        self.plan.push(action);
        Flow::Leaves
    }
}

/// The names that a function gives to its results.
pub(super) fn result_names(function: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let results = function.parts(Role::Type);
    results
        .filter(|result| result.is(Kind::Parameter))
        .flat_map(|result| result.parts(Role::Name))
}
