//! Copes with YAML that a template engine, a pipeline or a build has yet to fill in.
//!
//! Such text is often not valid YAML. Masking hides the unfilled parts from the parser without
//! moving any offset, so that spans still point into the original.

mod actions;
mod filler;
mod maven;
mod placeholders;

pub(crate) use actions::{Masked, mask_actions};
pub(super) use filler::restore;
pub(crate) use maven::{mask_maven_tokens, maven_tokens};
pub(crate) use placeholders::{blank_placeholders, has_placeholder};
