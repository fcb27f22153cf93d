//! The workloads that a chart leaves off with all the values that were found, and that its users may
//! turn on.
//!
//! They are rendered once more with their switches on, so that a product's optional services are
//! not silently left out.

use rustc_hash::FxHashSet;

use super::chart::Chart;
use super::environment::read_values;
use super::guard::{Guard, path_from_top};
use super::metadata::Dependency;
use super::switches::{Switches, Values};
use crate::deploy::deployment::{Basis, Deployment};
use crate::deploy::{Object, Variant};
use crate::source::{FileId, Store};

/// How often one chart is rendered for workloads that exclude each other. Each costs a run of Helm.
const RENDER_LIMIT: usize = 3;

/// The deployments that turn on the workloads which none of a chart's `variants` has.
///
/// A chart that leaves all of them off says nothing of how it is used, and gets none. An umbrella
/// does get them, since its subcharts are judged only as parts of it.
pub(in crate::deploy) fn with_optional_workloads(
    store: &Store,
    chart: &Chart,
    variants: &[&Variant],
) -> Vec<Deployment> {
    let is_workload = |object: &&Object| object.workload_kind().is_some();
    let has_workload = |variant: &&&Variant| variant.objects.iter().any(|one| is_workload(&one));
    let is_umbrella = chart.family().into_iter().nth(1).is_some();
    let base = match variants.iter().find(has_workload) {
        None if is_umbrella => variants.first(),
        found => found,
    };
    let Some(base) = base else {
        return Vec::new();
    };

    // The first file that shapes an object of a chart is its template.
    let template_of = |object: &Object| object.shaped_by.first().copied();
    let workloads = variants
        .iter()
        .flat_map(|variant| &variant.objects)
        .filter(is_workload);
    let mut survey = Survey {
        store,
        with_workload: workloads.filter_map(template_of).collect(),
        with_output: base.objects.iter().filter_map(template_of).collect(),
        idle_workloads: Vec::new(),
        idle_others: Vec::new(),
        values: Values::default(),
    };
    for file in base.deployment.values_files().rev() {
        survey.values.add("", read_values(store, file));
    }
    survey.add_chart(chart, "", &[]);

    let groups = survey.groups().into_iter().enumerate();
    let deployments = groups.map(|(index, group)| {
        let mut deployment = base.deployment.clone();
        deployment.basis = Basis::Optional;
        deployment.values.extend(group.switches.layers(chart.at));
        deployment.optional_templates = survey.idle_others.clone();
        let templates = group.workloads.iter().map(|workload| workload.template);
        deployment.optional_templates.extend(templates);
        deployment.name = deployment.name.map(|name| match index {
            0 => format!("{name}, optional workloads"),
            _ => format!("{name}, optional workloads {}", index + 1),
        });
        deployment
    });
    deployments.collect()
}

/// A workload that no variant has.
struct IdleWorkload {
    template: FileId,
    guard: Guard,
}

/// Workloads that can be turned on together.
struct Group<'a> {
    switches: Switches<'a>,
    workloads: Vec<&'a IdleWorkload>,
}

impl<'a> Group<'a> {
    /// Turns a workload on as well, unless that would turn off one of the others.
    fn admit(&mut self, workload: &'a IdleWorkload) -> bool {
        let Some(switches) = self.switches.clone().making(&workload.guard, true) else {
            return false;
        };
        let is_off = |one: &&IdleWorkload| switches.decide(&one.guard) == Some(false);
        if is_off(&workload) || self.workloads.iter().any(is_off) {
            return false;
        }

        self.switches = switches;
        self.workloads.push(workload);
        true
    }
}

/// What the templates of a chart and of its own subcharts have not rendered.
struct Survey<'a> {
    store: &'a Store,
    /// The templates that have made a workload in any variant.
    with_workload: FxHashSet<FileId>,
    /// The templates that have made anything with the values that are to be changed.
    with_output: FxHashSet<FileId>,
    idle_workloads: Vec<IdleWorkload>,
    /// The idle templates of other kinds, such as the Ingress of an idle workload.
    idle_others: Vec<FileId>,
    values: Values,
}

impl Survey<'_> {
    /// Adds a chart that gets its values below `prefix`, and is included if the `outer` guards hold.
    fn add_chart(&mut self, chart: &Chart, prefix: &str, outer: &[Guard]) {
        let store = self.store;
        let defaults = chart.defaults(store);
        self.values
            .add(prefix, defaults.and_then(|file| read_values(store, file)));

        for (_, template) in chart.templates(store) {
            if self.with_workload.contains(&template) {
                continue;
            }
            if let Some(guard) = Guard::of_workload(store.text(template), prefix) {
                let guard = Guard::All([outer, &[guard]].concat());
                self.idle_workloads.push(IdleWorkload { template, guard });
            } else if !self.with_output.contains(&template) {
                self.idle_others.push(template);
            }
        }

        for subchart in &chart.local {
            let mut entries = chart.metadata.dependencies.iter();
            let entry = entries.find(|entry| entry.name.as_str() == subchart.name());
            if is_own_part(subchart, entry) {
                let key = entry.map_or(subchart.name(), Dependency::key);
                let mut guards = outer.to_vec();
                guards.extend(entry.and_then(|entry| self.guard_of(entry, prefix)));
                self.add_chart(subchart, &format!("{prefix}{key}."), &guards);
            }
        }
    }

    /// What includes a dependency: the first of its conditions that has a value, or else any tag.
    fn guard_of(&self, entry: &Dependency, prefix: &str) -> Option<Guard> {
        let has_value = |path: &String| self.values.get(path).is_some();
        let conditions = entry.condition.split(',').map(str::trim);
        let conditions = conditions.filter(|path| !path.is_empty());
        let conditions = Vec::from_iter(conditions.map(|path| path_from_top(prefix, path)));
        if let Some(path) = conditions.into_iter().find(has_value) {
            return Some(Guard::IsSet(path));
        }

        // The last tag is tried first, since the first is often one for all subcharts.
        let tags = entry
            .tags
            .iter()
            .rev()
            .map(|tag| format!("tags.{}", tag.as_str()));
        let tags = Vec::from_iter(tags.filter(has_value).map(Guard::IsSet));
        (!tags.is_empty()).then_some(Guard::Any(tags))
    }

    fn groups(&self) -> Vec<Group<'_>> {
        let unchanged = Switches::over(&self.values);
        let mut groups: Vec<Group> = Vec::new();

        for workload in &self.idle_workloads {
            // Unless its guard is known to be false, no change is known to help.
            if unchanged.decide(&workload.guard) != Some(false)
                || groups.iter_mut().any(|group| group.admit(workload))
            {
                continue;
            }
            let mut group = Group {
                switches: unchanged.clone(),
                workloads: Vec::new(),
            };
            if groups.len() < RENDER_LIMIT && group.admit(workload) {
                groups.push(group);
            }
        }
        groups
    }
}

/// Whether a subchart is a part of the product, and no copy of a published chart such as a database's.
fn is_own_part(subchart: &Chart, entry: Option<&Dependency>) -> bool {
    match entry.map_or("", |entry| &entry.repository) {
        "" => !subchart.metadata.is_published,
        repository => repository.starts_with("file://"),
    }
}
