//! Makes the Applications of an ApplicationSet.
//!
//! Its generators give sets of [`Parameters`], and each set fills in the template once.

mod budget;
mod clusters;
mod fill;
mod functions;
mod generators;
mod git;
mod go_template;
mod parameters;
mod selector;
#[cfg(test)]
mod tests;

pub(super) use self::clusters::cluster_secrets;
use self::fill::Filler;
use self::generators::Generators;
use self::parameters::Parameters;
use super::application::Application;
use super::gap::Gap;
use super::tree::{self, empty_map, is_zero, put};
use crate::deploy::Object;
use crate::deploy::inventory::Inventory;
use crate::source::Text;
use crate::syntax::yaml::{Entry, Node};

/// The fields of a template that decide what is deployed. The others are not filled in, so that a
/// function which we lack does no harm in an annotation.
const DECIDING_FIELDS: [&str; 6] = [
    "metadata.name",
    "spec.project",
    "spec.destination.namespace",
    "spec.source",
    "spec.sources",
    "spec.sourceHydrator.drySource",
];

/// The Applications of an ApplicationSet. Those that cannot be worked out are reported.
pub(super) fn generate<'a>(
    inventory: &Inventory,
    set: &'a Object,
    clusters: &[&Object],
) -> Vec<Application<'a>> {
    let context = inventory.context;
    let filler = Filler::new(context.store, set.spec());
    let generators = Generators {
        inventory,
        file: set.at.file,
        clusters,
        filler: &filler,
    };

    let mut applications = Vec::new();
    for generator in set.spec()["generators"].items() {
        let parameter_sets = generators.run(generator).unwrap_or_else(|gap| {
            gap.report(context, "what this generator deploys");
            Vec::new()
        });

        let template = template_for(set, generator);
        for parameters in parameter_sets {
            match instantiate(&filler, set, &template, &parameters) {
                Ok(node) => applications.push(Application {
                    node,
                    object: set,
                    assumption: parameters.assumption,
                }),
                Err(gap) => gap.report(context, "what this template deploys"),
            }
            if filler.budget().is_spent() {
                break;
            }
        }

        // All that follows would be reported for the same reason.
        if filler.budget().is_spent() {
            break;
        }
    }
    applications
}

/// The deciding fields of the set's template, with those of a generator's template over them.
fn template_for(set: &Object, generator: &Node) -> Node {
    let mut whole = set.spec()["template"].clone();
    // A generator's template is below the key that names its kind, as in `list.template`.
    for entry in generator.entries() {
        overlay(&mut whole, &entry.value["template"]);
    }

    let mut template = empty_map(whole.span);
    for path in DECIDING_FIELDS {
        let field = whole.at(path);
        if !field.is_null() {
            let keys = path.split('.');
            *keys.fold(&mut template, |node, key| node.slot(key, field.span)) = field.clone();
        }
    }
    template
}

/// Puts one template over another. The schema makes a generator's template spell out some fields,
/// so an empty one overrides nothing.
fn overlay(template: &mut Node, above: &Node) {
    for Entry { key, value } in above.entries() {
        // Argo CD merges templates field by field. It holds `valuesObject` as one field of raw
        // JSON, so that map is replaced whole, like a list or a string.
        if value.is_map() && key.as_str() != "valuesObject" {
            overlay(template.slot(key, key.span), value);
        } else if !is_zero(value) {
            *template.slot(key, key.span) = value.clone();
        }
    }
}

/// Fills in a template, and applies the set's `templatePatch` to the result.
fn instantiate(
    filler: &Filler,
    set: &Object,
    template: &Node,
    parameters: &Parameters,
) -> Result<Node, Gap> {
    let scope = filler.with(parameters, set.at)?;

    // A `values` string is filled in as a document, so that each value keeps a place of its own.
    let mut template = template.clone();
    let values_strings: Vec<_> = helm_blocks(&mut template)
        .into_iter()
        .map(take_values_string)
        .collect();
    let mut application = scope.tree(&template)?;
    for (block, text) in helm_blocks(&mut application)
        .into_iter()
        .zip(values_strings)
    {
        if let Some(text) = text {
            put(block, "values", scope.document(&text)?);
        }
    }

    if let Some(patch) = set.spec()["templatePatch"].text() {
        let patch = scope.document(&patch)?;
        if patch.is_map() {
            tree::merge_patch(&mut application, &patch);
        }
    }
    Ok(application)
}

/// The `helm` block of each source of an Application.
fn helm_blocks(application: &mut Node) -> Vec<&mut Node> {
    let Some(spec) = application.get_mut("spec") else {
        return Vec::new();
    };

    let mut sources = Vec::new();
    for entry in spec.entries_mut() {
        match entry.key.as_str() {
            "source" => sources.push(&mut entry.value),
            "sources" => sources.extend(entry.value.items_mut()),
            _ => {}
        }
    }
    let blocks = sources
        .into_iter()
        .filter_map(|source| source.get_mut("helm"));
    blocks.collect()
}

/// Removes `values` from a `helm` block and gives it, if it is a string.
fn take_values_string(helm: &mut Node) -> Option<Text> {
    let text = helm["values"].text()?;
    helm.remove("values");
    Some(text)
}
