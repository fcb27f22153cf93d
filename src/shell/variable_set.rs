//! One set of variables, which many containers may share, and the searches in it that need not
//! look at each variable.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use compact_str::CompactString;

use crate::source::{Memo, Span, Text};

/// One variable that the files set.
#[derive(Clone, Debug)]
pub(crate) struct Var {
    pub name: Text,
    pub value: Text,
    /// Whether child processes get the variable too.
    pub exported: bool,
}

/// The letters and digits of a name, in lower case. Frameworks take many spellings of one setting,
/// and all of them have these in common.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Letters(Vec<u8>);

impl Letters {
    pub(crate) fn of(name: &str) -> Self {
        let mut letters = name.as_bytes().to_ascii_lowercase();
        letters.retain(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
        Self(letters)
    }

    pub(crate) fn starts_with(&self, prefix: &Self) -> bool {
        self.0.starts_with(&prefix.0)
    }
}

/// Variables by their names. Clones share them until one is changed.
#[derive(Clone, Debug, Default)]
pub(super) struct VariableSet {
    shared: Arc<Shared>,
    relocation: Option<Arc<Relocation>>,
}

/// The variables, and what searches have worked out about them.
#[derive(Debug, Default)]
struct Shared {
    by_name: BTreeMap<CompactString, Var>,
    /// The names, in the order of their letters.
    by_letters: OnceLock<Vec<(Letters, CompactString)>>,
    /// The names that each test has picked, by the address of that function.
    picked: Memo<usize, Vec<CompactString>>,
}

impl Clone for Shared {
    /// A copy is made only to be changed, so it starts with no results of searches.
    fn clone(&self) -> Self {
        Self {
            by_name: self.by_name.clone(),
            ..Self::default()
        }
    }
}

/// The one place at which a container's reports show all the variables of a set.
#[derive(Debug)]
struct Relocation {
    at: Span,
    /// A copy with that place for each time that a variable was asked for. Few ever are.
    copies: boxcar::Vec<Var>,
}

impl VariableSet {
    /// Returns the same variables, with one place for all their names and values.
    pub(super) fn shown_at(&self, at: Span) -> Self {
        let copies = boxcar::Vec::new();
        Self {
            shared: Arc::clone(&self.shared),
            relocation: Some(Arc::new(Relocation { at, copies })),
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<&Var> {
        let var = self.shared.by_name.get(name)?;
        let Some(relocation) = &self.relocation else {
            return Some(var);
        };

        let mut copy = var.clone();
        copy.name.span = relocation.at;
        copy.value.span = relocation.at;
        relocation.copies.get(relocation.copies.push(copy))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.shared.by_name.keys().map(CompactString::as_str)
    }

    pub(super) fn vars(&self) -> impl Iterator<Item = &Var> {
        self.names().filter_map(|name| self.get(name))
    }

    /// Iterates over the names with their letters, in the order of those, from `first` on.
    pub(super) fn names_from(&self, first: &Letters) -> impl Iterator<Item = (&Letters, &str)> {
        let sorted = self.shared.by_letters.get_or_init(|| {
            let names = self.names().map(|name| (Letters::of(name), name.into()));
            let mut sorted = Vec::from_iter(names);
            sorted.sort_unstable();
            sorted
        });

        let start = sorted.partition_point(|(letters, _)| letters < first);
        let rest = sorted.get(start..).unwrap_or_default();
        rest.iter().map(|(letters, name)| (letters, name.as_str()))
    }

    /// Lists the names that pass a test. Each test is run only once on a shared set.
    pub(super) fn names_where(&self, test: fn(&str) -> bool) -> Vec<CompactString> {
        self.shared.picked.get(test as usize, || {
            let names = self.names().filter(|name| test(name));
            names.map(CompactString::from).collect()
        })
    }

    /// Whether both still share their variables, which neither has then changed.
    pub(super) fn is_shared_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }

    pub(super) fn insert(&mut self, var: Var) {
        self.by_name_mut().insert(var.name.value.clone(), var);
    }

    pub(super) fn remove(&mut self, name: &str) {
        // A shared set is copied before it is changed, which most can be spared.
        if self.shared.by_name.contains_key(name) {
            self.by_name_mut().remove(name);
        }
    }

    /// Gives the variables to be changed, and drops the results of searches.
    fn by_name_mut(&mut self) -> &mut BTreeMap<CompactString, Var> {
        let shared = Arc::make_mut(&mut self.shared);
        shared.by_letters.take();
        shared.picked = Memo::default();
        &mut shared.by_name
    }
}
