//! Tests of the real binary, on scratch projects.

#![expect(clippy::unwrap_used, reason = "a failing test should panic")]

mod bad_input;
mod cases;
mod fixes;
mod layers;
mod options;
mod pages;
mod project;
mod random;
mod recordings;
mod reports;
mod spring;
#[path = "../support/mod.rs"]
mod support;
mod tools;
