//! Works out operators: comparisons, logic, receives and the arithmetic of durations.

use super::Tracer;
use crate::runtime::go::plan::Action;
use crate::runtime::go::trace::value::Value;
use crate::scan::{Node, Role};

impl<'a> Tracer<'a> {
    /// Works out an operator with one operand.
    pub(super) fn unary(&mut self, node: Node<'a>) -> Value<'a> {
        let operand = self.evaluate_part(node, Role::Value);
        match (node.operator(), operand) {
            ("<-", channel) => {
                self.wait_in(Action::receive(channel.as_trigger(), node.span()));
                self.heap.payload(channel)
            }
            ("!", Value::Bool(holds) | Value::BoolFlag(holds)) => Value::Bool(!holds),
            // Whoever gets the address of a number, such as a flag parser, may change it.
            ("&", Value::Number(..)) => {
                if let Some(variable) = node.part(Role::Value) {
                    self.assign(variable, Value::Unknown);
                }
                Value::Unknown
            }
            // A pointer is not told apart from what it points to.
            ("&" | "*" | "...", _) => operand,
            _ => Value::Unknown,
        }
    }

    /// Works out an operator with two operands.
    pub(super) fn binary(&mut self, node: Node<'a>) -> Value<'a> {
        let left = self.evaluate_part(node, Role::Left).as_condition();
        let operator = node.operator();

        // The right side does not run if the left one decides.
        if let ("&&", Value::Bool(false)) | ("||", Value::Bool(true)) = (operator, left) {
            return left;
        }
        let right = self.evaluate_part(node, Role::Right).as_condition();

        match (operator, left, right) {
            ("&&", _, Value::Bool(false)) | ("||", _, Value::Bool(true)) => right,
            ("&&" | "||", Value::Bool(_), _) => right,
            // A function that may return an error of its own type is taken not to either.
            ("==" | "!=", Value::Object(_) | Value::List(_), _)
                if compares_error_with_nil(node) =>
            {
                Value::Bool(operator == "==")
            }
            ("==" | "!=", ..) => match self.is_equal(left, right) {
                Some(is_equal) => Value::Bool(is_equal == (operator == "==")),
                // No error is taken to occur.
                None if compares_error_with_nil(node) => Value::Bool(operator == "=="),
                None => Value::Unknown,
            },
            (_, Value::ArgumentCount(count), Value::Number(number, _)) => {
                compare(operator, count as f64, number)
            }
            (_, Value::Number(left, _), Value::Number(right, _)) => arithmetic(node, left, right),
            _ => Value::Unknown,
        }
    }

    /// Whether two values are equal, if the code or the container settles that.
    pub(super) fn is_equal(&mut self, left: Value<'a>, right: Value<'a>) -> Option<bool> {
        match (left, right) {
            (Value::Input(input), Value::Text(text)) | (Value::Text(text), Value::Input(input)) => {
                self.inputs.equals(input, text)
            }
            _ => left.equals(right),
        }
    }
}

/// Whether one side of a comparison is nil, and the other is named like an error.
fn compares_error_with_nil(comparison: Node) -> bool {
    let variable = match (comparison.part(Role::Left), comparison.part(Role::Right)) {
        (Some(left), Some(right)) if right.text() == "nil" => left,
        (Some(left), Some(right)) if left.text() == "nil" => right,
        _ => return false,
    };
    let name = variable.value_name().unwrap_or_default();
    name == "e" || name.starts_with("err") || name.contains("Err")
}

/// The result of an operator that orders two numbers.
fn compare<'a>(operator: &str, left: f64, right: f64) -> Value<'a> {
    match operator {
        "<" => Value::Bool(left < right),
        "<=" => Value::Bool(left <= right),
        ">" => Value::Bool(left > right),
        ">=" => Value::Bool(left >= right),
        _ => Value::Unknown,
    }
}

/// The result of an operator for two known numbers.
fn arithmetic<'a>(node: Node, left: f64, right: f64) -> Value<'a> {
    let number = |result| Value::Number(result, node.span());
    match node.operator() {
        "+" => number(left + right),
        "-" => number(left - right),
        "*" => number(left * right),
        // Durations are integers.
        "/" if right != 0.0 => number((left / right).trunc()),
        _ => Value::Unknown,
    }
}
