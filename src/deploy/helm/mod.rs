//! Charts, which are rendered by the real `helm template`.
//!
//! Nothing here runs a program. A release becomes a [`Job`], which is plain data, and the
//! workspace's [`Runner`] carries it out.

mod catalog;
mod chart;
mod charts;
mod complaints;
mod hook_value;
mod job;
mod origin;
mod release;
mod rendering;
mod runner;
mod search;
mod value_reference;

pub(super) use self::catalog::Catalog;
pub(super) use self::chart::Chart;
pub use self::charts::Charts;
pub use self::origin::Origin;
pub(super) use self::release::Release;
pub use self::runner::{Content, Failure, Job, JobFile, Rendered, Runner};
