//! Linking by name, where nothing says how an image is built.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::sources::{is_generic_folder, qualifier};
use super::{Link, Seeker, Source, Sources};
use crate::build::Module;
use crate::build::recipes::{Builder, DockerBuild};
use crate::image::public;
use crate::source::{FileId, FileKind, Locator, paths};
use crate::syntax::settings;

/// Words that many services share, so that alone they identify none.
const COMMON_WORDS: [&str; 12] = [
    "service", "server", "app", "src", "main", "demo", "test", "tests", "base", "core", "common",
    "docker",
];

#[derive(Clone, Copy)]
enum Bearer<'a> {
    Module(&'a Module<'a>),
    Dockerfile(FileId),
}

pub(super) struct Names<'s, 'a> {
    sources: &'s Sources<'a>,
    bearers: FxHashMap<String, Vec<Bearer<'a>>>,
}

fn normalised(name: &str) -> String {
    name.to_ascii_lowercase().replace(['_', '.'], "-")
}

/// The name less one or more words at either end, longest first.
fn shortened(name: &str) -> Vec<&str> {
    let cuts = name
        .match_indices('-')
        .flat_map(|(at, _)| [&name[..at], &name[at + 1..]]);
    let mut parts: Vec<&str> = cuts
        .filter(|part| part.len() > 1 && !COMMON_WORDS.contains(part))
        .collect();
    parts.sort_by_key(|part| std::cmp::Reverse(part.len()));
    parts
}

impl<'s, 'a> Names<'s, 'a> {
    pub fn new(sources: &'s Sources<'a>) -> Self {
        let (store, mut names) = (
            sources.context.store,
            Self {
                sources,
                bearers: FxHashMap::default(),
            },
        );
        let own_name = |folder| {
            paths::ancestors(folder)
                .map(paths::name)
                .find(|name| !is_generic_folder(name))
                .unwrap_or("")
        };
        for module in sources
            .modules
            .all
            .iter()
            .filter(|module| !module.is_aggregate())
        {
            let artifact = module.jvm.as_ref().map(|jvm| jvm.artifact.as_str());
            artifact
                .into_iter()
                .chain([paths::name(module.folder), own_name(module.folder)])
                .for_each(|name| names.add(name, Bearer::Module(module)));
        }
        for &file in &sources.dockerfiles {
            names.add(
                qualifier(store.name(file)).unwrap_or_else(|| own_name(store.folder(file))),
                Bearer::Dockerfile(file),
            );
        }
        names
    }

    fn add(&mut self, name: &str, bearer: Bearer<'a>) {
        let known = self.bearers.entry(normalised(name)).or_default();
        if !matches!((known.last(), bearer), (Some(Bearer::Module(a)), Bearer::Module(b)) if std::ptr::eq(*a, b))
        {
            known.push(bearer);
        }
    }

    /// Reading every module's config is put off until a name is wanted.
    pub fn with_application_names(mut self) -> Self {
        let store = self.sources.context.store;
        let name_of = |module: &'a Module<'a>| {
            let files = store.under(&format!("{}/src/main/resources", module.folder));
            let files = files.filter(|&file| {
                store.kind(file) == FileKind::AppConfig && !store.name(file).contains('-')
            });
            let parsed = files.filter_map(|file| {
                settings::parse(store.name(file), store.text(file), &Locator::file(file)).ok()
            });
            let entry = parsed
                .flat_map(|parsed| parsed.documents.concat())
                .find(|entry| entry.key.as_str() == "spring.application.name")?;
            Some((entry.value.text()?, module))
        };
        let named: Vec<_> = self
            .sources
            .modules
            .all
            .par_iter()
            .filter_map(name_of)
            .collect();
        named
            .into_iter()
            .for_each(|(name, module)| self.add(&name, Bearer::Module(module)));
        self
    }

