//! What the test targets `cases` and `lint` share.

#![allow(dead_code, reason = "each test target uses only a part of this module")]

pub(crate) mod archive;
pub(crate) mod case;
pub(crate) mod encoding;
pub(crate) mod project;
pub(crate) mod report;
