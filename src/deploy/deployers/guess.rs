//! The guess for sources of which nothing else speaks: whatever is not a part of something larger
//! is deployed as it stands.

use rustc_hash::FxHashMap;

use crate::deploy::Variant;
use crate::deploy::deployment::{Declaration, Deployment, Source};
use crate::deploy::helm::with_optional_workloads;
use crate::deploy::inventory::Inventory;

/// Declares each kustomization that no other refers to, and each chart that no other depends on.
pub(super) fn declare(inventory: &Inventory, rendered: &[Variant]) -> Vec<Declaration> {
    let store = inventory.context.store;
    let mut declarations = Vec::new();

    for &file in inventory.kustomizations.outermost() {
        declarations.push(Declaration::Deployed(Deployment {
            name: Some(store.rooted(store.folder(file))),
            ..Deployment::of(Source::Kustomization(file))
        }));
    }

    let mut by_source = FxHashMap::<&Source, Vec<&Variant>>::default();
    for variant in rendered.iter().filter(|variant| !variant.is_optional()) {
        by_source
            .entry(&variant.deployment.source)
            .or_default()
            .push(variant);
    }

    for chart in inventory.charts.installable() {
        if !inventory.charts.is_dependency(chart) {
            let with_defaults = chart.deployment(store, Vec::new());
            declarations.push(Declaration::Deployed(with_defaults));

            let variants = by_source
                .remove(&Source::Chart(chart.file))
                .unwrap_or_default();
            let optional = with_optional_workloads(store, chart, &variants);
            declarations.extend(optional.into_iter().map(Declaration::Deployed));
        }
    }
    declarations
}
