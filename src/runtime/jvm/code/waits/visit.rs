//! The state that is carried along while calls are followed, and the limits on following them.

use std::cell::Cell;

use super::flow::Reach;
use crate::runtime::jvm::code::sources::{SourceFile, Sources};
use crate::runtime::jvm::code::wait::Moment;
use crate::scan::{Kind, Node};
use crate::syntax::contains;

/// How many calls deep methods are followed. This also ends recursion in the app's code.
const CALL_DEPTH_LIMIT: usize = 3;
/// How many calls and constants are looked at from one file. Each may cost a search of a file.
const STEP_LIMIT: usize = 1000;
/// A look into another file costs a further step for each so many of its bytes.
const BYTES_PER_STEP: usize = 1 << 16;

/// How the code that is being read was reached.
#[derive(Clone, Copy)]
pub(crate) struct Visit<'a> {
    pub sources: Sources<'a>,
    pub moment: Moment,
    /// How surely the calls that led here run.
    pub(super) reach: Reach,
    /// The known values of the current method's parameters.
    pub(super) arguments: &'a [Argument<'a>],
    depth: usize,
    /// The steps taken so far, shared by all visits that start in one file.
    steps: &'a Cell<usize>,
}

/// A constant that is passed to a method.
pub(super) struct Argument<'a> {
    pub parameter: Node<'a>,
    pub value: f64,
}

impl<'a> Visit<'a> {
    pub(crate) fn new(sources: Sources<'a>, moment: Moment, steps: &'a Cell<usize>) -> Self {
        Self {
            sources,
            moment,
            reach: Reach::Always,
            arguments: &[],
            depth: 0,
            steps,
        }
    }

    /// The same visit, for code that runs at another moment.
    pub(crate) fn at(self, moment: Moment) -> Self {
        Self { moment, ..self }
    }

    /// The visit of a method that this one calls, unless that is too deep to follow.
    pub(crate) fn deeper(self) -> Option<Self> {
        if self.depth >= CALL_DEPTH_LIMIT {
            return None;
        }
        Some(Self {
            depth: self.depth + 1,
            ..self
        })
    }

    /// Counts one step, and says whether the limit allows it.
    pub(crate) fn take_step(self) -> bool {
        self.spend(1)
    }

    /// Counts some steps, and says whether the limit allows them.
    fn spend(self, steps: usize) -> bool {
        self.steps.set(self.steps.get() + steps);
        !self.is_spent()
    }

    /// Whether the limit on steps has been passed.
    pub(crate) fn is_spent(self) -> bool {
        self.steps.get() > STEP_LIMIT
    }

    /// The methods with a given name of a class that is named at `used_at`. An interface is taken
    /// to be implemented by the class that adds `Impl` to its name.
    pub(crate) fn methods_of(self, class: &str, method: &str, used_at: Node<'a>) -> Vec<Node<'a>> {
        let store = self.sources.store;
        let file = self
            .other_file(&format!("{class}Impl"), used_at)
            .or_else(|| self.other_file(class, used_at));
        // A file that lacks the name is not worth parsing. A class with no file of its own may be
        // declared in the file that uses it.
        let declaration = match file {
            Some(file) if contains(store.text(file.id), method) => Some(file.tree(store).root()),
            Some(_) => None,
            None => {
                let mut types = used_at.file().all(Kind::Type);
                types.find(|declared| declared.name() == class)
            }
        };

        declaration
            .into_iter()
            .flat_map(Node::functions)
            .filter(|function| function.name() == method)
            .collect()
    }

    /// The file that is named after a class, unless `used_at` is in it or the steps are spent.
    pub(super) fn other_file(self, class: &str, used_at: Node) -> Option<&'a SourceFile> {
        let file = self.sources.file_of_class(class)?;
        if file.id == used_at.span().file {
            return None;
        }

        let length = self.sources.store.text(file.id).len();
        self.spend(1 + length / BYTES_PER_STEP).then_some(file)
    }
}
