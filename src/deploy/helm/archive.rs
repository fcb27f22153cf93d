//! The dependencies that `helm dependency build` has packed into a chart's `charts/` folder.
//!
//! Helm gets an archive as it is. Its templates are read only to learn which named templates it
//! defines and which values it offers, and are never written anywhere.

use std::io::Read;
use std::sync::{Arc, OnceLock};

use flate2::read::GzDecoder;

use crate::source::{Store, decode, paths};

/// The most that is read of an archive, packed or unpacked. Helm refuses a larger chart too.
const SIZE_LIMIT: u64 = 100 * 1024 * 1024;

/// A file such as `charts/redis-19.0.1.tgz`.
#[derive(Clone)]
pub(super) struct Archive {
    pub path: String,
    templates: Arc<OnceLock<Vec<PackedTemplate>>>,
}

/// A file in a `templates` folder of an archive.
pub(super) struct PackedTemplate {
    /// The path in the archive, which starts with the chart's name.
    pub path: String,
    pub text: String,
}

impl Archive {
    /// The archives of the chart in this folder. They are looked for on the disk, since Git usually
    /// ignores them.
    pub(super) fn all_in(store: &Store, chart_folder: &str) -> Vec<Self> {
        let folder = paths::join(chart_folder, "charts");
        let mut names = store.disk().file_names(&folder);
        names.retain(|name| name.ends_with(".tgz"));
        names.sort();

        let archives = names.iter().map(|name| Self {
            path: paths::join(&folder, name),
            templates: Arc::default(),
        });
        archives.collect()
    }

    pub(super) fn file_name(&self) -> &str {
        paths::name(&self.path)
    }

    /// Whether its file name is a chart's name and a version. The version tells
    /// `redis-19.0.1.tgz` from `redis-cluster-9.1.0.tgz`.
    pub(super) fn holds(&self, chart_name: &str) -> bool {
        let after_name = self.file_name().strip_prefix(chart_name);
        let Some(version) = after_name.and_then(|rest| rest.strip_prefix('-')) else {
            return false;
        };
        let number = version.trim_start_matches('v');
        number.starts_with(|first: char| first.is_ascii_digit())
    }

    /// Its templates and those of its dependencies. A damaged archive, which Helm will report, has
    /// those that come before the damage.
    pub(super) fn templates(&self, store: &Store) -> &[PackedTemplate] {
        self.templates
            .get_or_init(|| match store.disk().read(&self.path, SIZE_LIMIT) {
                Ok(Some(bytes)) => unpack_templates(&bytes),
                Ok(None) | Err(_) => Vec::new(),
            })
    }
}

/// The regular files in the `templates` folders of a gzipped tar archive, as far as it can be read.
fn unpack_templates(packed: &[u8]) -> Vec<PackedTemplate> {
    let mut archive = tar::Archive::new(GzDecoder::new(packed).take(SIZE_LIMIT));
    let Ok(entries) = archive.entries() else {
        return Vec::new();
    };

    let mut templates = Vec::new();
    for entry in entries.map_while(Result::ok) {
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let mut bytes = Vec::new();

        // A sparse file would be filled with zeros far beyond the limit.
        let is_regular = entry.header().entry_type().is_file();
        if is_regular
            && path.contains("/templates/")
            && entry.take(SIZE_LIMIT).read_to_end(&mut bytes).is_ok()
        {
            let text = decode(&bytes);
            templates.push(PackedTemplate { path, text });
        }
    }
    templates
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::write::GzEncoder;
    use proptest::prelude::*;

    use super::*;

    fn packed_chart() -> Vec<u8> {
        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::none()));
        for path in ["web/values.yaml", "web/templates/app.yaml"] {
            let mut header = tar::Header::new_gnu();
            header.set_size(4);
            archive
                .append_data(&mut header, path, &b"a: 1"[..])
                .unwrap();
        }
        archive.into_inner().unwrap().finish().unwrap()
    }

    #[test]
    fn only_templates_are_read() {
        let templates = unpack_templates(&packed_chart());

        assert_eq!(templates.len(), 1);
        assert_eq!(templates[0].path, "web/templates/app.yaml");
        assert_eq!(templates[0].text, "a: 1");
    }

    proptest! {
        #![proptest_config(crate::seeded::config(300))]

        #[test]
        fn fuzz_damage_invents_no_template(place: prop::sample::Index, byte: u8) {
            let mut packed = packed_chart();
            *place.get_mut(&mut packed) = byte;
            prop_assert!(unpack_templates(&packed).len() <= 1);
        }
    }
}
