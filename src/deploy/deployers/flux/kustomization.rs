//! Flux's Kustomizations, each of which deploys one folder of a repository.

use super::objects::{self, Index, Rendered};
use super::repository::Repository;
use super::{artifact, patches, post_build, problems};
use crate::context::ProblemKind;
use crate::deploy::Variant;
use crate::deploy::deployment::{Declaration, Deployment, Source};
use crate::deploy::inventory::{Depth, Inventory};
use crate::source::{Span, Text};

const GROUP: &str = "kustomize.toolkit.fluxcd.io";

/// Declares the folder of each Kustomization.
pub(in crate::deploy::deployers) fn declare(
    inventory: &Inventory,
    rendered: &[Variant],
) -> Vec<Declaration> {
    let mut kustomizations = objects::of_kind(rendered, "Kustomization");
    kustomizations.retain(|kustomization| kustomization.object.group() == GROUP);
    if kustomizations.is_empty() {
        return Vec::new();
    }

    let index = Index::new(inventory.context.store, rendered);
    problems::follow_each(inventory.context, kustomizations, |kustomization| {
        deployment(inventory, &index, kustomization).map(Declaration::Deployed)
    })
}

/// What one Kustomization deploys. If that cannot be followed, it is reported.
fn deployment<'a>(
    inventory: &Inventory,
    index: &Index<'a>,
    kustomization: Rendered<'a>,
) -> Option<Deployment> {
    let store = inventory.context.store;
    let object = kustomization.object;
    let spec = object.spec();

    // With neither a path nor a source, it is only a patch for a Kustomization.
    let path = match spec["path"].text() {
        Some(path) => path,
        None => Text::new(".", spec.key_span("sourceRef")?),
    };
    let reference = &spec["sourceRef"];
    let located = if reference["kind"].is(objects::ARTIFACT) {
        artifact::locate(inventory, index, kustomization, reference, &path)
    } else {
        let repository = Repository::referred_to(index, kustomization, reference);
        repository.locate(inventory, kustomization, &path)
    };
    let folder = located?.folder;
    let source = source_in(inventory, &folder, path.span)?;

    let name = match source {
        Source::Kustomization(_) => store.rooted(&folder),
        _ => format!("Kustomization/{}", object.name()),
    };
    Some(Deployment {
        name: Some(name),
        declared_at: Some(path.span),
        edit: patches::kustomization_fields(spec),
        after: Vec::from_iter(post_build::substitution(index, kustomization)),
        doubt: object.doubt.clone(),
        shaped_by: kustomization.files(),
        ..Deployment::of(source)
    })
}

/// The kustomization of a folder, or the files from which Flux generates one.
fn source_in(inventory: &Inventory, folder: &str, path_at: Span) -> Option<Source> {
    let context = inventory.context;
    if let Some(file) = inventory.kustomizations.file_in(folder) {
        return Some(Source::Kustomization(file));
    }

    // A path that names a chart or a single file is no folder of manifests, and is reported below.
    let mut source = inventory.source_in(folder, Depth::Recursive);
    if let Source::Folder { files, .. } = &mut source
        && context.store.find(folder).is_none()
    {
        // Flux puts only YAML files into the kustomization that it generates.
        files.retain(|&file| !context.store.name(file).ends_with(".json"));
        return Some(source);
    }

    context.complain(
        ProblemKind::NotBuilt,
        path_at,
        "this Kustomization was not checked: its path is not a folder of manifests",
        "name a folder of manifests or a kustomization; a chart needs a HelmRelease",
    );
    None
}
