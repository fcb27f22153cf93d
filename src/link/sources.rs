//! Which Dockerfile builds a module, and which module a Dockerfile builds.

use rustc_hash::FxHashMap;

use crate::build::recipes::{Builder, DockerBuild};
use crate::build::{Jvm, Module, Modules};
use crate::context::Context;
use crate::image::{Image, Layer};
use crate::kubernetes::Container;
use crate::source::{FileId, FileKind, Span, paths};
use crate::syntax::image_name::ImageName;

/// Folders that hold a module's packaging, and name nothing themselves.
const GENERIC_FOLDERS: [&str; 13] = [
    "src",
    "main",
    "docker",
    "build",
    "ci",
    "cicd",
    ".docker",
    "deploy",
    "deployment",
    "package",
    "container",
    "k8s",
    "resources",
];
/// Words in the name of a Dockerfile that is not the one that is deployed.
pub(super) const SIDE_USES: [&str; 6] = ["dev", "debug", "test", "local", "development", "ci"];

/// How an image is made, as far as we know.
#[derive(Clone)]
pub struct Source<'a> {
    pub module: Option<&'a Module<'a>>,
    /// Never `OfModule`. With the line that chooses it.
    pub builder: Option<(Builder, Span)>,
}

pub struct Sources<'a> {
    pub context: &'a Context<'a>,
    pub modules: &'a Modules<'a>,
    pub dockerfiles: Vec<FileId>,
    /// Dockerfiles by the module or folder that they plainly belong to.
    by_owner: FxHashMap<&'a str, Vec<FileId>>,
}

pub(super) fn is_generic_folder(name: &str) -> bool {
    GENERIC_FOLDERS.contains(&name)
}

/// The `orders` of `Dockerfile.orders` and `orders.Dockerfile`.
pub(super) fn qualifier(name: &str) -> Option<&str> {
    let lower = name.to_ascii_lowercase();
    let (start, word) = ["dockerfile", "containerfile"]
        .iter()
        .find_map(|word| Some((lower.find(word)?, word)))?;
    [&name[..start], &name[start + word.len()..]]
        .into_iter()
        .map(|part| part.trim_matches(['.', '-', '_']))
        .find(|part| !part.is_empty())
}

impl<'a> Source<'a> {
    pub fn dockerfile(&self) -> Option<FileId> {
        if let Some((Builder::Dockerfile(build), _)) = &self.builder {
            Some(build.file)
        } else {
            None
        }
    }

    /// The folders of its module and its Dockerfile.
    pub fn places(&self, sources: &Sources<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
        self.module.map(|module| module.folder).into_iter().chain(
            self.dockerfile()
                .map(|file| sources.context.store.folder(file)),
        )
    }

    pub fn folder(&self, sources: &Sources<'a>) -> Option<&'a str> {
        self.places(sources).next()
    }

    pub fn image(&self, context: &Context) -> Option<Image> {
        match self.builder.clone()? {
            (Builder::Dockerfile(build), _) => Image::from_dockerfile(context, &build),
            (Builder::Jib(base), at) => {
                Some(Image::from_jib(context.settings, self.module?, base, at))
            }
            (Builder::Buildpack(builder), at) => Some(Image::from_buildpack(
                context.settings,
                self.module?,
                builder,
                at,
            )),
            (Builder::OfModule, _) => None,
        }
    }
}

impl<'a> Sources<'a> {
    pub fn new(context: &'a Context<'a>, modules: &'a Modules<'a>) -> Self {
        let store = context.store;
        let dockerfiles: Vec<FileId> = store
            .of_kind(FileKind::Dockerfile)
            .filter(|&file| !store.path(file).contains("/.devcontainer/"))
            .collect();
        let mut by_owner = FxHashMap::<_, Vec<_>>::default();
        for &file in &dockerfiles {
            let is_owner = |folder: &&str| {
                modules.at(folder).is_some() || !is_generic_folder(paths::name(folder))
            };
            by_owner
                .entry(
                    paths::ancestors(store.folder(file))
                        .find(is_owner)
                        .unwrap_or("/"),
                )
                .or_default()
                .push(file);
        }
        Self {
            context,
            modules,
            dockerfiles,
            by_owner,
        }
    }

    /// The innermost module, or folder with a Dockerfile, around a path.
    pub(super) fn home_of(&self, path: &'a str) -> Option<&'a str> {
        let home = paths::ancestors(path).find(|folder| {
            self.modules.at(folder).is_some() || self.by_owner.contains_key(folder)
        })?;
        (!self.modules.at(home).is_some_and(Module::is_aggregate)).then_some(home)
    }

    pub(super) fn of_folder(&self, folder: &str, container: &Container) -> Option<Source<'a>> {
        Some(self.complete(
            Builder::OfModule,
            Some(folder),
            container,
            container.image.span,
        ))
        .filter(|source| source.folder(self).is_some())
    }

