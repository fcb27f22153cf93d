//! The output of one release, and the objects in it.

use memchr::memmem;

use super::chart::Template;
use super::release::Release;
use super::salvage::Fidelity;
use super::stand_in::{self, Hidden};
use super::{complaints, scaffold, unknown_numbers};
use crate::context::Context;
use crate::deploy::deployment::Basis;
use crate::deploy::manifest::{self, Reading};
use crate::deploy::{Object, Variant};
use crate::source::{Doubt, FileId, Span, Store, Text};
use crate::syntax::yaml::Node;

/// Helm starts each document with a comment that names its template.
pub(crate) const SOURCE_COMMENT: &str = "# Source: ";
const SOURCE_LINE_START: &[u8] = b"\n# Source: ";

/// A release that Helm has rendered.
pub(super) struct Rendering {
    pub release: Release,
    /// The text that Helm printed.
    pub output: FileId,
    pub fidelity: Fidelity,
}

impl Rendering {
    /// Parses the output.
    pub(super) fn variant(&self, context: &Context) -> Variant {
        let store = context.store;
        let release = &self.release;
        let mut objects = manifest::objects(context, self.output, Reading::Rendered);

        for object in &mut objects {
            let Template { chart, file, .. } = self.template_at(store, object.at);
            object.shaped_by = vec![file.unwrap_or(chart.file), release.chart.file];
            object
                .shaped_by
                .extend(release.sources_of_values(store, chart));
        }
        if release.deployment.namespace.is_none() {
            settle_default_namespace(&mut objects);
        }
        self.doubt_stand_ins(store, &mut objects);
        if self.fidelity == Fidelity::InDoubt {
            for object in &mut objects {
                object.doubt = Some(Doubt::new("what its chart lacks", release.at()));
            }
        }
        scaffold::forget_image(&release.chart.metadata, &mut objects);
        unknown_numbers::restore(store, self, &mut objects);
        if release.deployment.basis == Basis::Optional {
            objects.retain(|object| self.belongs_to_optional_workload(store, object));
        } else {
            complaints::dependencies(context, release, store.text(self.output), &objects);
        }

        release.deployment.variant(store, objects)
    }

    /// Whether an object is one that the switches turn on, or one that those may refer to or be
    /// selected by. The chart's other variants have all the rest.
    fn belongs_to_optional_workload(&self, store: &Store, object: &Object) -> bool {
        let turned_on = &self.release.deployment.optional_templates;
        let template = self.template_at(store, object.at).file;
        matches!(object.kind(), "Service" | "ConfigMap")
            || template.is_some_and(|file| turned_on.contains(&file))
    }

    /// Casts doubt on the objects to which the templates of a missing dependency may add fields.
    fn doubt_stand_ins(&self, store: &Store, objects: &mut [Object]) {
        let Some(missing) = self.release.chart.all_missing().next() else {
            return;
        };

        let mut selects_unknown_pods = false;
        for object in objects.iter_mut() {
            let hidden = stand_in::hidden_in(document_around(store, object.at));
            if hidden != Hidden::NothingThatMatters {
                stand_in::cast_doubt(object, missing);
            }
            // What is known of its selector would match too many pods.
            if hidden == Hidden::Selector && object.kind() == "Service" {
                object.node.slot("spec", object.at).remove("selector");
                selects_unknown_pods = true;
            }
        }

        // A Service whose selector is unknown may select any workload.
        for object in objects {
            if selects_unknown_pods && object.workload_kind().is_some() {
                stand_in::cast_doubt(object, missing);
            }
        }
    }

    /// The template that gave the document around a place in the output.
    pub(super) fn template_at<'a>(&'a self, store: &'a Store, at: Span) -> Template<'a> {
        let first_line = document_around(store, at).lines().next().unwrap_or("");
        let helm_path = first_line.trim_start_matches(SOURCE_COMMENT);
        self.release.chart.template(store, helm_path)
    }
}

/// Deals with the `default` that Helm fills in where the real install will name a namespace.
///
/// It is taken out again, unless the chart creates the namespace of its release. The labels of that
/// apply to the chart's pods, so then all objects are put into it.
fn settle_default_namespace(objects: &mut [Object]) {
    let creates_it = objects
        .iter()
        .any(|object| object.kind() == "Namespace" && object.name() == "default");

    for object in objects {
        let at = object.at;
        match object.namespace() {
            Some("default") if !creates_it => {
                object.node.slot("metadata", at).remove("namespace");
            }
            None if creates_it && object.kind() != "Namespace" => {
                let namespace = object.node.slot("metadata", at).slot("namespace", at);
                *namespace = Node::string(&Text::new("default", at));
            }
            _ => {}
        }
    }
}

/// The document around a place in Helm's output, from its `# Source:` line up to the next.
pub(super) fn document_around(store: &Store, at: Span) -> &str {
    let text = store.text(at.file);
    let before = text.as_bytes().get(..at.range().start).unwrap_or_default();

    let start = memmem::rfind(before, SOURCE_LINE_START).map_or(0, |line_end| line_end + 1);
    let rest = text.get(start..).unwrap_or(text);
    let length = memmem::find(rest.as_bytes(), SOURCE_LINE_START).unwrap_or(rest.len());
    rest.get(..length).unwrap_or(rest)
}
