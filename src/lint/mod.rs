//! One run of the analysis, from the store to findings and budgets.

mod analyse;
mod checkouts;
pub mod panics;
mod relocate;
mod shared_chart;
mod summary;

pub use summary::{ContainerSummary, StopTime, Verdict, WorkloadSummary};

use std::sync::Arc;

use crate::build::Modules;
use crate::context::{Context, Settings};
use crate::deploy::{self, Deployed, Request, helm};
use crate::rules::{self, Finding, Fix};
use crate::runtime::jvm::code::Code;
use crate::source::{FileId, FileKind, Scope, Store};

/// All that a lint needs besides the files. It can be run again after they change.
pub struct Linter {
    pub scope: Scope,
    pub settings: Settings,
    /// The manifests that were piped in.
    pub stdin: Option<FileId>,
    pub helm: Box<dyn helm::Runner>,
    /// Whether to model every workload, and not only those that the named paths may concern.
    pub models_everything: bool,
}

/// What one run has found, before the user's ignores, levels and baseline are applied.
#[derive(Clone, Default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    /// The summaries of the selected workloads.
    pub sheets: Vec<WorkloadSummary>,
    /// The number of selected Dockerfiles and apps that no workload runs.
    pub standalone: usize,
    /// How many of those have a start command that could not be followed to the app.
    pub standalone_unknown: usize,
    /// The number of patches that look like workloads, and that no kustomization uses.
    pub fragments: usize,
    /// What was linted, for the fixer to compare with what its edits give.
    pub deployed: Option<Arc<Deployed>>,
    /// Whether some workloads were not modelled, because the named paths do not concern them.
    skips_workloads: bool,
}

impl Linter {
    /// Lints the files in the store, to which it adds the output of charts.
    pub fn run(&self, store: &Store) -> Outcome {
        // The code scanner is slow to set up, so that starts while the manifests are read.
        if store.of_kind(FileKind::JvmSource).next().is_some() {
            rayon::spawn(Code::prepare);
        }

        let context = Context::new(store, &self.settings);
        let (deployed, modules) = rayon::join(|| self.load(&context), || Modules::read(&context));
        let mut outcome = self.analyse(&context, &deployed.variants, &modules);

        for problem in context.into_problems() {
            let mut findings = rules::check_problem(&problem);
            for finding in &mut findings {
                finding.is_selected = false;
            }
            outcome.findings.append(&mut findings);
        }

        // Only once its labels point at templates and values can a finding be matched to paths.
        relocate::apply(store, &deployed.charts, &mut outcome);
        checkouts::refuse_foreign_fixes(store, &self.scope, &mut outcome.findings);
        let findings = outcome.findings.iter_mut();
        Fix::align_shared(findings.filter_map(|finding| finding.fix.as_mut()));
        self.settle_exec_fixes(store, &mut outcome);
        for finding in &mut outcome.findings {
            finding.is_selected = finding.is_selected || self.selects_a_label(store, finding);
        }
        outcome.deployed = Some(Arc::new(deployed));
        outcome
    }

    /// Builds the objects of everything that is deployed.
    pub fn load(&self, context: &Context) -> Deployed {
        let request = Request {
            stdin: self.stdin,
            helm: self.helm.as_ref(),
            only_charts_in: self.chart_filter(context.store),
        };
        deploy::load(context, &request)
    }

    /// Tells the rules whether a workload that this run has not modelled may run a command.
    fn settle_exec_fixes(&self, store: &Store, outcome: &mut Outcome) {
        let findings = &mut outcome.findings;
        let is_all_checked = !findings.iter().any(|found| found.rule.is_about_input());
        let mut charts = store.of_kind(FileKind::Chart);
        let skips_charts =
            self.chart_filter(store).is_some() && charts.any(|chart| !self.selects(store, chart));
        let is_narrow = outcome.skips_workloads || skips_charts;

        // Even a narrow run models every workload that a named file concerns.
        rules::settle_exec_fixes(findings, |command| {
            is_all_checked && (!is_narrow || self.selects(store, command.file))
        });
    }

    /// The scope outside which charts need not be rendered, if there is one.
    ///
    /// Any chart may deploy an image or an app, so only a run on manifests can leave charts out.
    fn chart_filter(&self, store: &Store) -> Option<&Scope> {
        let mut named_kinds = self.named_files(store).map(|file| store.kind(file));
        if self.models_everything || named_kinds.any(describes_an_app) {
            None
        } else {
            Some(&self.scope)
        }
    }

    /// The files that the user names, and those in the folders that the user names.
    fn named_files(&self, store: &Store) -> impl Iterator<Item = FileId> {
        let named = self.scope.named.iter();
        named.flat_map(|path| store.under(path).chain(store.find(path)))
    }

    /// Whether findings in this file are reported.
    fn selects(&self, store: &Store, file: FileId) -> bool {
        self.scope.selects(store.path(file))
    }

    fn selects_a_label(&self, store: &Store, finding: &Finding) -> bool {
        let mut labels = finding.labels();
        labels.any(|label| self.selects(store, label.span.file))
    }
}

/// Whether a kind of file is about an app or its image, as opposed to how it is deployed.
fn describes_an_app(kind: FileKind) -> bool {
    !matches!(
        kind,
        FileKind::Data | FileKind::Kustomization | FileKind::Chart | FileKind::Other
    )
}
