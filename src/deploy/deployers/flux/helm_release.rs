//! Flux's HelmReleases, each of which deploys a chart. They are read as Kustomize has built them,
//! because an environment's values are usually a patch.

use std::fmt::Write;

use super::objects::{self, Index, Rendered};
use super::{chart, patches, problems, values};
use crate::context::{Context, ProblemKind};
use crate::deploy::deployment::{Declaration, Deployment, PostRender};
use crate::deploy::inventory::Inventory;
use crate::deploy::{Object, Variant};
use crate::syntax::yaml::template;

const GROUP: &str = "helm.toolkit.fluxcd.io";

/// The longest name that Helm allows a release.
const NAME_LIMIT: usize = 53;

/// Flux shortens a longer name to this many characters, a dash and the start of its hash.
const KEPT_CHARACTERS: usize = 40;
const HASH_BYTES: usize = 6;

/// Declares the chart of each HelmRelease.
pub(in crate::deploy::deployers) fn declare(
    inventory: &Inventory,
    rendered: &[Variant],
) -> Vec<Declaration> {
    let releases = objects::of_kind(rendered, "HelmRelease");
    if releases.is_empty() {
        return Vec::new();
    }

    let index = Index::new(inventory.context.store, rendered);
    problems::follow_each(inventory.context, releases, |release| {
        declaration(inventory, &index, release)
    })
}

/// What one HelmRelease deploys, or `None` if its chart is not at hand.
fn declaration<'a>(
    inventory: &Inventory,
    index: &Index<'a>,
    release: Rendered<'a>,
) -> Option<Declaration> {
    let object = release.object;
    if object.group() != GROUP {
        report_other_operator(inventory.context, object);
        return None;
    }

    let chart = chart::find(inventory, index, release)?;
    let values = values::of(inventory.context, index, release);
    let (Some(values_files), Some(values)) = (chart.values_files, values) else {
        return Some(Declaration::NotFollowed(chart.source));
    };

    let namespace = object.spec()["targetNamespace"]
        .str()
        .or(object.namespace());
    let post_renderers = object.spec()["postRenderers"].items().iter();
    let after = post_renderers
        .filter_map(|renderer| patches::kustomization_fields(&renderer["kustomize"]))
        .map(PostRender::Kustomize)
        .collect();

    Some(Declaration::Deployed(Deployment {
        name: Some(format!("HelmRelease/{}", object.name())),
        declared_at: Some(object.at),
        release_name: release_name(object),
        namespace: namespace
            .filter(|namespace| !template::has_placeholder(namespace))
            .map(str::to_owned),
        ignores_chart_values: !values_files.is_empty(),
        values: [values_files, values.layers].concat(),
        after,
        doubt: values.doubt.or_else(|| object.doubt.clone()),
        shaped_by: release.files(),
        ..Deployment::of(chart.source)
    }))
}

/// Helm's name for a release, unless a part of it is unknown.
fn release_name(release: &Object) -> Option<String> {
    let spec = release.spec();
    let name = match (spec["releaseName"].str(), spec["targetNamespace"].str()) {
        (Some(name), _) => name.to_owned(),
        (None, Some(namespace)) => format!("{namespace}-{}", release.name()),
        (None, None) => release.name().to_owned(),
    };

    if name.is_empty() || template::has_placeholder(&name) {
        return None;
    }
    Some(shortened(name))
}

/// A release name as Flux shortens it to fit the limit of Helm.
fn shortened(name: String) -> String {
    if name.len() <= NAME_LIMIT {
        return name;
    }

    let hash = ring::digest::digest(&ring::digest::SHA256, name.as_bytes());
    let mut short: String = name.chars().take(KEPT_CHARACTERS).chain(['-']).collect();
    for byte in hash.as_ref().iter().take(HASH_BYTES) {
        write!(short, "{byte:02x}").ok();
    }
    short
}

/// Reports a HelmRelease of another API group, such as that of the retired Helm Operator.
fn report_other_operator(context: &Context, release: &Object) {
    context.complain(
        ProblemKind::Unavailable,
        release.at,
        format!("this release was not checked: only those of `{GROUP}` are followed"),
        "render the chart with these values, and pipe the result into `gracelint - .`",
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_ends_in_its_hash() {
        let name = "a-very-lengthy-target-namespace-with-a-nice-object-name";

        assert_eq!(
            shortened(name.into()),
            "a-very-lengthy-target-namespace-with-a-n-97af5d7f41f3"
        );
        assert_eq!(shortened("orders".into()), "orders");
    }
}
