//! The images that a Docker Compose file builds.

use super::documents;
use super::recipe::{Author, DockerBuild, Recipe};
use crate::source::{FileId, Store, Text, paths};
use crate::syntax::words::{self, Variable};
use crate::syntax::yaml::Node;

/// Returns a recipe for each service that has a `build` whose Dockerfile exists.
pub(super) fn read(store: &Store, file: FileId) -> Vec<Recipe> {
    let compose = ComposeFile::new(store, file);

    documents::read(store, file)
        .iter()
        .flat_map(|root| root["services"].entries())
        .filter_map(|service| compose.recipe(&service.key, &service.value))
        .collect()
}

/// What the services of one Compose file are read against.
struct ComposeFile<'a> {
    store: &'a Store,
    folder: &'a str,
    /// The text of the `.env` beside the file, or nothing.
    dotenv: &'a str,
    /// For a `compose.override.yml`, the documents of the file that it overrides.
    overridden: Vec<Node>,
}

impl<'a> ComposeFile<'a> {
    fn new(store: &'a Store, file: FileId) -> Self {
        let folder = store.folder(file);
        let dotenv = store.find_in(folder, ".env");
        let main_name = store.name(file).replace(".override", "");
        let overridden = match store.find_in(folder, &main_name) {
            Some(main) if main != file => documents::read(store, main),
            _ => Vec::new(),
        };

        Self {
            store,
            folder,
            dotenv: dotenv.map_or("", |dotenv| store.text(dotenv)),
            overridden,
        }
    }

    /// Reads one service, if it has a `build`. Without an `image`, Compose names the image after
    /// it.
    fn recipe(&self, name: &Text, service: &Node) -> Option<Recipe> {
        let build = self.docker_build(&service["build"])?;

        Some(match self.image(name, service) {
            Some(image) => Recipe::docker(image, build, Author::Compose),
            None => Recipe::docker(name.clone(), build, Author::ComposeService),
        })
    }

    /// Reads a service's `build`, which is either a mapping or just the context.
    fn docker_build(&self, build: &Node) -> Option<DockerBuild> {
        if build.is_null() {
            return None;
        }

        let context = self
            .expanded(build)
            .or_else(|| self.expanded(&build["context"]));
        let context = paths::join(self.folder, &context.unwrap_or_default());
        let dockerfile = self
            .expanded(&build["dockerfile"])
            .map(|path| paths::join(&context, &path));
        let arguments = documents::variables(&build["args"])
            .into_iter()
            .map(|(name, value)| (name, self.expand(&value)))
            .collect();

        Some(DockerBuild {
            arguments,
            target: self.expanded(&build["target"]),
            ..DockerBuild::find(self.store, context, dockerfile)?
        })
    }

    /// Returns a service's `image`, which an override file may leave to the main one.
    fn image(&self, name: &str, service: &Node) -> Option<Text> {
        let overridden = self.overridden.iter().map(|root| &root["services"][name]);
        let image = std::iter::once(service)
            .chain(overridden)
            .map(|service| &service["image"])
            .find(|image| !image.is_null())?;

        Some(Text::new(self.expanded(image)?, image.span))
    }

    /// Returns the text of a scalar, with its variables filled in.
    fn expanded(&self, scalar: &Node) -> Option<String> {
        scalar.str().map(|text| self.expand(text))
    }

    /// Fills in `${NAME}` from `.env`.
    fn expand(&self, text: &str) -> String {
        words::expand(text, &|name: &str| self.variable(name))
    }

    /// Looks a variable up in `.env`.
    fn variable(&self, name: &str) -> Variable {
        let value = self
            .dotenv
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix('='));

        match value {
            Some(value) => Variable::Set(value.trim().trim_matches(['"', '\'']).into()),
            // The shell that runs Compose may still set it.
            None => Variable::Unseen,
        }
    }
}
