//! `--fix`: edits to the user's own files, which are tried in memory before any is written.

mod applied;
mod attempt;
mod attributes;
mod bundle;
mod change;
mod damage;
mod diff;
mod draft;
mod edit;
mod editable;
mod encoding;
mod grace;
mod guard;
mod plan;
mod screen;
mod setting;
mod style;
mod yaml;

pub use self::attempt::{Fixed, Fixer};
pub use self::diff::Differ;
pub use self::draft::edits_for;
pub use self::edit::Edit;
pub use self::encoding::encode_like;
