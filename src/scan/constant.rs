//! Values that can be known without running the code: arithmetic, and names that are set once.

use super::kind::{Kind, Role};
use super::tree::Node;

/// No constant that a person writes has more nodes. The limit also bounds the recursion of folding.
const SIZE_LIMIT: usize = 64;

impl<'a> Node<'a> {
    /// Works out an expression of numbers, casts and the four basic operations. `resolve` is asked
    /// for the value of anything else in it, such as a name or a call.
    pub(crate) fn fold(self, resolve: &dyn Fn(Self) -> Option<f64>) -> Option<f64> {
        if self.walk().nth(SIZE_LIMIT).is_some() {
            return None;
        }
        match self.kind() {
            Kind::Number => parse_number(self.text()),
            Kind::Cast => self.part(Role::Value)?.fold(resolve),
            Kind::Binary => {
                let left = self.part(Role::Left)?.fold(resolve)?;
                let right = self.part(Role::Right)?.fold(resolve)?;
                match self.operator() {
                    "+" => Some(left + right),
                    "-" => Some(left - right),
                    "*" => Some(left * right),
                    // Types are not tracked, and amounts of time are nearly always integers.
                    "/" if right != 0.0 => Some((left / right).trunc()),
                    _ => None,
                }
            }
            _ => resolve(self),
        }
    }

    /// The expressions that the file assigns to `name`, in the order written. Local variables that
    /// are not in scope at this node are left out, so at the root only fields remain.
    pub(crate) fn values_of(self, name: &str) -> impl Iterator<Item = Self> {
        self.file().walk().filter_map(move |node| {
            if node.is(Kind::Variable) && node.name() == name {
                let is_local = node.enclosing(Kind::Function).is_some();
                if is_local && !node.scope().contains(self) {
                    return None;
                }
                return node.part(Role::Value);
            }
            if node.operator_on(name) == Some("=") {
                return node.part(Role::Right);
            }
            None
        })
    }

    /// The expression that `name` stands for at this node, if it is set once and never changed.
    pub(crate) fn constant(self, name: &str) -> Option<Self> {
        let mut values = self.values_of(name);
        let value = values.next()?;
        // `values_of` sees only `=`, so `+=` and `++` are looked for here.
        let is_updated_in_place = self.file().walk().any(|node| {
            node.operator_on(name)
                .is_some_and(|operator| operator != "=")
        });
        (values.next().is_none() && !is_updated_in_place).then_some(value)
    }

    /// Whether anything in the node assigns to `name`, or counts it up or down.
    pub(crate) fn changes(self, name: &str) -> bool {
        self.walk().any(|node| node.operator_on(name).is_some())
    }

    /// The operator by which this very node changes `name`, if it does.
    fn operator_on(self, name: &str) -> Option<&'a str> {
        let target = match self.kind() {
            Kind::Assignment => self.part(Role::Left)?,
            Kind::Unary if matches!(self.operator(), "++" | "--") => self.part(Role::Value)?,
            _ => return None,
        };
        (target.value_name() == Some(name)).then(|| self.operator())
    }
}

/// Reads a decimal literal, which may have separators and a suffix for its type.
fn parse_number(literal: &str) -> Option<f64> {
    literal
        .replace('_', "")
        .trim_end_matches(['L', 'l', 'D', 'd', 'F', 'f'])
        .parse()
        .ok()
}
