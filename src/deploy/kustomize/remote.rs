//! Recognises the paths of a kustomization that are URLs, and takes them apart.

use crate::source::{Store, paths};

/// A folder or file in another repository.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct RemotePath {
    pub repository: String,
    /// The path from the top of the repository.
    pub path: String,
}

/// Whether a path in the kustomization of this folder is a URL.
pub(super) fn is_remote(store: &Store, folder: &str, path: &str) -> bool {
    if path.contains("://") || path.starts_with("git@") {
        return true;
    }

    // Kustomize takes `github.com/org/repo` without a scheme, unless there is such a folder.
    let Some((first_part, _)) = path.split_once('/') else {
        return false;
    };
    let looks_like_host = first_part.contains('.') && !first_part.starts_with('.');
    let mut local_files = store.under(&paths::join(folder, first_part));
    looks_like_host && local_files.next().is_none()
}

impl RemotePath {
    /// Takes a URL apart, unless it names no repository.
    pub(super) fn parse(url: &str) -> Option<Self> {
        let url = url.split('?').next()?;
        let url = url.split_once("://").map_or(url, |(_scheme, rest)| rest);
        // The SSH form, as in `git@host:owner/name`, has a colon where the others have a slash.
        let url = url.replacen(':', "/", 1);

        // Either mark ends a repository, however deep its groups nest.
        if let Some((repository, path)) = url.split_once("//").or(url.split_once(".git/")) {
            return Some(Self {
                repository: repository.into(),
                path: path.into(),
            });
        }

        let parts: Vec<&str> = url.split('/').collect();
        // Otherwise it is a host, an owner and a name. GitHub's raw URLs have a revision next, as
        // `main` or as `refs/heads/main`.
        let (repository, path) = match parts.as_slice() {
            [
                "raw.githubusercontent.com",
                owner,
                name,
                "refs",
                _,
                _,
                path @ ..,
            ]
            | ["raw.githubusercontent.com", owner, name, _, path @ ..] => {
                (["github.com", owner, name], path)
            }
            [host, owner, name, path @ ..] => ([*host, owner, name], path),
            _ => return None,
        };
        Some(Self {
            repository: repository.join("/"),
            path: path.join("/"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_url_gives_its_repository_and_path() {
        for url in [
            "https://github.com/shop/base//k8s/app?ref=v1",
            "https://github.com/shop/base.git/k8s/app",
            "github.com/shop/base/k8s/app?ref=a/b",
            "git@github.com:shop/base.git/k8s/app",
            "https://raw.githubusercontent.com/shop/base/v1/k8s/app",
            "https://raw.githubusercontent.com/shop/base/refs/heads/main/k8s/app",
        ] {
            let remote = RemotePath::parse(url).unwrap();
            assert!(remote.repository.ends_with("github.com/shop/base"), "{url}");
            assert_eq!(remote.path, "k8s/app", "{url}");
        }
        assert_eq!(RemotePath::parse("https://example.com/app.yaml"), None);
    }
}
