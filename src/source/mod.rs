//! Files, places in them, and values that know their place.

mod change;
mod discover;
mod fact;
mod kind;
pub mod paths;
mod redact;
mod secrets;
mod span;
mod store;

pub use change::{Change, Literal};
pub use discover::{Scope, ScopeError, discover};
pub use fact::{Doubt, Fact, Label, Phrase, Seconds};
pub use kind::FileKind;
pub use redact::{harmless, mask_secrets, printable};
pub use span::{FileId, Locator, Span, Text, UNKNOWN};
pub use store::{MANIFEST_LIMIT, Position, STDIN, Store, decode};
