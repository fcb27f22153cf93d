//! Image names, split loosely enough that placeholders and half-written names survive.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageName<'a> {
    /// Registry and path, without tag and digest.
    pub written: &'a str,
    pub tag: Option<&'a str>,
    pub digest: Option<&'a str>,
}

impl<'a> ImageName<'a> {
    pub fn new(text: &'a str) -> Self {
        let (name, digest) = text
            .split_once('@')
            .map_or((text, None), |(name, digest)| (name, Some(digest)));
        match name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')) {
            Some((written, tag)) => Self {
                written,
                tag: Some(tag),
                digest,
            },
            None => Self {
                written: name,
                tag: None,
                digest,
            },
        }
    }

    /// The name without the prefixes under which Docker Hub and its mirrors serve it.
    pub fn repository(self) -> &'a str {
        let hosts = [
            "docker.io/",
            "index.docker.io/",
            "registry.hub.docker.com/",
            "mirror.gcr.io/",
        ];
        let name = hosts
            .iter()
            .find_map(|host| self.written.strip_prefix(host))
            .unwrap_or(self.written);
        name.strip_prefix("library/")
            .or_else(|| Some(name.split_once("/library/")?.1))
            .unwrap_or(name)
    }

    pub fn last_name(self) -> &'a str {
        self.written.rsplit('/').next().unwrap_or(self.written)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_is_no_tag() {
        let name = ImageName::new("example.com:5000/shop/orders@sha256:0a");
        assert_eq!(
            (name.last_name(), name.tag, name.digest),
            ("orders", None, Some("sha256:0a"))
        );
        assert_eq!(
            ImageName::new("docker.io/library/node:22").repository(),
            "node"
        );
    }
}
