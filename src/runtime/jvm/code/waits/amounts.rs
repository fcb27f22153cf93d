//! Works out the amounts of time that JVM code writes. A `Duration` counts as its milliseconds.

use super::visit::Visit;
use crate::runtime::jvm::code::annotations::is_injected;
use crate::scan::{Kind, Node};
use crate::source::{Fact, Span};

/// A millisecond in seconds. It is the unit of `Thread.sleep`, and of a `Duration` here.
pub(crate) const MILLISECOND: f64 = 1e-3;

const MILLISECONDS_PER_SECOND: f64 = 1e3;

/// How many names and conversions deep a value is followed. Constants may refer to each other.
const DEPTH_LIMIT: usize = 8;

/// The seconds in a unit, going by the names that `TimeUnit`, `Duration` and Kotlin use for it.
pub(crate) fn unit_seconds(name: &str) -> Option<f64> {
    match name.to_ascii_lowercase() {
        name if name.starts_with("nano") => Some(1e-9),
        name if name.starts_with("micro") => Some(1e-6),
        name if name.starts_with("milli") => Some(MILLISECOND),
        name if name.starts_with("second") => Some(1.0),
        name if name.starts_with("minute") => Some(60.0),
        name if name.starts_with("hour") => Some(3600.0),
        name if name.starts_with("day") => Some(86400.0),
        _ => None,
    }
}

/// The length of the wait at `at`, which lasts `amount` times `unit` seconds.
pub(crate) fn seconds<'a>(amount: Node<'a>, unit: f64, at: Span, visit: Visit<'a>) -> Fact<f64> {
    match number(amount, visit) {
        // Rounding to microseconds keeps the error of floating point out of messages.
        Some(amount) => Fact::stated((amount * unit * 1e6).round() / 1e6, at),
        None => Fact::unknown("its length is not a constant", Some(at)),
    }
}

/// The value of an expression, if that is a constant.
pub(super) fn number<'a>(expression: Node<'a>, visit: Visit<'a>) -> Option<f64> {
    Evaluator { visit, depth: 0 }.evaluate(expression)
}

/// Gives values to the names and calls in an expression.
#[derive(Clone, Copy)]
struct Evaluator<'a> {
    visit: Visit<'a>,
    depth: usize,
}

impl<'a> Evaluator<'a> {
    fn evaluate(mut self, expression: Node<'a>) -> Option<f64> {
        if self.depth >= DEPTH_LIMIT {
            return None;
        }
        self.depth += 1;

        expression.fold(&|node| match node.kind() {
            Kind::Name => self.variable(node),
            Kind::Member => self.member(node),
            Kind::Call => self.conversion(node),
            _ => None,
        })
    }

    /// The value of a plain name. A parameter has the value that its method was called with, and
    /// hides a field of the same name.
    fn variable(self, variable: Node<'a>) -> Option<f64> {
        let name = variable.text();
        if let Some(method) = variable.enclosing(Kind::Function)
            && let Some(parameter) = method.parameters().find(|node| node.name() == name)
        {
            let mut arguments = self.visit.arguments.iter();
            let argument = arguments.find(|argument| argument.parameter == parameter)?;
            // Once the method assigns to the parameter, the argument no longer gives its value.
            return (!method.changes(name)).then_some(argument.value);
        }
        self.constant(name, variable)
    }

    /// The value of `this.wait`, `Limits.WAIT`, `Long.MAX_VALUE` or Kotlin's `5.seconds`.
    fn member(self, member: Node<'a>) -> Option<f64> {
        let receiver = member.receiver()?;
        let name = member.name();
        let is_integer_type = matches!(receiver.text(), "Long" | "Integer" | "Int");

        match receiver.kind() {
            Kind::Number => {
                Some(self.evaluate(receiver)? * unit_seconds(name)? * MILLISECONDS_PER_SECOND)
            }
            Kind::This => self.constant(name, member.file()),
            Kind::Name if is_integer_type && name == "MAX_VALUE" => Some(f64::INFINITY),
            Kind::Name => match self.visit.other_file(receiver.text(), member) {
                Some(file) => self.constant(name, file.tree(self.visit.sources.store).root()),
                // A class with no file of its own may be nested in this one.
                None => self.constant(name, member.file()),
            },
            _ => None,
        }
    }

    /// The value of `wait.toMillis()`, `Duration.ofSeconds(5)` or `SECONDS.toMillis(5)`.
    fn conversion(self, call: Node<'a>) -> Option<f64> {
        let receiver = call.receiver()?;
        let method = call.name();
        if matches!(method, "toMillis" | "toLong") && call.arguments().next().is_none() {
            return self.evaluate(receiver);
        }

        let argument = call.only_argument()?;
        match receiver.value_name()? {
            "Duration" => {
                let unit = unit_seconds(method.strip_prefix("of")?)?;
                Some(self.evaluate(argument)? * unit * MILLISECONDS_PER_SECOND)
            }
            unit => {
                let from = unit_seconds(unit)?;
                let to = unit_seconds(method.strip_prefix("to")?)?;
                Some((self.evaluate(argument)? * from / to).round())
            }
        }
    }

    /// The value of a name that is set once, as seen from `used_at`.
    fn constant(self, name: &str, used_at: Node<'a>) -> Option<f64> {
        // A limit on depth alone would not bound the work, as a constant may name many others.
        if !self.visit.take_step() {
            return None;
        }

        let value = used_at.constant(name)?;
        // Spring overwrites a `@Value` field from config, so its initial value says nothing.
        if value.parent().is_some_and(is_injected) {
            return None;
        }
        self.evaluate(value)
    }
}
