//! What the rules on the grace period share.

use super::{Finding, Fix, Level};
use crate::image::launch::Signal;
use crate::model::{ContainerModel, Pod};
use crate::runtime::Tier;
use crate::source::{Label, Seconds};

/// `message` gets the total, the sum that gives it, and the grace period.
pub(super) fn finding(
    pod: &Pod,
    member: &ContainerModel,
    tier: Tier,
    level: Level,
    message: fn(Seconds, String, Seconds) -> String,
) -> Option<Finding> {
    let (workload, steps) = (pod.workload, member.budget.counted(tier));
    let grace = workload.grace.value()?;
    let sum = steps
        .iter()
        .map(|step| format!("{} {}", Seconds(step.counted()), step.name))
        .collect::<Vec<_>>()
        .join(" + ");
    let deadline = match workload.grace.stated_at() {
        Some(at) => Label::new(at, format!("killed after {}", Seconds(grace))),
        None => Label::new(
            workload.pod_spec_key()?,
            format!("no grace period is set, so it is {}", Seconds(grace)),
        ),
    };
    let labels = std::iter::once(deadline)
        .chain(steps.iter().flat_map(|step| step.labels()))
        .collect();
    // Without the steps that rest on defaults, would it still not fit?
    let stated: f64 = steps
        .iter()
        .filter(|step| !step.rests_on_default())
        .map(|step| step.counted())
        .sum();
    let rests_on_defaults =
        level > Level::Note && stated <= grace && stated < member.budget.total(tier);
    let doubt = member
        .running
        .app
        .as_ref()
        .and_then(|app| app.doubt.as_ref())
        .filter(|_| rests_on_defaults);
    // Nobody chose that wait, and it does not take place until the signal gets through.
    let chosen: f64 = steps
        .iter()
        .filter(|step| !step.seconds.is_default())
        .map(|step| step.counted())
        .sum();
    let is_hypothetical = rests_on_defaults
        && chosen <= grace
        && chosen < member.budget.total(tier)
        && level == Level::Error
        && member.running.launch.signal() == Signal::Lost;
    let headroom = pod.headroom(member);
    let help = format!(
        "set `{}: {}`, which leaves {} to clean up; or shorten the steps",
        headroom.key,
        headroom.raise_for(0.0)?,
        Seconds(pod.settings.cleanup_margin)
    );
    let mut finding = Finding::labelled(
        level,
        labels,
        message(Seconds(member.budget.total(tier)), sum, Seconds(grace)),
    )?;
    if is_hypothetical && doubt.is_none() {
        (finding.level, finding.message) = (
            Level::Warning,
            finding.message + ", once the stop signal reaches it",
        );
    }
    Some(Finding {
        fix: Some(Fix {
            is_safe: true,
            changes: Ok(Vec::new()),
            adds: Some(0.0),
        }),
        ..finding.help(help).unless(doubt)
    })
}
