//! Lists the files that are evidence.
//!
//! The `ignore` crate has a walker too. This one is a little faster, above all on a small project,
//! since it uses the threads that are already running. It can also say why it skips a file, and
//! lets the config bring back one that Git ignores.

use std::fs::{self, FileType};
use std::io;
use std::path::Path;

use ignore::Match;
use ignore::gitignore::Gitignore;
use rayon::prelude::*;

use super::ignore_rules::IgnoreRules;
use super::roots;
use crate::source::{File, FileKind, Listing, Scope, Symlink, paths};

/// How deep folders may nest. The walk is recursive, so this bounds its stack.
const DEPTH_LIMIT: usize = 255;

/// Folders that tools fill with other people's files.
const TOOL_FOLDERS: [&str; 6] = [
    ".git",
    "node_modules",
    ".terraform",
    ".venv",
    ".gradle",
    ".idea",
];

/// Lists the evidence of a scope, less what Git ignores and what the config has `excluded`.
/// A path that the user names is listed even then.
pub(super) fn list(scope: &Scope, excluded: &Gitignore) -> Listing {
    let roots = roots::evidence(scope);
    let walk = Walk {
        excluded,
        ignored: None,
        depth: 0,
    };

    let mut found = Found::default();
    for root in &roots {
        if Path::new(root).is_file() {
            found.add_named_file(root);
        } else if !found.has_file_below(root) {
            found = found.merge(walk.folder(root));
            found.files.par_sort_unstable_by(|a, b| a.path.cmp(&b.path));
        }
    }

    let mut symlinks = Vec::new();
    for link in found.symlinks {
        if roots
            .iter()
            .any(|root| paths::is_within(&link.target, root))
        {
            symlinks.push(link);
        } else {
            trace_skip(&link.path, "it is a link that leaves the root");
        }
    }
    symlinks.sort();

    Listing {
        files: found.files,
        symlinks,
        roots,
    }
}

/// What a part of the walk has found.
#[derive(Default)]
struct Found {
    files: Vec<File>,
    symlinks: Vec<Symlink>,
}

impl Found {
    /// Joins two results, in no particular order.
    fn merge(mut self, mut other: Self) -> Self {
        // Moving the shorter list keeps a deep tree from copying its files at every level.
        if self.files.len() < other.files.len() {
            std::mem::swap(&mut self, &mut other);
        }
        self.files.append(&mut other.files);
        self.symlinks.append(&mut other.symlinks);
        self
    }

    /// Whether an earlier walk has entered this folder. The files have to be sorted.
    fn has_file_below(&self, folder: &str) -> bool {
        let start = self.files.partition_point(|file| *file.path < *folder);
        let mut later = self.files.iter().skip(start);
        later.any(|file| paths::is_within(&file.path, folder))
    }

    /// Adds a file that the user names, and keeps the files sorted.
    fn add_named_file(&mut self, path: &str) {
        let search = self.files.binary_search_by(|file| (*file.path).cmp(path));
        let (Ok(index) | Err(index)) = search;
        if search.is_err() {
            self.files.insert(index, File::new(path.to_owned()));
        }

        // `gracelint rendered.out` means that this file holds manifests, whatever its name.
        if let Some(file) = self.files.get_mut(index)
            && file.kind == FileKind::Other
        {
            file.kind = FileKind::Data;
        }
    }

    /// Adds an entry that is not a folder.
    fn add(&mut self, Entry { path, file_type }: Entry) {
        if file_type.is_file() {
            self.files.push(File::new(path));
        } else if file_type.is_symlink() {
            match dunce::canonicalize(&path) {
                Ok(target) => self.symlinks.push(Symlink {
                    path,
                    target: paths::from_os(&target),
                }),
                Err(_) => trace_skip(&path, "it is a link that leads nowhere"),
            }
        } else if FileKind::of(paths::name(&path)) != FileKind::Other {
            // A pipe or device that is named like an input is reported, and never opened.
            let reason = "it is not a regular file".into();
            self.files.push(File::unreadable(path, reason));
        }
    }
}

/// One entry of a folder.
struct Entry {
    path: String,
    file_type: FileType,
}

