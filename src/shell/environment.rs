use std::collections::BTreeMap;
use std::sync::Arc;

use compact_str::CompactString;

use crate::source::{Doubt, Text, UNKNOWN};
use crate::syntax::words::Variable;

/// Variables that a base image, a shell or the kubelet sets by itself.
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

#[derive(Clone, Debug)]
pub struct Var {
    pub name: Text,
    pub value: Text,
    pub exported: bool,
}

/// Variables by name. Cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    vars: Arc<BTreeMap<CompactString, Var>>,
    /// A source of further variables that the files do not show.
    pub unseen: Option<Doubt>,
    /// Whether variables may be set that we know nothing about, though nothing suggests any.
    pub open: bool,
}

impl Environment {
    pub fn get(&self, name: &str) -> Option<&Var> {
        self.vars.get(name)
    }

    pub fn value(&self, name: &str) -> Option<&Text> {
        self.get(name).map(|var| &var.value)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Var> {
        self.vars.values()
    }

    pub fn export(&mut self, name: Text, value: Text) {
        self.insert(Var {
            name,
            value,
            exported: true,
        });
    }

    pub fn insert(&mut self, var: Var) {
        Arc::make_mut(&mut self.vars).insert(var.name.value.clone(), var);
    }

    pub fn remove(&mut self, name: &str) {
        Arc::make_mut(&mut self.vars).remove(name);
    }

    /// What a child process gets.
    pub fn exported(&self) -> Self {
        let mut child = self.clone();
        if self.iter().any(|var| !var.exported) {
            Arc::make_mut(&mut child.vars).retain(|_, var| var.exported);
        }
        child
    }

    /// These variables, overridden by those of `top`.
    pub fn under(&self, top: &Self) -> Self {
        let mut both = Self {
            open: self.open || top.open,
            ..top.clone()
        };
        self.iter()
            .filter(|var| top.get(&var.name).is_none())
            .for_each(|var| both.insert(var.clone()));
        both
    }

    pub fn lookup(&self, name: &str) -> Variable {
        let from_a_service = name.contains("_SERVICE_") || name.ends_with("_TCP_ADDR");
        match self.value(name) {
            Some(value) => Variable::Set(value.to_string()),
            None if self.open
                || self.unseen.is_some()
                || from_a_service
                || ALWAYS_SET.contains(&name) =>
            {
                Variable::Unseen
            }
            None => Variable::Unset,
        }
    }

    /// What holds after either of two paths: a variable that differs is unknown.
    pub(super) fn merge(&mut self, other: &Self) {
        self.open |= other.open;
        self.unseen = self.unseen.take().or_else(|| other.unseen.clone());
        if Arc::ptr_eq(&self.vars, &other.vars) {
            return;
        }
        let differs = |var: &&Var| {
            self.value(&var.name).map(Text::as_str) != other.value(&var.name).map(Text::as_str)
        };
        for var in self
            .iter()
            .chain(other.iter())
            .filter(differs)
            .cloned()
            .collect::<Vec<_>>()
        {
            // `OPTS="$OPTS -x"` on one path leaves the start of the value known.
            let values = [&*self, other].map(|side| side.value(&var.name).map_or("", Text::as_str));
            let shared = values[0]
                .split(' ')
                .zip(values[1].split(' '))
                .take_while(|(a, b)| a == b && !a.contains(UNKNOWN));
            let value: String = shared.flat_map(|(word, _)| [word, " "]).collect();
            self.insert(Var {
                value: Text::new(format!("{value}{UNKNOWN}"), var.value.span),
                ..var
            });
        }
    }
}
