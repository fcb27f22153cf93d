//! Describes the run of `helm template` that renders a release.
//!
//! Helm gets a private copy of the chart, because it follows symbolic links and fetches what a
//! schema refers to. The copy holds only files from inside the root, and no `values.schema.json`.

use super::chart::Chart;
use super::metadata::Dependency;
use super::release::Release;
use super::runner::{Content, Job, JobFile};
use super::{inline, stand_in, version};
use crate::context::Context;
use crate::deploy::deployment::Layer;
use crate::source::{FileId, FileKind, Span, Store};

/// The longest release name that Helm accepts.
const RELEASE_NAME_LIMIT: usize = 53;

/// The job that renders a release.
pub(super) fn describe(context: &Context, release: &Release) -> Job {
    let store = context.store;
    let stated_name = release.deployment.release_name.as_deref();
    let name = release_name(stated_name.unwrap_or(release.chart.name()));

    let mut job = Job {
        label: release.label(),
        files: Vec::new(),
        is_repetition: false,
        arguments: Vec::from(["template", &name, "./chart", "--skip-tests"].map(String::from)),
    };
    add_chart(&mut job, store, release);
    add_cluster(&mut job, context, release);
    add_values(&mut job, store, &release.deployment.values);
    job
}

/// A release name that Helm accepts, and that is as close to the wanted one as it can be.
fn release_name(wanted: &str) -> String {
    let mut parts = Vec::new();
    for part in wanted.to_ascii_lowercase().split('.') {
        let dashed = part.replace(|character: char| !character.is_ascii_alphanumeric(), "-");
        parts.push(dashed.trim_matches('-').to_owned());
    }
    parts.retain(|part| !part.is_empty());

    let name = parts.join(".");
    // Helm would refuse such a name, so a fixed one takes its place.
    if name.is_empty() || name.len() > RELEASE_NAME_LIMIT {
        return "release".into();
    }
    name
}

/// Adds the copy of the chart, with stand-ins for what its missing dependencies would define.
fn add_chart(job: &mut Job, store: &Store, release: &Release) {
    let chart = &release.chart;
    copy_chart(job, store, chart, "chart");
    if release.deployment.ignores_chart_values {
        job.files.retain(|file| file.path != "chart/values.yaml");
    }

    if chart.all_missing().next().is_some() {
        let stand_ins = stand_in::named_templates(store, chart);
        add_text(job, stand_in::FILE.into(), stand_ins);
    }

    // A schema inside an archive cannot be left out of the copy.
    if job.files.iter().any(is_archive) {
        job.arguments.push("--skip-schema-validation".into());
    }
}

/// Adds the flags that tell Helm what it would otherwise ask a cluster.
fn add_cluster(job: &mut Job, context: &Context, release: &Release) {
    let deployment = &release.deployment;
    let kubernetes = release.kubernetes_version(context.settings);

    if let Some(version) = &kubernetes.for_helm {
        job.arguments.push(format!("--kube-version={version}"));
    }
    if let Some(namespace) = &deployment.namespace {
        job.arguments.push(format!("--namespace={namespace}"));
    }

    let mut api_versions = deployment.api_versions.clone();
    // The long list of built-in kinds is passed only to a chart that may read it.
    if job.files.iter().any(may_ask_for_kinds) {
        api_versions.extend(kubernetes.built_in_kinds());
    }
    for api_version in api_versions {
        job.arguments.push(format!("--api-versions={api_version}"));
    }
}

/// Whether a file is a packed dependency. Only those are copied from the disk as bytes.
fn is_archive(file: &JobFile) -> bool {
    matches!(file.content, Content::CopyOf(_))
}

/// Whether a file may read `.Capabilities.APIVersions`. An archive is not opened to find out.
fn may_ask_for_kinds(file: &JobFile) -> bool {
    match &file.content {
        Content::Text(text) => text.contains("APIVersions"),
        Content::CopyOf(_) => true,
    }
}

/// Adds the layers of values, each as a file or a flag.
fn add_values(job: &mut Job, store: &Store, layers: &[Layer]) {
    let mut assignments: Vec<Assignment> = Vec::new();

    for (index, layer) in layers.iter().enumerate() {
        match layer {
            Layer::File(file) => add_values_file(job, index, store.text(*file).into()),
            Layer::Inline(values) => add_values_file(job, index, inline::values_file(&values.0)),
            Layer::Set(assignment) => assignments.push(Assignment {
                key: None,
                argument: format!("--set={assignment}"),
            }),
            Layer::Parameter {
                key,
                value,
                is_string,
            } => {
                // Helm would put a `--set-string` over a later `--set` of the same key.
                assignments.retain(|earlier| earlier.key != Some(key));
                let flag = if *is_string { "--set-string" } else { "--set" };
                assignments.push(Assignment {
                    key: Some(key),
                    argument: format!("{flag}={}", inline::assignment(key, value)),
                });
            }
        }
    }

    for assignment in assignments {
        job.arguments.push(assignment.argument);
    }
}