    fn place(&self, bearer: Bearer<'a>) -> &'a str {
        match bearer {
            Bearer::Module(module) => module.folder,
            Bearer::Dockerfile(file) => self.sources.context.store.folder(file),
        }
    }

    /// The nearest module and the nearest Dockerfile, if each is the only one so near.
    fn choose(
        &self,
        seeker: &Seeker,
        bearers: impl Iterator<Item = Bearer<'a>>,
    ) -> Option<Source<'a>> {
        let (mut modules, mut files) = (Vec::new(), Vec::new());
        let all: Vec<_> = bearers.collect();
        // A Dockerfile that is kept apart from its module may lie nearer to the manifests than the module does.
        for bearer in paths::best_by(all.iter().copied(), |&bearer| {
            seeker.nearness(self.place(bearer))
        }) {
            match bearer {
                Bearer::Module(module) => modules.push(module),
                Bearer::Dockerfile(file) => files.push(file),
            }
        }
        let only_module = || match all
            .iter()
            .filter_map(|bearer| {
                if let Bearer::Module(module) = bearer {
                    Some(*module)
                } else {
                    None
                }
            })
            .collect::<Vec<_>>()[..]
        {
            [only] => Some(only),
            _ => None,
        };
        let (container, at) = (seeker.container, seeker.container.image.span);
        match (&modules[..], &files[..]) {
            ([module], files) => {
                let own =
                    self.sources
                        .complete(Builder::OfModule, Some(module.folder), container, at);
                let apart = if let ([file], None) = (files, &own.builder) {
                    Some(self.sources.of_dockerfile(DockerBuild::of(*file)))
                } else {
                    None
                };
                Some(
                    apart
                        .filter(|apart| {
                            apart
                                .module
                                .is_none_or(|other| std::ptr::eq(other, *module))
                        })
                        .map_or(own, |apart| Source {
                            module: Some(module),
                            ..apart
                        }),
                )
            }
            ([], [file]) => {
                let source = self.sources.of_dockerfile(DockerBuild::of(*file));
                Some(Source {
                    module: source.module.or_else(only_module),
                    ..source
                })
            }
            _ => None,
        }
    }

    pub fn exact(&self, seeker: &Seeker) -> Option<Link<'a>> {
        let bearers = self
            .bearers
            .get(&normalised(seeker.name.as_ref()?))
            .filter(|_| !public::is_public(&seeker.container.image))?;
        Some(seeker.link(
            self.choose(seeker, bearers.iter().copied())?,
            "the image has the same name",
        ))
    }

    pub fn similar<'n>(&'n self, claimed: &'n FxHashSet<&str>) -> Similar<'n, 's, 'a> {
        let mut longer = FxHashMap::<&str, Vec<&str>>::default();
        self.bearers.keys().for_each(|name| {
            shortened(name)
                .into_iter()
                .for_each(|part| longer.entry(part).or_default().push(name))
        });
        Similar {
            names: self,
            claimed,
            longer,
        }
    }
}

/// Names that differ from an image's by a prefix or a suffix.
pub(super) struct Similar<'n, 's, 'a> {
    names: &'n Names<'s, 'a>,
    claimed: &'n FxHashSet<&'n str>,
    longer: FxHashMap<&'n str, Vec<&'n str>>,
}

impl<'a> Similar<'_, '_, 'a> {
    pub fn find(&self, seeker: &Seeker) -> Option<Link<'a>> {
        let name = normalised(seeker.identity());
        let free = |names: &[&str]| {
            let bearers = names
                .iter()
                .filter_map(|name| self.names.bearers.get(*name))
                .flatten()
                .copied();
            Some(
                bearers
                    .filter(|&bearer| !self.claimed.contains(self.names.place(bearer)))
                    .collect::<Vec<_>>(),
            )
            .filter(|free| !free.is_empty())
        };
        let (found, evidence) = match &seeker.name {
            None => (
                free(&[&name]),
                "the image is a placeholder, and the workload has the same name",
            ),
            Some(_) => {
                let shorter = || shortened(&name).into_iter().find_map(|part| free(&[part]));
                (
                    self.longer
                        .get(name.as_str())
                        .and_then(|names| free(names))
                        .or_else(shorter),
                    "the image's name differs by a prefix or suffix",
                )
            }
        };
        Some(seeker.link(self.names.choose(seeker, found?.into_iter())?, evidence))
    }
}
