//! Several files in one text, each written whole or as edits to another file.
//!
//! The top of `tests/cases/main.rs` explains the format.

use std::collections::BTreeMap;

/// The text of each file of a project, by its path.
pub(crate) type Files = BTreeMap<String, String>;

/// The line that starts each edit.
const EDIT_MARK: &str = "@@";

/// A text with a header, and then any number of `-- TITLE --` sections.
pub(crate) struct Archive<'a> {
    /// The lines before the first section.
    pub(crate) header: Vec<&'a str>,
    sections: Vec<Section<'a>>,
}

/// A `-- TITLE --` line and the lines under it.
struct Section<'a> {
    title: &'a str,
    lines: Vec<&'a str>,
}

impl<'a> Archive<'a> {
    pub(crate) fn parse(text: &'a str) -> Self {
        let mut header = Vec::new();
        let mut sections: Vec<Section> = Vec::new();

        for line in text.lines() {
            if let Some(title) = section_title(line) {
                let lines = Vec::new();
                sections.push(Section { title, lines });
            } else if let Some(section) = sections.last_mut() {
                section.lines.push(line);
            } else {
                header.push(line);
            }
        }
        Self { header, sections }
    }

    /// Returns the files that the sections describe. Edits and copies start from `originals`.
    pub(crate) fn files(&self, originals: &Files) -> Files {
        let mut files = Files::new();
        for section in &self.sections {
            let (path, text) = section.file(originals);
            let earlier = files.insert(path.to_owned(), text);
            assert!(earlier.is_none(), "{path} is given twice");
        }
        files
    }
}

impl Section<'_> {
    /// Returns the path and the text of the file that this section describes.
    fn file(&self, originals: &Files) -> (&str, String) {
        let (path, original) = if let Some(path) = self.title.strip_suffix(", edited") {
            (path, path)
        } else if let Some(paths) = self.title.split_once(", from ") {
            paths
        } else {
            return (self.title, join_lines(&self.lines));
        };

        let Some(original) = originals.get(original) else {
            panic!("`-- {} --` starts from no known file", self.title);
        };
        let mut lines: Vec<&str> = original.lines().collect();
        for edit in self.lines.split(|line| *line == EDIT_MARK) {
            if !edit.is_empty() {
                apply_edit(&mut lines, edit);
            }
        }
        (path, join_lines(&lines))
    }
}

fn section_title(line: &str) -> Option<&str> {
    line.strip_prefix("-- ")?.strip_suffix(" --")
}

fn join_lines(lines: &[&str]) -> String {
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}

/// Applies one edit, which is written like a hunk of a diff and must fit in exactly one place.
fn apply_edit<'a>(lines: &mut Vec<&'a str>, edit: &[&'a str]) {
    let mut old = Vec::new();
    let mut new = Vec::new();
    for line in edit {
        match line.split_at_checked(1) {
            Some(("-", removed)) => old.push(removed),
            Some(("+", added)) => new.push(added),
            Some((" ", kept)) => {
                old.push(kept);
                new.push(kept);
            }
            _ => panic!("a line of an edit must start with `-`, `+` or a space: `{line}`"),
        }
    }

    let starts: Vec<usize> = (0..lines.len())
        .filter(|&start| lines[start..].starts_with(&old))
        .collect();
    let [start] = starts[..] else {
        panic!(
            "this edit must fit in one place, and fits in {}:\n{}",
            starts.len(),
            join_lines(edit)
        );
    };
    lines.splice(start..start + old.len(), new);
}
