//! Describes the objects from plain files, overlays and charts as workloads.
//!
//! There are three layers, and each uses only those before it:
//!
//! 1. `cluster` indexes the objects, and answers which one a name or a label refers to.
//! 2. The parts of a workload are read with its help: `container`, `routing`, `mesh`, `rollout`,
//!    `spot` and `fields`.
//! 3. `workload` puts the parts together, and `inventory` does so for every object that runs pods.

mod balancer;
mod cluster;
mod config_data;
mod container;
mod dump;
mod environment;
mod expansion;
mod fields;
mod hook;
mod inventory;
mod mesh;
mod mount;
mod probe;
mod references;
mod rollout;
mod routing;
mod spot;
mod values;
mod workload;

pub use crate::deploy::kinds::Role;
pub use balancer::Balancer;
pub use cluster::Cluster;
pub use container::Container;
pub use fields::{FieldFault, FieldHome, GRACE, Misplaced};
pub use hook::{Handler, PreStop};
pub use mesh::{Mesh, MeshKind};
pub use mount::Mount;
pub use probe::{Probe, ProbeKind, Request};
pub use rollout::{Outage, OutageCause};
pub use routing::Traffic;
pub use workload::Workload;
