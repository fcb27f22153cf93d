//! Splits the name of a container image, loosely enough that placeholders and half-written names
//! survive.

/// The hosts that serve Docker Hub's images under the same paths.
const DOCKER_HUB_HOSTS: [&str; 4] = [
    "docker.io/",
    "index.docker.io/",
    "registry.hub.docker.com/",
    "mirror.gcr.io/",
];

/// The parts of `registry/path:tag@digest`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ImageName<'a> {
    /// The registry and the path as they are written, without tag and digest.
    pub written: &'a str,
    pub tag: Option<&'a str>,
    pub digest: Option<&'a str>,
}

impl<'a> ImageName<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let (tagged_name, digest) = match text.split_once('@') {
            Some((tagged_name, digest)) => (tagged_name, Some(digest)),
            None => (text, None),
        };

        // A colon with a path after it belongs to the registry's port.
        let (written, tag) = match tagged_name.rsplit_once(':') {
            Some((name, tag)) if !tag.contains('/') => (name, Some(tag)),
            _ => (tagged_name, None),
        };

        Self {
            written,
            tag,
            digest,
        }
    }

    /// Returns the name without the prefixes under which Docker Hub and its mirrors serve it, such
    /// as `node` for `docker.io/library/node`.
    pub(crate) fn repository(self) -> &'a str {
        let path = DOCKER_HUB_HOSTS
            .iter()
            .find_map(|host| self.written.strip_prefix(host))
            .unwrap_or(self.written);

        // Official images are in `library/`, which other mirrors keep below a path of theirs.
        if let Some(official) = path.strip_prefix("library/") {
            return official;
        }
        match path.split_once("/library/") {
            Some((_mirror, official)) => official,
            None => path,
        }
    }

    /// Returns the last segment of the path, such as `orders` for `example.com/shop/orders`.
    pub(crate) fn last_name(self) -> &'a str {
        self.written.rsplit('/').next().unwrap_or(self.written)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_is_not_a_tag() {
        let name = ImageName::new("example.com:5000/shop/orders@sha256:0a");

        assert_eq!(name.last_name(), "orders");
        assert_eq!(name.tag, None);
        assert_eq!(name.digest, Some("sha256:0a"));
    }

    #[test]
    fn an_official_image_is_known_by_its_short_name() {
        let name = ImageName::new("docker.io/library/node:22");

        assert_eq!(name.repository(), "node");
    }
}
