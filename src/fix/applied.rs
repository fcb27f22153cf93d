//! The record of a fix that was made, by which it can be blamed for what goes wrong.

use super::edit::Edit;
use crate::policy::baseline::Identity;
use crate::source::FileId;

/// A fix that has been applied in memory.
pub(super) struct Applied {
    /// The finding that it is meant to clear.
    pub identity: Identity,
    /// Whether the user is shown that finding, as opposed to one that shares its cause.
    pub is_reported: bool,
    pub edits: Vec<Edit>,
}

impl Applied {
    /// Its edits to one file.
    pub(super) fn edits_in(&self, file: FileId) -> impl Iterator<Item = &Edit> {
        self.edits.iter().filter(move |edit| edit.at.file == file)
    }
}
