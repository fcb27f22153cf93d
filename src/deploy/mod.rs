//! What is deployed: objects from plain files, overlays and charts.

pub mod helm;
pub mod kinds;
mod kustomize;
mod manifest;
mod object;
mod overrides;
mod variant;

pub use object::Object;
pub use variant::Variant;
