//! Finds a path of one of Flux's sources on this machine.

use super::objects::{Index, Rendered};
use crate::deploy::deployers::references;
use crate::deploy::inventory::{Inventory, Located};
use crate::source::{Text, paths};
use crate::syntax::yaml::Node;

/// The name that `flux bootstrap` gives to the source of the repository that holds Flux itself.
const BOOTSTRAP_SOURCE: &str = "flux-system";

/// The source that a `sourceRef` names.
pub(super) struct Repository<'a> {
    name: &'a str,
    /// Its address, if the object that defines it is in the files.
    url: Option<&'a str>,
    /// Whether the files show that Flux was bootstrapped from another repository.
    is_foreign: bool,
}

impl<'a> Repository<'a> {
    pub(super) fn referred_to(index: &Index<'a>, referrer: Rendered, reference: &'a Node) -> Self {
        let url = index.source(referrer, reference).and_then(url_of);

        let bootstrap_sources = index.named("GitRepository", BOOTSTRAP_SOURCE);
        let mut bootstrap_urls = bootstrap_sources.iter().copied().filter_map(url_of);
        let is_foreign = !bootstrap_sources.is_empty()
            && url.is_some_and(|url| !bootstrap_urls.any(|other| have_same_name(url, other)));

        Self {
            name: reference["name"].str().unwrap_or(""),
            url,
            is_foreign,
        }
    }

    /// Finds a path that starts at the top of the repository. If it is not here, that is reported.
    pub(super) fn locate(
        &self,
        inventory: &Inventory,
        referrer: Rendered,
        path: &Text,
    ) -> Option<Located> {
        let file = referrer.object.at.file;
        let referrer_path = inventory.context.store.path(file);

        let located = inventory.locate(file, self.url, path);
        let located = located.filter(|located| !self.is_coincidence(located, referrer_path));
        if located.is_none() {
            references::report_missing_path(inventory.context, path, &self.description());
        }
        located
    }

    /// Whether the repository of the referring file only happens to have the path. A checkout with
    /// no Git remote passes for any repository, and every one has a `./`, many a `./deploy`.
    fn is_coincidence(&self, located: &Located, referrer_path: &str) -> bool {
        let Some(url) = self.url else {
            return false;
        };
        let is_surely_ours = self.name == BOOTSTRAP_SOURCE || have_same_name(url, &located.root);
        if is_surely_ours || !paths::is_within(referrer_path, &located.root) {
            return false;
        }
        self.is_foreign || located.folder == located.root
    }

    /// What a message calls it.
    pub(super) fn description(&self) -> String {
        match self.url {
            Some(url) => references::without_credentials(url),
            None => format!("the source `{}`", self.name),
        }
    }
}

fn url_of(source: Rendered<'_>) -> Option<&str> {
    source.object.spec()["url"].str()
}

/// Whether two URLs or folders end in the same name of a repository.
fn have_same_name(first: &str, second: &str) -> bool {
    repository_name(first).eq_ignore_ascii_case(repository_name(second))
}

fn repository_name(url: &str) -> &str {
    paths::name(url.trim_end_matches('/')).trim_end_matches(".git")
}
