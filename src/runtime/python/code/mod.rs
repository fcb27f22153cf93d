//! Reads the Python source of an app: which files a process loads, what their names and
//! expressions stand for, and which code runs. Nothing here knows about servers or signals.

mod evaluator;
mod file_set;
mod files;
mod imports;
mod names;
mod reach;
mod search_path;
mod site;
mod startup;

pub(super) use evaluator::{Value, is_fallback, seconds_of};
pub(super) use files::{Code, Entry};
pub(super) use reach::Reach;
pub(super) use search_path::{Location, SearchPath, project_folders};
pub(super) use site::Site;
