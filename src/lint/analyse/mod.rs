//! From what is deployed and what is built to findings and budgets: link, model, judge.

mod guard;
mod non_service;
mod selection;
mod standalone;

use rayon::prelude::*;

use self::non_service::NonServices;
use super::{Linter, Outcome, WorkloadSummary, coverage};
use crate::build::Modules;
use crate::build::recipes;
use crate::context::Context;
use crate::deploy::Variant;
use crate::image::launch::Signal;
use crate::kubernetes::{Cluster, Workload};
use crate::link::{self, OwnBases, Source, Sources};
use crate::model::{LinkedWorkload, Modeller, Pod, Product, VendorManifests};
use crate::rules::{self, Finding};
use crate::runtime::{ScannedCode, Step};
use crate::source::FileId;

impl Linter {
    /// Judges each workload that the run concerns, and each image or app that no workload runs.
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
        // `passed_over` counts the objects that look like workloads, and are only patches.
        let (workloads, passed_over) = cluster.workloads(context);

        let mut outcome = Outcome {
            has_long_running: workloads.iter().any(Workload::is_long_running),
            ..Outcome::default()
        };
        if passed_over > 0 {
            let patches = coverage::report_stray_patches(context, variants, &workloads);
            let selected = patches.iter().filter(|at| self.selects(store, at.file));
            outcome.fragments = selected.count();
        }

        // Every workload is linked, even in a narrow run, to tell which images nothing runs.
        let sources = Sources::new(context, modules);
        let mut links = link::link(&sources, &recipes, &workloads);
        let mut standalone = standalone::find(self, &sources, &recipes, &links);
        let mut own_bases = OwnBases::new(&sources, &recipes);
        let linked = links.iter_mut().flatten().map(|link| &mut link.source);
        for source in linked.chain(&mut standalone) {
            own_bases.add_to(source);
        }
        outcome.fixtures = self.count_skipped_fixtures(store, variants, &links);
        let workload_count = workloads.len();
        let workloads = LinkedWorkload::pair(&workloads, &links);
        let product = Product::new(store, modules, &workloads);
        let non_services = NonServices::new(store, &workloads, &recipes);
        let workloads = selection::concerned(self, store, workloads);
        outcome.skips_workloads = workloads.len() < workload_count;

        let in_use = workloads
            .iter()
            .flat_map(LinkedWorkload::sources)
            .chain(&standalone);
        let modeller = Modeller {
            context,
            cluster: &cluster,
            modules,
            product,
            vendors: VendorManifests::new(store, variants),
            code: ScannedCode::scan(context, modules, in_use.filter_map(|source| source.module)),
        };

        let of_workloads = workloads.par_iter().map(|linked| {
            guard::workload(context, linked.workload, || {
                self.judge_workload(&modeller, linked)
            })
        });
        let of_images = standalone.par_iter().map(|source| {
            guard::standalone(context, source, || {
                self.judge_standalone(&modeller, source, &non_services)
            })
        });
        // The slow workloads are often neighbours, so small batches keep all threads busy.
        let parts = of_workloads.chain(of_images).with_max_len(4);
        let parts: Vec<Outcome> = parts.collect();

        for part in parts {
            outcome.append(part);
        }
        rules::make_advice_agree(&mut outcome.findings);
        // Containers share start scripts, so an `exec` fix has to suit every one that runs them.
        rules::veto_exec_fixes(&mut outcome.findings, &outcome.commands_without_exec_fix);
        outcome
    }

    /// Models one workload and checks it, and sums it up if the user has named one of its files.
    fn judge_workload<'a>(
        &self,
        modeller: &'a Modeller<'a>,
        linked: &LinkedWorkload<'a>,
    ) -> Outcome {
        let store = modeller.context.store;
        let pod = modeller.pod(*linked);
        let mut outcome = Outcome {
            findings: rules::check_pod(store, &pod),
            ..Outcome::default()
        };

        // Collects the script commands that this pod needs as they are, to veto other pods' fixes.
        for container in &pod.containers {
            let findings = outcome
                .findings
                .iter()
                .filter(|finding| finding.is_about(&container.spec.name));
            let commands = rules::commands_without_exec_fix(&container.running, findings);
            outcome.commands_without_exec_fix.extend(commands);
        }

        // Naming a workload's manifest or build file selects all its findings. Naming any other of
        // its files selects only those that label that file, but still shows its budget.
        let is_selected = linked
            .defining_files()
            .any(|file| self.selects(store, file));
        for finding in &mut outcome.findings {
            finding.is_selected = is_selected;
        }
        if is_selected
            || linked
                .owned_files(store)
                .chain(labelled_files(&pod, &outcome.findings))
                .any(|file| self.selects(store, file))
        {
            outcome
                .workloads
                .push(WorkloadSummary::new(&pod, &outcome.findings));
            outcome.selects_long_running = linked.workload.is_long_running();
        }
        outcome
    }

    /// Models and checks an image or app that no workload runs. It has no budget to sum up.
    fn judge_standalone<'a>(
        &self,
        modeller: &'a Modeller<'a>,
        source: &Source<'a>,
        non_services: &NonServices,
    ) -> Outcome {
        let store = modeller.context.store;
        let running = modeller.standalone(source);
        let mut findings =
            rules::check_standalone(&running, non_services.recognise(source, &running));

        let is_selected = source
            .dockerfile()
            .is_some_and(|file| self.selects(store, file));
        for finding in &mut findings {
            finding.is_selected = is_selected;
        }

        // A module with neither an image nor a known app is most likely a library or a tool.
        let has_image = source.builder.is_some();
        let is_deployable = has_image || running.app().is_some();
        let is_unknown = has_image && running.launch.signal() == Signal::Unknown;
        Outcome {
            commands_without_exec_fix: rules::commands_without_exec_fix(&running, findings.iter()),
            findings,
            standalone: usize::from(is_deployable),
            standalone_unknown: usize::from(is_unknown),
            ..Outcome::default()
        }
    }
}

impl Outcome {
    /// Adds what was found on one more workload or image.
    fn append(&mut self, mut part: Self) {
        self.findings.append(&mut part.findings);
        self.workloads.append(&mut part.workloads);
        self.standalone += part.standalone;
        self.standalone_unknown += part.standalone_unknown;
        self.selects_long_running |= part.selects_long_running;
        self.commands_without_exec_fix
            .append(&mut part.commands_without_exec_fix);
        self.bugs.append(&mut part.bugs);
    }
}

/// The files that set a pod's steps or cause its findings. A server's config and the code of most
/// languages may lie anywhere, so nothing else shows that they belong to it.
fn labelled_files(pod: &Pod, findings: &[Finding]) -> impl Iterator<Item = FileId> {
    let containers = pod.containers.iter();
    let steps = containers.flat_map(|container| &container.budget.steps);
    let of_steps = steps.flat_map(Step::labels).map(|label| label.span.file);

    let labels = findings.iter().flat_map(Finding::labels);
    of_steps.chain(labels.map(|label| label.span.file))
}
