//! The globs with which Applications and generators pick files and folders.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::gap::Gap;
use crate::source::Text;

/// A longer glob is refused, since braces nest and are compiled recursively.
const LENGTH_LIMIT: usize = 1024;

/// The characters that make a path a glob.
const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// What `*` matches. Argo CD uses several glob libraries, which differ in this.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Star {
    WithinName,
    AcrossFolders,
}

/// A compiled glob.
pub(super) struct Pattern(GlobSet);

impl Pattern {
    pub(super) fn new(glob: &Text, star: Star) -> Result<Self, Gap> {
        if glob.len() > LENGTH_LIMIT {
            let reason = format!("this pattern is longer than the limit of {LENGTH_LIMIT} bytes");
            return Err(Gap::past_limit(glob.span, reason));
        }

        let compiled = GlobBuilder::new(glob)
            .literal_separator(star == Star::WithinName)
            .backslash_escape(true)
            .empty_alternates(true)
            .build()
            .and_then(|parsed| GlobSetBuilder::new().add(parsed).build());
        match compiled {
            Ok(set) => Ok(Self(set)),
            Err(_) => Err(Gap::broken(glob.span, "this pattern is not a valid glob")),
        }
    }

    pub(super) fn matches(&self, path: &str) -> bool {
        self.0.is_match(path)
    }
}

pub(super) fn is_glob(path: &str) -> bool {
    path.contains(WILDCARDS)
}

/// The folder that holds all that a glob can match. It is empty if the glob starts with a wildcard.
pub(super) fn fixed_folder(glob: &str) -> &str {
    let fixed = glob.split(WILDCARDS).next().unwrap_or("");
    fixed.rsplit_once('/').map_or("", |(folder, _name)| folder)
}
