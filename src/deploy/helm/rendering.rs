//! The output of one release, and the objects in it.

use memchr::memmem;

use super::chart::Template;
use super::release::Release;
use crate::context::Context;
use crate::deploy::Variant;
use crate::deploy::manifest::{self, Reading};
use crate::source::{FileId, Span, Store};

/// Helm starts each document with a comment that names its template.
const SOURCE_COMMENT: &str = "# Source: ";
const SOURCE_LINE_START: &[u8] = b"\n# Source: ";

/// A release that Helm has rendered.
pub(super) struct Rendering {
    pub release: Release,
    /// The text that Helm printed.
    pub output: FileId,
}

impl Rendering {
    /// Parses the output.
    pub fn variant(&self, context: &Context) -> Variant {
        let store = context.store;
        let release = &self.release;
        let mut objects = manifest::objects(context, self.output, Reading::Rendered);

        for object in &mut objects {
            let Template { chart, file } = self.template_at(store, object.at);
            object.shaped_by = vec![file.unwrap_or(chart.file), release.chart.file];
            object.shaped_by.extend(release.values_files(store, chart));

            // Helm fills in `default` where the real install will name a namespace.
            if object.namespace() == Some("default")
                && let Some(metadata) = object.node.get_mut("metadata")
            {
                metadata.remove("namespace");
            }
        }
        release.deployment.variant(store, objects)
    }

    /// The template that gave the document around a place in the output.
    pub fn template_at(&self, store: &Store, at: Span) -> Template<'_> {
        let first_line = document_around(store, at).lines().next().unwrap_or("");
        let helm_path = first_line.trim_start_matches(SOURCE_COMMENT);
        self.release.chart.template(store, helm_path)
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
