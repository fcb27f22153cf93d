//! What is deployed: the objects that plain files, kustomizations and charts give.
//!
//! The `deployers` say what is deployed, each as a `Deployment`. The `plan` settles which of those
//! count, and so which variants exist. The renderers (`manifest`, `kustomize` and `helm`) build
//! what the plan names, and decide nothing. [`load`] runs them in turn.

mod checkouts;
mod deployers;
mod deployment;
pub mod helm;
mod inventory;
pub mod kinds;
mod kustomize;
mod load;
mod manifest;
mod object;
mod overrides;
mod plan;
mod variant;

pub use load::{Deployed, Request, load};
pub use object::Object;
pub use variant::{Variant, VariantKind};
