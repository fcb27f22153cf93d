use super::{Check, Finding, Level, rule};
use crate::model::HookFault;
use crate::model::{ContainerModel, Pod};
use crate::runtime::Remedy;
use crate::source::{Change, Label, Literal};

rule!("prestop-missing-binary", Error, Check::Container(check));

fn check(pod: &Pod, member: &ContainerModel) -> Option<Finding> {
    let (Some(HookFault::Missing { program, sleep }), Some(hook)) =
        (&member.hook.fault, &member.container.pre_stop)
    else {
        return None;
    };
    let effect = if member.hook.seconds == Some(0.0) {
        "so it gets its stop signal with no delay"
    } else {
        "so that step is skipped"
    };
    let message =
        format!("has no `{program}` in its image, which its preStop hook needs, {effect}");
    let remedy = match sleep
        .map(|seconds| seconds.ceil() as u64)
        .filter(|_| pod.settings.has_sleep_action())
    {
        Some(seconds) => Remedy {
            advice: format!(
                "replace the hook with `sleep: {{seconds: {seconds}}}`, which needs nothing in the image"
            ),
            changes: vec![Change::Swap {
                key: hook.at,
                value: hook.body,
                path: vec!["sleep", "seconds"],
                with: Literal::Number(seconds),
            }],
            adds: seconds as f64,
        },
        None => Remedy {
            advice: format!("add `{program}` to the image, or use a program that it has"),
            changes: Vec::new(),
            adds: sleep.unwrap_or(0.0),
        },
    };
    let finding = Finding::new(Level::Error, program.span, "not in the image", message)
        .and(member.container.hook_command().map(|at| Label::new(at, "")));
    Some(
        finding
            .and(
                member
                    .running
                    .image
                    .base_labels(format!("its base image has no {program}")),
            )
            .remedy(remedy, true, Some((pod, member))),
    )
}