/// The entries of a folder that change how it is walked.
#[derive(Default)]
struct Markers {
    has_repository: bool,
    has_gitignore: bool,
    has_pom: bool,
}

impl Markers {
    fn among(entries: &[Entry]) -> Self {
        let mut markers = Self::default();
        for entry in entries {
            match paths::name(&entry.path) {
                ".git" => markers.has_repository = true,
                ".gitignore" => markers.has_gitignore = entry.file_type.is_file(),
                "pom.xml" => markers.has_pom = entry.file_type.is_file(),
                _ => {}
            }
        }
        markers
    }

    /// Why a subfolder of the marked folder is not entered, if it is not.
    fn reason_to_skip(&self, subfolder: &str) -> Option<&'static str> {
        let name = paths::name(subfolder);
        if TOOL_FOLDERS.contains(&name) {
            Some("it belongs to a tool")
        } else if self.has_pom && name == "target" {
            Some("it holds Maven's output")
        } else if subfolder.ends_with("/src/test") {
            Some("it holds tests")
        } else {
            None
        }
    }
}

/// The rules that hold on the way down to one folder.
#[derive(Clone, Copy)]
struct Walk<'a> {
    excluded: &'a Gitignore,
    ignored: Option<&'a IgnoreRules<'a>>,
    depth: usize,
}

impl Walk<'_> {
    /// Everything below a folder. Subfolders are walked in parallel.
    fn folder(self, folder: &str) -> Found {
        let mut found = Found::default();
        let entries = match self.entries(folder) {
            Ok(entries) => entries,
            Err(error) => {
                let unreadable = File::unreadable(folder.into(), error.to_string());
                found.files.push(unreadable);
                return found;
            }
        };
        let markers = Markers::among(&entries);

        // As in Git, a `.gitignore` takes precedence over `info/exclude`.
        let mut ignored = self.ignored;
        let mut repository_rules = None;
        if markers.has_repository {
            repository_rules = IgnoreRules::of_repository(folder, ignored);
        }
        ignored = repository_rules.as_ref().or(ignored);
        let mut folder_rules = None;
        if markers.has_gitignore {
            folder_rules = IgnoreRules::of_gitignore(folder, ignored);
        }
        let inside = Walk {
            excluded: self.excluded,
            ignored: folder_rules.as_ref().or(ignored),
            depth: self.depth + 1,
        };

        let mut subfolders = Vec::new();
        for entry in entries {
            if let Some(reason) = inside.reason_to_skip(&entry, &markers) {
                trace_skip(&entry.path, reason);
            } else if entry.file_type.is_dir() {
                subfolders.push(entry.path);
            } else {
                found.add(entry);
            }
        }

        let below = subfolders.par_iter().map(|path| inside.folder(path));
        found.merge(below.reduce(Found::default, Found::merge))
    }

    fn entries(self, folder: &str) -> io::Result<Vec<Entry>> {
        if self.depth > DEPTH_LIMIT {
            let message = format!("folders nest deeper than the limit of {DEPTH_LIMIT}");
            return Err(io::Error::other(message));
        }

        let parent = folder.trim_end_matches('/');
        let mut entries = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            entries.push(Entry {
                path: [parent, "/", &entry.file_name().to_string_lossy()].concat(),
                file_type: entry.file_type()?,
            });
        }
        Ok(entries)
    }

    /// Why an entry is left out, if it is. `markers` are those of the folder that holds it.
    fn reason_to_skip(self, entry: &Entry, markers: &Markers) -> Option<&'static str> {
        let is_folder = entry.file_type.is_dir();
        let git_ignores = |rules: &IgnoreRules| rules.ignores(&entry.path, is_folder);

        // The config goes first, so that its `!pattern` can bring back what Git ignores.
        match self.excluded.matched(&entry.path, is_folder) {
            Match::Ignore(_) => Some("the config excludes it"),
            Match::None if self.ignored.is_some_and(git_ignores) => Some("Git ignores it"),
            _ if is_folder => markers.reason_to_skip(&entry.path),
            _ => None,
        }
    }
}

fn trace_skip(path: &str, reason: &str) {
    tracing::debug!("skipped {path}: {reason}");
}
