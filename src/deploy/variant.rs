//! The objects that are deployed together.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::helm::Charts;
use super::manifest::{self, Reading};
use super::{Object, kustomize, overrides};
use crate::context::Context;
use crate::source::{FileId, FileKind};

/// One overlay, one chart with its values, or all the plain files.
pub struct Variant {
    pub name: Option<String>,
    /// The folder of the overlay or chart.
    pub home: Option<String>,
    /// Overlays are alternatives to one another, while charts and plain files are applied side by side.
    pub is_overlay: bool,
    pub objects: Vec<Object>,
}

impl Variant {
    /// Reads every manifest. Objects from `stdin` replace their namesakes.
    pub fn load(context: &Context, charts: &Charts, stdin: Option<FileId>) -> Vec<Self> {
        let store = context.store;
        let (mut variants, claimed) = kustomize::variants(context);
        let is_plain = |file: &FileId| !claimed.contains(file) && !charts.owns(store.path(*file));
        let files: Vec<FileId> = store
            .of_kind(FileKind::Data)
            .chain(store.of_kind(FileKind::AppConfig).filter(|&file| {
                // `application.yaml` is also a common name for a manifest.
                !store.path(file).contains("/src/main/")
                    && !store.name(file).ends_with(".properties")
            }))
            .filter(is_plain)
            .collect();
        let objects = files
            .par_iter()
            .flat_map_iter(|&file| manifest::objects(context, file, Reading::Loose))
            .collect();
        variants.insert(
            0,
            Self {
                name: None,
                home: None,
                is_overlay: false,
                objects,
            },
        );
        variants.extend(charts.variants(context));
        // What is piped in was rendered with the values that the user chose.
        if stdin.is_none() {
            overrides::check_values(context, charts);
        }

        let piped = stdin
            .map(|file| manifest::objects(context, file, Reading::Rendered))
            .unwrap_or_default();
        if !piped.is_empty() {
            let mut by_name = FxHashMap::<_, Vec<&Object>>::default();
            piped.iter().for_each(|object| {
                by_name
                    .entry((object.kind(), object.name()))
                    .or_default()
                    .push(object)
            });
            for variant in &mut variants {
                variant.objects.retain(|old| {
                    !by_name
                        .get(&(old.kind(), old.name()))
                        .is_some_and(|new| new.iter().any(|new| new.shares_namespace(old)))
                });
            }
        }
        variants[0].objects.extend(piped);
        variants
    }
}
