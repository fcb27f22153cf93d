//! All objects, grouped by what is deployed together, and the references between them.

use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Workload, mesh, routing};
use crate::context::{Context, ProblemKind};
use crate::deploy::{Object, Variant};
use crate::source::{Store, paths};
use crate::syntax::yaml::Node;

/// An object and the index of its variant.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub variant: usize,
    pub object: &'a Object,
}

pub struct Cluster<'a> {
    store: &'a Store,
    pub variants: &'a [Variant],
    pub(super) istio_defaults: Node,
    /// Objects by the hash of a key. Whoever looks one up checks that it really matches.
    index: FxHashMap<u64, Vec<Placed<'a>>>,
}

#[derive(Hash)]
pub(super) enum Key<'a> {
    /// By kind and name, within one variant, or with `None` among those applied side by side.
    Named(Option<usize>, &'a str, &'a str),
    /// What refers to the Service or workload of this name.
    RefersTo(usize, &'a str),
    /// Services, by one label of their selector.
    Selects(usize, &'a str, &'a str),
}

impl<'a> Cluster<'a> {
    pub fn new(store: &'a Store, variants: &'a [Variant]) -> Self {
        let mut objects = variants.iter().flat_map(|variant| &variant.objects);
        let istio_defaults = objects
            .find_map(|object| mesh::istio_defaults(store, object))
            .unwrap_or_default();
        let mut cluster = Self {
            store,
            variants,
            istio_defaults,
            index: FxHashMap::default(),
        };
        let mut label_uses = FxHashMap::<_, usize>::default();
        for entry in cluster
            .objects()
            .flat_map(|placed| routing::selector(placed.object))
        {
            *label_uses
                .entry((entry.key.as_str(), entry.value.str()))
                .or_default() += 1;
        }
        for placed @ Placed { variant, object } in cluster.objects() {
            let shared = (!variants[variant].is_overlay
                && matches!(
                    object.kind(),
                    "ConfigMap" | "Secret" | "Namespace" | "Gateway"
                ))
            .then_some(None);
            let scopes = || shared.into_iter().chain([Some(variant)]);
            let named = object
                .names()
                .flat_map(|name| scopes().map(move |scope| Key::Named(scope, object.kind(), name)));
            let referring = routing::referents(object)
                .into_iter()
                .map(|name| Key::RefersTo(variant, name));
            // The rarest label keeps each list short, however many Services share the others.
            let labels = routing::selector(object)
                .iter()
                .map(|entry| (entry.key.as_str(), entry.value.str()));
            let rarest = labels
                .min_by_key(|label| label_uses[label])
                .map(|(key, value)| Key::Selects(variant, key, value.unwrap_or("")));
            for key in named.chain(referring).chain(rarest) {
                let list = cluster
                    .index
                    .entry(FxBuildHasher.hash_one(key))
                    .or_default();
                if list
                    .last()
                    .is_none_or(|last| !std::ptr::eq(last.object, object))
                {
                    list.push(placed);
                }
            }
        }
        cluster
    }

    fn objects(&self) -> impl Iterator<Item = Placed<'a>> + use<'a> {
        let variants = self.variants.iter().enumerate();
        variants.flat_map(|(variant, all)| {
            all.objects
                .iter()
                .map(move |object| Placed { variant, object })
        })
    }

    pub(super) fn lookup(
        &self,
        key: Key,
        from: Placed<'a>,
    ) -> impl Iterator<Item = &'a Object> + use<'a, '_> {
        let found = self
            .index
            .get(&FxBuildHasher.hash_one(key))
            .into_iter()
            .flatten();
        found
            .map(|placed| placed.object)
            .filter(move |object| object.shares_namespace(from.object))
    }

    /// Those of several objects that are likeliest to be deployed with `from`.
    pub(super) fn nearest(
        &self,
        from: Placed,
        objects: impl Iterator<Item = &'a Object>,
    ) -> Vec<&'a Object> {
        let here = self.home_of(from);
        paths::best_by(objects, |object| {
            let place = object.shaped_by.first().copied().unwrap_or(object.at.file);
            let together = object.at.file == from.object.at.file;
            (
                object.affixes == from.object.affixes,
                together,
                paths::shared_depth(self.store.path(place), here),
                object.namespace() == from.object.namespace(),
            )
        })
    }

    pub(super) fn home_of(&self, placed: Placed) -> &'a str {
        self.variants[placed.variant]
            .home
            .as_deref()
            .unwrap_or_else(|| self.store.folder(placed.object.at.file))
    }

    /// The objects that a name may mean: more than one if nothing decides between them.
    pub fn find(&self, from: Placed<'a>, kind: &str, name: &str) -> Vec<&'a Object> {
        let within = |scope| {
            let found = self.lookup(Key::Named(scope, kind, name), from);
            self.nearest(
                from,
                found.filter(|object| {
                    object.kind() == kind && object.names().any(|own| own == name)
                }),
            )
        };
        Some(within(Some(from.variant)))
            .filter(|own| !own.is_empty())
            .unwrap_or_else(|| within(None))
    }

    pub(super) fn find_in_namespace(
        &self,
        from: Placed<'a>,
        kind: &str,
        name: &str,
        namespace: &str,
    ) -> Vec<&'a Object> {
        let keys = [Some(from.variant), None]
            .map(|scope| FxBuildHasher.hash_one(Key::Named(scope, kind, name)));
        let found = keys
            .iter()
            .filter_map(|key| self.index.get(key))
            .flatten()
            .map(|placed| placed.object);
        self.nearest(
            from,
            found.filter(|object| {
                object.kind() == kind && object.namespace().is_none_or(|own| own == namespace)
            }),
        )
    }

    /// Every workload, and how many look-alikes were passed over as patches.
    pub fn workloads(&self, context: &Context) -> (Vec<Workload<'a>>, usize) {
        let mut borrowed = FxHashSet::default();
        let mut candidates = Vec::new();
        for placed in self.objects() {
            let reference = &placed.object.spec()["workloadRef"];
            if placed.object.kind() == "HelmRelease" {
                let message = format!(
                    "HelmRelease {} was not checked: its chart is rendered in the cluster",
                    placed.object.name()
                );
                let help =
                    "render the chart with these values, and pipe the result into `gracelint - .`";
                context.complain(ProblemKind::Unavailable, placed.object.at, message, help);
            } else if let (Some(kind), Some(name)) =
                (reference["kind"].str(), reference["name"].str())
            {
                let template = self.find(placed, kind, name).first().copied();
                borrowed.extend(template.map(std::ptr::from_ref));
                candidates.push((placed, template.unwrap_or(placed.object)));
            } else if placed.object.workload_kind().is_some() {
                candidates.push((placed, placed.object));
            }
        }
        candidates.retain(|(placed, _)| !borrowed.contains(&std::ptr::from_ref(placed.object)));
        let described = candidates
            .par_iter()
            .filter_map(|&(placed, template)| Workload::describe(context, self, placed, template));
        let workloads: Vec<_> = described.collect();
        let fragments = candidates.len() - workloads.len();
        (workloads, fragments)
    }
}
