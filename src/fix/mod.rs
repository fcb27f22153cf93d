//! `--fix`: edits to the user's own files, which are tried in memory before any is written.

mod applied;
mod attempt;
mod damage;
mod diff;
mod edit;
mod encoding;
mod plan;
mod setting;
mod yaml;

use self::applied::Applied;
pub use self::attempt::{Fixed, Fixer};
pub use self::diff::diff;
pub use self::edit::Edit;
pub use self::encoding::encode_like;
pub use self::plan::edits_for;
