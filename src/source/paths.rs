//! Paths as text with `/`, the same for the repository and for the inside of an image.

use std::path::Path;

pub fn from_os(path: &Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

pub fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn parent(path: &str) -> &str {
    match path.rsplit_once('/') {
        Some(("", _)) => "/",
        Some((parent, _)) => parent,
        None => "",
    }
}

/// The path itself, then each folder above it.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| {
        Some(parent(path)).filter(|up| !up.is_empty() && up != path)
    })
}

/// Resolves `.` and `..` without touching the file system.
pub fn join(base: &str, relative: &str) -> String {
    let mut joined = String::with_capacity(base.len() + relative.len() + 1);
    let mut parts = relative.split('/');
    if Path::new(relative).is_absolute() {
        // Empty, or a drive on Windows.
        joined.extend(parts.next());
    } else if !relative.starts_with('/') {
        joined.push_str(base.trim_end_matches('/'));
    }
    for part in parts.filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." {
            joined.truncate(joined.rfind('/').unwrap_or(0));
        } else {
            joined.push('/');
            joined.push_str(part);
        }
    }
    if joined.is_empty() {
        "/".into()
    } else {
        joined
    }
}

/// What follows `folder` in `path`: empty for the folder itself.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() {
        Some(rest)
    } else {
        rest.strip_prefix('/')
    }
}

pub fn is_within(path: &str, folder: &str) -> bool {
    below(path, folder).is_some()
}

/// How many leading components two paths share: the more, the nearer.
pub fn shared_depth(a: &str, b: &str) -> usize {
    a.split('/')
        .zip(b.split('/'))
        .take_while(|(a, b)| a == b)
        .count()
}

pub fn relative(path: &str, from: &str) -> String {
    if let Some(rest) = below(path, from) {
        return if rest.is_empty() {
            ".".into()
        } else {
            rest.into()
        };
    }
    let shared = shared_depth(path, from);
    let ups = from.split('/').skip(shared).map(|_| "..");
    ups.chain(path.split('/').skip(shared))
        .collect::<Vec<_>>()
        .join("/")
}

/// Matches `*` and `?`, where `*` also crosses `/`.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    let (pattern, text) = (pattern.as_bytes(), text.as_bytes());
    let (mut p, mut t, mut retry) = (0, 0, None);
    while t < text.len() {
        match (pattern.get(p), retry) {
            (Some(b'*'), _) => (p, retry) = (p + 1, Some((p + 1, t))),
            (Some(&byte), _) if byte == b'?' || byte == text[t] => (p, t) = (p + 1, t + 1),
            (_, Some((after_star, from))) => {
                (p, t, retry) = (after_star, from + 1, Some((after_star, from + 1)))
            }
            (_, None) => return false,
        }
    }
    pattern[p..].iter().all(|&byte| byte == b'*')
}

/// The items with the highest score, in their order.
pub fn best_by<T, S: Ord>(items: impl IntoIterator<Item = T>, score: impl Fn(&T) -> S) -> Vec<T> {
    let scored: Vec<_> = items.into_iter().map(|item| (score(&item), item)).collect();
    let Some(top) = scored.iter().map(|(_, item)| score(item)).max() else {
        return Vec::new();
    };
    scored
        .into_iter()
        .filter(|(score, _)| *score == top)
        .map(|(_, item)| item)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joins_and_relates() {
        assert_eq!(join("/a/b", "../c/./d/"), "/a/c/d");
        assert_eq!(join("/a", "/x/../.."), "/");
        assert_eq!(
            join("/a", "C:/x"),
            if cfg!(windows) { "C:/x" } else { "/a/C:/x" }
        );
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
