//! Finds shutdown fields that the API server drops or rejects.
//!
//! `search` walks a workload for fields in the wrong place or spelling, `shape` checks the values
//! of those that are in place, and `fault` has the types in which both answer.

mod fault;
mod search;
mod shape;

pub(crate) use fault::{FieldFault, FieldHome, GRACE, Misplaced};
pub(super) use search::{misplaced, stray_containers};
pub(super) use shape::is_misshapen_hook;
