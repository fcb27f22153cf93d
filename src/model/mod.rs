//! Everything that rules may read: each container with its image, launch chain, app and budget.
//!
//! The model holds typed facts and faults. It neither judges nor words them; rules do.

mod budget;
mod container;
mod exec_probe;
mod headroom;
mod hook;
mod modeller;
mod pod;
mod probes;
mod proxy;

pub use budget::Budget;
pub use container::{ContainerModel, HookSlot, ImageModel};
pub use headroom::{GraceSlot, Headroom};
pub use hook::{Hook, HookDefect, HookFault, MeantCommand};
pub use modeller::Modeller;
pub use pod::{Pod, PodContainer};
pub use probes::ProbeRequest;
pub use proxy::Proxy;