    /// Fills in the half that a recipe leaves out.
    pub(super) fn complete(
        &self,
        builder: Builder,
        folder: Option<&str>,
        container: &Container,
        at: Span,
    ) -> Source<'a> {
        let module = folder
            .and_then(|folder| self.modules.at(folder))
            .filter(|module| !module.is_aggregate());
        let builder = match builder {
            Builder::OfModule => {
                folder.and_then(|folder| self.builder_of(folder, module, container))
            }
            stated => Some((stated, at)),
        };
        match builder {
            Some((Builder::Dockerfile(build), _)) if module.is_none() => self.of_dockerfile(build),
            builder => Source { module, builder },
        }
    }

    fn builder_of(
        &self,
        folder: &str,
        module: Option<&Module>,
        container: &Container,
    ) -> Option<(Builder, Span)> {
        let store = self.context.store;
        let tag = ImageName::new(&container.image).tag.unwrap_or("");
        let fitness = |&file: &FileId| match qualifier(store.name(file)) {
            Some(use_) if tag.split(['-', '_', '.']).any(|word| word == use_) => 4,
            None => 3,
            Some("jvm" | "prod" | "production" | "release") => 2,
            Some(use_) => u8::from(!SIDE_USES.contains(&use_)),
        };
        let own = self
            .by_owner
            .get(folder)
            .into_iter()
            .flatten()
            .copied()
            .filter(|file| fitness(file) > 0);
        let jvm = module.and_then(|module| module.jvm.as_ref());
        let jib = jvm
            .and_then(|jvm| jvm.plugin(&Jvm::JIB_PLUGINS))
            .map(|plugin| (Builder::Jib(None), plugin.at));
        let boot = jvm
            .and_then(|jvm| jvm.plugin(&Jvm::BOOT_PLUGINS))
            .filter(|plugin| {
                ["image", "builder", "runImage"]
                    .iter()
                    .any(|key| !plugin.settings[key].is_null())
            });
        match paths::best_by(own, |file| (fitness(file), store.folder(*file) == folder))[..] {
            [file] => Some((
                Builder::Dockerfile(DockerBuild::of(file)),
                Span::new(file, 0..0),
            )),
            [] => jib.or(boot.map(|plugin| (Builder::Buildpack(None), plugin.at))),
            _ => None,
        }
    }

    pub fn of_dockerfile(&self, build: DockerBuild) -> Source<'a> {
        let store = self.context.store;
        let (folder, text) = (store.folder(build.file), store.text(build.file));
        let usable = |module: &&Module| !module.is_aggregate();
        let looks_like_java = || {
            [
                "jar", "java", "jdk", "jre", "mvn", "gradle", "target/", ".war",
            ]
            .iter()
            .any(|mark| text.contains(mark))
        };
        let owner = paths::ancestors(folder)
            .find(|up| self.modules.at(up).is_some() || !is_generic_folder(paths::name(up)));
        let beside = [owner, build.context.as_deref()]
            .into_iter()
            .flatten()
            .filter_map(|folder| self.modules.at(folder))
            .find(usable);
        let beside = beside.filter(|module| module.jvm.is_none() || looks_like_java());
        let is_plain =
            beside.is_some_and(|module| module.folder == folder) && build.arguments.is_empty();
        // One Dockerfile for many modules is told which to build.
        let by_argument = || {
            let context = build.context.as_deref().unwrap_or(folder);
            let named = build
                .arguments
                .iter()
                .filter(|(_, value)| value.contains(char::is_alphabetic));
            let modules: Vec<_> = named
                .filter_map(|(_, value)| self.modules.at(&paths::join(context, value)))
                .filter(usable)
                .collect();
            if let [only] = modules[..] {
                Some(only)
            } else {
                None
            }
        };
        let module = (!is_plain)
            .then(|| self.by_artifact(&build).filter(usable).or_else(by_argument))
            .flatten()
            .or(beside);
        let at = Span::new(build.file, 0..0);
        Source {
            module,
            builder: Some((Builder::Dockerfile(build), at)),
        }
    }

    /// The module whose build output the shipped stage copies.
    fn by_artifact(&self, build: &DockerBuild) -> Option<&'a Module<'a>> {
        let image = Image::from_dockerfile(self.context, build)?;
        let roots: Vec<&str> = build
            .context
            .as_deref()
            .into_iter()
            .chain(paths::ancestors(self.context.store.folder(build.file)))
            .collect();
        let producer = |layer: &Layer| {
            let Layer::Copy { from, .. } = layer else {
                return None;
            };
            let path = format!("/{from}");
            let built_in = ["/target/", "/build/libs/"]
                .iter()
                .find_map(|output| Some(path.split_once(output)?.0))?;
            // In a build stage the checkout lies under some folder of that stage.
            let tails = built_in
                .match_indices('/')
                .map(|(at, _)| &built_in[at + 1..])
                .chain([""]);
            tails
                .flat_map(|tail| roots.iter().map(move |root| paths::join(root, tail)))
                .find_map(|folder| self.modules.at(&folder))
        };
        image
            .layers
            .iter()
            .rev()
            .find_map(producer)
            .filter(|module| module.jvm.is_some())
    }
}
