//! Shows fixes as a unified diff that `git apply` takes, and that shows no secret.

use std::collections::BTreeMap;

use encoding_rs::UTF_8;
use similar::TextDiff;

use super::encoding::restore_line_ends;
use crate::source::{FileId, Store, mask_secrets, printable};

/// The number of unchanged lines that `diff -u` shows around a change.
const USUAL_CONTEXT: usize = 3;

/// The diff from each original text to the text that the store now has.
pub fn diff(store: &Store, originals: &BTreeMap<FileId, String>) -> String {
    originals
        .iter()
        .map(|(&file, original)| diff_of_file(store, file, original))
        .collect()
}

fn diff_of_file(store: &Store, file: FileId, original: &str) -> String {
    // A patch applies only if it has the line ends that the file has on disk.
    let old = match store.bytes_on_disk(file) {
        Ok(bytes) => UTF_8.decode(&bytes).0.into_owned(),
        Err(_) => original.to_owned(),
    };
    let new = restore_line_ends(&old, original, store.text(file));
    let masked_old = mask_secrets(&old);
    let masked_new = mask_secrets(&new);
    let path = printable(&store.display(store.path(file)));

    // A Secret's values have no telltale names, so no line near one is shown.
    let mut context = if old.contains("Secret") {
        0
    } else {
        USUAL_CONTEXT
    };

    // A masked line would keep the patch from applying, so the context shrinks until it has none.
    loop {
        let masked = unified(&path, &masked_old, &masked_new, context);
        if context == 0 || masked == unified(&path, &old, &new, context) {
            return masked.replace(is_terminal_control, "\u{fffd}");
        }
        context -= 1;
    }
}

fn unified(path: &str, old: &str, new: &str, context: usize) -> String {
    TextDiff::from_lines(old, new)
        .unified_diff()
        .context_radius(context)
        .header(&format!("a/{path}"), &format!("b/{path}"))
        .to_string()
}

/// Whether a character could steer a terminal. Line ends and tabs have to stay in a patch.
fn is_terminal_control(character: char) -> bool {
    character.is_control() && !matches!(character, '\n' | '\r' | '\t')
}
