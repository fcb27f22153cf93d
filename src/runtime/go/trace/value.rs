//! What is known about the value of an expression.

use super::heap::HeapId;
use super::inputs::InputId;
use crate::runtime::go::plan::{EventId, ServerId, Trigger};
use crate::runtime::go::program::PackageId;
use crate::scan::Node;
use crate::source::{Fact, Span};

/// The unit of `time.Duration`.
const NANOSECONDS_PER_SECOND: f64 = 1e9;

/// A value. One that holds others is an index into the heap.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Value<'a> {
    Unknown,
    Nil,
    Bool(bool),
    /// A number or a duration, and the expression that gives it.
    Number(f64, Span),
    Text(&'a str),
    /// An argument, a flag or a variable of the container.
    Input(InputId),
    /// The length of `os.Args`. Unlike a `Number`, it may be compared.
    ArgumentCount(usize),
    /// A flag that the container switches on or off. Unlike a `Bool`, it stays known in a variable.
    BoolFlag(bool),
    /// A signal, by its name without `SIG`.
    Signal(&'a str),
    /// `http.ErrServerClosed`, or an error that wraps it.
    ServerClosed,

    Server(ServerId),
    Channel(EventId),
    Context(EventId),
    /// The function that cancels a context.
    Cancel(EventId),
    /// A `time.Timer`, which sends on this channel.
    Timer(EventId),
    /// A wait group. An error group also has a context, which it cancels if a goroutine fails.
    Group {
        group: EventId,
        context: Option<EventId>,
    },

    List(HeapId),
    /// The results of a function that has several.
    Tuple(HeapId),
    Object(HeapId),
    Function(HeapId),

    /// A package of the checkout.
    Package(PackageId),
    /// A type of the checkout, by its package and its name.
    Type(PackageId, &'a str),
    /// A package that is not in the checkout, by its import path.
    Library(&'a str),
    /// A name in such a package. The import path of Go's built-in names is empty.
    Symbol {
        path: &'a str,
        name: &'a str,
    },
    /// Something that such a package has made.
    Outside(&'a str),
}

impl Value<'_> {
    /// A duration that is written at `at`.
    pub(super) fn duration(seconds: f64, at: Span) -> Self {
        Self::Number(seconds * NANOSECONDS_PER_SECOND, at)
    }

    /// Whether two values are equal, if that is known. Numbers are not compared, since a loop or
    /// another goroutine may count them up.
    pub(super) fn equals(self, other: Self) -> Option<bool> {
        match (self, other) {
            (Self::Bool(left), Self::Bool(right)) => Some(left == right),
            (Self::ArgumentCount(count), Self::Number(number, _)) => Some(count as f64 == number),
            (Self::Signal(left), Self::Signal(right)) => Some(left == right),
            (Self::Nil, Self::Nil) | (Self::ServerClosed, Self::ServerClosed) => Some(true),
            (Self::ServerClosed, Self::Nil | Self::Symbol { .. })
            | (Self::Nil | Self::Symbol { .. }, Self::ServerClosed) => Some(false),
            (Self::Nil, other) | (other, Self::Nil) if other.is_reference() => Some(false),
            _ => None,
        }
    }

    /// What a receive from it waits for.
    pub(super) fn as_trigger(self) -> Trigger {
        match self {
            // One value stands for both forms of what `SetupSignalHandler` returns.
            Self::Channel(event) | Self::Context(event) => Trigger::Event(event),
            _ => Trigger::Untraced,
        }
    }

    /// Whether it refers to something whose identity matters, and so is not nil.
    fn is_reference(self) -> bool {
        matches!(
            self,
            Self::Server(_)
                | Self::Channel(_)
                | Self::Context(_)
                | Self::Cancel(_)
                | Self::Timer(_)
                | Self::Group { .. }
                | Self::List(_)
                | Self::Tuple(_)
                | Self::Object(_)
                | Self::Function(_)
        )
    }

    /// What it is as the operand of a condition.
    pub(super) fn as_condition(self) -> Self {
        match self {
            Self::BoolFlag(is_on) => Self::Bool(is_on),
            _ => self,
        }
    }

    /// What is still known of it once it is in a variable, which another goroutine may change.
    pub(super) fn in_variable(self) -> Self {
        match self {
            Self::Nil | Self::Bool(_) | Self::ArgumentCount(_) => Self::Unknown,
            _ => self,
        }
    }

    /// What is still known of it in a field or a package's variable. Flags, options and config
    /// files overwrite the amounts in those, and the walk does not see it.
    pub(super) fn in_setting(self) -> Self {
        match self {
            Self::Number(..) => Self::Unknown,
            _ => self.in_variable(),
        }
    }

    /// The value of something that is this in one branch, and `later` in another. The branch that
    /// yields nothing of interest is taken for the one in which an error occurs.
    pub(super) fn or(self, later: Self) -> Self {
        match (self, later) {
            _ if self == later || later.is_reference() => later,
            _ if self.is_reference() => self,
            (Self::ServerClosed, _) | (_, Self::ServerClosed) => Self::ServerClosed,
            (Self::Outside(_), _) => self,
            (_, Self::Outside(_)) => later,
            _ => Self::Unknown,
        }
    }

    /// The length of a duration, which is written at `at`.
    pub(super) fn seconds(self, at: Span) -> Fact<f64> {
        match self {
            Self::Number(nanoseconds, written) if nanoseconds.is_finite() => {
                Fact::stated((nanoseconds / NANOSECONDS_PER_SECOND).max(0.0), written)
            }
            _ => Fact::unknown("it is not a constant in the code", Some(at)),
        }
    }
}

/// A call, with its arguments worked out.
pub(super) struct Call<'a> {
    pub node: Node<'a>,
    pub arguments: Vec<Value<'a>>,
}

impl<'a> Call<'a> {
    /// The value of an argument. One that is missing is unknown.
    pub(super) fn argument(&self, index: usize) -> Value<'a> {
        self.arguments.get(index).copied().unwrap_or(Value::Unknown)
    }

    /// The call of the function that is one of its arguments, with no arguments of its own.
    pub(super) fn inner(&self, index: usize) -> Self {
        Self {
            node: self.node.arguments().nth(index).unwrap_or(self.node),
            arguments: Vec::new(),
        }
    }

    /// A call that a library makes on behalf of this one.
    pub(super) fn with(&self, arguments: Vec<Value<'a>>) -> Self {
        let node = self.node;
        Self { node, arguments }
    }

    /// The length of the duration that is passed as an argument.
    pub(super) fn seconds(&self, index: usize) -> Fact<f64> {
        let written = self.node.arguments().nth(index).unwrap_or(self.node);
        self.argument(index).seconds(written.span())
    }

    /// The place of the whole call.
    pub(super) fn span(&self) -> Span {
        self.node.span()
    }
}
