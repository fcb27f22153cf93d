//! What is deployed: objects from plain files, overlays and charts, described as workloads.

mod cluster;
mod container;
mod fields;
mod hook;
mod mesh;
mod rollout;
mod routing;
mod workload;

use crate::deploy::Object;
pub use crate::deploy::kinds::Role;
pub use cluster::Cluster;
pub use container::{Container, Mount, Probe, ProbeKind, Request};
pub use fields::{GRACE, Misplaced};
pub use hook::{Handler, PreStop};
pub use mesh::{Mesh, MeshKind};
pub use rollout::Outage;
pub use routing::{Balancer, Traffic};
pub use workload::Workload;
