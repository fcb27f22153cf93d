//! Tests of the real binary, on scratch projects.

#![expect(clippy::unwrap_used, reason = "a failing test should panic")]

mod cases;
mod pages;
mod project;
mod recordings;
mod spring;
