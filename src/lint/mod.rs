//! One run of the analysis, from the store to findings and budgets.

mod analyse;
mod relocate;
mod summary;

pub use summary::{ContainerSummary, Verdict, WorkloadSummary};

use crate::build::Modules;
use crate::context::{Context, Settings};
use crate::deploy::Variant;
use crate::deploy::helm::Charts;
use crate::rules::{self, Finding};
use crate::runtime::jvm::code::Code;
use crate::source::{FileId, FileKind, Scope, Store};

pub struct Linter {
    pub scope: Scope,
    pub settings: Settings,
    pub stdin: Option<FileId>,
    /// Model every workload, not only those that the named paths may concern.
    pub models_everything: bool,
}

#[derive(Clone, Default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    /// Those of the selected workloads.
    pub sheets: Vec<WorkloadSummary>,
    /// Selected Dockerfiles and apps that no workload runs.
    pub standalone: usize,
    /// Those of them whose start command could not be followed to the app.
    pub standalone_unknown: usize,
    /// Look-alikes of workloads that no kustomization uses.
    pub fragments: usize,
}

impl Linter {
    pub fn run(&self, store: &mut Store) -> Outcome {
        // Any chart may deploy an image or app, so only a run on manifests alone can leave charts out.
        let is_source = |file| {
            !matches!(
                store.kind(file),
                FileKind::Data | FileKind::Kustomization | FileKind::Chart
            )
        };
        let all_charts = self.models_everything
            || self
                .named_files(store)
                .any(|file| is_source(file) && store.kind(file) != FileKind::Other);
        let charts = Charts::render(store, &self.settings, &|path| {
            all_charts || self.scope.selects(path)
        });
        let context = Context::new(store, &self.settings);
        let mut outcome = self.load_and_analyse(&context, &charts);
        for problem in context.into_problems() {
            outcome
                .findings
                .extend(
                    rules::check_problem(&problem)
                        .into_iter()
                        .map(|finding| Finding {
                            is_selected: false,
                            ..finding
                        }),
                );
        }
        relocate::apply(store, &charts, &mut outcome);
        for finding in &mut outcome.findings {
            finding.is_selected = finding.is_selected
                || finding
                    .labels()
                    .any(|label| self.selects(store, label.span.file));
        }
        outcome
    }

    fn named_files(&self, store: &Store) -> impl Iterator<Item = FileId> {
        self.scope
            .named
            .iter()
            .flat_map(|path| store.under(path).chain(store.find(path)))
    }

    fn selects(&self, store: &Store, file: FileId) -> bool {
        self.scope.selects(store.path(file))
    }

    fn load_and_analyse(&self, context: &Context, charts: &Charts) -> Outcome {
        let store = context.store;
        if store.of_kind(FileKind::JvmSource).next().is_some() {
            rayon::spawn(Code::prepare);
        }
        let (variants, modules) = rayon::join(
            || Variant::load(context, charts, self.stdin),
            || Modules::read(context),
        );
        self.analyse(context, &variants, &modules)
    }
}
