//! The version catalogs of a build, each under the name by which its scripts reach it.

use super::catalog::Catalog;
use crate::build::tokens::{Kind, Tokens};
use crate::context::Context;
use crate::source::FileId;
use crate::syntax::contains;

const DEFAULT_NAME: &str = "libs";
/// Gradle's own place for that catalog, and the one that settings often name instead.
const DEFAULT_PATHS: [&str; 2] = ["gradle/libs.versions.toml", "libs.versions.toml"];

/// The catalogs of one build.
pub(super) struct Catalogs {
    named: Vec<(String, Catalog)>,
}

impl Catalogs {
    /// Reads the catalogs that the settings in the folder `root` declare, and the default one.
    pub(super) fn read(context: &Context, root: &str, settings: Option<FileId>) -> Self {
        let store = context.store;
        let mut places = declared(settings.map_or("", |file| store.text(file)));
        places.extend(DEFAULT_PATHS.map(|path| (DEFAULT_NAME, path)));

        let mut catalogs = Self { named: Vec::new() };
        for (name, path) in places {
            if catalogs.get(name).is_none()
                && let Some(file) = store.find_in(root, path)
            {
                catalogs
                    .named
                    .push((name.into(), Catalog::read(context, file)));
            }
        }
        catalogs
    }

    pub(super) fn get(&self, wanted: &str) -> Option<&Catalog> {
        let (_, catalog) = self.named.iter().find(|(name, _)| name == wanted)?;
        Some(catalog)
    }
}

/// Returns the name and the path of each `create("name") { from(files("path")) }` in a settings
/// script. Groovy may write just `name { … }`.
fn declared(settings: &str) -> Vec<(&str, &str)> {
    if !contains(settings, "versionCatalogs") {
        return Vec::new();
    }

    let tokens = Tokens::new(settings);
    let name_of_block = |index: usize| {
        let block = tokens
            .enclosing(index)
            .find(|&bracket| tokens.is_at(bracket, "{"))?;
        let mut before = tokens.slice(0..block).iter().rev();
        Some(before.find(|token| token.kind != Kind::Mark)?.text)
    };

    let mut places = Vec::new();
    for (index, token) in tokens.list.iter().enumerate() {
        if token.kind == Kind::String
            && token.text.ends_with(".toml")
            && let Some(name) = name_of_block(index)
        {
            places.push((name, token.text));
        }
    }
    places
}
