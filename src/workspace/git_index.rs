//! Reads the paths out of Git's index, in versions 2 to 4 of the format that `gitformat-index(5)`
//! describes.

/// The bytes with which an entry starts: two times, and six numbers from `stat`.
const STAT_BYTES: usize = 40;

/// The bit in an entry's flags that says that two more bytes of flags follow.
const EXTENDED_FLAG: u16 = 0x4000;

/// Before version 4, each entry is padded to a multiple of this.
const ALIGNMENT: usize = 8;

/// The version from which a path is given as a change to the one before it.
const COMPRESSED_VERSION: u32 = 4;

/// The longest path that is accepted. In version 4 a few bytes can repeat a path of any length.
const PATH_LIMIT: usize = 4096;

/// The function that names a repository's objects. The index does not say which it is.
#[derive(Clone, Copy)]
pub(super) enum HashKind {
    Sha1,
    Sha256,
}

impl HashKind {
    fn bytes(self) -> usize {
        match self {
            Self::Sha1 => 20,
            Self::Sha256 => 32,
        }
    }
}

/// The path of each entry, or `None` if the bytes are not an index of a known version.
pub(super) fn paths(index: &[u8], hash: HashKind) -> Option<Vec<String>> {
    let mut reader = Reader(index.strip_prefix(b"DIRC")?);
    let version = u32::from_be_bytes(reader.array()?);
    let count = u32::from_be_bytes(reader.array()?);
    if !(2..=COMPRESSED_VERSION).contains(&version) {
        return None;
    }

    let mut paths = Vec::new();
    let mut path = Vec::new();
    for _ in 0..count {
        reader.entry(version, hash, &mut path)?;
        if path.len() > PATH_LIMIT {
            return None;
        }
        paths.push(String::from_utf8_lossy(&path).into_owned());
    }
    Some(paths)
}

/// The bytes that are still to be read. Each method gives `None` if they run out.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    /// Reads one entry, and changes `path` from that of the previous entry to that of this one.
    fn entry(&mut self, version: u32, hash: HashKind, path: &mut Vec<u8>) -> Option<()> {
        let left_at_start = self.0.len();
        self.take(STAT_BYTES + hash.bytes())?;
        if u16::from_be_bytes(self.array()?) & EXTENDED_FLAG != 0 {
            self.take(size_of::<u16>())?;
        }

        if version == COMPRESSED_VERSION {
            let dropped = self.variable_integer()?;
            path.truncate(path.len().saturating_sub(dropped));
            path.extend_from_slice(self.until_nul()?);
        } else {
            path.clear();
            path.extend_from_slice(self.until_nul()?);
            let length = left_at_start - self.0.len();
            self.take(length.next_multiple_of(ALIGNMENT) - length)?;
        }
        Some(())
    }

    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn array<const COUNT: usize>(&mut self) -> Option<[u8; COUNT]> {
        self.take(COUNT)?.try_into().ok()
    }

    /// Reads past the next NUL, and gives what came before it.
    fn until_nul(&mut self) -> Option<&'a [u8]> {
        let text = self.take(memchr::memchr(0, self.0)?)?;
        self.take(1)?;
        Some(text)
    }

    /// Reads a number with seven bits to a byte. A set top bit says that more bytes follow, and
    /// also adds one, so that each number has only one spelling.
    fn variable_integer(&mut self) -> Option<usize> {
        const MORE: u8 = 0x80;

        let mut number: usize = 0;
        loop {
            let [byte] = self.array()?;
            number += usize::from(byte & !MORE);
            if byte & MORE == 0 {
                return Some(number);
            }
            number = number.checked_add(1)?.checked_mul(usize::from(MORE))?;
        }
    }
}
