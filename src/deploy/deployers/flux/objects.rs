//! Finds Flux's objects among those rendered so far, and the objects to which they refer.
//!
//! A repository often describes several clusters, each with a ConfigMap of the same name. Nothing
//! says which objects share a cluster, so a reference leads to the namesake that was made from the
//! nearest files.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::deploy::{Object, Variant, VariantKind};
use crate::source::{FileId, Store, paths};
use crate::syntax::yaml::{Node, template};

/// The kinds to which Flux's objects refer.
const REFERRED_KINDS: [&str; 6] = [
    "ConfigMap",
    "Secret",
    "GitRepository",
    "OCIRepository",
    "HelmRepository",
    "HelmChart",
];

/// The kind of source that an ArtifactGenerator makes in the cluster. A reference to one leads to
/// its generator.
pub(super) const ARTIFACT: &str = "ExternalArtifact";

/// An object, and the variant that holds it.
#[derive(Clone, Copy)]
pub(super) struct Rendered<'a> {
    pub variant: &'a Variant,
    pub object: &'a Object,
}

impl Rendered<'_> {
    /// The file that it is written in and those that shaped it, each once and the outermost last.
    pub(super) fn files(self) -> Vec<FileId> {
        let mut files = vec![self.object.at.file];
        files.extend(&self.object.shaped_by);

        let mut seen = FxHashSet::default();
        files.retain(|&file| seen.insert(file));
        files
    }
}

/// Every object of the variants.
fn all(variants: &[Variant]) -> impl Iterator<Item = Rendered<'_>> {
    variants.iter().flat_map(|variant| {
        let objects = variant.objects.iter();
        objects.map(move |object| Rendered { variant, object })
    })
}

/// The objects of one kind, in whichever API group.
pub(super) fn of_kind<'a>(variants: &'a [Variant], kind: &str) -> Vec<Rendered<'a>> {
    all(variants)
        .filter(|rendered| rendered.object.kind() == kind)
        .collect()
}

/// The objects that can be referred to.
pub(super) struct Index<'a> {
    store: &'a Store,
    by_kind_and_name: FxHashMap<(&'a str, &'a str), Vec<Rendered<'a>>>,
}

impl<'a> Index<'a> {
    pub(super) fn new(store: &'a Store, variants: &'a [Variant]) -> Self {
        let mut by_kind_and_name = FxHashMap::<_, Vec<_>>::default();
        for rendered in all(variants) {
            let kind = rendered.object.kind();
            let mut keys = Vec::new();
            if REFERRED_KINDS.contains(&kind) {
                keys.extend(rendered.object.names().map(|name| (kind, name)));
            } else if kind == "ArtifactGenerator" {
                for artifact in rendered.object.spec()["artifacts"].items() {
                    keys.extend(artifact["name"].str().map(|name| (ARTIFACT, name)));
                }
            }

            for key in keys {
                by_kind_and_name.entry(key).or_default().push(rendered);
            }
        }
        Self {
            store,
            by_kind_and_name,
        }
    }

    /// The objects with this kind and name, in any namespace and cluster.
    pub(super) fn named(&self, kind: &'a str, name: &'a str) -> &[Rendered<'a>] {
        let namesakes = self.by_kind_and_name.get(&(kind, name));
        namesakes.map_or(&[], Vec::as_slice)
    }

    /// The source that a `sourceRef` or `chartRef` names. Clusters differ in the branch that they
    /// follow and seldom in the repository, so any of the nearest will do.
    pub(super) fn source(&self, referrer: Rendered, reference: &'a Node) -> Option<Rendered<'a>> {
        self.nearest(referrer, reference).first().copied()
    }

    /// The ConfigMap or Secret that a reference names, unless it is not in the files or could be
    /// any of several that differ.
    pub(super) fn data_holder(
        &self,
        referrer: Rendered,
        reference: &'a Node,
    ) -> Option<&'a Object> {
        let nearest = self.nearest(referrer, reference);
        let (first, others) = nearest.split_first()?;

        let mut others = others.iter();
        if others.all(|other| data(other.object).eq(data(first.object))) {
            Some(first.object)
        } else {
            None
        }
    }

    /// The objects that fit a reference's `kind`, `name` and `namespace`, and are nearest.
    fn nearest(&self, referrer: Rendered, reference: &'a Node) -> Vec<Rendered<'a>> {
        let (Some(kind), Some(name)) = (reference["kind"].str(), reference["name"].str()) else {
            return Vec::new();
        };
        let namespace = reference["namespace"].str().or(referrer.object.namespace());

        let mut candidates = self.named(kind, name).to_vec();
        candidates.retain(|candidate| may_be_in(candidate.object, namespace));

        // The loose files of all clusters are one variant, so sharing that proves nothing.
        let is_built_together = |candidate: &Rendered| {
            std::ptr::eq(candidate.variant, referrer.variant)
                && referrer.variant.kind != VariantKind::Plain
        };
        if candidates.iter().any(is_built_together) {
            candidates.retain(is_built_together);
        }

        // Among copies of one object, it does not matter which is nearest.
        let mut pairs = candidates.array_windows();
        if pairs.all(|[a, b]| a.object.node == b.object.node) {
            return candidates;
        }
        let referrer_files = referrer.files();
        paths::best_by(candidates, |candidate| {
            self.nearness(&referrer_files, &candidate.files())
        })
    }

    /// Adds up how much of each referrer's folder some file of the candidate shares.
    fn nearness(&self, referrer_files: &[FileId], candidate_files: &[FileId]) -> usize {
        let mut total = 0;
        for &referrer_file in referrer_files {
            let folder = self.store.folder(referrer_file);
            let depths = candidate_files
                .iter()
                .map(|&file| paths::shared_depth(folder, self.store.folder(file)));
            total += depths.max().unwrap_or(0);
        }
        total
    }
}

/// Whether an object may end up in a namespace. One that names none goes wherever it is applied.
fn may_be_in(object: &Object, namespace: Option<&str>) -> bool {
    let (Some(actual), Some(wanted)) = (object.namespace(), namespace) else {
        return true;
    };
    actual == wanted || template::has_placeholder(actual) || template::has_placeholder(wanted)
}

/// The keys and values of a ConfigMap or Secret, without their places.
fn data(object: &Object) -> impl Iterator<Item = (&str, Option<&str>)> {
    let entries = object.node["data"].entries().iter();
    entries.map(|entry| (entry.key.as_str(), entry.value.str()))
}

/// Whether SOPS has encrypted a value, which Flux decrypts in the cluster.
pub(super) fn is_encrypted(value: &str) -> bool {
    value.starts_with("ENC[")
}
