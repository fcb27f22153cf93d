//! The rules. They read the model and nothing else. A new one is a file here, a page in `rules/`
//! and a line in the list below.

mod blocking_shutdown_hook;
mod broken_prestop;
mod drain_exceeds_grace;
mod grace_exceeds_node_limit;
mod graceful_shutdown_off;
mod ignored_setting;
mod invalid_setting;
mod launcher_drops_signal;
mod liveness_shared_dependency;
mod malformed_entrypoint;
mod misplaced_field;
mod missing_prestop;
mod missing_readiness_probe;
mod needless_prestop;
mod no_cleanup_margin;
mod not_analysed;
mod prestop_missing_binary;
mod prestop_too_short;
mod probe_not_served;
mod registry_not_drained;
mod rollout_outage;
mod script_without_exec;
mod shell_form_entrypoint;
mod shutdown_endpoint_exposed;
mod sidecar_exits_first;
mod sleep_exceeds_grace;
mod tasks_not_awaited;
mod unintended_duration;
mod unreadable_input;
mod unsafe_proxy_retry;
pub mod unused_suppression;
mod waits_exceed_grace;
mod wrong_stop_signal;

mod finding;
mod grace;
mod obstacle;
mod setting;

pub use finding::{Finding, Fix, Level, Target};

use crate::context::Problem;
use crate::model::{ContainerModel, ImageModel, Pod};

pub struct Rule {
    pub id: &'static str,
    /// The highest level that it reports.
    pub level: Level,
    pub page: &'static str,
    check: Check,
}

/// A container of a pod.
type Seat<'a> = (&'a Pod<'a>, &'a ContainerModel<'a>);

enum Check {
    /// Needs no workload, though it may use one.
    Image(fn(&ImageModel, Option<Seat>) -> Vec<Finding>),
    Container(fn(&Pod, &ContainerModel) -> Option<Finding>),
    Workload(fn(&Pod) -> Vec<Finding>),
    Input(fn(&Problem) -> Option<Finding>),
    /// Found while ignores are applied.
    Policy,
}

macro_rules! rule {
    ($id:literal, $level:ident, $check:expr) => {
        pub static RULE: super::Rule = super::Rule {
            id: $id,
            level: super::Level::$level,
            page: include_str!(concat!("../../rules/", $id, ".md")),
            check: $check,
        };
    };
}
use rule;

pub static RULES: &[&Rule] = &[
    &shell_form_entrypoint::RULE,
    &script_without_exec::RULE,
    &launcher_drops_signal::RULE,
    &wrong_stop_signal::RULE,
    &malformed_entrypoint::RULE,
    &missing_prestop::RULE,
    &prestop_missing_binary::RULE,
    &broken_prestop::RULE,
    &prestop_too_short::RULE,
    &needless_prestop::RULE,
    &sleep_exceeds_grace::RULE,
    &drain_exceeds_grace::RULE,
    &waits_exceed_grace::RULE,
    &no_cleanup_margin::RULE,
    &grace_exceeds_node_limit::RULE,
    &misplaced_field::RULE,
    &sidecar_exits_first::RULE,
    &rollout_outage::RULE,
    &missing_readiness_probe::RULE,
    &unsafe_proxy_retry::RULE,
    &graceful_shutdown_off::RULE,
    &unintended_duration::RULE,
    &invalid_setting::RULE,
    &ignored_setting::RULE,
    &tasks_not_awaited::RULE,
    &blocking_shutdown_hook::RULE,
    &registry_not_drained::RULE,
    &shutdown_endpoint_exposed::RULE,
    &liveness_shared_dependency::RULE,
    &probe_not_served::RULE,
    &unreadable_input::RULE,
    &not_analysed::RULE,
    &unused_suppression::RULE,
];

impl Rule {
    /// The rule with this id, or a complaint that suggests one.
    pub fn named(id: &str) -> Result<&'static Self, String> {
        RULES
            .iter()
            .copied()
            .find(|rule| rule.id == id)
            .ok_or_else(|| {
                let hint = suggestion(id, RULES.iter().map(|rule| rule.id))
                    .unwrap_or_else(|| "`gracelint explain` lists them".into());
                format!("there is no rule `{id}`; {hint}")
            })
    }

    pub fn is_about_input(&self) -> bool {
        matches!(self.check, Check::Input(_))
    }

    pub fn is_about_image(&self) -> bool {
        matches!(self.check, Check::Image(_))
    }

    /// The page's first paragraph.
    pub fn summary(&self) -> &'static str {
        self.page
            .lines()
            .skip(1)
            .find(|line| !line.is_empty())
            .unwrap_or(self.id)
    }
}

pub fn suggestion<'a>(written: &str, known: impl Iterator<Item = &'a str>) -> Option<String> {
    let scored = known.map(|name| {
        (
            strsim::jaro_winkler(&written.to_ascii_lowercase(), name),
            name,
        )
    });
    scored
        .filter(|(score, _)| *score > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| format!("did you mean `{name}`?"))
}

fn run(findings_of: impl Fn(&Check) -> Vec<Finding>) -> Vec<Finding> {
    RULES
        .iter()
        .flat_map(|&rule| {
            findings_of(&rule.check)
                .into_iter()
                .map(move |finding| Finding { rule, ..finding })
        })
        .collect()
}

pub fn check_pod(pod: &Pod) -> Vec<Finding> {
    run(|check| {
        let aimed = |member: Option<&ContainerModel>, finding| Finding {
            target: Some(Target::new(pod, member)),
            ..finding
        };
        let each = pod.members.iter();
        match check {
            Check::Image(check) => each
                .flat_map(|member| {
                    check(&member.running, Some((pod, member)))
                        .into_iter()
                        .map(move |finding| aimed(Some(member), finding))
                })
                .collect(),
            Check::Container(check) => each
                .filter_map(|member| Some(aimed(Some(member), check(pod, member)?)))
                .collect(),
            Check::Workload(check) => check(pod)
                .into_iter()
                .map(|finding| aimed(None, finding))
                .collect(),
            Check::Input(_) | Check::Policy => Vec::new(),
        }
    })
}

/// An image or app that no workload runs.
pub fn check_alone(running: &ImageModel) -> Vec<Finding> {
    let findings = run(|check| {
        if let Check::Image(check) = check {
            check(running, None)
        } else {
            Vec::new()
        }
    });
    findings
        .into_iter()
        .map(|finding| Finding {
            message: format!("the app {}", finding.message),
            ..finding
        })
        .collect()
}

pub fn check_problem(problem: &Problem) -> Vec<Finding> {
    run(|check| {
        if let Check::Input(check) = check {
            check(problem).into_iter().collect()
        } else {
            Vec::new()
        }
    })
}
