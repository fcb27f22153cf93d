//! Which files are evidence.

use std::path::{Path, PathBuf};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;

use super::store::File;
use super::{FileKind, STDIN, Store, paths};

const DEPTH_LIMIT: usize = 255;

/// Folders of other people's files.
const NEVER_ENTERED: [&str; 6] = [
    ".git",
    "node_modules",
    ".terraform",
    ".venv",
    ".gradle",
    ".idea",
];

/// What a run is about. All paths are absolute, with no links in them.
#[derive(Clone, Debug)]
pub struct Scope {
    /// The paths that select findings.
    pub named: Vec<String>,
    pub root: Option<String>,
    pub sources: Vec<String>,
    pub working_directory: String,
}

#[derive(Debug, thiserror::Error)]
pub enum ScopeError {
    #[error("cannot open {0}: {1}")]
    Missing(String, std::io::Error),
    #[error(
        "{0} is neither a regular file nor a folder; pipe manifests into `gracelint -` instead"
    )]
    Special(String),
}

impl Scope {
    pub fn new(
        named: &[PathBuf],
        root: Option<&Path>,
        sources: &[PathBuf],
    ) -> Result<Self, ScopeError> {
        let working_directory = Self::real_path(Path::new("."))?;
        let real = |list: &[PathBuf]| {
            list.iter()
                .map(|path| Self::real_path(path))
                .collect::<Result<Vec<_>, _>>()
        };
        let named = real(named)?;
        let first = named.first().unwrap_or(&working_directory);
        let above_all = |marker: &str| {
            let holds_all = |folder: &&str| named.iter().all(|path| paths::is_within(path, folder));
            paths::ancestors(first)
                .filter(holds_all)
                .find(|folder| Path::new(folder).join(marker).exists())
        };
        let root = match root {
            Some(root) => Some(Self::real_path(root)?),
            None => above_all(".git")
                .or_else(|| above_all("gracelint.toml"))
                .map(str::to_owned),
        };
        Ok(Self {
            named,
            root,
            sources: real(sources)?,
            working_directory,
        })
    }

    pub fn real_path(path: &Path) -> Result<String, ScopeError> {
        let shown = || path.display().to_string();
        let metadata = path
            .metadata()
            .map_err(|error| ScopeError::Missing(shown(), error))?;
        if !metadata.is_file() && !metadata.is_dir() {
            return Err(ScopeError::Special(shown()));
        }
        dunce::canonicalize(path)
            .map(|real| paths::from_os(&real))
            .map_err(|error| ScopeError::Missing(shown(), error))
    }

    /// The folder that paths in SARIF and annotations start from.
    pub fn base(&self) -> &str {
        self.root.as_deref().unwrap_or(&self.working_directory)
    }

    /// Whether the named paths hold all the evidence, so that the run leaves nothing out.
    pub fn is_whole(&self) -> bool {
        self.root.as_ref().is_none_or(|root| self.selects(root))
    }

    pub fn selects(&self, path: &str) -> bool {
        path == STDIN || self.named.iter().any(|named| paths::is_within(path, named))
    }

    fn evidence(&self) -> Vec<String> {
        let beside_dockerfiles = self.named.iter().filter(|path| {
            FileKind::of(paths::name(path)) == FileKind::Dockerfile
                && self.root.is_none()
                && Path::new(path).is_file()
        });
        let folders = beside_dockerfiles.map(|path| paths::parent(path).to_owned());
        let mut all: Vec<String> = self
            .root
            .iter()
            .chain(&self.sources)
            .chain(&self.named)
            .cloned()
            .chain(folders)
            .collect();
        // A folder sorts before what it holds, so it is walked first.
        all.sort();
        all.dedup();
        all
    }
}

/// Lists the evidence. A path that the user names is read even if it is ignored or excluded.
pub fn discover(scope: &Scope, excluded: &Gitignore) -> Store {
    let roots = scope.evidence();
    let mut found = Found::default();
    for root in &roots {
        let next = found.files.partition_point(|file| file.path < *root);
        if Path::new(root).is_file() {
            let listed = found.files.get(next).is_some_and(|file| file.path == *root);
            if !listed {
                found.files.insert(next, File::new(root.clone()));
            }
            // `gracelint rendered.out` means that file, whatever its name.
            if found.files[next].kind == FileKind::Other {
                found.files[next].kind = FileKind::Data;
            }
        } else if !found.files[next..]
            .iter()
            .any(|file| paths::is_within(&file.path, root))
        {
            found = found.merge(
                Walk {
                    excluded,
                    ignored: None,
                    depth: 0,
                }
                .folder(root),
            );
            found.files.par_sort_unstable_by(|a, b| a.path.cmp(&b.path));
        }
    }
    found
        .links
        .retain(|(_, target)| roots.iter().any(|root| paths::is_within(target, root)));
    found.links.sort();
    Store::new(
        found.files,
        found.links,
        roots,
        scope.working_directory.clone(),
        scope.base().into(),
    )
}

