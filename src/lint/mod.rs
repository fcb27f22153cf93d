//! One run of the analysis, from the store to findings and budgets.

mod analyse;
mod checkouts;
mod coverage;
mod fixtures;
mod namesakes;
pub(crate) mod panics;
mod relocate;
mod shared_chart;
mod summary;

pub(crate) use summary::{ContainerSummary, StopTime, Verdict, WorkloadSummary};

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::build::Modules;
use crate::context::{Context, Problem, Settings};
use crate::deploy::{self, Deployed, Request, helm};
use crate::rules::{self, Finding, Fix, Level};
use crate::runtime::ScannedCode;
use crate::source::{FileId, FileKind, Scope, Span, Store};

/// All that a lint needs besides the files. It can be run again after they change.
pub(crate) struct Linter {
    pub scope: Scope,
    pub settings: Settings,
    /// The manifests that were piped in.
    pub stdin: Option<FileId>,
    pub helm: Arc<dyn helm::Runner>,
    /// Whether to model every workload, and not only those that the named paths may concern.
    pub models_everything: bool,
}

/// What one run has found, before the user's ignores, levels and baseline are applied.
#[derive(Clone, Default)]
pub(crate) struct Outcome {
    pub findings: Vec<Finding>,
    /// The summaries of the selected workloads.
    pub workloads: Vec<WorkloadSummary>,
    /// The number of selected Dockerfiles and apps that no workload runs.
    pub standalone: usize,
    /// How many of those have a start command that could not be followed to the app.
    pub standalone_unknown: usize,
    /// The number of selected patches that look like workloads, and that no kustomization uses.
    pub fragments: usize,
    /// The number of selected files that were skipped as test fixtures.
    pub fixtures: usize,
    /// What was linted, for the fixer to compare with what its edits give.
    pub deployed: Option<Arc<Deployed>>,
    /// The commands of start scripts that some container needs to stay without `exec`.
    commands_without_exec_fix: Vec<Span>,
    /// Whether some workloads were not modelled, because the named paths do not concern them.
    skips_workloads: bool,
    /// Whether a workload that runs until it is stopped is among the selected ones.
    selects_long_running: bool,
    /// Whether there is such a workload at all, selected or not.
    has_long_running: bool,
    /// A sentence for each workload or image on which gracelint stopped because of a bug. With any,
    /// the run has failed, whatever the user ignores.
    pub bugs: Vec<String>,
}

impl Linter {
    /// Lints the files in the store, to which it adds the output of charts.
    pub(crate) fn run(&self, store: &Store) -> Outcome {
        // The code scanner is slow to set up, so that starts while the manifests are read.
        if store.of_kind(FileKind::JvmSource).next().is_some() {
            rayon::spawn(ScannedCode::prepare);
        }

        let context = Context::new(store, &self.settings);
        let (deployed, modules) = rayon::join(|| self.load(&context), || Modules::read(&context));
        let mut outcome = self.analyse(&context, &deployed.variants, &modules);

        coverage::report_links(&context);
        coverage::report_custom_resources(&context, &deployed.variants);
        coverage::report_idle_charts(&context, &deployed.variants);
        self.add_problems(store, context.into_problems(), &mut outcome);

        // Only once its labels point at templates and values can a finding be matched to paths.
        relocate::apply(store, &deployed.charts, &mut outcome);
        namesakes::tell_apart(store, &mut outcome);
        checkouts::refuse_foreign_fixes(store, &self.scope, &mut outcome.findings);
        let findings = outcome.findings.iter_mut();
        Fix::align_shared(findings.filter_map(|finding| finding.fix.as_mut()));
        self.settle_exec_fixes(store, &mut outcome);
        for finding in &mut outcome.findings {
            finding.is_selected = finding.is_selected || self.selects_a_label(store, finding);
        }
        drop_repeated_inputs(&mut outcome.findings);
        // This comes last, since an image with no workload makes the `exec` fix that it shares unsafe.
        drop_repeated_images(&mut outcome.findings);
        outcome.deployed = Some(Arc::new(deployed));
        outcome
    }

    /// Builds the objects of everything that is deployed.
    pub(crate) fn load(&self, context: &Context) -> Deployed {
        let request = Request {
            stdin: self.stdin,
            helm: self.helm.as_ref(),
            only_charts_in: self.chart_filter(context.store),
        };
        deploy::load(context, &request)
    }

    /// Adds a finding for each input that was not checked.
    fn add_problems(&self, store: &Store, problems: Vec<Problem>, outcome: &mut Outcome) {
        let run_judged_nothing = self.judged_nothing(store, outcome);

        for mut problem in problems {
            problem.run_judged_nothing = run_judged_nothing;
            let mut shaping_files = problem.shaped_by.iter();
            let is_selected = shaping_files.any(|&file| self.selects(store, file));

            for mut finding in rules::check_problem(store, &problem) {
                finding.is_selected = is_selected;
                outcome.findings.push(finding);
            }
        }
    }

