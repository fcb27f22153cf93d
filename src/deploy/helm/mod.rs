//! Charts, which are rendered by the real `helm template`.
//!
//! Nothing here runs a program. A release becomes a [`Job`], which is plain data, and the
//! workspace's [`Runner`] carries it out.

mod catalog;
mod chart;
mod charts;
mod complaints;
mod job;
mod offered_value;
mod origin;
mod probe;
mod release;
mod rendering;
mod runner;
mod search;
mod value_reference;

pub(super) use self::catalog::Catalog;
pub(super) use self::chart::Chart;
pub use self::charts::Charts;
pub use self::origin::Origin;
pub use self::probe::{Probe, SchemaValues};
pub(super) use self::release::Release;
pub use self::runner::{Content, Failure, Job, JobFile, Rendered, Runner};
