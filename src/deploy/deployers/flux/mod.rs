//! What Flux deploys: the folders of its Kustomizations, and the charts of its HelmReleases.

mod artifact;
mod chart;
mod envsubst;
pub(super) mod helm_release;
pub(super) mod kustomization;
mod objects;
mod patches;
mod post_build;
mod problems;
mod repository;
mod values;

pub(in crate::deploy) use post_build::substitute;
