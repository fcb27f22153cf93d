//! Finds the release of a package in the lock file of npm, pnpm, Yarn or Bun.
//!
//! These files are large, so they are searched as text, and only if a range leaves a question open.

use super::lowest_version;
use crate::source::{FileId, Span, Store, Text, only_one, paths};
use crate::syntax::lines;

const LOCK_FILES: [&str; 4] = [
    "package-lock.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "bun.lock",
];

/// The version of a package for which a `package.json` asks with `range`. That stays the range if it
/// is exact, if it starts at or after `first`, or if no lock file says more.
pub(crate) fn installed_version(store: &Store, name: &str, range: Text, first: &[u32]) -> Text {
    let is_exact = range.starts_with(|start: char| start.is_ascii_digit()) && !range.contains('x');
    if is_exact || lowest_version(&range).is_some_and(|lowest| lowest.at_least(first)) {
        return range;
    }

    let mut folders = paths::ancestors(store.folder(range.span.file));
    let file = folders.find_map(|folder| {
        LOCK_FILES
            .iter()
            .find_map(|name| store.find_in(folder, name))
    });
    file.and_then(|file| locked_version(store, file, name))
        .unwrap_or(range)
}

/// The release of a package in a lock file, unless that has several.
fn locked_version(store: &Store, file: FileId, name: &str) -> Option<Text> {
    let mut versions: Vec<Text> = Vec::new();
    let mut is_in_entry = false;
    for (start, line) in lines(store.text(file)) {
        let entry = line.trim_start_matches([' ', '"', '\'', '/']);
        let written = if is_in_entry {
            entry.strip_prefix("version")
        } else {
            version_in_heading(entry, name)
        };

        if let Some(version) = written.and_then(leading_version) {
            is_in_entry = false;
            if versions.iter().all(|known| known.as_str() != version) {
                versions.push(Text::new(
                    version,
                    Span::new(file, start..start + line.len()),
                ));
            }
        } else {
            is_in_entry |= opens_entry(line, name);
        }
    }
    only_one(versions)
}

/// Whether a line opens an entry of npm or Yarn for a package. Its version is in a later line.
fn opens_entry(line: &str, name: &str) -> bool {
    let is_of_npm = line.split_once("node_modules/").is_some_and(|(_, rest)| {
        rest.strip_prefix(name)
            .is_some_and(|rest| rest.starts_with("\": {"))
    });
    let after_name = line.trim_start_matches('"').strip_prefix(name);
    is_of_npm || after_name.is_some_and(|rest| rest.starts_with('@'))
}

/// The text from the version on, in an entry such as pnpm's `next@14.2.1:` or Bun's
/// `next": ["next@14.2.1"`. So is one of Yarn for an exact version.
fn version_in_heading<'a>(entry: &'a str, name: &str) -> Option<&'a str> {
    let rest = entry.strip_prefix(name)?;
    let rest = match rest.strip_prefix("\": [\"") {
        Some(resolved) => resolved.strip_prefix(name)?,
        None => rest,
    };
    let version = rest.strip_prefix(['@', '/'])?;
    version
        .starts_with(|start: char| start.is_ascii_digit())
        .then_some(version)
}

/// The first version number in a text, after any punctuation.
fn leading_version(text: &str) -> Option<&str> {
    let text = text.trim_start_matches([' ', '"', ':']);
    let version = text
        .split(|letter: char| !letter.is_ascii_digit() && letter != '.')
        .next()?;
    (version.matches('.').count() == 2).then_some(version)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_lock_file_settles_a_range() {
        for (expected, name, text) in [
            (
                "14.2.1",
                "package-lock.json",
                "  \"node_modules/next\": {\n    \"version\": \"14.2.1\",\n",
            ),
            (
                "14.2.1",
                "yarn.lock",
                "next-auth@^4:\n  version \"4.0.0\"\nnext@^14.0.0:\n  version \"14.2.1\"\n",
            ),
            (
                "14.2.1",
                "yarn.lock",
                "\"next@npm:^14.0.0\":\n  version: 14.2.1\n",
            ),
            (
                "14.2.1",
                "pnpm-lock.yaml",
                "  next@14.2.1:\n  next@14.2.1(react@18.3.1):\n",
            ),
            (
                "14.2.1",
                "bun.lock",
                "    \"next\": [\"next@14.2.1\", \"\", {}],\n",
            ),
            (
                "^14.0.0",
                "pnpm-lock.yaml",
                "  /next/14.0.1:\n  /next/14.2.1:\n",
            ),
        ] {
            let path = format!("/shop/{name}");
            let store = Store::of(&[("/shop/package.json", "^14.0.0"), (&path, text)]);
            let range = store.whole(store.find("/shop/package.json").unwrap());

            let version = installed_version(&store, "next", range, &[14, 1]);
            assert_eq!(version.as_str(), expected, "{text}");
        }
    }
}