/// One `--set` or `--set-string`.
struct Assignment<'a> {
    /// The key that it sets, if that is known to be a single one.
    key: Option<&'a str>,
    argument: String,
}

fn add_values_file(job: &mut Job, index: usize, text: String) {
    let path = format!("values-{index}.yaml");
    job.arguments.push(format!("--values={path}"));
    add_text(job, path, text);
}

fn add_text(job: &mut Job, path: String, text: String) {
    let content = Content::Text(text);
    job.files.push(JobFile { path, content });
}

/// Adds the files of a chart and of all its dependencies, below the folder `destination`.
fn copy_chart(job: &mut Job, store: &Store, chart: &Chart, destination: &str) {
    add_text(
        job,
        format!("{destination}/Chart.yaml"),
        chart_file(store, chart),
    );
    for (path, file) in store.listing(store.folder(chart.file)) {
        if let Ok(text) = store.read(file)
            && !is_left_out(store, path, file)
        {
            add_text(job, format!("{destination}/{path}"), text.into());
        }
    }

    for archive in &chart.archives {
        job.files.push(JobFile {
            path: format!("{destination}/charts/{}", archive.file_name()),
            content: Content::CopyOf(archive.path.clone()),
        });
    }

    // Helm knows a dependency by the name in its `Chart.yaml`, so any folder will do.
    for (index, local) in chart.local.iter().enumerate() {
        let folder = folder_of_local(destination, index);
        copy_chart(job, store, local, &folder);
    }
    for (index, missing) in chart.missing.iter().enumerate() {
        let folder = format!("{destination}/charts/remote-{index}");
        add_text(
            job,
            format!("{folder}/Chart.yaml"),
            empty_chart_for(missing),
        );
        let probe = stand_in::enabled_probe();
        add_text(job, format!("{folder}/templates/enabled.yaml"), probe);
    }
}

/// Whether a file is not copied as it is. `path` starts at the chart's folder.
fn is_left_out(store: &Store, path: &str, file: FileId) -> bool {
    // Dependencies are copied one by one, and a chart at the top of an app has no use for its code.
    path.starts_with("charts/")
        || matches!(path, "Chart.yaml" | "values.schema.json")
        || store.kind(file) == FileKind::JvmSource
}

/// The text of a chart's `Chart.yaml`. A chart that is taken for another version of itself is given
/// that version, or Helm would ignore the alias and the condition of the dependency.
fn chart_file(store: &Store, chart: &Chart) -> String {
    let text = store.text(chart.file);
    if chart.metadata.lacks_a_version() {
        return with_any_version(text, chart);
    }

    let (Some(wanted), Some(stated)) = (&chart.supplied_for, &chart.metadata.version) else {
        return text.into();
    };
    if chart.metadata.has_version_in(&wanted.version) {
        return text.into();
    }

    let range = stated.span.range();
    let before = store.slice(Span::new(chart.file, 0..range.start));
    let after = store.slice(Span::new(chart.file, range.end..text.len()));
    format!("{before}{}{after}", version::example_of(&wanted.version))
}

/// Gives a version to a `Chart.yaml` whose own is filled in when the chart is packaged.
fn with_any_version(text: &str, chart: &Chart) -> String {
    let wanted = chart.supplied_for.as_ref();
    let version = version::example_of(wanted.map_or("", |wanted| &wanted.version));

    let mut lines = Vec::from_iter(text.lines());
    lines.retain(|line| !line.starts_with("version:"));
    format!("{}\nversion: {version}\n", lines.join("\n"))
}

/// The `Chart.yaml` of an empty chart that stands in for a missing one, so that the rest renders.
fn empty_chart_for(dependency: &Dependency) -> String {
    let chart = serde_json::json!({
        "apiVersion": "v2",
        "name": dependency.name.as_str(),
        "version": version::example_of(&dependency.version),
    });
    chart.to_string()
}

/// The path in a job of a file that Helm names by `inner_path` within a chart, which is copied to
/// `destination`.
pub(super) fn path_of(chart: &Chart, destination: &str, inner_path: &str) -> String {
    if let Some((key, rest)) = inner_path
        .strip_prefix("charts/")
        .and_then(|below| below.split_once('/'))
    {
        let name = chart
            .dependency_with_key(key)
            .map_or(key, |entry| &entry.name);
        let mut subcharts = chart.local.iter().enumerate();
        if let Some((index, subchart)) = subcharts.find(|(_, local)| local.name() == name) {
            return path_of(subchart, &folder_of_local(destination, index), rest);
        }
    }
    format!("{destination}/{inner_path}")
}

fn folder_of_local(destination: &str, index: usize) -> String {
    format!("{destination}/charts/local-{index}")
}
