//! What is deployed: the objects that plain files, kustomizations and charts give.
//!
//! The `deployers` say what is deployed, each as a `Deployment`. The `plan` settles which of those
//! count, and so which variants exist. The renderers (`manifest`, `kustomize` and `helm`) build
//! what the plan names, and decide nothing. [`load`] plans and renders in turn, in the order of the
//! `schedule`, until nothing changes.

mod checkouts;
pub(crate) mod custom;
mod deployers;
mod deployment;
mod environments;
pub(crate) mod helm;
mod inflation;
mod inventory;
pub(crate) mod kinds;
mod kustomize;
mod limits;
mod load;
mod manifest;
mod naming;
mod object;
mod piped;
mod plan;
mod post_render;
mod renderer;
mod schedule;
#[cfg(test)]
mod tests;
mod variant;

pub(crate) use load::{Deployed, Request, load};
pub(crate) use object::Object;
pub(crate) use variant::{Variant, VariantKind};
