//! The app's own handler for a URL.

use std::cell::Cell;

use super::file::{File, Method};
use super::waits::Visit;
use super::{Code, Moment, Wait};
use crate::source::{Span, Store, paths};
use crate::syntax::contains;
use crate::syntax::tokens::Kind;

pub struct Route {
    pub at: Span,
    pub accepts_get: bool,
    pub waits: Vec<Wait>,
}

impl Code {
    /// Of several handlers for one path, the one that takes GET.
    pub fn route(&self, store: &Store, path: &str) -> Option<Route> {
        let path = paths::join("/", path.split('?').next()?);
        let mentions = |text: &str| contains(text, "Mapping") && contains(text, paths::name(&path));
        let files = self
            .files
            .iter()
            .filter(|&&file| mentions(store.text(file)))
            .map(|&file| File::new(store, &self.files, file));
        files
            .filter(|file| file.tokens.unbalanced.is_none())
            .flat_map(|file| file.routes(&path))
            .max_by_key(|route| route.accepts_get)
    }
}

impl File<'_> {
    fn mapped_paths(&self, annotation: usize) -> Vec<&str> {
        let arguments = self
            .tokens
            .matches(annotation + 1, &["("])
            .then(|| &self.tokens.list[self.tokens.inside(annotation + 1)]);
        let strings = arguments
            .into_iter()
            .flatten()
            .filter(|token| token.kind == Kind::String)
            .map(|token| token.text);
        Some(strings.collect::<Vec<_>>())
            .filter(|paths| !paths.is_empty())
            .unwrap_or_else(|| vec![""])
    }

    fn routes(&self, path: &str) -> Vec<Route> {
        let (list, steps) = (&self.tokens.list, Cell::new(0));
        let is_mapping =
            |at: &usize| *at > 0 && list[*at].text.ends_with("Mapping") && list[*at - 1].is("@");
        let on_class = (0..list.len())
            .filter(is_mapping)
            .find(|&at| list[at].within.is_none());
        let prefixes = on_class.map_or(vec![""], |at| self.mapped_paths(at));
        let route = |method: &Method| {
            let mapping = method.head.clone().find(is_mapping)?;
            let is_it = |own: &&str| {
                prefixes
                    .iter()
                    .any(|prefix| paths::join("/", &format!("./{prefix}/{own}")) == path)
            };
            self.mapped_paths(mapping).iter().find(|own| is_it(own))?;
            let only_others = self.mentions(&method.head, &["POST", "PUT", "DELETE", "PATCH"])
                && !self.mentions(&method.head, &["GET"]);
            let accepts_get = list[mapping].is("GetMapping")
                || (list[mapping].is("RequestMapping") && !only_others);
            let waits = self.waits_in(method.body.clone(), Visit::new(Moment::Request, &steps));
            Some(Route {
                at: self.span(mapping..mapping + 1),
                accepts_get,
                waits,
            })
        };
        self.methods.iter().filter_map(route).collect()
    }
}