    /// Whether the run has judged no long-running workload, in which case input that may hide one
    /// fails it.
    ///
    /// A pre-commit hook names the files that changed, which may well hold none. So a run on files
    /// alone goes by the whole root, and fails only where a run on the root would.
    fn judged_nothing(&self, store: &Store, outcome: &Outcome) -> bool {
        let mut named = self.scope.named.iter();
        let is_on_files = self.stdin.is_none() && named.all(|path| store.find(path).is_some());
        if !is_on_files {
            return !outcome.selects_long_running;
        }

        // A chart that this run has not rendered may hold the workload that a run on the root
        // finds.
        let mut chart_folders = store
            .of_kind(FileKind::Chart)
            .map(|chart| store.folder(chart));
        let may_skip_a_chart = self.chart_filter(store).is_some()
            && chart_folders.any(|folder| !self.scope.names_a_path_in(folder));
        !outcome.has_long_running && !may_skip_a_chart
    }

    /// Marks an `exec` fix as unsafe if a workload that this run has not modelled may run the same
    /// command. Without a preStop delay, that workload would start to drop requests.
    fn settle_exec_fixes(&self, store: &Store, outcome: &mut Outcome) {
        let is_all_checked = self.sees_all_that_runs(outcome);
        let findings = &mut outcome.findings;
        let mut charts = store.of_kind(FileKind::Chart);
        let skips_charts =
            self.chart_filter(store).is_some() && charts.any(|chart| !self.selects(store, chart));
        let is_narrow = outcome.skips_workloads || skips_charts;

        // Even a narrow run models every workload that a named file concerns.
        rules::settle_exec_fixes(findings, |command| {
            is_all_checked && (!is_narrow || self.selects(store, command.file))
        });
    }

    /// Whether the run has seen all that may run our images: no input went unchecked, no file
    /// or environment was left out, and no server without a delay has an image of unknown source.
    fn sees_all_that_runs(&self, outcome: &Outcome) -> bool {
        let mut findings = outcome.findings.iter();
        let has_unchecked_input = findings.any(|finding| finding.rule.is_about_input());

        // A pipe, `--values` and `--set` show one environment, in place of those in the files. The
        // chart setting with no path is the one that holds those flags.
        let mut flags = self
            .settings
            .charts
            .iter()
            .filter(|chart| chart.path.is_none());
        let shows_one_environment = self.stdin.is_some()
            || flags.any(|flags| !flags.values.is_empty() || !flags.set.is_empty());

        // An image that is not traced to its source may be built from any of our Dockerfiles.
        let mut containers = outcome
            .workloads
            .iter()
            .flat_map(|workload| &workload.containers);
        let has_untraced_server = containers.any(|container| {
            container.wants_link
                && container.routing_lag.is_some()
                && container.budget.has_no_delay()
        });

        !has_unchecked_input
            && !self.settings.excludes_files
            && !shows_one_environment
            && !has_untraced_server
    }

    /// The scope outside which charts need not be rendered, if there is one.
    ///
    /// Any chart may deploy an image or an app, so only a run on manifests can leave charts out.
    fn chart_filter(&self, store: &Store) -> Option<&Scope> {
        let mut named = self.named_files(store);
        if self.models_everything || named.any(|file| describes_an_app(store, file)) {
            None
        } else {
            Some(&self.scope)
        }
    }

    /// The files that the user names, and those in the folders that the user names.
    fn named_files(&self, store: &Store) -> impl Iterator<Item = FileId> {
        let named = self.scope.named.iter().chain(&self.scope.linked);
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

/// Keeps one finding for an unchecked input that several variants deploy, so that it counts once.
fn drop_repeated_inputs(findings: &mut Vec<Finding>) {
    let mut seen = FxHashSet::default();
    findings.retain(|finding| {
        // Only selected findings are counted, so an unselected one must not displace them.
        let is_counted = finding.is_selected && finding.rule.is_about_input();
        !is_counted || seen.insert((finding.primary.span, finding.message.clone()))
    });
}

/// Whether a file may be about an app or its image, as opposed to how it is deployed.
fn describes_an_app(store: &Store, file: FileId) -> bool {
    /// How the names of YAML and JSON files start that configure an app.
    const APP_DATA: [&str; 6] = [
        "appsettings",
        "ecosystem",
        "pm2",
        "process",
        "sidekiq",
        "tsconfig",
    ];
    /// How the names of other files end that lie among manifests.
    const BESIDE_MANIFESTS: [&str; 7] = [".md", ".txt", ".tpl", ".tgz", ".lock", ".env", "ignore"];

    let name = store.name(file);
    match store.kind(file) {
        FileKind::Kustomization | FileKind::Chart => false,
        FileKind::Data if FileKind::of(name) == FileKind::Data => {
            APP_DATA.iter().any(|start| name.starts_with(start))
        }
        // Source code and a server's config may have any name. If one is named, it counts as data.
        FileKind::Data | FileKind::Other => !BESIDE_MANIFESTS.iter().any(|end| name.ends_with(end)),
        _ => true,
    }
}

/// Drops each finding on an image with no workload that a workload has too, on the same line and at
/// no lower level. Dockerfiles for several platforms often share a start script.
fn drop_repeated_images(findings: &mut Vec<Finding>) {
    let mut levels = FxHashMap::<_, Level>::default();
    let is_shown_for_workload =
        |finding: &&Finding| finding.is_selected && finding.target.is_some();
    for finding in findings.iter().filter(is_shown_for_workload) {
        let level = levels.entry((finding.rule.id, finding.primary.span));
        let level = level.or_insert(finding.level);
        *level = finding.level.max(*level);
    }

    findings.retain(|finding| {
        let of_workload = levels.get(&(finding.rule.id, finding.primary.span));
        finding.target.is_some() || of_workload.is_none_or(|&level| level < finding.level)
    });
}
