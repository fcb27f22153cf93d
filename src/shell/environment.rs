//! The variables of a shell or a process, and how complete our knowledge of them is.

use std::collections::BTreeSet;

use super::variable_set::{Letters, Var, VariableSet};
use crate::source::{Doubt, Span, Text, UNKNOWN, paths};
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

/// A set of variables. It is cheap to clone, because clones share them until one is changed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Environment {
    vars: VariableSet,
    /// Further sets of exported variables, each of which hides those before it and is hidden by
    /// `vars`. They are never copied, since many containers may import one large ConfigMap.
    imports: Vec<VariableSet>,
    /// A source of further variables that the files name but do not show, such as a Secret.
    pub unseen: Option<Doubt>,
    /// Whether further variables may be set though the files name no source of them, as when the
    /// base image is not known.
    pub open: bool,
}

impl Environment {
    pub(crate) fn get(&self, name: &str) -> Option<&Var> {
        self.layers().rev().find_map(|layer| layer.get(name))
    }

    /// Iterates over the sets of variables, of which a later one hides an earlier one.
    fn layers(&self) -> impl DoubleEndedIterator<Item = &VariableSet> {
        self.imports.iter().chain([&self.vars])
    }

    /// Adds the variables of `source`, which are all exported, without copying them. They override
    /// earlier imports, but not a variable that is set by itself.
    pub(crate) fn import(&mut self, source: &Self) {
        self.imports.extend(source.layers().cloned());
    }

    /// Does as [`Self::import`], and gives all their names and values one place.
    pub(crate) fn import_shown_at(&mut self, source: &Self, at: Span) {
        let layers = source.layers().map(|layer| layer.shown_at(at));
        self.imports.extend(layers);
    }

    pub(crate) fn value(&self, name: &str) -> Option<&Text> {
        self.get(name).map(|var| &var.value)
    }

    /// Returns the variables in the order of their names.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Var> {
        self.named(self.layers().flat_map(VariableSet::names).collect())
    }

    /// Does as [`Self::iter`] for the names that pass a test. Prefer this and the two searches
    /// below, whose cost does not grow with a ConfigMap that many containers import.
    pub(crate) fn with_names(&self, test: fn(&str) -> bool) -> impl Iterator<Item = &Var> {
        let names = self.layers().flat_map(|layer| layer.names_where(test));
        self.named(names.collect())
    }

    /// Does as [`Self::iter`] for the names that have these letters.
    pub(crate) fn spelled(&self, letters: &Letters) -> impl Iterator<Item = &Var> {
        let mut names = BTreeSet::new();
        for layer in self.layers() {
            let sorted = layer.names_from(letters);
            names.extend(sorted.map_while(|(found, name)| (found == letters).then_some(name)));
        }
        self.named(names)
    }

    /// Does as [`Self::iter`] for the names whose letters start with one of the prefixes.
    pub(crate) fn starting_with(&self, prefixes: &[Letters]) -> impl Iterator<Item = &Var> {
        let mut names = BTreeSet::new();
        for layer in self.layers() {
            for prefix in prefixes {
                let sorted = layer.names_from(prefix);
                let matching = sorted.take_while(|(found, _)| found.starts_with(prefix));
                names.extend(matching.map(|(_, name)| name));
            }
        }
        self.named(names)
    }

    fn named(&self, names: BTreeSet<impl AsRef<str>>) -> impl Iterator<Item = &Var> {
        names.into_iter().filter_map(|name| self.get(name.as_ref()))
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
        self.vars.insert(var);
    }

    pub(crate) fn remove(&mut self, name: &str) {
        for layer in self.imports.iter_mut().chain([&mut self.vars]) {
            layer.remove(name);
        }
    }

    /// Returns the environment that a child process gets.
    pub(crate) fn exported(&self) -> Self {
        let mut child = self.clone();
        for var in self.vars.vars().filter(|var| !var.exported) {
            child.remove(&var.name);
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
    /// unknown from the first word on which the paths disagree. One that is either empty or a wrapper
    /// such as `gosu app` keeps the wrapper, since the same program runs either way.
    pub(super) fn merge(&mut self, other: &Self, is_wrapper: impl Fn(&Text) -> bool) {
        self.open |= other.open;
        if self.unseen.is_none() {
            self.unseen.clone_from(&other.unseen);
        }

        // A set that the paths still share is one that neither has changed.
        let mut changed = Vec::new();
        for (ours, theirs) in self.layers().rev().zip(other.layers().rev()) {
            if !ours.is_shared_with(theirs) {
                changed.extend(ours.vars().chain(theirs.vars()));
            }
        }

        let mut disputed = Vec::new();
        for var in changed {
            let here = self.value(&var.name).map(Text::as_str);
            let there = other.value(&var.name).map(Text::as_str);
            if here != there {
                let value = match (here.unwrap_or(""), there.unwrap_or("")) {
                    ("", only) | (only, "") if is_wrapper(&Text::new(only, var.value.span)) => {
                        only.to_owned()
                    }
                    (here, there) => merge_values(here, there),
                };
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
/// Of two paths to one program, as in `java` and `$JAVA_HOME/bin/java`, the name is kept.
fn merge_values(first: &str, second: &str) -> String {
    let name = paths::name(first);
    let are_single_words = !first.contains(' ') && !second.contains(' ');
    if are_single_words && !name.is_empty() && name == paths::name(second) {
        return format!("{UNKNOWN}/{name}");
    }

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

#[cfg(test)]
mod tests {
    use super::*;

    fn environment(variables: &[(&str, &str)]) -> Environment {
        let mut environment = Environment::default();
        for &(name, value) in variables {
            let text = |text| Text::new(text, Span::NOWHERE);
            environment.export(text(name), text(value));
        }
        environment
    }

    fn listed(environment: &Environment) -> String {
        let variables = environment.iter();
        variables
            .map(|var| format!("{}={} ", var.name, var.value))
            .collect()
    }

    #[test]
    fn an_import_hides_earlier_imports_and_can_be_changed_alone() {
        let shared = environment(&[("A", "1"), ("B", "1"), ("D", "1")]);
        let mut container = environment(&[("B", "3")]);
        container.import(&shared);
        container.import(&environment(&[("A", "2"), ("C", "2")]));
        assert_eq!(listed(&container), "A=2 B=3 C=2 D=1 ");

        container.remove("B");

        assert_eq!(listed(&container), "A=2 C=2 D=1 ");
        assert_eq!(listed(&shared), "A=1 B=1 D=1 ");
    }

    #[test]
    fn searches_see_imports_and_later_changes() {
        let mut container = environment(&[("SERVER_PORT", "1"), ("SERVERS", "1")]);
        container.import(&environment(&[("server.port", "2"), ("SERVER_PORT", "2")]));
        let port = Letters::of("server.port");
        let ends_in_port: fn(&str) -> bool = |name| name.ends_with("PORT");
        assert_eq!(container.spelled(&port).count(), 2);
        assert_eq!(container.starting_with(&[Letters::of("server")]).count(), 3);
        assert_eq!(container.with_names(ends_in_port).count(), 1);

        let text = |text| Text::new(text, Span::NOWHERE);
        container.export(text("SERVERPORT"), text("3"));

        let values: String = container.spelled(&port).map(|var| &*var.value).collect();
        assert_eq!(values, "312");
        assert_eq!(container.with_names(ends_in_port).count(), 2);
    }
}
