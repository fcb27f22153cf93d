//! Describes the run of `helm template` that renders a release.
//!
//! Helm gets a private copy of the chart, because it follows symbolic links and fetches what a
//! schema refers to. The copy holds only files from inside the root, and no `values.schema.json`.

use super::chart::{self, Chart, RemoteDependency};
use super::release::Release;
use super::runner::{Content, Job, JobFile};
use crate::context::Context;
use crate::source::{FileId, FileKind, Store};

/// The longest release name that Helm accepts.
const RELEASE_NAME_LIMIT: usize = 53;

/// The job that renders a release.
pub(super) fn describe(context: &Context, release: &Release) -> Job {
    let store = context.store;
    let mut files = Vec::new();
    copy_chart(store, &release.chart, "chart", &mut files);

    let name = release_name(&release.chart.name);
    let mut arguments = Vec::from(["template", &name, "./chart", "--skip-tests"].map(String::from));

    // A schema inside an archive cannot be left out of the copy.
    let is_archive = |file: &JobFile| matches!(file.content, Content::CopyOf(_));
    if files.iter().any(is_archive) {
        arguments.push("--skip-schema-validation".into());
    }
    if let Some(minor) = context.settings.kubernetes_minor {
        arguments.push(format!("--kube-version=1.{minor}.0"));
    }

    for (index, file) in release.deployment.values_files().enumerate() {
        let path = format!("values-{index}.yaml");
        arguments.push(format!("--values={path}"));
        let content = Content::Text(store.text(file).into());
        files.push(JobFile { path, content });
    }
    for assignment in release.deployment.assignments() {
        arguments.push(format!("--set={assignment}"));
    }

    Job {
        label: release.label(),
        files,
        arguments,
    }
}

/// A release name that Helm accepts, and that is as close to the chart's name as it can be.
fn release_name(chart_name: &str) -> String {
    let dashed = chart_name
        .to_ascii_lowercase()
        .replace(|character: char| !character.is_ascii_alphanumeric(), "-");

    let name = dashed.trim_matches('-');
    if name.is_empty() || name.len() > RELEASE_NAME_LIMIT {
        return "release".into();
    }
    name.into()
}

/// Adds the files of a chart and of all its dependencies, below the folder `destination`.
fn copy_chart(store: &Store, chart: &Chart, destination: &str, files: &mut Vec<JobFile>) {
    let folder = store.folder(chart.file);
    for (path, file) in store.listing(folder) {
        if let Ok(text) = store.read(file)
            && !is_left_out(store, path, file)
        {
            files.push(JobFile {
                path: format!("{destination}/{path}"),
                content: Content::Text(text.into()),
            });
        }
    }

    for archive in chart::archives(store, folder) {
        // The source of a dependency is fresher than an archive that was built from it.
        let mut local = chart.local.iter();
        if !local.any(|local| chart::is_archive_of(&archive, &local.name)) {
            files.push(JobFile {
                path: format!("{destination}/charts/{archive}"),
                content: Content::CopyOf(format!("{folder}/charts/{archive}")),
            });
        }
    }

    // Helm knows a dependency by the name in its `Chart.yaml`, so any folder will do.
    for (index, local) in chart.local.iter().enumerate() {
        let subfolder = format!("{destination}/charts/local-{index}");
        copy_chart(store, local, &subfolder, files);
    }
    for (index, remote) in chart.remote.iter().enumerate() {
        files.push(JobFile {
            path: format!("{destination}/charts/remote-{index}/Chart.yaml"),
            content: Content::Text(empty_chart_for(remote)),
        });
    }
}

/// Whether a file stays out of the copy. `path` starts at the chart's folder.
fn is_left_out(store: &Store, path: &str, file: FileId) -> bool {
    // Dependencies are copied one by one, and a chart at the top of an app has no use for its code.
    path.starts_with("charts/")
        || path == "values.schema.json"
        || store.kind(file) == FileKind::JvmSource
}

/// The `Chart.yaml` of an empty chart that stands in for a remote one, so that the rest renders.
fn empty_chart_for(dependency: &RemoteDependency) -> String {
    let chart = serde_json::json!({
        "apiVersion": "v2",
        "name": dependency.name.as_str(),
        "version": lowest_version_in(&dependency.version),
    });
    chart.to_string()
}

/// The version at which a range starts, such as `1.2.0` for `^1.2.x`.
fn lowest_version_in(range: &str) -> String {
    let without_operator = range.trim_start_matches(['^', '~', '>', '=', ' ']);
    match without_operator.split([' ', ',']).next() {
        None | Some("") => "0.0.0".into(),
        Some(version) => version.replace(['x', '*'], "0"),
    }
}