#[derive(Default)]
struct Found {
    files: Vec<File>,
    links: Vec<(String, String)>,
}

impl Found {
    fn merge(mut self, mut other: Self) -> Self {
        if self.files.len() < other.files.len() {
            std::mem::swap(&mut self, &mut other);
        }
        self.files.append(&mut other.files);
        self.links.append(&mut other.links);
        self
    }
}

/// One `.gitignore`, and those of the folders above it.
struct Ignored<'a>(Gitignore, Option<&'a Ignored<'a>>);

/// Reads each folder once and nothing else: a stock walker also probes every folder for ignore files.
#[derive(Clone, Copy)]
struct Walk<'a> {
    excluded: &'a Gitignore,
    ignored: Option<&'a Ignored<'a>>,
    depth: usize,
}

impl Walk<'_> {
    fn folder(self, folder: &str) -> Found {
        let entries = match self.entries(folder) {
            Ok(entries) => entries,
            Err(error) => {
                return Found {
                    files: vec![File::unreadable(folder.into(), error.to_string())],
                    links: Vec::new(),
                };
            }
        };
        let file_named = |name| {
            entries
                .iter()
                .find(|(path, kind)| kind.is_file() && paths::name(path) == name)
        };
        let own = file_named(".gitignore").and_then(|(path, _)| {
            let mut builder = GitignoreBuilder::new(folder);
            builder.add(path);
            Some(Ignored(builder.build().ok()?, self.ignored))
        });
        let walk = Walk {
            ignored: own.as_ref().or(self.ignored),
            depth: self.depth + 1,
            ..self
        };
        let is_maven = file_named("pom.xml").is_some();
        let is_skipped = |name: &str| {
            NEVER_ENTERED.contains(&name)
                || (is_maven && name == "target")
                || (name == "test" && folder.ends_with("/src"))
        };

        let (mut found, mut folders) = (Found::default(), Vec::new());
        for (path, kind) in entries
            .into_iter()
            .filter(|(path, kind)| !walk.ignores(path, kind.is_dir()))
        {
            if kind.is_file() {
                found.files.push(File::new(path));
            } else if kind.is_symlink() {
                found.links.extend(
                    dunce::canonicalize(&path)
                        .ok()
                        .map(|target| (path, paths::from_os(&target))),
                );
            } else if kind.is_dir() && !is_skipped(paths::name(&path)) {
                folders.push(path);
            } else if !kind.is_dir() && FileKind::of(paths::name(&path)) != FileKind::Other {
                found
                    .files
                    .push(File::unreadable(path, "it is not a regular file".into()));
            }
        }
        found.merge(
            folders
                .par_iter()
                .map(|path| walk.folder(path))
                .reduce(Found::default, Found::merge),
        )
    }

    fn entries(self, folder: &str) -> std::io::Result<Vec<(String, std::fs::FileType)>> {
        if self.depth > DEPTH_LIMIT {
            return Err(std::io::Error::other(format!(
                "folders nest deeper than the limit of {DEPTH_LIMIT}"
            )));
        }
        let entry = |entry: std::io::Result<std::fs::DirEntry>| {
            let entry = entry?;
            let path = [
                folder.trim_end_matches('/'),
                "/",
                &entry.file_name().to_string_lossy(),
            ]
            .concat();
            Ok((path, entry.file_type()?))
        };
        std::fs::read_dir(folder)?.map(entry).collect()
    }

    fn ignores(self, path: &str, is_folder: bool) -> bool {
        let chain =
            std::iter::successors(self.ignored, |ignored| ignored.1).map(|ignored| &ignored.0);
        let verdict = std::iter::once(self.excluded)
            .chain(chain)
            .map(|rules| rules.matched(path, is_folder));
        matches!(
            verdict.into_iter().find(|verdict| !verdict.is_none()),
            Some(Match::Ignore(_))
        )
    }
}
