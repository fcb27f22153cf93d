//! Works out which Dockerfile builds a module, and which module a Dockerfile builds.

use rustc_hash::FxHashMap;

use super::conventions::{Suitability, is_generic_folder};
use super::source::Source;
use crate::build::recipes::{Builder, DockerBuild};
use crate::build::{Jvm, Module, Modules};
use crate::context::Context;
use crate::image::Image;
use crate::source::{FileId, FileKind, Span, Store, paths};
use crate::syntax::image_name::ImageName;

/// A Dockerfile that packages a JVM module has one of these in its text.
const JVM_MARKS: [&str; 8] = [
    "jar", "java", "jdk", "jre", "mvn", "gradle", "target/", ".war",
];

/// The folders in a module to which Maven and Gradle write what they build.
const OUTPUT_FOLDERS: [&str; 2] = ["/target/", "/build/libs/"];

/// The settings of the Spring Boot plugin which show that its buildpack support is used.
const BUILDPACK_SETTINGS: [&str; 3] = ["image", "builder", "runImage"];

/// All the modules and Dockerfiles that an image could be built from.
pub(crate) struct Sources<'a> {
    pub context: &'a Context<'a>,
    pub modules: &'a Modules<'a>,
    pub dockerfiles: Vec<FileId>,
    /// The Dockerfiles by the folder that [`owner_folder`] gives for them.
    dockerfiles_by_owner: FxHashMap<&'a str, Vec<FileId>>,
}

impl<'a> Sources<'a> {
    /// Indexes the Dockerfiles, but for those of dev containers, which are never deployed.
    pub(crate) fn new(context: &'a Context<'a>, modules: &'a Modules<'a>) -> Self {
        let store = context.store;
        let dockerfiles: Vec<FileId> = store
            .of_kind(FileKind::Dockerfile)
            .filter(|&file| !store.path(file).contains("/.devcontainer/"))
            .collect();

        let mut dockerfiles_by_owner = FxHashMap::<_, Vec<_>>::default();
        for &file in &dockerfiles {
            let owner = owner_folder(modules, store.folder(file)).unwrap_or("/");
            dockerfiles_by_owner.entry(owner).or_default().push(file);
        }

        Self {
            context,
            modules,
            dockerfiles,
            dockerfiles_by_owner,
        }
    }

