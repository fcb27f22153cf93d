//! The parts that live Kubernetes objects of every kind share. The API may leave out any field.

use std::collections::BTreeMap;

use serde::Deserialize;

/// An object's `metadata`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Metadata {
    pub(super) name: String,
    pub(super) namespace: String,
    pub(super) uid: String,
    pub(super) generation: u64,
    pub(super) labels: BTreeMap<String, String>,
    pub(super) owner_references: Vec<Reference>,
    /// The deadline of a deletion: the time of the request plus the grace period.
    pub(super) deletion_timestamp: Option<String>,
    pub(super) deletion_grace_period_seconds: u64,
}

/// A pointer to another object: an owner, or the subject of an event.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Reference {
    pub(super) kind: String,
    pub(super) name: String,
    pub(super) uid: String,
    pub(super) field_path: String,
}

/// One of an object's `status.conditions`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Condition {
    pub(super) r#type: String,
    pub(super) status: String,
    pub(super) reason: String,
    pub(super) message: String,
}
