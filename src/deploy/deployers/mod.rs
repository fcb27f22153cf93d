//! The ways of saying that something is deployed. A new one is one file and one row of the table.

mod guess;
mod loose_files;
mod options;

use super::Variant;
use super::deployment::Declaration;
use super::inventory::Inventory;

/// One way of saying that something is deployed.
#[derive(Clone)]
pub(super) struct Deployer {
    /// What `--verbose` calls it.
    pub name: &'static str,
    /// Lists all that it deploys, given the variants that have been rendered so far. It is called
    /// again whenever there are more of those, and the plan drops what it repeats.
    pub declare: fn(&Inventory, &[Variant]) -> Vec<Declaration>,
}

/// The deployers in order of precedence: the first that speaks of a source decides how it is
/// deployed. One that reads objects, as Argo CD would, belongs after the loose files that hold them
/// and before the guess.
pub(super) const DEPLOYERS: &[Deployer] = &[
    Deployer {
        name: "the options",
        declare: options::declare,
    },
    Deployer {
        name: "the loose files",
        declare: loose_files::declare,
    },
    Deployer {
        name: "a guess",
        declare: guess::declare,
    },
];
