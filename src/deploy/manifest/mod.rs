//! Reads the objects in a file or stream. YAML that is not a manifest is passed over in silence.

mod extract;
mod sniff;

use std::ops::Range;

use rayon::prelude::*;

pub(super) use self::extract::forget_values;
use self::sniff::KindLine;
use super::Object;
use crate::context::{Context, ProblemKind};
use crate::source::{Doubt, FileId, Locator, Span};
use crate::syntax::yaml::{self, template};
use crate::syntax::{SyntaxError, contains, range_of};

/// The kind that is read without its `spec`.
pub(super) const CUSTOM_DEFINITION: &str = "CustomResourceDefinition";

/// With fewer documents than this, handing them to another thread costs more than it saves.
const DOCUMENTS_PER_TASK: usize = 64;

/// What is known of a file before it is read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    /// It may be anything. Only the kinds that matter are parsed, and `{{ }}` may be unfilled.
    Loose,
    /// It is the output of a tool, so `{{ }}` is just text.
    Rendered,
    /// A kustomization names it. Every kind is parsed, since a patch may be for any.
    Whole,
}

/// The objects in files that may or may not be manifests.
pub(super) fn loose_objects(context: &Context, files: &[FileId]) -> Vec<Object> {
    files
        .par_iter()
        .flat_map_iter(|&file| objects(context, file, Reading::Loose))
        .collect()
}

/// The objects in one file. What looks like a manifest and cannot be read is reported.
pub(super) fn objects(context: &Context, file: FileId, reading: Reading) -> Vec<Object> {
    let store = context.store;
    if reading != Reading::Whole
        && let Ok(text) = store.read(file)
        && !sniff::mentions_api_version(text)
    {
        tracing::debug!("skipped {} as a manifest: no apiVersion", store.path(file));
        return Vec::new();
    }
    let Some(text) = context.read(file) else {
        return Vec::new();
    };

    let reader = Reader {
        context,
        file,
        text,
        reading,
    };
    yaml::documents(text)
        .into_par_iter()
        .with_min_len(DOCUMENTS_PER_TASK)
        .flat_map_iter(|range| reader.document(range))
        .collect()
}

/// Reads the documents of one file.
struct Reader<'a> {
    context: &'a Context<'a>,
    file: FileId,
    text: &'a str,
    reading: Reading,
}

impl Reader<'_> {
    /// The objects in the document at this range of the text. A list gives several.
    fn document(&self, range: Range<usize>) -> Vec<Object> {
        let mut body = self.text.get(range.clone()).unwrap_or("");
        let kind_line = KindLine::find(body);
        let is_rendered = self.reading == Reading::Rendered;

        if self.reading != Reading::Whole && kind_line.relevant().is_none() {
            return Vec::new();
        }
        if kind_line == KindLine::TopLevel(CUSTOM_DEFINITION) {
            body = sniff::without_schema(body);
        }

        let masked = if is_rendered || self.fills_in_itself(body, kind_line) {
            None
        } else {
            template::mask_actions(body)
        };
        let masked_text = masked.as_ref().map(|masked| masked.text.as_str());
        let range = range.start..range.start + body.len();
        let locator = Locator::file(self.file);

        let root = match yaml::parse(self.text, range.clone(), masked_text, &locator) {
            Ok(parsed) => parsed.root,
            Err(_) if !self.is_surely_a_manifest(body, kind_line) => return Vec::new(),
            Err(mut error) => {
                error.at = self.safe_place(body, kind_line).unwrap_or(error.at);
                match masked {
                    Some(_) => self.report_unfilled_template(error.at),
                    None => self.report_malformed(&error),
                }
                return Vec::new();
            }
        };

        let mut objects = extract::objects(self.context, root);
        if let Some(masked) = masked {
            for object in &mut objects {
                object.doubt = self.action_within(object, &masked.holes, range.start);
            }
        }
        objects
    }

    /// Whether the `{{ }}` in a document are for its own controller, and so are to be kept as text.
    fn fills_in_itself(&self, body: &str, kind_line: KindLine) -> bool {
        kind_line.relevant() == Some("ApplicationSet")
            && yaml::parse_first(body, &Locator::file(self.file)).is_ok()
    }

    /// Whether a document that does not parse is worth a report. An indented `kind:` is as likely
    /// some tool's setting as part of a manifest.
    fn is_surely_a_manifest(&self, body: &str, kind_line: KindLine) -> bool {
        self.reading != Reading::Loose
            || matches!(kind_line, KindLine::TopLevel(_))
            || sniff::starts_like_an_object(body)
    }

    /// For a document with a Secret, the place to report an error at. A report quotes the line
    /// that it points to, and the real one may hold the secret.
    fn safe_place(&self, body: &str, kind_line: KindLine) -> Option<Span> {
        if !contains(body, "kind: Secret") && !contains(body, "\"Secret\"") {
            return None;
        }
        let kind = kind_line.relevant()?;
        Some(Span::new(self.file, range_of(kind, self.text)))
    }

    /// The first template action that may add fields to an object. `holes` are the places of all
    /// actions, counted from `document_start`.
    fn action_within(
        &self,
        object: &Object,
        holes: &[Range<usize>],
        document_start: usize,
    ) -> Option<Doubt> {
        let mut actions = holes.iter().map(|hole| {
            let range = document_start + hole.start..document_start + hole.end;
            Span::new(self.file, range)
        });

        // An action above the object only decides whether it exists.
        let action = actions.find(|action| action.start > object.node.span.start)?;
        Some(Doubt::new("a template action", action))
    }

    fn report_unfilled_template(&self, at: Span) {
        self.context.complain(
            ProblemKind::Unavailable,
            at,
            "this manifest was not checked: it is a template that is not YAML until it is \
             filled in",
            "render it, and pipe the result into `gracelint - .`",
        );
    }

    fn report_malformed(&self, error: &SyntaxError) {
        self.context.malformed("this manifest", error);
    }
}
