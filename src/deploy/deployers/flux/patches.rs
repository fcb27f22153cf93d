//! Translates the Kustomize settings of a Flux object into the fields of a kustomization.

use crate::deploy::deployment::Inline;
use crate::syntax::yaml::Node;

/// A setting of Flux, and the field of a kustomization that it is written into.
struct Setting {
    flux: &'static str,
    kustomize: &'static str,
}

const SETTINGS: [Setting; 6] = [
    Setting {
        flux: "targetNamespace",
        kustomize: "namespace",
    },
    Setting {
        flux: "namePrefix",
        kustomize: "namePrefix",
    },
    Setting {
        flux: "nameSuffix",
        kustomize: "nameSuffix",
    },
    Setting {
        flux: "patches",
        kustomize: "patches",
    },
    Setting {
        flux: "images",
        kustomize: "images",
    },
    Setting {
        flux: "components",
        kustomize: "components",
    },
];

/// The kustomization that the `spec` of a Kustomization or a post-renderer's `kustomize` stands
/// for, or `None` if it changes nothing.
pub(super) fn kustomization_fields(settings: &Node) -> Option<Inline> {
    let at = settings.span;
    let mut fields = Node::null(at);

    for Setting { flux, kustomize } in SETTINGS {
        if let Some(key_at) = settings.key_span(flux) {
            *fields.slot(kustomize, key_at) = settings[flux].clone();
        }
    }

    // The beta APIs had two more lists, whose patches are YAML in place and not strings.
    for merge_patch in settings["patchesStrategicMerge"].items() {
        let mut patch = Node::null(merge_patch.span);
        *patch.slot("patch", merge_patch.span) = merge_patch.clone();
        fields.slot("patches", at).items_mut().push(patch);
    }
    for patch in settings["patchesJson6902"].items() {
        fields.slot("patches", at).items_mut().push(patch.clone());
    }

    if fields.is_null() {
        return None;
    }
    Some(Inline(fields))
}
