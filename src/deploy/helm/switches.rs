//! Finds the values that have to be changed for a guard to hold.
//!
//! Only switches and modes are changed. A password or an address is never made up.

use std::collections::BTreeMap;

use super::guard::Guard;
use crate::deploy::deployment::Layer;
use crate::source::{Span, Text};
use crate::syntax::yaml::Node;

/// The values of a release, from its values files and the defaults of its charts.
#[derive(Default)]
pub(super) struct Values {
    /// Each file, with the prefix of the paths that it supplies. The highest priority is first.
    files: Vec<(String, Node)>,
}

impl Values {
    /// Adds a file that goes under all that were added before.
    pub(super) fn add(&mut self, prefix: &str, file: Option<Node>) {
        self.files
            .extend(file.map(|file| (prefix.to_owned(), file)));
    }

    pub(super) fn get(&self, path: &str) -> Option<&Node> {
        let is_shared = path.starts_with("global.") || path.starts_with("tags.");
        self.files.iter().find_map(|(prefix, file)| {
            let inner = if is_shared {
                path
            } else {
                path.strip_prefix(prefix)?
            };
            Some(file.at(inner)).filter(|value| !value.is_null())
        })
    }
}

#[derive(Clone)]
enum Setting {
    Switch(bool),
    Mode(String),
}

/// Some changes to a release's values.
#[derive(Clone)]
pub(super) struct Switches<'a> {
    values: &'a Values,
    changes: BTreeMap<String, Setting>,
}

impl<'a> Switches<'a> {
    pub(super) fn over(values: &'a Values) -> Self {
        let changes = BTreeMap::new();
        Self { values, changes }
    }

    /// Whether a guard holds with these changes, if that can be told.
    pub(super) fn decide(&self, guard: &Guard) -> Option<bool> {
        match guard {
            Guard::All(guards) => self.decide_list(guards, false),
            Guard::Any(guards) => self.decide_list(guards, true),
            Guard::Not(guard) => Some(!self.decide(guard)?),
            Guard::IsSet(path) => Some(match self.changes.get(path) {
                Some(Setting::Switch(is_on)) => *is_on,
                Some(Setting::Mode(mode)) => !mode.is_empty(),
                None => self.values.get(path).is_some_and(is_set),
            }),
            Guard::Equals { path, text } => Some(match self.changes.get(path) {
                Some(Setting::Switch(_)) => false,
                Some(Setting::Mode(mode)) => mode == text,
                None => self.values.get(path).is_some_and(|value| value.is(text)),
            }),
            Guard::Unknown => None,
        }
    }

    /// Decides an `and` or an `or`, which one operand with the `decisive` outcome settles.
    fn decide_list(&self, guards: &[Guard], decisive: bool) -> Option<bool> {
        let outcomes = Vec::from_iter(guards.iter().map(|guard| self.decide(guard)));
        if outcomes.contains(&Some(decisive)) {
            return Some(decisive);
        }
        (!outcomes.contains(&None)).then_some(!decisive)
    }

    /// Adds the changes after which a guard may have the `wanted` outcome, if there are such.
    pub(super) fn making(self, guard: &Guard, wanted: bool) -> Option<Self> {
        if self.decide(guard) != Some(!wanted) {
            return Some(self);
        }

        match (guard, wanted) {
            (Guard::All(guards), true) | (Guard::Any(guards), false) => {
                let mut guards = guards.iter();
                guards.try_fold(self, |switches, guard| switches.making(guard, wanted))
            }
            (Guard::All(guards) | Guard::Any(guards), _) => {
                let mut guards = guards.iter();
                guards.find_map(|guard| self.clone().making(guard, wanted))
            }
            (Guard::Not(guard), _) => self.making(guard, !wanted),
            (Guard::IsSet(path), _) if self.is_switch(path) => {
                self.with(path, Setting::Switch(wanted))
            }
            (Guard::Equals { path, text }, true) => self.with(path, Setting::Mode(text.clone())),
            _ => None,
        }
    }

    fn is_switch(&self, path: &str) -> bool {
        match self.values.get(path) {
            Some(value) => value.boolean().is_some(),
            None => path.ends_with(".enabled"),
        }
    }

    /// Changes a value, unless it has been changed for another guard.
    fn with(mut self, path: &str, setting: Setting) -> Option<Self> {
        let earlier = self.changes.insert(path.to_owned(), setting);
        earlier.is_none().then_some(self)
    }

    /// The changes as layers of values. One for a value that no file has is placed `at` the chart.
    pub(super) fn layers(&self, at: Span) -> impl Iterator<Item = Layer> {
        self.changes.iter().map(move |(path, setting)| {
            let span = self.values.get(path).map_or(at, |value| value.span);
            let (value, is_string) = match setting {
                Setting::Switch(is_on) => (is_on.to_string(), false),
                Setting::Mode(mode) => (mode.clone(), true),
            };
            Layer::Parameter {
                key: path.clone(),
                value: Text::new(value, span),
                is_string,
            }
        })
    }
}

/// Whether a template's `if` takes a value for true.
fn is_set(value: &Node) -> bool {
    match value.str() {
        Some(text) => {
            !text.is_empty() && value.boolean() != Some(false) && value.integer() != Some(0)
        }
        None => !value.entries().is_empty() || !value.items().is_empty(),
    }
}
