//! Files, places in them, and values that know their place.

mod change;
mod commands;
mod disk;
mod fact;
mod file;
mod kind;
pub mod paths;
mod position;
mod redact;
mod scope;
mod secrets;
mod span;
mod store;

pub use change::{Aim, Change, Literal, ValueSlot};
pub use disk::Disk;
pub use fact::{Doubt, Fact, Label, Phrase, Seconds};
pub use file::{File, MANIFEST_LIMIT, STDIN, SizeLimit, decode};
pub use kind::FileKind;
pub use position::Position;
pub use redact::{harmless, mask_command, mask_commands, mask_secrets, printable};
pub use scope::Scope;
pub use span::{FileId, Locator, Span, Text, UNKNOWN};
pub use store::{LinkFault, Listing, Store, Symlink, UnfollowedLink};
