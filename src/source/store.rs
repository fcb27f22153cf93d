use std::io::Read;
use std::sync::OnceLock;

use super::{FileId, FileKind, Locator, Span, Text, paths};

pub const STDIN: &str = "<stdin>";
const MIB: u64 = 1 << 20;
pub const MANIFEST_LIMIT: u64 = 256 * MIB;
const FILE_LIMIT: u64 = 16 * MIB;

/// Every file that is evidence, read on first use. Line ends are `\n` throughout.
pub struct Store {
    /// The files on disk in path order, then those that exist only in memory.
    files: Vec<File>,
    on_disk: usize,
    /// Symbolic links that stay inside the roots, with their targets, in path order.
    links: Vec<(String, String)>,
    roots: Vec<String>,
    working_directory: String,
    base: String,
}

pub(super) struct File {
    pub path: String,
    pub kind: FileKind,
    content: OnceLock<Result<Content, String>>,
}

struct Content {
    text: String,
    line_starts: OnceLock<Vec<u32>>,
}

/// Counted from 1, with columns in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// Text with `\n` line ends, from UTF-8 or from UTF-16 with a byte order mark.
pub fn decode(bytes: &[u8]) -> String {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if memchr::memchr(b'\r', text.as_bytes()).is_some() {
        text.replace("\r\n", "\n")
    } else {
        text.into_owned()
    }
}

impl File {
    pub(super) fn new(path: String) -> Self {
        Self {
            kind: FileKind::of(paths::name(&path)),
            path,
            content: OnceLock::new(),
        }
    }

    pub(super) fn unreadable(path: String, why: String) -> Self {
        Self {
            path,
            kind: FileKind::Data,
            content: OnceLock::from(Err(why)),
        }
    }

    fn read(&self) -> std::io::Result<Content> {
        let limit = if self.kind == FileKind::Data {
            MANIFEST_LIMIT
        } else {
            FILE_LIMIT
        };
        let file = std::fs::File::open(&self.path)?;
        let size = file.metadata()?.len();
        if size > limit {
            return Err(std::io::Error::other(format!(
                "it is larger than the limit of {} MiB",
                limit / MIB
            )));
        }
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(size).read_to_end(&mut bytes)?;
        let text = decode(&bytes);
        if memchr::memchr(b'\n', text.as_bytes()).is_none()
            && text.trim_end().contains('\r')
            && !text.contains('\0')
        {
            return Err(std::io::Error::other(
                "its lines end in CR alone; save it with LF or CRLF",
            ));
        }
        Ok(Content::new(text))
    }
}

impl Content {
    fn new(text: String) -> Self {
        Self {
            text,
            line_starts: OnceLock::new(),
        }
    }
}

impl Store {
    pub(super) fn new(
        files: Vec<File>,
        links: Vec<(String, String)>,
        roots: Vec<String>,
        cwd: String,
        base: String,
    ) -> Self {
        Self {
            on_disk: files.len(),
            files,
            links,
            roots,
            working_directory: cwd,
            base,
        }
    }

    /// Adds text that is no file, such as standard input or a rendered chart.
    pub fn add(&mut self, path: String, text: String) -> FileId {
        self.files.push(File {
            path,
            kind: FileKind::Other,
            content: OnceLock::from(Ok(Content::new(text))),
        });
        FileId(self.files.len() as u32 - 1)
    }

    /// Stands `text` in for what is on disk.
    pub fn overlay(&mut self, file: FileId, text: String) {
        self.files[file.0 as usize].content = OnceLock::from(Ok(Content::new(text)));
    }

    pub fn is_on_disk(&self, file: FileId) -> bool {
        (file.0 as usize) < self.on_disk
    }

    /// Whether a path with no links in it may be read.
    pub fn is_inside_roots(&self, real_path: &str) -> bool {
        self.roots
            .iter()
            .any(|root| paths::is_within(real_path, root))
    }

    pub fn of_kind(&self, kind: FileKind) -> impl Iterator<Item = FileId> {
        (0..self.on_disk as u32)
            .map(FileId)
            .filter(move |&file| self.kind(file) == kind)
    }

    pub fn kind(&self, file: FileId) -> FileKind {
        self.files[file.0 as usize].kind
    }

    /// JSON counts as YAML.
    pub fn is_yaml(&self, file: FileId) -> bool {
        match self.kind(file) {
            FileKind::AppConfig => !self
                .name(file)
                .to_ascii_lowercase()
                .ends_with(".properties"),
            kind => matches!(kind, FileKind::Data | FileKind::Kustomization),
        }
    }

    pub fn path(&self, file: FileId) -> &str {
        &self.files[file.0 as usize].path
    }

    pub fn name(&self, file: FileId) -> &str {
        paths::name(self.path(file))
    }

    pub fn folder(&self, file: FileId) -> &str {
        paths::parent(self.path(file))
    }

    /// The path as reports show it.
    pub fn display(&self, path: &str) -> String {
        if path == STDIN {
            path.into()
        } else {
            paths::relative(path, &self.working_directory)
        }
    }

    /// The path from the root, which is the same wherever the run starts.
    pub fn rooted(&self, path: &str) -> String {
        if path == STDIN {
            path.into()
        } else {
            paths::relative(path, &self.base)
        }
    }

