//! Finds the chart of a HelmRelease, and the values files that are packed with it.

use super::artifact;
use super::objects::{self, Index, Rendered};
use super::repository::Repository;
use crate::context::ProblemKind;
use crate::deploy::deployers::references::{self, IfMissing};
use crate::deploy::deployment::{Layer, Source};
use crate::deploy::inventory::Inventory;
use crate::source::{FileId, Text, paths};
use crate::syntax::yaml::Node;

/// The chart that Flux builds for a release.
pub(super) struct BuiltChart {
    pub source: Source,
    /// The files that replace its `values.yaml`, or `None` if one that is needed is missing.
    pub values_files: Option<Vec<Layer>>,
}

/// The chart of a release. If it is not at hand, that is reported, unless the object names no chart
/// and so is only a patch for a release.
pub(super) fn find<'a>(
    inventory: &Inventory,
    index: &Index<'a>,
    release: Rendered<'a>,
) -> Option<BuiltChart> {
    let spec = release.object.spec();
    let reference = &spec["chartRef"];
    let Some(source_name) = reference["name"].text() else {
        return from_template(inventory, index, release, &spec["chart"]["spec"]);
    };

    if reference["kind"].is(objects::ARTIFACT) {
        let top = Text::new(".", source_name.span);
        let located = artifact::locate(inventory, index, release, reference, &top)?;
        return Some(BuiltChart {
            source: Source::Chart(chart_file(inventory, &located.folder, &source_name)?),
            values_files: Some(Vec::new()),
        });
    }

    match index.source(release, reference) {
        Some(source) if source.object.kind() == "HelmChart" => {
            from_template(inventory, index, source, source.object.spec())
        }
        Some(source) => from_registry(inventory, source.object.spec(), &source_name),
        None => {
            inventory.context.complain(
                ProblemKind::Unavailable,
                source_name.span,
                format!("this release was not checked: the source `{source_name}` is not here"),
                "pass the repository that defines it, and its chart, with `--source DIR`",
            );
            None
        }
    }
}

/// The chart of an OCIRepository with this `spec`, which a release refers to as `source_name`.
fn from_registry(inventory: &Inventory, spec: &Node, source_name: &Text) -> Option<BuiltChart> {
    let url = spec["url"].str().unwrap_or(source_name);
    let name = Text::new(paths::name(url.trim_end_matches('/')), source_name.span);
    let version = spec["ref"]["semver"].text().or(spec["ref"]["tag"].text());

    let address = references::without_credentials(url);
    let origin = paths::parent(address.trim_end_matches('/'));
    let source = references::remote_chart(inventory, &name, version.as_ref(), Some(origin))?;
    Some(BuiltChart {
        source,
        values_files: Some(Vec::new()),
    })
}

/// The chart that the `spec` of a HelmChart describes. `holder` is the object that has it.
fn from_template<'a>(
    inventory: &Inventory,
    index: &Index<'a>,
    holder: Rendered<'a>,
    spec: &'a Node,
) -> Option<BuiltChart> {
    let chart = spec["chart"].text()?;
    let reference = &spec["sourceRef"];
    let repository = Repository::referred_to(index, holder, reference);

    // Values files start at the top of the source, which for a packed chart is the chart itself.
    let (source, top) = if reference["kind"].str()? == "HelmRepository" {
        let version = spec["version"].text();
        let origin = repository.description();
        let name = Text::new(paths::name(&chart), chart.span);
        let source = references::remote_chart(inventory, &name, version.as_ref(), Some(&origin))?;
        let Source::Chart(file) = source else {
            return None;
        };
        (source, inventory.context.store.folder(file).to_owned())
    } else {
        let located = repository.locate(inventory, holder, &chart)?;
        let file = chart_file(inventory, &located.folder, &chart)?;
        (Source::Chart(file), located.root)
    };

    Some(BuiltChart {
        source,
        values_files: values_files(inventory, spec, &top),
    })
}

/// The `Chart.yaml` in the folder that `path` names. If there is none, that is reported.
fn chart_file(inventory: &Inventory, folder: &str, path: &Text) -> Option<FileId> {
    let file = inventory.context.store.find_in(folder, "Chart.yaml");
    if file.is_none() {
        inventory.context.complain(
            ProblemKind::Unavailable,
            path.span,
            format!("this release was not checked: `{path}` has no Chart.yaml"),
            "correct the path, or pass the repository that has the chart with `--source DIR`",
        );
    }
    file
}

/// The `valuesFiles` of a HelmChart, whose paths start at `top`. It is `None` if one that is needed
/// is missing, which is reported.
fn values_files(inventory: &Inventory, spec: &Node, top: &str) -> Option<Vec<Layer>> {
    let if_missing = match spec["ignoreMissingValuesFiles"].boolean() {
        Some(true) => IfMissing::Skip,
        _ => IfMissing::Fail,
    };

    // The beta APIs also had a single file, which comes first.
    let mut listed = Vec::from_iter(spec["valuesFile"].text());
    listed.extend(spec["valuesFiles"].texts());

    let mut layers = Vec::new();
    for path in listed {
        let path = Text::new(path.trim_start_matches('/'), path.span);
        let files = references::values_files(inventory.context, top, &path, if_missing)?;
        layers.extend(files.into_iter().map(Layer::File));
    }
    Some(layers)
}
