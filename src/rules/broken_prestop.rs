//! A preStop hook that is written in a way that cannot work.

use super::{Applicability, Check, Finding, Level, Rule, hook};
use crate::kubernetes::PreStop;
use crate::model::{ContainerModel, HookDefect, HookFault, MeantCommand, Pod, PodContainer};
use crate::runtime::Remedy;
use crate::source::{Change, Label, Literal, mask_command};

pub(crate) static RULE: Rule = Rule {
    id: "broken-prestop",
    level: Level::Error,
    page: include_str!("../../rules/broken-prestop.md"),
    check: Check::Container(check),
};

fn check(pod: &Pod, container: &ContainerModel) -> Option<Finding> {
    let Some(HookFault::Broken { at, defect, meant }) = &container.hook.fault else {
        return None;
    };
    let pre_stop = container.spec.pre_stop.as_ref()?;

    let remedy = match meant {
        Some(meant) => rewrite(pod, container, pre_stop, meant)?,
        None => Remedy::advice(advice(defect)),
    };
    let message = format!("has a preStop hook that does nothing: {}", cause(defect));

    let finding = RULE
        .finding(Level::Error, Label::new(*at, "does not work"), message)
        .related(labels(defect))
        .related(container.spec.hook_command().map(Label::hidden))
        .remedy(
            remedy,
            Applicability::Safe,
            Some(PodContainer { pod, container }),
        );
    Some(hook::with_lost_delay(finding, pod, container))
}

/// Writes the command that was meant, or the sleep action if that command could not run either.
fn rewrite(
    pod: &Pod,
    container: &ContainerModel,
    pre_stop: &PreStop,
    meant: &MeantCommand,
) -> Option<Remedy> {
    let adds = meant.sleep.unwrap_or(0.0);

    let lacks_sleep = container.has_sleep == Some(false);
    if meant.sleep.is_some() && lacks_sleep && pod.settings.has_sleep_action() {
        let seconds = adds.ceil() as u64;
        return Some(Remedy {
            advice: format!(
                "replace the hook with `sleep: {{seconds: {seconds}}}`, \
                 since the image has no `sleep` either"
            ),
            changes: vec![hook::replace_with_sleep_action(pre_stop, seconds)],
            adds,
        });
    }

    let change = Change::Swap {
        key: container.spec.hook_command()?,
        value: container.hook_command_value(),
        path: vec!["command"],
        with: Literal::Strings(meant.argv.clone()),
    };
    let shown = mask_command(&format!("command: {:?}", meant.argv));
    Some(Remedy {
        advice: format!("write `{shown}`"),
        changes: vec![change],
        adds,
    })
}

/// Why the hook does nothing, as a clause.
fn cause(defect: &HookDefect) -> String {
    match defect {
        HookDefect::NotOneHandler(keys) => {
            format!(
                "it has {} handlers, and the API server wants exactly one",
                keys.len()
            )
        }
        HookDefect::TcpSocket => "the kubelet has no tcpSocket hook, so it always fails".into(),
        HookDefect::NoSleepAction { .. } => "the sleep action is off before Kubernetes 1.30".into(),
        HookDefect::NegativeSleep => "the API server rejects a negative sleep".into(),
        HookDefect::ZeroSleep => {
            "the API server rejects a sleep of 0 before Kubernetes 1.33".into()
        }
        HookDefect::HostIsTheNode => {
            "the kubelet makes the request, so this host is the node".into()
        }
        HookDefect::UndeclaredPort => "its container declares no port of this name".into(),
        HookDefect::HandlerRefusesGet(_) => {
            "it sends GET to a handler that does not take GET, and the kubelet ignores the 405"
                .into()
        }
        HookDefect::HttpGetToShutdown => {
            "the shutdown endpoint takes only POST, and the kubelet ignores the 405".into()
        }
        HookDefect::EmptyCommand => "its command is empty".into(),
        HookDefect::UnsplitCommand(line) => {
            let line = mask_command(line);
            format!("no shell splits `{line}`, so it is looked for as one file name")
        }
        HookDefect::NotExecutable(name) => {
            format!("`{name}` is mounted with mode 0644, so it cannot be run")
        }
        HookDefect::ShellWithoutScript => "it gives the shell nothing to run".into(),
        HookDefect::ShellWithoutDashC => {
            "without `-c` the shell takes the command for a file name".into()
        }
        HookDefect::KubeletReference(name) => {
            format!("hooks do not expand `$({name})`, so the shell runs a program of that name")
        }
        HookDefect::CommandGetsShutdown => {
            "it sends GET to the shutdown endpoint, which takes only POST".into()
        }
        HookDefect::SleepWithoutOperand => "`sleep` gets no operand, so it fails at once".into(),
        HookDefect::SleepOnVariable(word) => {
            let word = shown_operand(word);
            format!("hooks expand no variables, so `sleep` gets the text `{word}`")
        }
        HookDefect::SleepOnNonsense(word) => {
            let word = shown_operand(word);
            format!("`sleep` does not take `{word}`, so it fails at once")
        }
    }
}

/// An operand of `sleep` as a message may quote it. One with several words, such as
/// `10 && unlock KEY`, holds the rest of a command line.
fn shown_operand(operand: &str) -> String {
    if operand.contains(char::is_whitespace) {
        mask_command(operand)
    } else {
        operand.to_owned()
    }
}

/// How to repair the hook by hand.
fn advice(defect: &HookDefect) -> String {
    let advice = match defect {
        HookDefect::NoSleepAction { seconds } => {
            return format!(
                "use `exec: {{command: [\"sleep\", \"{seconds}\"]}}`, if the image has `sleep`"
            );
        }
        HookDefect::KubeletReference(name) => return format!("write `${name}`"),
        HookDefect::NotOneHandler(_) => "keep one of `sleep`, `exec` and `httpGet`",
        HookDefect::TcpSocket => "use `sleep`, `exec` or `httpGet`",
        HookDefect::NegativeSleep | HookDefect::ZeroSleep => "write the seconds to sleep",
        HookDefect::HostIsTheNode => "remove `host`",
        HookDefect::UndeclaredPort => "write the port's number",
        HookDefect::HandlerRefusesGet(_) => "map the handler to GET",
        HookDefect::HttpGetToShutdown | HookDefect::CommandGetsShutdown => {
            "sleep instead: SIGTERM shuts the app down anyway"
        }
        HookDefect::EmptyCommand => "write `command: [\"sleep\", \"10\"]`",
        HookDefect::UnsplitCommand(_) => "write each word as an item of its own",
        HookDefect::NotExecutable(_) => {
            "give the volume `defaultMode: 0755`, or run the script with `sh`"
        }
        HookDefect::ShellWithoutScript => "add the command after `-c`",
        HookDefect::ShellWithoutDashC => "put \"-c\" after the shell",
        HookDefect::SleepWithoutOperand => {
            "write the whole command as one string after `-c`, and set any variable that it uses"
        }
        HookDefect::SleepOnVariable(_) => {
            "write the number itself, or let a shell expand it: [\"sh\", \"-c\", \"sleep $NAME\"]"
        }
        HookDefect::SleepOnNonsense(_) => {
            "give it seconds only; operators such as `&&` need `sh -c`"
        }
    };
    advice.to_owned()
}

/// The further lines that a defect involves.
fn labels(defect: &HookDefect) -> Vec<Label> {
    match defect {
        HookDefect::NotOneHandler(keys) => keys
            .iter()
            .map(|key| Label::new(*key, "a handler"))
            .collect(),
        HookDefect::HandlerRefusesGet(handler) => vec![Label::new(*handler, "not for GET")],
        _ => Vec::new(),
    }
}
