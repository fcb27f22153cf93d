//! From what is deployed and built to findings and budgets.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Linter, Outcome, WorkloadSummary};
use crate::build::Modules;
use crate::build::recipes::{self, Builder, DockerBuild, Recipe};
use crate::context::Context;
use crate::deploy::Variant;
use crate::image::launch::Signal;
use crate::kubernetes::{Cluster, Workload};
use crate::link::{self, Link, Source, Sources};
use crate::model::Modeller;
use crate::rules::{self, Finding};
use crate::runtime::ScannedCode;
use crate::source::{FileId, Span, Store, paths};

type Seated<'a> = (&'a Workload<'a>, &'a [Option<Link<'a>>]);

impl Linter {
    pub(super) fn analyse(
        &self,
        context: &Context,
        variants: &[Variant],
        modules: &Modules,
    ) -> Outcome {
        let store = context.store;
        let (cluster, recipes) = rayon::join(
            || Cluster::new(store, variants),
            || recipes::read(context, modules),
        );
        let (workloads, fragments) = cluster.workloads(context);
        let sources = Sources::new(context, modules);
        let links = link::link(&sources, &recipes, &workloads);
        let mut rest = &links[..];
        let seated = workloads
            .iter()
            .filter_map(|workload| Some((workload, rest.split_off(..workload.containers.len())?)));
        let seated = self.concerned(store, seated.collect());
        let standalone = self.standalone(&sources, &recipes, &links);

        let linked = seated
            .iter()
            .flat_map(|(_, links)| links.iter().flatten())
            .map(|link| &link.source);
        let in_use = linked.chain(&standalone).filter_map(|source| source.module);
        let modeller = Modeller {
            context,
            cluster: &cluster,
            modules,
            code: ScannedCode::scan(context, modules, in_use),
        };

        let judge = |&(workload, links): &Seated| {
            let pod = modeller.pod(workload, links);
            let images = links.iter().flatten().flat_map(|link| {
                link.source
                    .dockerfile()
                    .into_iter()
                    .chain(link.source.module.map(|module| module.file))
            });
            let is_selected = workload
                .files()
                .chain(images)
                .any(|file| self.selects(store, file));
            let findings: Vec<_> = rules::check_pod(&pod)
                .into_iter()
                .map(|finding| Finding {
                    is_selected,
                    ..finding
                })
                .collect();
            let is_shown = is_selected
                || owned_files(store, workload, links).any(|file| self.selects(store, file));
            let summary = is_shown.then(|| WorkloadSummary::new(&pod, &findings));
            (findings, summary)
        };
        let (findings, sheets): (Vec<_>, Vec<_>) = seated.par_iter().map(judge).unzip();
        let alone = |source| {
            let running = modeller.standalone(source);
            let is_selected = source
                .dockerfile()
                .is_some_and(|file| self.selects(store, file));
            let findings = rules::check_standalone(&running)
                .into_iter()
                .map(|finding| Finding {
                    is_selected,
                    ..finding
                });
            let signal = source.builder.as_ref().map(|_| running.launch.signal());
            (
                findings.collect::<Vec<_>>(),
                (signal.is_some() || running.app().is_some()).then_some(signal),
            )
        };
        let (more, signals): (Vec<_>, Vec<_>) = standalone.par_iter().map(alone).unzip();
        Outcome {
            findings: findings.into_iter().chain(more).flatten().collect(),
            sheets: sheets.into_iter().flatten().collect(),
            standalone: signals.iter().flatten().count(),
            standalone_unknown: signals
                .iter()
                .filter(|own| own.flatten() == Some(Signal::Unknown))
                .count(),
            fragments,
        }
    }

    /// The workloads that the named paths may concern. If a named file is not plainly some
    /// workloads' own, it may concern any.
    fn concerned<'a>(&self, store: &Store, all: Vec<Seated<'a>>) -> Vec<Seated<'a>> {
        if self.models_everything || self.scope.is_whole() {
            return all;
        }
        let named: FxHashSet<FileId> = self.named_files(store).chain(self.stdin).collect();
        let mut unowned = named.clone();
        let mut own = all.clone();
        own.retain(|(workload, links)| {
            owned_files(store, workload, links)
                .filter(|file| named.contains(file))
                .map(|file| unowned.remove(&file))
                .count()
                > 0
        });
        if unowned.is_empty() { own } else { all }
    }

    /// Dockerfiles and apps under the named paths that no container uses.
    fn standalone<'a>(
        &self,
        sources: &Sources<'a>,
        recipes: &[Recipe],
        links: &[Option<Link<'a>>],
    ) -> Vec<Source<'a>> {
        let store = sources.context.store;
        let used: FxHashSet<FileId> = links
            .iter()
            .flatten()
            .filter_map(|link| link.source.dockerfile())
            .collect();
        let mut modules: FxHashSet<&str> = links
            .iter()
            .flatten()
            .filter_map(|link| Some(link.source.module?.folder))
            .collect();
        let touches =
            |folder: &str| {
                self.models_everything
                    || self.scope.named.iter().any(|named| {
                        paths::is_within(folder, named) || paths::is_within(named, folder)
                    })
            };
        let build = |file: FileId| {
            let stated = recipes.iter().filter_map(|recipe| {
                if let Builder::Dockerfile(build) = &recipe.builder {
                    Some(build)
                } else {
                    None
                }
            });
            // A development target is not what ships.
            stated
                .filter(|build| build.file == file)
                .map(|build| DockerBuild {
                    target: None,
                    ..build.clone()
                })
                .next()
                .unwrap_or(DockerBuild::of(file))
        };
        let files = sources
            .dockerfiles
            .par_iter()
            .filter(|file| !used.contains(file) && touches(store.folder(**file)));
        let mut found: Vec<Source> = files
            .map(|&file| sources.of_dockerfile(build(file)))
            .collect();
        // An app that a workload runs is judged there, with its real environment.
        found.iter_mut().for_each(|source| {
            source.module = source.module.filter(|module| modules.insert(module.folder))
        });
        let libraries: FxHashSet<&str> = sources
            .modules
            .all
            .iter()
            .flat_map(|module| &module.jvm)
            .flat_map(|jvm| &jvm.dependencies)
            .filter_map(|own| own.sibling.as_deref())
            .collect();
        let apps = sources.modules.all.iter().filter(|module| {
            module.jvm.is_some() && !module.is_aggregate() && !libraries.contains(module.folder)
        });
        found.extend(
            apps.filter(|module| !modules.contains(module.folder) && touches(module.folder))
                .map(|module| Source {
                    module: Some(module),
                    builder: None,
                }),
        );
        found
    }
}

/// The files that belong to a workload: its manifests, what routes to it, its variables' ConfigMaps and its source.
fn owned_files<'a>(
    store: &'a Store,
    workload: &'a Workload,
    links: &'a [Option<Link>],
) -> impl Iterator<Item = FileId> {
    let routing = workload
        .traffic
        .services
        .iter()
        .chain(&workload.traffic.routes)
        .map(|object| object.at);
    let variables = workload
        .containers
        .iter()
        .flat_map(|container| container.environment.iter())
        .map(|var| var.value.span);
    let mounted = workload
        .containers
        .iter()
        .flat_map(|container| &container.mounts)
        .flat_map(|mount| mount.files.iter().flatten())
        .map(|(_, text)| text.span);
    let built = links.iter().flatten().flat_map(|link| {
        let module = link.source.module.into_iter();
        module
            .flat_map(|module| {
                store
                    .under(&format!("{}/src", module.folder))
                    .chain([module.file])
            })
            .chain(link.source.dockerfile())
    });
    workload
        .files()
        .chain(
            routing
                .chain(variables)
                .chain(mounted)
                .map(|span: Span| span.file),
        )
        .chain(built)
}
