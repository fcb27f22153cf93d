//! The few questions that the analysis may ask of the file system.

use std::io;

/// Read-only access to files. The workspace supplies it, so that the analysis does no I/O itself.
pub(crate) trait Disk: Send + Sync {
    /// The bytes of a file, or `None` if it has more than `max_bytes` of them.
    fn read(&self, path: &str, max_bytes: u64) -> io::Result<Option<Vec<u8>>>;

    /// Whether a path leads to a regular file, be it ignored or not.
    fn is_file(&self, path: &str) -> bool;

    /// Whether a path leads to anything, be it a file or a folder.
    fn exists(&self, path: &str) -> bool;

    /// The names of the regular files directly in a folder, ignored ones included. A symbolic link
    /// is not followed, since it may leave the root.
    fn file_names(&self, folder: &str) -> Vec<String>;
}

/// A disk with nothing on it, for tests whose files are all in memory.
#[cfg(test)]
pub(super) struct EmptyDisk;

#[cfg(test)]
impl Disk for EmptyDisk {
    fn read(&self, _path: &str, _max_bytes: u64) -> io::Result<Option<Vec<u8>>> {
        Err(io::ErrorKind::NotFound.into())
    }

    fn is_file(&self, _path: &str) -> bool {
        false
    }

    fn exists(&self, _path: &str) -> bool {
        false
    }

    fn file_names(&self, _folder: &str) -> Vec<String> {
        Vec::new()
    }
}