    pub(super) fn store(&self) -> &'a Store {
        self.context.store
    }

    /// Returns the innermost folder around a path that is a module or has a Dockerfile. A module
    /// that only groups others gives `None`.
    pub(super) fn project_around<'p>(&self, path: &'p str) -> Option<&'p str> {
        let project = paths::ancestors(path).find(|folder| {
            self.modules.at(folder).is_some() || self.dockerfiles_by_owner.contains_key(folder)
        })?;
        if self.modules.at(project).is_some_and(Module::is_aggregate) {
            return None;
        }

        Some(project)
    }

    /// Returns the source of `image`, given the builder and the module's folder that are stated at
    /// `at`. Whichever of the two is left out is filled in.
    pub(super) fn complete(
        &self,
        builder: &Builder,
        folder: Option<&str>,
        image: &str,
        at: Span,
    ) -> Source<'a> {
        let module = folder.and_then(|folder| self.buildable_module(folder));
        match (builder, folder) {
            (Builder::OfModule, Some(folder)) => self.of_folder(folder, image),
            (Builder::OfModule, None) => Source {
                module: None,
                builder: None,
            },
            (Builder::Dockerfile(build), _) if module.is_none() => {
                self.of_dockerfile(build.clone())
            }
            (stated, _) => Source {
                module,
                builder: Some((stated.clone(), at)),
            },
        }
    }

    /// Returns the source of `image`, given only the folder that it is built from.
    pub(super) fn of_folder(&self, folder: &str, image: &str) -> Source<'a> {
        let module = self.buildable_module(folder);
        match self.best_dockerfiles(folder, image).as_slice() {
            &[file] if module.is_none() => self.of_dockerfile(DockerBuild::of(file)),
            &[file] => Source::with_dockerfile(module, DockerBuild::of(file)),
            [] => Source {
                module,
                builder: module.and_then(image_plugin),
            },
            // Nothing decides between several Dockerfiles, and a wrong one would mislead.
            _ => Source {
                module,
                builder: None,
            },
        }
    }

    /// Returns those of a folder's Dockerfiles that are likeliest to build `image`.
    fn best_dockerfiles(&self, folder: &str, image: &str) -> Vec<FileId> {
        let store = self.store();
        let tag = ImageName::new(image).tag.unwrap_or("");
        let suitability = |file| Suitability::of(store.name(file), tag);

        let owned = self.dockerfiles_by_owner.get(folder).into_iter().flatten();
        let deployable = owned
            .copied()
            .filter(|&file| suitability(file) != Suitability::Development);
        paths::best_by(deployable, |&file| {
            let is_at_top = store.folder(file) == folder;
            (suitability(file), is_at_top)
        })
    }

    /// Returns the source of what a Dockerfile builds, with its module if that can be found.
    pub(crate) fn of_dockerfile(&self, build: DockerBuild) -> Source<'a> {
        let folder = self.store().folder(build.file);
        let nearby = self.module_near(&build);

        // A Dockerfile at the top of a module builds that module, which spares us reading it.
        let is_at_top = nearby.is_some_and(|module| module.folder == folder);
        if is_at_top && build.arguments.is_empty() {
            return Source::with_dockerfile(nearby, build);
        }

        let module = self
            .module_copied_by(&build)
            .or_else(|| self.module_in_arguments(&build))
            .or(nearby);
        Source::with_dockerfile(module, build)
    }

    /// Finds the module that a Dockerfile lies in, or else the one that is its build context.
    fn module_near(&self, build: &DockerBuild) -> Option<&'a Module<'a>> {
        let store = self.store();
        let text = store.text(build.file);
        let owner = owner_folder(self.modules, store.folder(build.file));
        let module = [owner, build.context.as_deref()]
            .into_iter()
            .flatten()
            .find_map(|folder| self.buildable_module(folder))?;

        // A JVM module may also hold the Dockerfile of its database or its front end.
        if module.jvm.is_some() && !JVM_MARKS.iter().any(|mark| text.contains(mark)) {
            return None;
        }
        Some(module)
    }

    /// Finds the one module whose folder is a build argument. That is how a Dockerfile for many
    /// modules is told which to build.
    fn module_in_arguments(&self, build: &DockerBuild) -> Option<&'a Module<'a>> {
        let dockerfile_folder = self.store().folder(build.file);
        let context = build.context.as_deref().unwrap_or(dockerfile_folder);

        // A value with no letter, such as an empty one, would name the context itself.
        let mut named = build
            .arguments
            .iter()
            .filter(|(_, value)| value.contains(char::is_alphabetic))
            .filter_map(|(_, value)| self.buildable_module(&paths::join(context, value)));
        match (named.next(), named.next()) {
            (only, None) => only,
            _ => None,
        }
    }

    /// Finds the JVM module whose build output the shipped stage copies last.
    fn module_copied_by(&self, build: &DockerBuild) -> Option<&'a Module<'a>> {
        let image = Image::from_dockerfile(self.context, build)?;

        // Unless a recipe states the context, it may be any folder around the Dockerfile.
        let mut contexts = Vec::from_iter(build.context.as_deref());
        contexts.extend(paths::ancestors(self.store().folder(build.file)));

        let module = image
            .copied_sources()
            .rev()
            .find_map(|copied| self.module_with_output(copied, &contexts))?;
        (module.jvm.is_some() && !module.is_aggregate()).then_some(module)
    }

    /// Finds the module that builds a copied path such as `orders/target/app.jar`.
    fn module_with_output(&self, copied: &str, contexts: &[&str]) -> Option<&'a Module<'a>> {
        let copied = format!("/{copied}");
        let (mut module_path, _) = OUTPUT_FOLDERS
            .iter()
            .find_map(|output| copied.split_once(output))?;

        // In a build stage the checkout lies under some folder such as `/workspace`, so leading
        // folders are dropped one by one until the rest names a module.
        loop {
            module_path = module_path.split_once('/').map_or("", |(_, rest)| rest);
            let found = contexts
                .iter()
                .find_map(|context| self.modules.at(&paths::join(context, module_path)));
            if found.is_some() || module_path.is_empty() {
                return found;
            }
        }
    }

    /// Returns the module in a folder, unless it only groups other modules.
    fn buildable_module(&self, folder: &str) -> Option<&'a Module<'a>> {
        let module = self.modules.at(folder);
        module.filter(|module| !module.is_aggregate())
    }
}

/// Returns the folder that a Dockerfile in `folder` belongs to, which for `orders/src/main/docker`
/// is `orders`.
fn owner_folder<'p>(modules: &Modules, folder: &'p str) -> Option<&'p str> {
    paths::ancestors(folder)
        .find(|folder| modules.at(folder).is_some() || !is_generic_folder(paths::name(folder)))
}

/// Finds the build plugin that makes a module's image without a Dockerfile, and its place.
fn image_plugin(module: &Module) -> Option<(Builder, Span)> {
    let jvm = module.jvm.as_ref()?;
    if let Some(jib) = jvm.plugin(&Jvm::JIB_PLUGINS) {
        return Some((Builder::Jib(None), jib.at));
    }

    // Nearly every Spring Boot app has this plugin, so its presence alone says nothing.
    let boot = jvm.plugin(&Jvm::BOOT_PLUGINS)?;
    let configures_image = BUILDPACK_SETTINGS
        .iter()
        .any(|key| !boot.settings[key].is_null());
    configures_image.then_some((Builder::Buildpack(None), boot.at))
}
