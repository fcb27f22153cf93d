//! Will this rollout drop requests? The command line is the interface; this library may change freely.
//!
//! The modules are listed in the order in which data flows, and none uses a later one.

pub mod source;

pub mod syntax;

pub mod context;

pub mod shell;

pub mod deploy;

pub mod kubernetes;

pub mod build;

pub mod image;

pub mod link;

pub mod scan;

pub mod runtime;

pub mod model;

pub mod rules;

pub mod lint;

pub mod policy;

pub mod group;

pub mod fix;

pub mod workspace;

pub mod report;

pub mod verify;

pub mod cli;
