use super::{Check, Finding, Level, rule};
use crate::model::HookFault;
use crate::model::{ContainerModel, Pod};
use crate::runtime::Remedy;
use crate::source::{Change, Label, Literal};

rule!("broken-prestop", Error, Check::Container(check));

fn check(pod: &Pod, member: &ContainerModel) -> Option<Finding> {
    let (
        Some(HookFault::Broken {
            at,
            cause,
            advice,
            labels,
            repaired,
        }),
        Some(hook),
    ) = (&member.hook.fault, &member.container.pre_stop)
    else {
        return None;
    };
    let mut remedy = Remedy {
        advice: advice.clone(),
        ..Remedy::default()
    };
    if let Some((words, seconds)) = repaired {
        let ((key, value), path, with) = match seconds.map(|seconds| seconds.ceil() as u64) {
            Some(seconds) if member.has_sleep == Some(false) && pod.settings.has_sleep_action() => {
                remedy.advice = format!(
                    "replace the hook with `sleep: {{seconds: {seconds}}}`, since the image has no `sleep` either"
                );
                (
                    (hook.at, hook.body),
                    vec!["sleep", "seconds"],
                    Literal::Number(seconds),
                )
            }
            _ => {
                remedy.advice = format!("write `command: {words:?}`");
                let command = member.container.node.at("lifecycle.preStop.exec.command");
                (
                    (member.container.hook_command()?, command.span),
                    vec!["command"],
                    Literal::Strings(words.clone()),
                )
            }
        };
        (remedy.changes, remedy.adds) = (
            vec![Change::Swap {
                key,
                value,
                path,
                with,
            }],
            seconds.unwrap_or(0.0),
        );
    }
    let finding = Finding::new(
        Level::Error,
        *at,
        "does not work",
        format!("has a preStop hook that does nothing: {cause}"),
    );
    Some(
        finding
            .and(labels.clone())
            .and(member.container.hook_command().map(|at| Label::new(at, "")))
            .remedy(remedy, true, Some((pod, member))),
    )
}
