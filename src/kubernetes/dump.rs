//! Recognises what `kubectl get -o yaml` prints, which is a cluster's state and not its manifests.

use rustc_hash::FxHashMap;

use super::cluster::{Cluster, Placed};
use crate::deploy::{Object, Variant};
use crate::source::{FileId, STDIN, Store};

/// A kind whose objects a workload makes, so that they only repeat it or its old revisions.
struct MadeKind {
    name: &'static str,
    /// The kinds of workload that make it.
    makers: &'static [&'static str],
}

const MADE_KINDS: &[MadeKind] = &[
    MadeKind {
        name: "Pod",
        makers: &[
            "ReplicaSet",
            "ReplicationController",
            "StatefulSet",
            "DaemonSet",
            "Job",
            "CloneSet",
        ],
    },
    MadeKind {
        name: "ReplicaSet",
        makers: &["Deployment", "Rollout"],
    },
    MadeKind {
        name: "ReplicationController",
        makers: &["DeploymentConfig"],
    },
    MadeKind {
        name: "Job",
        makers: &["CronJob", "ScaledJob"],
    },
    MadeKind {
        name: "Configuration",
        makers: &["Service"],
    },
];

/// What one file of the plain manifests holds.
#[derive(Default)]
struct Contents {
    /// The number of objects that an API server has printed. See [`is_live`].
    live_objects: usize,
    has_service: bool,
    has_live_service: bool,
}

/// The inputs that are dumps of a cluster.
pub(super) struct Dumps {
    by_file: FxHashMap<FileId, Contents>,
    /// Whether any input has a Service from a cluster, as when each kind is dumped to its own file.
    has_live_service: bool,
}

impl Dumps {
    /// Finds the dumps among the plain files. What a chart or an overlay puts out is never one.
    pub(super) fn find(store: &Store, variants: &[Variant]) -> Self {
        let mut by_file = FxHashMap::<FileId, Contents>::default();
        let plain = variants.iter().filter(|variant| variant.name.is_none());

        for object in plain.flat_map(|variant| &variant.objects) {
            let contents = by_file.entry(object.at.file).or_default();
            let is_live = is_live(object);
            let is_service = object.kind() == "Service" && object.group().is_empty();

            contents.live_objects += usize::from(is_live);
            contents.has_service |= is_service;
            contents.has_live_service |= is_service && is_live;
        }
        let has_live_service = by_file.values().any(|contents| contents.has_live_service);

        // A file with a single live object is most likely a manifest that began as an export. A
        // single one that is piped in comes straight from `kubectl`.
        by_file.retain(|&file, contents| match contents.live_objects {
            0 => false,
            1 => store.path(file) == STDIN,
            _ => true,
        });
        Self {
            by_file,
            has_live_service,
        }
    }

    /// Whether an object is in one of the dumps.
    pub(super) fn hold(&self, object: &Object) -> bool {
        self.by_file.contains_key(&object.at.file)
    }

    /// Whether an object is in a dump that was made without asking for Services. Every cluster has
    /// some, so their absence then says nothing about the object's traffic.
    pub(super) fn lack_services_for(&self, object: &Object) -> bool {
        let contents = self.by_file.get(&object.at.file);
        !self.has_live_service && contents.is_some_and(|contents| !contents.has_service)
    }
}

/// Whether an object has what only an API server writes.
fn is_live(object: &Object) -> bool {
    // Generators leave a `status` in manifests too, but nothing in it except zeros and empty maps.
    let mut status = object.node["status"].entries().iter();
    !object.node["metadata"]["uid"].is_null()
        || status.any(|entry| entry.value.str().is_some_and(|value| value != "0"))
}

/// Whether a workload is made by another that is among the objects. The maker is then judged in its
/// place.
pub(super) fn has_maker<'a>(cluster: &Cluster<'a>, placed: Placed<'a>) -> bool {
    let object = placed.object;
    let is_present = |kind: &str, name: &str| {
        let mut found = cluster.find(placed, kind, name).into_iter();
        found.any(|maker| maker.workload_kind().is_some())
    };

    let mut owners = object.node["metadata"]["ownerReferences"].items().iter();
    owners.any(|owner| {
        let kind = owner["kind"].str().unwrap_or("");
        let name = owner["name"].str().unwrap_or("");
        // Only an owner whose own pod template this object repeats can be judged in its place.
        if !makers_of(object.kind()).contains(&kind) {
            return false;
        }

        // A dump may have a Pod and its Deployment, and not the ReplicaSet or Job in between. That
        // one's name is its maker's plus a suffix, as in `orders-5d9c7b`.
        let stem = name.rsplit_once('-').map_or("", |(stem, _suffix)| stem);
        is_present(kind, name) || makers_of(kind).iter().any(|maker| is_present(maker, stem))
    })
}

fn makers_of(kind: &str) -> &'static [&'static str] {
    let made = MADE_KINDS.iter().find(|made| made.name == kind);
    made.map_or(&[], |made| made.makers)
}
