//! What one command line says about an image: `docker build` and its like, `docker tag`,
//! `pack build`, `dotnet publish`, and Maven or Gradle with options for Jib or the Boot plugin.

use super::documents;
use super::recipe::{Author, Builder, DockerBuild, FileRecipes, Recipe, Retag};
use crate::shell::option_values;
use crate::source::{Store, Text, paths};

/// How many words are searched for the verb. It is the fourth in `sudo docker buildx build`.
const VERB_SEARCH_LIMIT: usize = 4;

/// Options of the build commands that take no value, so that the next word is an operand.
const SWITCHES: [&str; 11] = [
    "--no-cache",
    "--pull",
    "--push",
    "--load",
    "--rm",
    "--force-rm",
    "--squash",
    "--quiet",
    "-q",
    "--compress",
    "--publish",
];

/// A command that a script or a pipeline runs.
pub(super) struct Command<'a> {
    pub(super) argv: &'a [Text],
    /// The working directory.
    pub(super) folder: &'a str,
    pub(super) author: Author,
}

impl Command<'_> {
    /// Adds what the command builds or tags, if anything, to `found`.
    pub(super) fn read(&self, store: &Store, found: &mut FileRecipes) {
        if let Some(recipe) = self.jib_build().or_else(|| self.boot_build_image()) {
            found.recipes.push(recipe);
        } else if let Some(recipe) = self.dotnet_publish() {
            found.recipes.push(recipe);
        } else if let Some(retag) = self.retag() {
            found.retags.push(retag);
        } else if self.find_verb(&["pack"]).is_some()
            && let Some(verb) = self.find_verb(&["build"])
        {
            found.recipes.extend(self.pack_build(verb));
        } else if let Some(verb) = self.find_verb(&["build", "bud", "/kaniko/executor"])
            && let Some(build) = self.docker_build(store, verb)
        {
            for image in option_values(self.argv, &["-t", "--tag", "--destination", "--image"]) {
                found
                    .recipes
                    .push(Recipe::docker(image, build.clone(), self.author));
            }
        }
    }

    /// Reads a Maven or Gradle command that gives Jib an image name or a base image.
    fn jib_build(&self) -> Option<Recipe> {
        let base = self.option(&["-Djib.from.image"]);
        let image = self
            .option(&["-Dimage", "-Djib.to.image"])
            .or_else(|| base.as_ref().map(|base| self.stand_in_name(base)))?;

        Some(self.module_recipe(image, Builder::Jib(base), self.selected_module()))
    }

    /// Reads a Maven or Gradle command that gives the Boot plugin an image name or a base image.
    fn boot_build_image(&self) -> Option<Recipe> {
        // `docker buildx` and `pack` have a `--builder` too, so that needs Gradle's task beside it.
        let is_gradle = self
            .argv
            .iter()
            .any(|word| word.ends_with("bootBuildImage"));
        let builder_option = if is_gradle {
            "--builder"
        } else {
            "-Dspring-boot.build-image.builder"
        };

        // The run image is what the app runs on. The builder only implies one.
        let base = self
            .option(&["-Dspring-boot.build-image.runImage", "--runImage"])
            .or_else(|| self.option(&[builder_option]));
        let image = self
            .option(&["-Dspring-boot.build-image.imageName", "--imageName"])
            .or_else(|| base.as_ref().map(|base| self.stand_in_name(base)))?;

        Some(self.module_recipe(image, Builder::Buildpack(base), self.selected_module()))
    }

    /// Reads a `dotnet publish` that has the SDK build an image.
    fn dotnet_publish(&self) -> Option<Recipe> {
        let image = self.option(&["-p:ContainerRepository", "/p:ContainerRepository"])?;
        let operand = self.argv.get(self.find_verb(&["publish"])? + 1)?;

        let project = self.argv.iter().find(|word| word.ends_with("proj"));
        let module = match project {
            Some(project) => paths::parent(&paths::join(self.folder, project)).to_owned(),
            None if operand.starts_with(['-', '/']) => self.folder.to_owned(),
            None => paths::join(self.folder, operand),
        };
        Some(self.module_recipe(image, Builder::OfModule, module))
    }

    /// Names an image after its module, for a command that gives only the `base`.
    fn stand_in_name(&self, base: &Text) -> Text {
        Text::new(paths::name(&self.selected_module()), base.span)
    }

    /// Returns the folder that Maven's `-pl` or Gradle's `-p` picks, or else the working directory.
    fn selected_module(&self) -> String {
        self.folder_option(&["-pl", "-p"])
    }

    /// Reads `docker tag SOURCE TARGET`.
    fn retag(&self) -> Option<Retag> {
        let verb = self.find_verb(&["tag"])?;
        let [source, target] = self.operands(verb)[..] else {
            return None;
        };

        Some(Retag {
            source: source.clone(),
            target: target.clone(),
        })
    }

    /// Reads `pack build IMAGE`. `verb` is the position of `build`.
    fn pack_build(&self, verb: usize) -> Option<Recipe> {
        let image = *self.operands(verb).first()?;
        let builder = match self.option(&["--builder", "-B"]) {
            Some(builder_image) => Builder::Buildpack(Some(builder_image)),
            None => Builder::OfModule,
        };

        Some(self.module_recipe(
            image.clone(),
            builder,
            self.folder_option(&["--path", "-p"]),
        ))
    }

    /// Reads the inputs of a `docker build` or its like, if its Dockerfile exists. `verb` is the
    /// position of `build`, or of the word that stands for it.
    fn docker_build(&self, store: &Store, verb: usize) -> Option<DockerBuild> {
        let dockerfile = self.path_option(&["-f", "--file", "--dockerfile"]);
        let context = match self.build_context(verb) {
            Some(context) => context,
            // The context is hidden in a variable, so the Dockerfile's folder is the best guess.
            None => paths::parent(dockerfile.as_deref()?).to_owned(),
        };
        let arguments = option_values(self.argv, &["--build-arg"])
            .filter_map(|argument| documents::assignment(&argument))
            .collect();

        Some(DockerBuild {
            arguments,
            target: self.option(&["--target"]).map(|target| target.to_string()),
            ..DockerBuild::find(store, context, dockerfile)?
        })
    }

    /// Returns Kaniko's `--context`, or else the last operand that is not an unknown variable.
    fn build_context(&self, verb: usize) -> Option<String> {
        if let Some(context) = self.path_option(&["--context"]) {
            return Some(context);
        }

        let operand = self
            .operands(verb)
            .into_iter()
            .rfind(|word| word.is_known())?;
        Some(paths::join(self.folder, operand))
    }

    /// Makes the recipe of an image that is built from the module in the folder `module`.
    fn module_recipe(&self, image: Text, builder: Builder, module: String) -> Recipe {
        Recipe {
            image,
            builder,
            module: Some(module),
            author: self.author,
        }
    }

    /// Returns the position of the first of these words, if it is near the start of the command.
    fn find_verb(&self, verbs: &[&str]) -> Option<usize> {
        self.argv
            .iter()
            .take(VERB_SEARCH_LIMIT)
            .position(|word| verbs.contains(&word.as_str()))
    }

    /// Returns the words after the verb that are neither options nor their values.
    fn operands(&self, verb: usize) -> Vec<&Text> {
        let previous_words = self.argv.iter().skip(verb);
        let words = self.argv.iter().skip(verb + 1);

        previous_words
            .zip(words)
            .filter(|(previous, word)| !word.starts_with('-') && !takes_next_word(previous))
            .map(|(_, word)| word)
            .collect()
    }

    /// Returns the value of an option with one of these names. The last one wins.
    fn option(&self, names: &[&str]) -> Option<Text> {
        option_values(self.argv, names).last()
    }

    /// Returns the value of an option as an absolute path.
    fn path_option(&self, names: &[&str]) -> Option<String> {
        self.option(names)
            .map(|path| paths::join(self.folder, &path))
    }

    /// Returns the value of an option as an absolute path, or else the working directory.
    fn folder_option(&self, names: &[&str]) -> String {
        self.path_option(names)
            .unwrap_or_else(|| self.folder.to_owned())
    }
}

/// Whether a word is an option whose value is the next word.
fn takes_next_word(word: &str) -> bool {
    word.starts_with('-') && !word.contains('=') && !SWITCHES.contains(&word)
}
