//! Links an image to a module or a Dockerfile whose name differs by a prefix or a suffix.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::deployed_image::DeployedImage;
use super::evidence::{Evidence, Link};
use super::names::{Candidate, NameIndex, normalised};

/// Words that many services share, so that alone they identify none.
const COMMON_WORDS: [&str; 12] = [
    "service", "server", "app", "src", "main", "demo", "test", "tests", "base", "core", "common",
    "docker",
];

/// Looks names up loosely, among the modules and Dockerfiles that no image has claimed.
pub(super) struct SimilarNames<'n, 'a> {
    index: &'n NameIndex<'n, 'a>,
    /// The folders that better evidence has linked to an image.
    claimed: &'n FxHashSet<&'a str>,
    /// The indexed names, by each of their [`shortened`] forms.
    longer_names: FxHashMap<&'n str, Vec<&'n str>>,
}

impl<'n, 'a> SimilarNames<'n, 'a> {
    pub(super) fn new(index: &'n NameIndex<'n, 'a>, claimed: &'n FxHashSet<&'a str>) -> Self {
        let mut longer_names = FxHashMap::<_, Vec<_>>::default();
        for name in index.names() {
            for part in shortened(name) {
                longer_names.entry(part).or_default().push(name);
            }
        }

        Self {
            index,
            claimed,
            longer_names,
        }
    }

    /// Links an image by a similar name. One whose name is a placeholder goes by its workload's
    /// name, which is a guess already and so has to match exactly.
    pub(super) fn link(&self, image: &DeployedImage) -> Option<Link<'a>> {
        let name = normalised(image.identity());
        let (candidates, evidence) = match image.name {
            Some(_) => (self.similar_to(&name), Evidence::SimilarName),
            None => (self.unclaimed(&[&name]), Evidence::WorkloadName),
        };

        let source = self.index.choose(image, &candidates)?;
        Some(image.inferred_link(source, evidence))
    }

    /// Finds what has a longer name, as `orders-service` is for `orders`. Failing that, it finds
    /// what has the longest shorter one, as `orders` is for `shop-orders`.
    fn similar_to(&self, name: &str) -> Vec<Candidate<'a>> {
        if let Some(longer_names) = self.longer_names.get(name) {
            let candidates = self.unclaimed(longer_names);
            if !candidates.is_empty() {
                return candidates;
            }
        }

        shortened(name)
            .into_iter()
            .map(|part| self.unclaimed(&[part]))
            .find(|candidates| !candidates.is_empty())
            .unwrap_or_default()
    }

    /// Returns what goes by any of these names and is not linked to an image yet.
    fn unclaimed(&self, names: &[&str]) -> Vec<Candidate<'a>> {
        let store = self.index.sources.store();
        names
            .iter()
            .flat_map(|name| self.index.named(name))
            .copied()
            .filter(|candidate| !self.claimed.contains(candidate.folder(store)))
            .collect()
    }
}

/// Returns what is left of a name without one or more words at one end, longest first.
fn shortened(name: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for (dash, _) in name.match_indices('-') {
        parts.extend(name.get(..dash));
        parts.extend(name.get(dash + 1..));
    }

    // A single letter or a common word would match unrelated modules.
    parts.retain(|part| part.len() > 1 && !COMMON_WORDS.contains(part));
    parts.sort_by_key(|part| Reverse(part.len()));
    parts
}
