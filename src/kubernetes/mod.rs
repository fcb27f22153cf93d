//! What is deployed: objects from plain files, overlays and charts, described as workloads.

mod cluster;
mod container;
mod fields;
pub mod helm;
mod hook;
mod kinds;
pub mod kustomize;
mod manifest;
mod mesh;
mod object;
mod overrides;
mod rollout;
mod routing;
mod workload;

pub use cluster::{Cluster, Variant};
pub use container::{Container, Mount, Probe, ProbeKind, Request};
pub use fields::{GRACE, Misplaced};
pub use hook::{Handler, PreStop};
pub use kinds::Role;
pub use mesh::{Mesh, MeshKind};
pub use object::Object;
pub use rollout::Outage;
pub use routing::{Balancer, Traffic};
pub use workload::Workload;
