//! Works out, from the places that fixes point at, which fields of which objects may change.

use rustc_hash::{FxHashMap, FxHashSet};

use super::fields::{FieldPath, for_each_written};
use crate::deploy::Object;
use crate::deploy::helm::Charts;
use crate::rules::Intent;
use crate::source::{Aim, FileId, Span, Store};

/// An object as it was before the edits, and the fields that they have changed.
pub(super) struct ChangedObject<'a> {
    pub variant: &'a str,
    pub object: &'a Object,
    pub fields: Vec<FieldPath>,
}

/// The objects of one kind that one template gives, whatever they are called.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct TemplateOutput {
    /// It is `None` for a template inside an archive.
    pub template: Option<FileId>,
    pub kind: String,
}

/// Fields that a chart fills anew each time that it is rendered, as with a random password.
pub(super) type VolatileFields = FxHashSet<(TemplateOutput, FieldPath)>;

/// A change to a field that no fix means to change.
pub(super) struct SideEffect {
    pub variant: String,
    /// The object's kind and name, as in `Deployment/orders`.
    pub object: String,
    /// What the object comes from, if that is a chart.
    pub output: Option<TemplateOutput>,
    pub field: FieldPath,
}

impl SideEffect {
    pub(super) fn is_in(&self, volatile: &VolatileFields) -> bool {
        let output = self.output.clone();
        output.is_some_and(|output| volatile.contains(&(output, self.field.clone())))
    }

    pub(super) fn describe(&self) -> String {
        format!(
            "it would also change `{}` of {} in {}",
            self.field, self.object, self.variant
        )
    }
}

/// What makes an object the same one in every variant. A fix for one variant may change it in the
/// others too, since they share the line.
#[derive(PartialEq, Eq, Hash)]
enum Definition {
    Written(Span),
    Rendered {
        output: TemplateOutput,
        name: String,
    },
}

/// The fields that the fixes of one round mean to change.
pub(super) struct Permits<'a> {
    store: &'a Store,
    charts: &'a Charts,
    by_definition: FxHashMap<Definition, FxHashSet<FieldPath>>,
    /// The same fields, for any item of a list.
    by_template: FxHashMap<TemplateOutput, FxHashSet<FieldPath>>,
}

impl<'a> Permits<'a> {
    pub(super) fn new(
        store: &'a Store,
        charts: &'a Charts,
        changed: &[ChangedObject],
        intents: &[Intent],
    ) -> Self {
        let mut permits = Self {
            store,
            charts,
            by_definition: FxHashMap::default(),
            by_template: FxHashMap::default(),
        };

        // A line such as a patch for all Deployments is written into other workloads too. Those
        // count only if the fix's workload does not have the line, as with a Rollout that borrows
        // the pod template of a Deployment.
        let hits = find_hits(changed, intents);
        let on_target = hits.iter().filter(|hit| hit.is_on_target);
        let found_on_target: FxHashSet<usize> = on_target.map(|hit| hit.aim_index).collect();

        for hit in hits {
            let is_other_workload = !hit.is_on_target && hit.object.pod_template().is_some();
            if !is_other_workload || !found_on_target.contains(&hit.aim_index) {
                permits.add(hit.object, hit.field);
            }
        }
        permits
    }

    fn add(&mut self, object: &Object, field: FieldPath) {
        if let Some(output) = self.output_of(object) {
            let fields = self.by_template.entry(output).or_default();
            fields.insert(field.for_any_item());
        }
        let definition = self.definition_of(object);
        self.by_definition
            .entry(definition)
            .or_default()
            .insert(field);
    }

    /// The changes to these objects that are not permitted.
    pub(super) fn side_effects_in_variants(&self, changed: &[ChangedObject]) -> Vec<SideEffect> {
        let mut side_effects = Vec::new();
        for ChangedObject {
            variant,
            object,
            fields,
        } in changed
        {
            let permitted = self.by_definition.get(&self.definition_of(object));
            for field in fields.iter().filter(|field| !covers(permitted, field)) {
                side_effects.push(SideEffect {
                    variant: (*variant).to_owned(),
                    object: format!("{}/{}", object.kind(), object.name()),
                    output: self.output_of(object),
                    field: field.clone(),
                });
            }
        }
        side_effects
    }

    /// Whether a field may change in some object that a template gives.
    pub(super) fn allows_in_output(&self, output: &TemplateOutput, field: &FieldPath) -> bool {
        covers(self.by_template.get(output), &field.for_any_item())
    }

    fn definition_of(&self, object: &Object) -> Definition {
        match self.output_of(object) {
            Some(output) => Definition::Rendered {
                output,
                name: object.name().to_owned(),
            },
            None => Definition::Written(object.at),
        }
    }

    /// The template output that an object belongs to. It is `None` for an object in a file on disk,
    /// since no chart has rendered that.
    fn output_of(&self, object: &Object) -> Option<TemplateOutput> {
        if self.store.is_on_disk(object.at.file) {
            return None;
        }
        Some(TemplateOutput {
            template: self.charts.template_of(self.store, object.at),
            kind: object.kind().to_owned(),
        })
    }
}

fn covers(permitted: Option<&FxHashSet<FieldPath>>, field: &FieldPath) -> bool {
    let mut permitted = permitted.into_iter().flatten();
    permitted.any(|outer| field.is_within(outer))
}

/// A field of an object that a fix points at.
struct Hit<'a> {
    object: &'a Object,
    field: FieldPath,
    /// Tells the aim from all others.
    aim_index: usize,
    /// Whether the object is the workload that the fix is for.
    is_on_target: bool,
}

/// An aim, and the workload of the fix that has it. An aim is a field that a fix means to change,
/// given by a place where it is written.
struct TargetedAim<'a> {
    aim: &'a Aim,
    workload: Option<Span>,
}

/// Finds every field of the changed objects that is written at a place which a fix points at.
fn find_hits<'a>(changed: &[ChangedObject<'a>], intents: &[Intent]) -> Vec<Hit<'a>> {
    let mut aims = Vec::new();
    for intent in intents {
        let workload = intent.workload;
        aims.extend(intent.aims.iter().map(|aim| TargetedAim { aim, workload }));
    }
    aims.sort_by_key(|targeted| targeted.aim.at);

    let mut hits = Vec::new();
    for &ChangedObject { object, .. } in changed {
        for_each_written(&object.node, &mut |path, written| {
            let first = aims.partition_point(|targeted| targeted.aim.at < written.before());

            for (aim_index, TargetedAim { aim, workload }) in aims.iter().enumerate().skip(first) {
                if !written.contains(aim.at.before()) {
                    break;
                }
                hits.push(Hit {
                    object,
                    field: match &aim.sibling {
                        Some(key) => path.sibling(key),
                        None => path.clone(),
                    },
                    aim_index,
                    is_on_target: *workload == Some(object.at),
                });
            }
        });
    }
    hits
}
