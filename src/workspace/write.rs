//! Writes reports, baselines and fixed files, so that none is ever left half written.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::error::Error;
use super::output_kind::OutputKind;
use crate::fix;
use crate::source::{FileId, Store, decode};

/// The paths that stand for a stream which is already open, and may be redirected to a file.
const STREAMS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];

/// Writes a report or a baseline. It replaces only an empty file or an earlier one of its kind,
/// since the path may have been meant as an input.
pub(crate) fn write_file(path: &Path, kind: OutputKind, text: &str) -> Result<(), Error> {
    let result = if is_stream(path) {
        let stream = fs::OpenOptions::new().append(true).open(path);
        stream.and_then(|mut stream| stream.write_all(text.as_bytes()))
    } else {
        check_replaceable(path, kind).and_then(|()| write_atomically(path, text.as_bytes()))
    };

    result.map_err(|cause| Error::Write {
        path: path.to_owned(),
        cause,
    })
}

/// Fails if two of the paths lead to one file, where the later output would replace the earlier.
pub(crate) fn require_distinct_files<'a>(
    paths: impl Iterator<Item = &'a Path>,
) -> Result<(), Error> {
    let mut seen = BTreeSet::new();
    for path in paths {
        if !is_stream(path) && !seen.insert(real_path(path)) {
            return Err(Error::Write {
                path: path.to_owned(),
                cause: io::Error::other("it is named for two outputs; give each its own file"),
            });
        }
    }
    Ok(())
}

/// A path with no links and no `..`, also for a file that does not exist yet.
fn real_path(path: &Path) -> PathBuf {
    if let Ok(existing) = dunce::canonicalize(path) {
        return existing;
    }
    match (dunce::canonicalize(folder_of(path)), path.file_name()) {
        (Ok(folder), Some(name)) => folder.join(name),
        _ => path.to_owned(),
    }
}

fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    }
}

/// Whether a path leads to a pipe or a device, which has to be written to and not replaced.
fn is_stream(path: &Path) -> bool {
    let is_special = path.metadata().is_ok_and(|existing| !existing.is_file());
    is_special || STREAMS.iter().any(|stream| path.starts_with(stream))
}

/// Fails unless the file is missing, empty, or an earlier output of this kind.
fn check_replaceable(path: &Path, kind: OutputKind) -> io::Result<()> {
    let text = match fs::read(path) {
        Ok(bytes) => decode(&bytes),
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        Err(error) => return Err(error),
    };
    if text.trim().is_empty() || OutputKind::of(&text) == Some(kind) {
        return Ok(());
    }

    Err(io::Error::other(format!(
        "it is not a gracelint {}, so it is left as it is; name another file, or delete it first",
        kind.name()
    )))
}

/// Writes the store's text of each fixed file. `originals` has the text that they had when they
/// were read; if one of them has changed on disk since, none is written.
pub(crate) fn save_fixes(store: &Store, originals: &BTreeMap<FileId, String>) -> Result<(), Error> {
    let encoded: Vec<(FileId, Vec<u8>)> = originals
        .par_iter()
        .map(|(&file, original)| Ok((file, fixed_bytes(store, file, original)?)))
        .collect::<Result<_, Error>>()?;

    encoded.par_iter().try_for_each(|(file, bytes)| {
        write_atomically(Path::new(store.path(*file)), bytes)
            .map_err(|error| cannot_fix(store, *file, error.to_string()))
    })
}

/// The fixed text of a file, in the encoding and with the line ends that it has on disk.
fn fixed_bytes(store: &Store, file: FileId, original: &str) -> Result<Vec<u8>, Error> {
    let on_disk = store
        .bytes_on_disk(file)
        .map_err(|reason| cannot_fix(store, file, reason))?;

    if decode(&on_disk) != original {
        let reason = "it changed while gracelint ran, so nothing was written";
        return Err(cannot_fix(store, file, reason.into()));
    }
    Ok(fix::encode_like(&on_disk, original, store.text(file)))
}

fn cannot_fix(store: &Store, file: FileId, reason: String) -> Error {
    Error::Fix {
        path: store.display(store.path(file)),
        reason,
    }
}

/// Replaces a file in one step, keeping its owner and mode. Through a link, the target is replaced.
fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let existing = path.metadata().ok();

    // A rename is atomic only within one file system, so the new file starts beside the old one.
    let folder = folder_of(&path);
    // `tempfile` would make the file private; `create_new` gives it the mode of the umask.
    let mut file = tempfile::Builder::new()
        .prefix(".gracelint-")
        .make_in(folder, |path| fs::File::create_new(path))?;
    if let Some(old) = existing {
        // Only root can give a file away. Anyone else keeps its owner by writing in place.
        if copy_owner(&old, file.as_file()).is_err() {
            return fs::write(path, bytes);
        }
        // A change of owner clears the set-user-id bit, so the mode comes after it.
        file.as_file().set_permissions(old.permissions())?;
    }

    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

#[cfg(unix)]
fn copy_owner(from: &fs::Metadata, to: &fs::File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};

    fchown(to, Some(from.uid()), Some(from.gid()))
}

/// On Windows a new file takes its access rights from its folder.
#[cfg(not(unix))]
fn copy_owner(_from: &fs::Metadata, _to: &fs::File) -> io::Result<()> {
    Ok(())
}
