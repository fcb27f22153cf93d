//! What a recipe is: the name of an image, and how it is built.

use crate::source::{FileId, Store, Text, UNKNOWN};
use crate::syntax::image_name::ImageName;

/// The files that a build looks for in its context if it is given none.
const DEFAULT_DOCKERFILES: [&str; 3] = ["Dockerfile", "dockerfile", "Containerfile"];

/// A statement in the repository that an image is built in a certain way.
#[derive(Clone, Debug)]
pub(crate) struct Recipe {
    pub image: Text,
    pub builder: Builder,
    /// The module's folder, if the recipe names one.
    pub module: Option<String>,
    pub author: Author,
}

impl Recipe {
    /// Makes the recipe of an image that is built from a Dockerfile.
    pub(super) fn docker(image: Text, build: DockerBuild, author: Author) -> Self {
        Self {
            image,
            builder: Builder::Dockerfile(build),
            module: None,
            author,
        }
    }

    /// Whether the last part of its image's name is not known in full.
    pub(super) fn has_computed_name(&self) -> bool {
        ImageName::new(&self.image).last_name().contains(UNKNOWN)
    }
}

/// The kind of file in which a recipe is written. Among equally near recipes the last kind wins,
/// since it is the likeliest to build what is deployed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Author {
    /// A Compose service that names no image, so that the service's name stands in for one.
    ComposeService,
    /// A target of Bake whose tags are not known, so that its own name stands in for one.
    BakeTarget,
    /// A run of a pipeline's matrix whose image name is computed, so that the value which it passes
    /// to the build stands in for one.
    MatrixRun,
    Compose,
    /// A shell script, a Makefile or a Jenkinsfile.
    Script,
    Bake,
    /// A Maven or Gradle plugin, or a property of a .NET project.
    Plugin,
    Skaffold,
    /// A CI pipeline.
    Pipeline,
}

impl Author {
    /// Whether its recipes have only something that stands in for the name of an image.
    pub(crate) fn gives_stand_in(self) -> bool {
        matches!(
            self,
            Self::ComposeService | Self::BakeTarget | Self::MatrixRun
        )
    }
}

/// The tool that builds an image.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Builder {
    Dockerfile(DockerBuild),
    /// Jib, with the base image if the recipe names one.
    Jib(Option<Text>),
    /// Buildpacks, with the builder or run image if the recipe names one.
    Buildpack(Option<Text>),
    /// The recipe only names the module, whose build decides.
    OfModule,
}

/// The inputs of a `docker build`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct DockerBuild {
    /// The Dockerfile.
    pub file: FileId,
    /// The folder that `COPY` reads from, if it is known.
    pub context: Option<String>,
    /// The name and value of each `--build-arg`.
    pub arguments: Vec<(String, String)>,
    /// The stage to stop at.
    pub target: Option<String>,
    /// The builds of the images that it starts from and that are made here too, by their last names.
    pub own_bases: Vec<(String, DockerBuild)>,
}

impl DockerBuild {
    /// Makes the build of a Dockerfile about which no recipe says anything.
    pub(crate) fn of(file: FileId) -> Self {
        Self {
            file,
            ..Self::default()
        }
    }

    /// Makes the build of a context, with the given or the default Dockerfile, if that file exists.
    pub(super) fn find(store: &Store, context: String, dockerfile: Option<String>) -> Option<Self> {
        let file = match dockerfile {
            Some(path) => store.find(&path)?,
            None => DEFAULT_DOCKERFILES
                .iter()
                .find_map(|name| store.find_in(&context, name))?,
        };

        Some(Self {
            context: Some(context),
            ..Self::of(file)
        })
    }
}

/// A `docker tag`, which gives an image a further name.
pub(super) struct Retag {
    pub(super) source: Text,
    pub(super) target: Text,
}

/// All that one file says about images.
#[derive(Default)]
pub(super) struct FileRecipes {
    pub(super) recipes: Vec<Recipe>,
    /// These are resolved later, since the source image may be built in another file.
    pub(super) retags: Vec<Retag>,
}

impl From<Vec<Recipe>> for FileRecipes {
    fn from(recipes: Vec<Recipe>) -> Self {
        Self {
            recipes,
            retags: Vec::new(),
        }
    }
}