    /// The path with any symbolic link in it replaced by its target.
    pub fn resolve(&self, path: &str) -> String {
        let link = |part: &str| {
            self.links
                .binary_search_by(|(link, _)| link.as_str().cmp(part))
                .ok()
        };
        let mut path = path.to_owned();
        // Each round resolves one link; the bound ends a cycle.
        for _ in 0..self.links.len().min(8) {
            let Some(index) = paths::ancestors(&path).find_map(link) else {
                break;
            };
            let (link, target) = &self.links[index];
            path = format!("{target}{}", &path[link.len()..]);
        }
        path
    }

    pub fn find(&self, path: &str) -> Option<FileId> {
        let search = |path: &str| {
            self.files[..self.on_disk]
                .binary_search_by(|file| file.path.as_str().cmp(path))
                .ok()
        };
        let index = search(path)
            .or_else(|| (!self.links.is_empty()).then(|| search(&self.resolve(path)))?)?;
        Some(FileId(index as u32))
    }

    pub fn find_in(&self, folder: &str, relative: &str) -> Option<FileId> {
        self.find(&paths::join(folder, relative))
    }

    /// The files at any depth below a folder, without following links.
    pub fn under(&self, folder: &str) -> impl Iterator<Item = FileId> + use<> {
        self.starting_with(&[folder.trim_end_matches('/'), "/"].concat())
    }

    pub fn starting_with(&self, prefix: &str) -> impl Iterator<Item = FileId> + use<> {
        let files = &self.files[..self.on_disk];
        let start = files.partition_point(|file| file.path.as_str() < prefix);
        let count = files[start..].partition_point(|file| file.path.starts_with(prefix));
        (start as u32..(start + count) as u32).map(FileId)
    }

    /// The files below a folder, linked ones included, each with its path from there.
    pub fn listing(&self, folder: &str) -> Vec<(&str, FileId)> {
        let folder = self.resolve(folder);
        let linked = self
            .links
            .iter()
            .filter(|(link, _)| paths::is_within(link, &folder));
        let linked = linked.filter_map(|(link, target)| Some((link.as_str(), self.find(target)?)));
        let all = self
            .under(&folder)
            .map(|file| (self.path(file), file))
            .chain(linked);
        all.filter_map(|(path, file)| Some((paths::below(path, &folder)?, file)))
            .collect()
    }

    fn content(&self, file: FileId) -> Result<&Content, &str> {
        let file = &self.files[file.0 as usize];
        file.content
            .get_or_init(|| file.read().map_err(|error| error.to_string()))
            .as_ref()
            .map_err(String::as_str)
    }

    /// The text, or why it cannot be read.
    pub fn read(&self, file: FileId) -> Result<&str, &str> {
        self.content(file).map(|content| content.text.as_str())
    }

    /// The text, empty if it cannot be read.
    pub fn text(&self, file: FileId) -> &str {
        self.read(file).unwrap_or("")
    }

    pub fn slice(&self, span: Span) -> &str {
        self.text(span.file).get(span.range()).unwrap_or("")
    }

    pub fn whole(&self, file: FileId) -> Text {
        let text = self.text(file);
        Text::new(text, Span::new(file, 0..text.len()))
    }

    /// The files that this run has looked into.
    pub fn opened(&self) -> impl Iterator<Item = FileId> {
        (0..self.on_disk as u32)
            .map(FileId)
            .filter(|file| self.files[file.0 as usize].content.get().is_some())
    }

    pub fn locator(&self, text: &Text) -> Locator {
        Locator::align(text, self.slice(text.span), text.span)
    }

    fn line_starts(&self, file: FileId) -> &[u32] {
        let Ok(content) = self.content(file) else {
            return &[0];
        };
        content.line_starts.get_or_init(|| {
            let starts =
                memchr::memchr_iter(b'\n', content.text.as_bytes()).map(|end| end as u32 + 1);
            std::iter::once(0).chain(starts).collect()
        })
    }

    /// The number of the line on which a span starts.
    pub fn line_of(&self, span: Span) -> usize {
        self.line_starts(span.file)
            .partition_point(|&start| start <= span.start)
    }

    /// A line without its line end.
    pub fn line(&self, file: FileId, number: usize) -> Span {
        let (starts, length) = (self.line_starts(file), self.text(file).len() as u32);
        let start = starts
            .get(number.saturating_sub(1))
            .copied()
            .unwrap_or(length);
        Span {
            file,
            start,
            end: starts
                .get(number)
                .map_or(length, |next| next - 1)
                .max(start),
        }
    }

    pub fn position(&self, file: FileId, offset: u32) -> Position {
        let line = self.line_of(Span {
            file,
            start: offset,
            end: offset,
        });
        let before = Span {
            end: offset,
            ..self.line(file, line)
        };
        Position {
            line,
            column: self.slice(before).chars().count() + 1,
        }
    }

    /// The span without white space at either end.
    pub fn trimmed(&self, span: Span) -> Span {
        let text = self.slice(span);
        let start = span.start + (text.len() - text.trim_start().len()) as u32;
        Span {
            start,
            end: start + text.trim().len() as u32,
            ..span
        }
    }
}

#[cfg(test)]
impl Store {
    pub fn of(files: &[(&str, &str)]) -> Self {
        let mut files = files.to_vec();
        files.sort_unstable();
        let entries = files
            .iter()
            .map(|(path, _)| File::new((*path).into()))
            .collect();
        let mut store = Self::new(
            entries,
            Vec::new(),
            vec!["/".into()],
            "/".into(),
            "/".into(),
        );
        for (index, (_, text)) in files.iter().enumerate() {
            store.overlay(FileId(index as u32), (*text).into());
        }
        store
    }
}
