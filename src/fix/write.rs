//! Getting fixed text onto the disk, or into a diff.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Write as _};
use std::path::Path;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use rayon::prelude::*;
use similar::{ChangeTag, TextDiff};

use crate::source::{FileId, Store, decode, mask_secrets, printable};

/// Replaces a file in one step, keeping its mode. Through a link, the target is replaced.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let old = path.metadata().ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return std::fs::write(path, bytes);
    }
    // A new file gets the mode that the umask gives, as any other would.
    let mut file = tempfile::Builder::new()
        .prefix(".gracelint-")
        .make_in(folder, |path| std::fs::File::create_new(path))?;
    old.map(|old| file.as_file().set_permissions(old.permissions()))
        .transpose()?;
    file.write_all(bytes)?;
    file.persist(path).map(drop).map_err(|error| error.error)
}

/// Writes every changed file, or none if one has changed on disk since it was read.
pub fn save(store: &Store, originals: &BTreeMap<FileId, String>) -> Result<(), String> {
    let failed = |file, why: &dyn std::fmt::Display| {
        format!("cannot fix {}: {why}", store.display(store.path(file)))
    };
    let encoded = |(&file, original): (&FileId, &String)| match std::fs::read(store.path(file)) {
        Ok(bytes) if decode(&bytes) == *original => {
            Ok((file, encode_like(&bytes, original, store.text(file))))
        }
        Ok(_) => Err(failed(
            file,
            &"it changed while gracelint ran, so nothing was written",
        )),
        Err(error) => Err(failed(file, &error)),
    };
    let files: Vec<_> = originals
        .par_iter()
        .map(encoded)
        .collect::<Result<_, _>>()?;
    files.par_iter().try_for_each(|(file, bytes)| {
        write_atomically(Path::new(store.path(*file)), bytes).map_err(|error| failed(*file, &error))
    })
}

/// Each line that stays keeps its own line end, and a new one takes that of the line before it.
fn with_line_ends(raw: &str, old: &str, new: &str) -> String {
    if !raw.contains('\r') {
        return new.into();
    }
    let raw_lines: Vec<&str> = raw.split_inclusive('\n').collect();
    let (old_lines, new_lines): (Vec<&str>, Vec<&str>) = (
        old.split_inclusive('\n').collect(),
        new.split_inclusive('\n').collect(),
    );
    let (mut result, mut is_crlf) = (String::new(), raw_lines[0].ends_with("\r\n"));
    for change in TextDiff::from_slices(&old_lines, &new_lines).iter_all_changes() {
        let kept = change.old_index().map(|index| raw_lines[index]);
        is_crlf = kept
            .filter(|line| line.ends_with('\n'))
            .map_or(is_crlf, |line| line.ends_with("\r\n"));
        match change.tag() {
            ChangeTag::Equal => result.extend(kept),
            ChangeTag::Insert => result.push_str(
                &change
                    .value()
                    .replace('\n', if is_crlf { "\r\n" } else { "\n" }),
            ),
            ChangeTag::Delete => {}
        }
    }
    result
}

fn encode_like(bytes: &[u8], old: &str, new: &str) -> Vec<u8> {
    let (raw, encoding, _) = UTF_8.decode(bytes);
    let text = with_line_ends(&raw, old, new);
    let mark = &bytes[..encoding_rs::Encoding::for_bom(bytes).map_or(0, |(_, length)| length)];
    let body = match encoding {
        own if own == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        own if own == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    };
    [mark, &body].concat()
}

/// A unified diff. Its context shrinks until it shows no secret, so that it still applies.
pub fn diff(store: &Store, originals: &BTreeMap<FileId, String>) -> String {
    let mut all = String::new();
    for (&file, old) in originals {
        let (path, new) = (
            printable(&store.display(store.path(file))),
            store.text(file),
        );
        let raw = std::fs::read(store.path(file))
            .map_or_else(|_| old.clone(), |bytes| UTF_8.decode(&bytes).0.into_owned());
        let (old, new) = (&raw, &with_line_ends(&raw, old, new));
        let render = |old: &str, new: &str, radius| {
            TextDiff::from_lines(old, new)
                .unified_diff()
                .context_radius(radius)
                .header(&format!("a/{path}"), &format!("b/{path}"))
                .to_string()
        };
        let (safe_old, safe_new) = (mask_secrets(old), mask_secrets(new));
        // A Secret's values have no telltale names, so no line near one is shown.
        let widest = if old.contains("Secret") { 0 } else { 3 };
        let radius = (0..=widest)
            .rev()
            .find(|&radius| render(old, new, radius) == render(&safe_old, &safe_new, radius));
        let text = render(&safe_old, &safe_new, radius.unwrap_or(0));
        write!(
            all,
            "{}",
            text.replace(|c: char| c.is_control() && !"\n\r\t".contains(c), "�")
        )
        .ok();
    }
    all
}
