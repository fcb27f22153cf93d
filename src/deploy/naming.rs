//! Gives each variant that a deployer declares a name that is unique, and the same on every run.

use rustc_hash::FxHashMap;

use super::deployment::Source;
use super::{Variant, VariantKind};
use crate::source::{Doubt, FileId, FileKind, Store, paths};
use crate::syntax::yaml::Node;

/// All that a rule can see of a variant.
#[derive(PartialEq, Eq, Hash)]
struct Content<'a> {
    source: &'a Source,
    objects: Vec<(&'a Node, &'a Option<Doubt>)>,
}

/// Makes one variant of those whose deployments differ and come to the same objects, as when an
/// overlay that sets its namespace is sent to several.
pub(super) fn merge_twins(variants: &mut Vec<Variant>) {
    let originals = find_originals(variants);

    let mut kept: Vec<Option<Variant>> = Vec::new();
    for (variant, original) in std::mem::take(variants).into_iter().zip(originals) {
        match kept.get_mut(original) {
            Some(Some(original)) => {
                let files = variant.deployment.shaped_by;
                for object in &mut original.objects {
                    object.shaped_by.extend(&files);
                }
                original.deployment.shaped_by.extend(files);
                kept.push(None);
            }
            _ => kept.push(Some(variant)),
        }
    }
    variants.extend(kept.into_iter().flatten());
}

/// For each variant, the position of the first that has the same content.
fn find_originals(variants: &[Variant]) -> Vec<usize> {
    let counts = count_sources(variants);
    let mut first_with = FxHashMap::default();
    let mut originals = Vec::new();

    for (position, variant) in variants.iter().enumerate() {
        let source = &variant.deployment.source;
        // Each output of Helm is a text of its own, so no two have the same places. So only
        // overlays can be twins, and only those whose source is deployed more than once.
        if variant.kind != VariantKind::Overlay || counts.get(source) == Some(&1) {
            originals.push(position);
            continue;
        }

        let objects = variant.objects.iter();
        let objects = objects.map(|object| (&object.node, &object.doubt));
        let content = Content {
            source,
            objects: objects.collect(),
        };
        originals.push(*first_with.entry(content).or_insert(position));
    }
    originals
}

fn count_sources(variants: &[Variant]) -> FxHashMap<&Source, usize> {
    let mut counts = FxHashMap::default();
    for variant in variants {
        *counts.entry(&variant.deployment.source).or_default() += 1;
    }
    counts
}

/// Settles the names of the declared variants.
pub(super) fn name_declared(store: &Store, variants: &mut [Variant]) {
    let counts = count_sources(variants);
    let source_names: Vec<Option<String>> = variants
        .iter()
        .map(|variant| name_of_source(store, variant, &counts))
        .collect();
    for (variant, name) in variants.iter_mut().zip(source_names) {
        if name.is_some() {
            variant.name = name;
        }
    }

    // Each way of telling namesakes apart is tried on those that the one before has left.
    qualify_namesakes(variants, namespaces);
    qualify_namesakes(variants, |namesakes| telling_files(store, namesakes));
    qualify_namesakes(variants, |namesakes| {
        let numbers = 1..=namesakes.len();
        numbers.map(|number| Some(number.to_string())).collect()
    });
}

/// The name that a guess would have, for a source that is deployed unchanged. Ignores and baselines
/// thus go on matching when an Application is added for it.
fn name_of_source(
    store: &Store,
    variant: &Variant,
    counts: &FxHashMap<&Source, usize>,
) -> Option<String> {
    let deployment = &variant.deployment;
    let is_unchanged =
        deployment.values.is_empty() && deployment.edit.is_none() && deployment.after.is_empty();
    if !variant.is_declared || !is_unchanged {
        return None;
    }

    match deployment.source {
        Source::Kustomization(file) => Some(store.rooted(store.folder(file))),
        // The releases of a shared chart are better told apart by what declares them.
        Source::Chart(file) if counts.get(&deployment.source) == Some(&1) => {
            Some(store.rooted(&paths::join(store.folder(file), "values.yaml")))
        }
        _ => None,
    }
}

/// Appends a qualifier to the names of declared variants that share one. `qualifiers` is given each
/// set of namesakes, and answers for each of them in turn.
fn qualify_namesakes(
    variants: &mut [Variant],
    qualifiers: impl Fn(&[&mut Variant]) -> Vec<Option<String>>,
) {
    let mut by_name = FxHashMap::<String, Vec<&mut Variant>>::default();
    for variant in variants {
        if let Some(name) = variant.name.clone() {
            by_name.entry(name).or_default().push(variant);
        }
    }

    for (name, namesakes) in by_name {
        if namesakes.len() == 1 {
            continue;
        }
        let qualifiers = qualifiers(&namesakes);
        for (variant, qualifier) in namesakes.into_iter().zip(qualifiers) {
            // A guess keeps its name, which is that of its source.
            if let Some(qualifier) = qualifier
                && variant.is_declared
            {
                variant.name = Some(format!("{name} ({qualifier})"));
            }
        }
    }
}

/// The namespace of each namesake, if that tells them all apart.
fn namespaces(namesakes: &[&mut Variant]) -> Vec<Option<String>> {
    let namespaces: Vec<Option<String>> = namesakes
        .iter()
        .map(|variant| variant.deployment.namespace.clone())
        .collect();

    let mut distinct: Vec<&Option<String>> = namespaces.iter().collect();
    distinct.sort();
    distinct.dedup();
    if distinct.len() < namespaces.len() {
        return Vec::new();
    }
    namespaces
}

/// For each namesake, the declaring file that the fewest others have, such as the values of its
/// environment. Of several, it is the last, which is the outermost.
fn telling_files(store: &Store, namesakes: &[&mut Variant]) -> Vec<Option<String>> {
    let mut counts = FxHashMap::<FileId, usize>::default();
    for variant in namesakes {
        for &file in &variant.deployment.shaped_by {
            *counts.entry(file).or_default() += 1;
        }
    }
    // The output of a chart is no file that a user could open, and a file that all have tells
    // nothing.
    counts.retain(|&file, &mut count| store.is_on_disk(file) && count < namesakes.len());

    let mut qualifiers = Vec::new();
    for variant in namesakes {
        let files = variant.deployment.shaped_by.iter().rev();
        let telling = files.filter(|file| counts.contains_key(file));
        let rarest = telling.min_by_key(|file| counts.get(file));

        qualifiers.push(rarest.map(|&file| match store.kind(file) {
            FileKind::Kustomization => store.rooted(store.folder(file)),
            _ => store.rooted(store.path(file)),
        }));
    }
    qualifiers
}
