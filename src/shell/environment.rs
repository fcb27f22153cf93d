//! The variables of a shell or a process, and how complete our knowledge of them is.

use std::collections::BTreeMap;
use std::sync::Arc;

use compact_str::CompactString;

use crate::source::{Doubt, Text, UNKNOWN};
use crate::syntax::words::Variable;

/// Variables that a base image, a shell or the kubelet sets without being asked.
const ALWAYS_SET: [&str; 12] = [
    "PATH",
    "HOME",
    "HOSTNAME",
    "USER",
    "UID",
    "EUID",
    "RANDOM",
    "LANG",
    "JAVA_HOME",
    "JAVA_VERSION",
    "CATALINA_HOME",
    "BASH_VERSION",
];

/// One variable that the files set.
#[derive(Clone, Debug)]
pub(crate) struct Var {
    pub name: Text,
    pub value: Text,
    /// Whether child processes get the variable too.
    pub exported: bool,
}

/// A set of variables. It is cheap to clone, because clones share them until one is changed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Environment {
    vars: Arc<BTreeMap<CompactString, Var>>,
    /// A source of further variables that the files name but do not show, such as a Secret.
    pub unseen: Option<Doubt>,
    /// Whether further variables may be set though the files name no source of them, as when the
    /// base image is not known.
    pub open: bool,
}

impl Environment {
    pub(crate) fn get(&self, name: &str) -> Option<&Var> {
        self.vars.get(name)
    }

    pub(crate) fn value(&self, name: &str) -> Option<&Text> {
        self.get(name).map(|var| &var.value)
    }

    /// Returns the variables in the order of their names.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Var> {
        self.vars.values()
    }

    /// Sets a variable that child processes get too.
    pub(crate) fn export(&mut self, name: Text, value: Text) {
        self.insert(Var {
            name,
            value,
            exported: true,
        });
    }

    /// Adds a variable, or replaces the one with its name.
    pub(crate) fn insert(&mut self, var: Var) {
        Arc::make_mut(&mut self.vars).insert(var.name.value.clone(), var);
    }

    pub(crate) fn remove(&mut self, name: &str) {
        Arc::make_mut(&mut self.vars).remove(name);
    }

    /// Returns the environment that a child process gets.
    pub(crate) fn exported(&self) -> Self {
        let mut child = self.clone();
        // Usually everything is exported, and then the variables need not be copied.
        if self.iter().any(|var| !var.exported) {
            Arc::make_mut(&mut child.vars).retain(|_, var| var.exported);
        }
        child
    }

    /// Returns these variables overridden by those of `top`, as an image's are by a container's.
    pub(crate) fn under(&self, top: &Self) -> Self {
        let mut combined = top.clone();
        combined.open |= self.open;

        for var in self.iter() {
            if top.get(&var.name).is_none() {
                combined.insert(var.clone());
            }
        }
        combined
    }

    /// Looks a variable up for the expansion of a word.
    pub(crate) fn lookup(&self, name: &str) -> Variable {
        match self.value(name) {
            Some(value) => Variable::Set(value.to_string()),
            None if self.may_be_set_elsewhere(name) => Variable::Unseen,
            None => Variable::Unset,
        }
    }

    /// Returns whether something other than the files may set this variable.
    fn may_be_set_elsewhere(&self, name: &str) -> bool {
        // The kubelet sets such variables as `DB_SERVICE_HOST` for each Service in the namespace.
        let is_service_link = name.contains("_SERVICE_") || name.ends_with("_TCP_ADDR");
        self.open || self.unseen.is_some() || is_service_link || ALWAYS_SET.contains(&name)
    }

    /// Makes this the environment where two paths through a script meet again: a variable is
    /// unknown from the first word on which the paths disagree.
    pub(super) fn merge(&mut self, other: &Self) {
        self.open |= other.open;
        if self.unseen.is_none() {
            self.unseen.clone_from(&other.unseen);
        }
        // The paths still share their variables, so neither has changed any.
        if Arc::ptr_eq(&self.vars, &other.vars) {
            return;
        }

        let mut disputed = Vec::new();
        for var in self.iter().chain(other.iter()) {
            let here = self.value(&var.name).map(Text::as_str);
            let there = other.value(&var.name).map(Text::as_str);
            if here != there {
                let value = merge_values(here.unwrap_or(""), there.unwrap_or(""));
                disputed.push(Var {
                    name: var.name.clone(),
                    value: Text::new(value, var.value.span),
                    exported: var.exported,
                });
            }
        }

        for var in disputed {
            self.insert(var);
        }
    }
}

/// Returns the words with which both values start, followed by `UNKNOWN`. That keeps most of a
/// variable known after the common `OPTS="$OPTS -x"` under a condition.
fn merge_values(first: &str, second: &str) -> String {
    let mut merged = String::new();
    for (word, other_word) in first.split(' ').zip(second.split(' ')) {
        if word != other_word || word.contains(UNKNOWN) {
            break;
        }
        merged.push_str(word);
        merged.push(' ');
    }

    merged.push(UNKNOWN);
    merged
}
