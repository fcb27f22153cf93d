//! Matches findings to the `[[ignore]]` entries of the config.
//!
//! A generated config may have an entry for each of thousands of findings, so not every pair is
//! tried. Each entry is filed under one word that its patterns require, such as `orders` for
//! `k8s/orders/*.yaml`. A finding is then tried only against the entries under the words of its
//! names and paths.

use std::path::Path;

use ignore::gitignore::Gitignore;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::rules::{Finding, Rule, Target, unused_suppression};
use crate::source::{Span, Store, paths};

/// One `[[ignore]]`. It hides the findings of its rule that match every pattern which it has.
pub(in crate::policy) struct ConfiguredIgnore {
    pub rule: &'static Rule,
    pub workload: Option<String>,
    pub namespace: Option<String>,
    pub container: Option<String>,
    pub variant: Option<String>,
    /// The pattern for a path, as it is written and as it is compiled.
    pub path: Option<(String, Gitignore)>,
    pub at: Span,
}

impl ConfiguredIgnore {
    fn matches(&self, store: &Store, finding: &Finding) -> bool {
        let names = Names::of(finding.target.as_ref());
        // The workload may be given with or without its kind.
        let is_for_workload = fits(&self.workload, names.workload)
            || fits(&self.workload, names.workload.map(paths::name));

        is_for_workload
            && fits(&self.namespace, names.namespace)
            && fits(&self.container, names.container)
            && fits(&self.variant, names.variant)
            && self.is_for_a_file_of(store, finding)
    }

    fn is_for_a_file_of(&self, store: &Store, finding: &Finding) -> bool {
        let Some((_, pattern)) = &self.path else {
            return true;
        };
        paths_of(store, finding).any(|path| {
            // The matcher panics on a path outside its folder.
            Path::new(path).starts_with(pattern.path())
                && pattern.matched_path_or_any_parents(path, false).is_ignore()
        })
    }

    /// Words that the names and paths of every finding which it matches must have.
    fn required_words(&self) -> impl Iterator<Item = &str> {
        let for_names = [
            &self.workload,
            &self.namespace,
            &self.container,
            &self.variant,
        ];
        let for_path = self.path.as_ref().map(|(written, _)| written);

        for_names
            .into_iter()
            .flatten()
            .chain(for_path)
            // The words in a class or a choice are not all required.
            .filter(|pattern| !pattern.contains(['[', '{', '\\']))
            .flat_map(|pattern| words(pattern))
            .filter(|word| !word.contains(['*', '?']))
    }
}

/// The names by which an entry can pick a finding. One that has no workload has none of them.
#[derive(Default)]
struct Names<'a> {
    workload: Option<&'a str>,
    namespace: Option<&'a str>,
    container: Option<&'a str>,
    variant: Option<&'a str>,
}

impl<'a> Names<'a> {
    fn of(target: Option<&'a Target>) -> Self {
        let Some(target) = target else {
            return Self::default();
        };
        Self {
            workload: Some(&target.workload),
            namespace: target.namespace.as_deref(),
            container: target.container.as_deref(),
            variant: target.variant.as_deref(),
        }
    }

    fn all(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let names = [self.workload, self.namespace, self.container, self.variant];
        names.into_iter().flatten()
    }
}

/// The entries of the config, and which of them have hidden a finding.
pub(super) struct ConfiguredIgnores<'a> {
    store: &'a Store,
    all: &'a [ConfiguredIgnore],
    /// The entries by the id of their rule and by their rarest required word, if they have any.
    by_word: FxHashMap<(&'a str, Option<&'a str>), Vec<&'a ConfiguredIgnore>>,
    used: FxHashSet<Span>,
}

impl<'a> ConfiguredIgnores<'a> {
    pub(super) fn new(store: &'a Store, all: &'a [ConfiguredIgnore]) -> Self {
        let mut frequencies = FxHashMap::<&str, usize>::default();
        for word in all.iter().flat_map(ConfiguredIgnore::required_words) {
            *frequencies.entry(word).or_default() += 1;
        }

        let mut by_word = FxHashMap::<_, Vec<_>>::default();
        for ignore in all {
            let words = ignore.required_words();
            let rarest = words.min_by_key(|word| frequencies.get(word));
            let key = (ignore.rule.id, rarest);
            by_word.entry(key).or_default().push(ignore);
        }

        Self {
            store,
            all,
            by_word,
            used: FxHashSet::default(),
        }
    }

    /// Whether an entry matches the finding. Each that does counts as used.
    pub(super) fn hide(&mut self, finding: &Finding) -> bool {
        if self.all.is_empty() {
            return false;
        }

        let names = Names::of(finding.target.as_ref());
        let texts = names.all().chain(paths_of(self.store, finding));
        let mut keys: FxHashSet<Option<&str>> = texts.flat_map(words).map(Some).collect();
        // An entry with no required word may match any finding.
        keys.insert(None);

        let mut is_hidden = false;
        for word in keys {
            let candidates = self.by_word.get(&(finding.rule.id, word));
            for ignore in candidates.into_iter().flatten() {
                if ignore.matches(self.store, finding) {
                    self.used.insert(ignore.at);
                    is_hidden = true;
                }
            }
        }
        is_hidden
    }

    /// A finding for each entry that has hidden nothing.
    pub(super) fn unused(&self) -> impl Iterator<Item = Finding> {
        self.all
            .iter()
            .filter(|ignore| !self.used.contains(&ignore.at))
            .map(|ignore| unused_suppression::finding(ignore.rule.id, ignore.at))
    }
}

/// Whether a name matches a pattern. With no pattern anything does, even a missing name.
fn fits(pattern: &Option<String>, name: Option<&str>) -> bool {
    match (pattern, name) {
        (None, _) => true,
        (Some(_), None) => false,
        (Some(pattern), Some(name)) => paths::wildcard(pattern, name),
    }
}

/// The paths of the files that a finding labels, and of the one that defines its workload.
fn paths_of<'a>(store: &'a Store, finding: &'a Finding) -> impl Iterator<Item = &'a str> {
    let labelled = finding.labels().map(|label| label.span);
    let definition = finding.target.as_ref().map(|target| target.at);
    labelled.chain(definition).map(|at| store.path(at.file))
}

/// Splits a name, a path or a pattern at its punctuation. A wildcard is part of its word.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(['/', '-', '_', '.', ',', ' ']);
    parts.filter(|word| !word.is_empty())
}
