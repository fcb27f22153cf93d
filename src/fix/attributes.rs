//! Reads from `.gitattributes` whether a file is generated.

use crate::source::{FileId, Store, paths};

/// The attributes with which GitHub and GitLab are told that a tool writes a file.
const GENERATED_ATTRIBUTES: [&str; 2] = ["linguist-generated", "gitlab-generated"];

/// Whether a `.gitattributes` marks a file as generated.
pub(super) fn mark_as_generated(store: &Store, file: FileId) -> bool {
    // The nearest folder decides, and within its file the last line.
    let mark = paths::ancestors(store.folder(file)).find_map(|folder| {
        let attributes = store.text(store.find_in(folder, ".gitattributes")?);
        let relative_path = paths::below(store.path(file), folder)?;
        let mut lines = attributes.lines().rev();
        lines.find_map(|line| mark_set_by(line, relative_path))
    });
    mark == Some(true)
}

/// Whether a line sets or clears the mark of a path from its folder. `None` if it does neither.
fn mark_set_by(line: &str, relative_path: &str) -> Option<bool> {
    let mut words = line.split_whitespace();
    let pattern = words.next()?;
    let is_set = words.rev().find_map(state_of_mark)?;

    // A pattern with no slash is for the file's name, at any depth.
    let is_match = if pattern.contains('/') {
        // With a slash in front, a leading `**/` may also stand for no folder.
        let pattern = format!("/{}", pattern.trim_start_matches('/'));
        paths::matches_glob(&pattern, &format!("/{relative_path}"))
    } else {
        paths::matches_glob(pattern, paths::name(relative_path))
    };
    is_match.then_some(is_set)
}

/// Reads `name`, `name=value`, `-name` or `!name`. `None` if it is another attribute.
fn state_of_mark(word: &str) -> Option<bool> {
    let (name, value) = word.split_once('=').unwrap_or((word, "true"));
    if !GENERATED_ATTRIBUTES.contains(&name.trim_start_matches(['-', '!'])) {
        return None;
    }
    Some(!name.starts_with(['-', '!']) && value != "false")
}
