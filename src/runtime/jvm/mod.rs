//! Apps on the JVM.

pub mod code;
pub(super) mod command_line;
mod config;
pub(super) mod quarkus;
pub(super) mod spring;
