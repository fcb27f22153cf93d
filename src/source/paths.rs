//! Paths as text with `/`, the same for the repository and for the inside of an image.

use std::cmp::Ordering;
use std::path::Path;

/// Spells a path of the operating system with `/`.
pub(crate) fn from_os(path: &Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

/// Returns the last component of a path.
pub(crate) fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Returns the folder that holds a path. It is empty for a bare name, and the root for the root.
pub(crate) fn parent(path: &str) -> &str {
    match path.rsplit_once('/') {
        Some(("", _)) => "/",
        Some((parent, _)) => parent,
        None => "",
    }
}

/// Yields the path itself, then each folder above it.
pub(crate) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |&current| {
        let above = parent(current);
        if above.is_empty() || above == current {
            return None;
        }
        Some(above)
    })
}

/// Resolves `relative` against `base`, with its `.` and `..`, without touching the file system.
pub(crate) fn join(base: &str, relative: &str) -> String {
    let mut joined = String::with_capacity(base.len() + relative.len() + 1);
    let mut components = relative.split('/');

    if Path::new(relative).is_absolute() {
        // The first component is empty, or a drive on Windows.
        joined.extend(components.next());
    } else if !relative.starts_with('/') {
        // Windows does not count `/app` as absolute, but inside an image it is.
        joined.push_str(base.trim_end_matches('/'));
    }

    for component in components {
        match component {
            "" | "." => {}
            ".." => joined.truncate(joined.rfind('/').unwrap_or(0)),
            name => {
                joined.push('/');
                joined.push_str(name);
            }
        }
    }

    if joined.is_empty() {
        joined.push('/');
    }
    joined
}

/// Returns what follows `folder` in `path`. It is empty for the folder itself, and `None` for a
/// path outside it.
pub(crate) fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() {
        Some(rest)
    } else {
        rest.strip_prefix('/')
    }
}

/// Whether `path` is `folder` or lies below it.
pub(crate) fn is_within(path: &str, folder: &str) -> bool {
    below(path, folder).is_some()
}

/// Counts the leading components that two paths share. The more they share, the nearer they are.
pub(crate) fn shared_depth(first: &str, second: &str) -> usize {
    first
        .split('/')
        .zip(second.split('/'))
        .take_while(|(a, b)| a == b)
        .count()
}

/// Spells `path` as it is reached from the folder `from`.
pub(crate) fn relative(path: &str, from: &str) -> String {
    match below(path, from) {
        Some("") => return ".".into(),
        Some(rest) => return rest.into(),
        None => {}
    }

    let shared = shared_depth(path, from);
    let steps_up = from.split('/').skip(shared).map(|_| "..");
    let steps_down = path.split('/').skip(shared);
    steps_up.chain(steps_down).collect::<Vec<_>>().join("/")
}

/// Whether all of `text` matches a pattern with `*` and `?`, where `*` also crosses `/`.
pub(crate) fn wildcard(pattern: &str, text: &str) -> bool {
    let mut pattern = pattern.as_bytes();
    let mut text = text.as_bytes();
    // What follows the latest `*`, and the text that this star has not consumed. Only the latest
    // star needs a retry, since it can absorb whatever an earlier one could.
    let mut retry: Option<(&[u8], &[u8])> = None;

    while let [byte, rest_of_text @ ..] = text {
        match pattern {
            [b'*', after_star @ ..] => {
                pattern = after_star;
                retry = Some((after_star, text));
            }
            [expected, rest_of_pattern @ ..] if *expected == b'?' || expected == byte => {
                pattern = rest_of_pattern;
                text = rest_of_text;
            }
            _ => {
                // After a mismatch, the star consumes one more byte.
                let Some((after_star, [_, unconsumed @ ..])) = retry else {
                    return false;
                };
                pattern = after_star;
                text = unconsumed;
                retry = Some((after_star, unconsumed));
            }
        }
    }

    pattern.iter().all(|&byte| byte == b'*')
}

/// Whether a path stands for several.
pub(crate) fn is_glob(path: &str) -> bool {
    path.contains('*')
}

/// Whether a path matches a glob, in which `*` stays within one name and `**` crosses folders.
pub(crate) fn matches_glob(glob: &str, path: &str) -> bool {
    if glob.contains("**") {
        // `a/**/b` also stands for `a/b`.
        return wildcard(glob, path) || wildcard(&glob.replace("/**/", "/"), path);
    }
    glob.split('/').count() == path.split('/').count() && wildcard(glob, path)
}

/// Returns all the items that tie for the highest score, in their order.
pub(crate) fn best_by<T, S: Ord>(
    items: impl IntoIterator<Item = T>,
    score: impl Fn(&T) -> S,
) -> Vec<T> {
    let mut best = Vec::new();
    let mut best_score = None;

    for item in items {
        let item_score = Some(score(&item));
        match item_score.cmp(&best_score) {
            Ordering::Less => {}
            Ordering::Equal => best.push(item),
            Ordering::Greater => {
                best_score = item_score;
                best.clear();
                best.push(item);
            }
        }
    }

    best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joining_resolves_dots_and_absolute_paths() {
        assert_eq!(join("/a/b", "../c/./d/"), "/a/c/d");
        assert_eq!(join("/a", "/x/../.."), "/");
        assert_eq!(
            join("/a", "C:/x"),
            if cfg!(windows) { "C:/x" } else { "/a/C:/x" }
        );
    }

    #[test]
    fn paths_relate_by_whole_components() {
        assert_eq!(relative("/a/c/d", "/a/b"), "../c/d");
        assert_eq!(relative("/a", "/a"), ".");
        assert_eq!(below("/ab/c", "/a"), None);
        assert_eq!(below("/a/c", "/"), Some("a/c"));
        assert_eq!(ancestors("/a/b").collect::<Vec<_>>(), ["/a/b", "/a", "/"]);
    }

    #[test]
    fn wildcards_backtrack() {
        assert!(wildcard("*/ubi*micro*", "example.com/ubi9/ubi-micro:9"));
        assert!(!wildcard("a*b", "abc"));
    }
}
