//! Links an image to a module or a Dockerfile whose name differs by a prefix or a suffix.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::conventions::{is_common_word, is_companion_word, means_front_end};
use super::deployed_image::DeployedImage;
use super::names::{Candidate, NameIndex, Namesakes};
use super::reason::{Link, LinkReason};
use crate::source::names::normalised;
use crate::source::{nearby_by_key, paths};

/// Looks names up loosely, among the modules and Dockerfiles that no image has claimed.
pub(super) struct SimilarNames<'n, 'a> {
    index: &'n NameIndex<'n, 'a>,
    by_name: FxHashMap<&'n str, Namesakes<'a>>,
    /// The same candidates, by each [`shortened`] form of their names.
    by_shortened_name: FxHashMap<&'n str, Namesakes<'a>>,
    /// The normalised names of the Git repositories.
    repository_names: Vec<String>,
}

impl<'n, 'a> SimilarNames<'n, 'a> {
    /// Indexes all but what lies in the `claimed` folders, which better evidence has linked.
    pub(super) fn new(index: &'n NameIndex<'n, 'a>, claimed: &FxHashSet<&str>) -> Self {
        let store = index.sources.store();
        let mut named = Vec::new();
        let mut shortened_names = Vec::new();

        for (name, candidate) in index.entries() {
            let folder = candidate.folder(store);
            if !claimed.contains(folder) {
                named.push((name, folder, candidate));
                let parts = shortened(name).into_iter();
                shortened_names.extend(parts.map(|part| (part, folder, candidate)));
            }
        }

        let repositories = store.repositories();
        Self {
            index,
            repository_names: Vec::from_iter(repositories.iter().map(|one| normalised(&one.name))),
            by_name: nearby_by_key(named),
            by_shortened_name: nearby_by_key(shortened_names),
        }
    }

    /// Links an image by a similar name. One whose name is a placeholder goes by its workload's
    /// name, which is a guess already and so has to match exactly.
    pub(super) fn link(&self, image: &DeployedImage) -> Option<Link<'a>> {
        let name = normalised(&image.identity());
        let (candidates, evidence) = match image.name {
            Some(_) => (self.similar_to(&name)?, LinkReason::SimilarName),
            None => (self.by_name.get(name.as_str())?, LinkReason::WorkloadName),
        };

        let source = self.index.choose(image, candidates)?;
        // `orders-ui` is not built from the back end `orders`.
        let is_front_end = name.rsplit('-').next().is_some_and(means_front_end);
        if is_front_end && source.is_back_end(self.index.sources.store()) {
            return None;
        }
        Some(image.inferred_link(source, evidence))
    }

    /// Links an image that has the name of a repository to the Dockerfile in that one which has the
    /// container's name, or else is called `server`.
    pub(super) fn link_to_server(&self, image: &DeployedImage) -> Option<Link<'a>> {
        let store = self.index.sources.store();
        let repository = image.namesake_repository(store)?;
        let mut names = [image.container.name.as_str(), "server"].into_iter();
        let source = names.find_map(|name| {
            let source = self.index.choose(image, self.by_name.get(name)?)?;
            source.dockerfile().map(|_| source)
        })?;

        let is_inside = paths::is_within(source.folder(store)?, &repository);
        is_inside.then(|| image.inferred_link(source, LinkReason::RepositoryName))
    }

    /// Finds what has a longer name, as `orders-service` is for `orders`. Failing that, it finds
    /// what has the longest shorter one, as `orders` is for `shop-orders`.
    fn similar_to(&self, name: &str) -> Option<&Namesakes<'a>> {
        if let Some(longer) = self.by_shortened_name.get(name) {
            return Some(longer);
        }

        // In the repository `shop`, every image may start with that word, so the rest tells more.
        let mut parts = shortened(name);
        parts.sort_by_key(|part| self.repository_names.iter().any(|name| name == part));
        self.part_of_repository(name)
            .or_else(|| parts.into_iter().find_map(|part| self.by_name.get(part)))
    }

    /// Finds the Dockerfile `server` for `shop-server` in the repository `shop`. After that name,
    /// even a common word identifies an image.
    fn part_of_repository(&self, name: &str) -> Option<&Namesakes<'a>> {
        let mut repositories = self.repository_names.iter();
        let rest = repositories.find_map(|one| name.strip_prefix(one)?.strip_prefix('-'))?;
        let namesakes = self.by_name.get(rest)?;
        let mut candidates = namesakes.all();
        let has_dockerfile = candidates.any(|one| matches!(one, Candidate::Dockerfile(_)));
        has_dockerfile.then_some(namesakes)
    }
}

/// Returns what is left of a name without one or more words at one end, longest first.
fn shortened(name: &str) -> Vec<&str> {
    // `orders-mock` is something other than `orders`, so such a last word has to stay.
    let keeps_last_word = name.rsplit('-').next().is_some_and(is_companion_word);

    let mut parts = Vec::new();
    for (dash, _) in name.match_indices('-') {
        if !keeps_last_word {
            parts.extend(name.get(..dash));
        }
        parts.extend(name.get(dash + 1..));
    }

    // A single letter or a common word would match unrelated modules.
    parts.retain(|part| part.len() > 1 && !is_common_word(part));
    parts.sort_by_key(|part| Reverse(part.len()));
    parts
}
