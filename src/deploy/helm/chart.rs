//! A chart and the charts that it depends on.

use crate::context::Context;
use crate::source::{FileId, Span, Text, paths};
use crate::syntax::yaml::Node;

/// Charts that one chart may pull in, directly or not.
const FAMILY_LIMIT: usize = 500;

#[derive(Clone)]
pub struct Chart {
    /// Its `Chart.yaml`.
    pub file: FileId,
    pub at: Span,
    /// Its name, then the aliases that its parent gives it.
    pub names: Vec<String>,
    pub is_library: bool,
    /// Dependencies whose source is in the repository.
    pub local: Vec<Self>,
    /// Dependencies that only `helm dependency` could bring, with their versions.
    pub remote: Vec<(Text, String)>,
}

impl Chart {
    pub fn read(context: &Context, file: FileId, above: &mut Vec<FileId>) -> Option<Self> {
        let (store, folder) = (context.store, context.store.folder(file));
        if above.contains(&file) || above.len() > 8 {
            return None;
        }
        let node = context.read_yaml(file)?;
        let name = node["name"].text()?;
        let requirements = store
            .find_in(folder, "requirements.yaml")
            .and_then(|file| context.read_yaml(file))
            .unwrap_or_default();
        let dependencies: Vec<&Node> = [&node, &requirements]
            .iter()
            .flat_map(|node| node["dependencies"].items())
            .collect();

        let vendored = paths::join(folder, "charts");
        let unpacked = store
            .listing(&vendored)
            .into_iter()
            .filter(|(path, _)| path.ends_with("/Chart.yaml") && path.matches('/').count() == 1);
        let by_path = |dependency: &&Node| {
            let path = dependency["repository"].str()?.strip_prefix("file://")?;
            store.find_in(&paths::join(folder, path), "Chart.yaml")
        };
        let mut files: Vec<FileId> = dependencies
            .iter()
            .filter_map(by_path)
            .chain(unpacked.map(|(_, file)| file))
            .collect();
        files.sort();
        files.dedup();

        above.push(file);
        let (mut local, mut size) = (Vec::<Self>::new(), 0);
        for file in files {
            let Some(mut chart) = (size < FAMILY_LIMIT)
                .then(|| Self::read(context, file, above))
                .flatten()
            else {
                continue;
            };
            let aliases = dependencies
                .iter()
                .filter(|dependency| dependency["name"].is(&chart.names[0]));
            chart.names.extend(
                aliases
                    .filter_map(|dependency| dependency["alias"].str().map(str::to_owned))
                    .collect::<Vec<_>>(),
            );
            size += chart.family().len();
            local.push(chart);
        }
        above.pop();

        let is_packed = |name: &Text| {
            archives(&vendored)
                .iter()
                .any(|archive| is_archive_of(archive, name))
        };
        let named = dependencies.iter().filter_map(|dependency| {
            Some((
                dependency["name"].text()?,
                dependency["version"].str().unwrap_or("").to_owned(),
            ))
        });
        let remote = named
            .filter(|(name, _)| {
                !local.iter().any(|chart| chart.names[0] == name.as_str()) && !is_packed(name)
            })
            .collect();
        Some(Self {
            file,
            at: name.span,
            names: vec![name.to_string()],
            is_library: node["type"].is("library"),
            local,
            remote,
        })
    }

    /// Itself, then all below it.
    pub fn family(&self) -> Vec<&Self> {
        std::iter::once(self)
            .chain(self.local.iter().flat_map(Self::family))
            .collect()
    }
}

/// The packed charts in a folder. They are looked for on disk, since Git usually ignores them.
pub fn archives(folder: &str) -> Vec<String> {
    let is_folder = std::fs::symlink_metadata(folder).is_ok_and(|metadata| metadata.is_dir());
    let entries = is_folder
        .then(|| std::fs::read_dir(folder).ok())
        .flatten()
        .into_iter()
        .flatten()
        .flatten();
    let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    files
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .filter(|name| name.ends_with(".tgz"))
        .collect()
}

pub fn is_archive_of(archive: &str, chart: &str) -> bool {
    let version = archive
        .strip_prefix(chart)
        .and_then(|rest| rest.strip_prefix('-'));
    version.is_some_and(|version| {
        version
            .trim_start_matches('v')
            .starts_with(|c: char| c.is_ascii_digit())
    })
}
