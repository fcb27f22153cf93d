//! Writes reports, baselines and fixed files, so that none is ever left half written.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use rayon::prelude::*;

use super::error::Error;
use crate::fix;
use crate::source::{FileId, Store, decode};

/// Writes a report or a baseline.
pub fn write_file(path: &Path, text: &str) -> Result<(), Error> {
    write_atomically(path, text.as_bytes()).map_err(|cause| Error::Write {
        path: path.to_owned(),
        cause,
    })
}

/// Writes the store's text of each fixed file. `originals` has the text that they had when they
/// were read; if one of them has changed on disk since, none is written.
pub fn save_fixes(store: &Store, originals: &BTreeMap<FileId, String>) -> Result<(), Error> {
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

/// Replaces a file in one step, keeping its mode. Through a link, the target is replaced.
fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let existing = path.metadata().ok();

    // A pipe or a device, such as `/dev/stdout`, has to be written to and not replaced.
    if existing.as_ref().is_some_and(|old| !old.is_file()) {
        return fs::write(path, bytes);
    }

    // A rename is atomic only within one file system, so the new file starts beside the old one.
    let folder = match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    };
    // `tempfile` would make the file private; `create_new` gives it the mode of the umask.
    let mut file = tempfile::Builder::new()
        .prefix(".gracelint-")
        .make_in(folder, |path| fs::File::create_new(path))?;
    if let Some(old) = existing {
        file.as_file().set_permissions(old.permissions())?;
    }

    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
