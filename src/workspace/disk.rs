//! Reads from the real file system.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::error::Error;
use crate::source::{Disk, decode, paths};

/// How much of a file is searched for a first `FROM`. It leaves room for a licence above it.
const DOCKERFILE_HEAD_BYTES: u64 = 16 * 1024;

/// The file system of this machine.
pub(super) struct RealDisk;

impl Disk for RealDisk {
    fn read(&self, path: &str, max_bytes: u64) -> io::Result<Option<Vec<u8>>> {
        let file = fs::File::open(path)?;
        let size = file.metadata()?.len();
        if size > max_bytes {
            return Ok(None);
        }

        // Stopping at the known size saves a last, empty read, and bounds a file that still grows.
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(size).read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    }

    fn is_file(&self, path: &str) -> bool {
        Path::new(path).is_file()
    }

    fn exists(&self, path: &str) -> bool {
        Path::new(path).exists()
    }

    fn file_names(&self, folder: &str) -> Vec<String> {
        // A folder that is a symbolic link is not listed, since it may lead out of the root.
        if !fs::symlink_metadata(folder).is_ok_and(|metadata| metadata.is_dir()) {
            return Vec::new();
        }
        let Ok(entries) = fs::read_dir(folder) else {
            return Vec::new();
        };

        entries
            .flatten()
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()))
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .collect()
    }
}

/// The absolute path, with no symbolic links in it, of a file or folder that the user names.
pub(super) fn real_path(path: &Path) -> Result<String, Error> {
    let cannot_open = |cause| Error::Open {
        path: path.to_owned(),
        cause,
    };

    // Reading a pipe or a device might never end.
    let metadata = path.metadata().map_err(cannot_open)?;
    if !metadata.is_file() && !metadata.is_dir() {
        return Err(Error::SpecialFile(path.to_owned()));
    }

    let real = dunce::canonicalize(path).map_err(cannot_open)?;
    Ok(paths::from_os(&real))
}

pub(super) fn real_paths(paths: &[PathBuf]) -> Result<Vec<String>, Error> {
    paths.iter().map(|path| real_path(path)).collect()
}

/// The text of a file that is no input, such as gracelint's config or a file of Git's.
pub(super) fn read_text(path: &Path) -> Result<String, Error> {
    // This rejects pipes and devices.
    real_path(path)?;

    let bytes = fs::read(path).map_err(|cause| Error::Read {
        path: path.to_owned(),
        cause,
    })?;
    Ok(decode(&bytes))
}

/// Whether a regular file starts with `FROM`, after any comments and `ARG` lines.
pub(super) fn starts_like_a_dockerfile(path: &str) -> bool {
    let mut head = Vec::new();
    let reading = fs::File::open(path)
        .and_then(|file| file.take(DOCKERFILE_HEAD_BYTES).read_to_end(&mut head));
    if reading.is_err() {
        return false;
    }

    // A backslash continues an instruction on the next line.
    let text = decode(&head).replace("\\\n", " ");
    for line in text.lines() {
        // Flags such as `--platform` may stand between `FROM` and the image.
        let mut words = line
            .split_whitespace()
            .filter(|word| !word.starts_with("--"));
        match words.next() {
            None if line.trim().is_empty() => {}
            Some("ARG" | "arg") => {}
            Some(word) if word.starts_with('#') => {}
            // Only `AS` may follow the image. That rules out Python's `from x import y`, and prose.
            Some("FROM" | "from") => return matches!(words.nth(1), None | Some("AS" | "as")),
            _ => return false,
        }
    }
    false
}
