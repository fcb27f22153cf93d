//! What the three rules on a lost signal share: how bad the loss is, and the sentence around its
//! cause. Each of those rules gives the words for its own causes.

use super::{Confidence, Finding, Level, Rule, Verdict, exec_fix};
use crate::image::launch::{Cause, Certainty, Loss, Obstacle, Process, ShellCommand};
use crate::kubernetes::Role;
use crate::model::{ImageModel, PodContainer};
use crate::source::{Label, Seconds};

/// When an app that never gets the signal is killed, in words that are true of any workload.
const AT_END_OF_GRACE: &str = "at the end of the grace period";

/// A rule's words for one obstacle.
pub(super) struct Explanation {
    /// What the obstacle does, as a clause that can follow "because".
    pub(super) cause: String,
    /// The label of the command that is at fault.
    pub(super) label: &'static str,
    pub(super) related: Vec<Label>,
    pub(super) help: String,
    /// The command that lacks `exec`, if that is the fault.
    pub(super) without_exec: Option<ShellCommand>,
}

/// What an obstacle comes to in one container.
#[derive(Clone, Copy)]
enum Impact {
    /// The signal arrives today, but would not with another shell.
    Fragile,
    /// The app usually ends by itself, and so seldom needs the signal.
    TaskIfStoppedEarly,
    /// The signal is lost or not, depending on what this noun phrase names.
    PossibleLoss(&'static str),
    /// The signal is lost, but a preStop hook stops the app without it.
    CoveredByHook,
    CertainLoss,
}

/// Builds a rule's findings for the obstacles on the way to the app. `explain` words the causes
/// that are this rule's, and gives `None` for the others.
pub(super) fn findings(
    rule: &'static Rule,
    running: &ImageModel,
    deployed: Option<PodContainer>,
    explain: impl Fn(&Cause) -> Option<Explanation>,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    // A parent that holds the signal back keeps all those below it from ending on that signal.
    let mut holds_signal_back: Option<&Obstacle> = None;
    for obstacle in &running.launch.obstacles {
        if let Some(explanation) = explain(&obstacle.cause) {
            let hidden_by = match obstacle.loss {
                Loss::Cut => holds_signal_back,
                Loss::Hang => None,
            };
            findings.push(finding(
                rule,
                running,
                deployed,
                obstacle,
                hidden_by,
                explanation,
            ));
        }
        if obstacle.loss == Loss::Hang && obstacle.certainty != Certainty::Fragile {
            holds_signal_back.get_or_insert(obstacle);
        }
    }
    findings
}

/// Builds a rule's finding for an obstacle, which may be `hidden_by` an earlier one.
fn finding(
    rule: &'static Rule,
    running: &ImageModel,
    deployed: Option<PodContainer>,
    obstacle: &Obstacle,
    hidden_by: Option<&Obstacle>,
    explanation: Explanation,
) -> Finding {
    // It is no surer to matter than the one in front of it.
    let impact = match (
        Impact::of(obstacle, running, deployed),
        hidden_by.map(|outer| outer.certainty),
    ) {
        (Impact::CertainLoss, Some(Certainty::Depends(unknown))) => Impact::PossibleLoss(unknown),
        (impact, _) => impact,
    };
    let is_data_store = deployed.is_some_and(|deployed| deployed.container.is_data_store());
    let is_served = deployed.is_some_and(|deployed| deployed.pod.serves(deployed.container));
    let level = match impact {
        Impact::Fragile | Impact::TaskIfStoppedEarly | Impact::CoveredByHook => Level::Note,
        // A data store recovers from being killed, so a loss that is only possible can wait.
        Impact::PossibleLoss(_) if is_data_store => Level::Note,
        // It is not known that the signal is lost, nor that anything runs the image.
        Impact::PossibleLoss(_) if deployed.is_none() => Level::Note,
        // A container that idles and takes no requests mostly has no app at all.
        Impact::PossibleLoss(_)
            if obstacle.certainty == Certainty::IF_IT_IS_THE_APP && !is_served =>
        {
            Level::Note
        }
        Impact::CertainLoss if may_serve(running, deployed) => Level::Error,
        Impact::CertainLoss | Impact::PossibleLoss(_) => Level::Warning,
    };

    let stop_signal = running.image.stop_signal.get();
    let mut cause = explanation.cause;
    if obstacle.is_on_one_path {
        cause += " on one of the script's paths, and the others lose the signal too";
    }
    let sentence = Sentence {
        impact,
        loss: obstacle.loss,
        is_hidden: hidden_by.is_some(),
        signal: stop_signal.map_or("TERM", String::as_str),
        cause: &cause,
    };
    let primary = Label::new(obstacle.at, explanation.label);
    let finding = match deployed.and_then(|deployed| deployed.pod.grace()) {
        // Workloads that share an image share the fault, whatever their grace periods are.
        Some(grace) => {
            let message = sentence.message(&format!("after {}", Seconds(grace)));
            rule.finding(level, primary, message)
                .cause(sentence.message(AT_END_OF_GRACE))
        }
        None => rule.finding(level, primary, sentence.message(AT_END_OF_GRACE)),
    };

    let fix = explanation
        .without_exec
        .and_then(|command| exec_fix::for_command(&command, deployed));
    let mut finding = finding
        .related(explanation.related)
        .help(explanation.help)
        .fix(fix);
    finding.is_on_one_path = obstacle.is_on_one_path;
    match obstacle.certainty {
        Certainty::Certain if !matches!(impact, Impact::PossibleLoss(_)) => {
            finding.verdict(Verdict::SignalLost)
        }
        Certainty::Certain | Certainty::Depends(_) => finding.confidence(Confidence::Low),
        Certainty::Fragile => finding,
    }
}

impl Impact {
    fn of(obstacle: &Obstacle, running: &ImageModel, deployed: Option<PodContainer>) -> Self {
        let is_task = running.launch.app.as_ref().is_some_and(Process::is_task)
            || deployed.is_some_and(|deployed| deployed.pod.role() == Role::Job);
        let hook = deployed.map(|deployed| &deployed.container.hook);
        let hook_stops_app = hook.is_some_and(|hook| hook.stops_app_directly);
        let hook_may_stop_app = hook.is_some_and(|hook| hook.may_stop_app);

        match obstacle.certainty {
            Certainty::Fragile => Self::Fragile,
            _ if is_task => Self::TaskIfStoppedEarly,
            Certainty::Depends(unknown) => Self::PossibleLoss(unknown),
            Certainty::Certain if hook_stops_app => Self::CoveredByHook,
            Certainty::Certain if hook_may_stop_app => Self::PossibleLoss("its preStop hook"),
            Certainty::Certain => Self::CertainLoss,
        }
    }
}

/// Whether anything suggests that the app has requests to lose. An image that no workload runs may
/// as well be a tool.
fn may_serve(running: &ImageModel, deployed: Option<PodContainer>) -> bool {
    let app = running.launch.app.as_ref();
    deployed.is_some()
        || running.image.exposes_port
        || app.is_some_and(Process::is_usually_a_server)
}

/// The parts of a message that are the same for every workload which runs the image.
struct Sentence<'a> {
    impact: Impact,
    loss: Loss,
    /// Whether an earlier obstacle keeps the signal from getting this far.
    is_hidden: bool,
    /// The name of the stop signal, without `SIG`.
    signal: &'a str,
    cause: &'a str,
}

impl Sentence<'_> {
    /// Writes the message, given the words for when SIGKILL comes.
    fn message(&self, when_killed: &str) -> String {
        let Self { signal, cause, .. } = self;
        let harm = match self.loss {
            Loss::Cut => format!("cut off on SIG{signal}, before it can drain"),
            Loss::Hang => format!("killed {when_killed} without ever getting SIG{signal}"),
        };

        match self.impact {
            Impact::Fragile => format!("gets SIG{signal} only because {cause}"),
            Impact::TaskIfStoppedEarly => format!("is {harm} if it is stopped early: {cause}"),
            Impact::PossibleLoss(unknown) => {
                format!("may be {harm}, depending on {unknown}: {cause}")
            }
            Impact::CoveredByHook => {
                format!("relies on its preStop hook to stop it, because {cause}")
            }
            Impact::CertainLoss if self.is_hidden => {
                format!("would be {harm}, if the signal got this far: {cause}")
            }
            Impact::CertainLoss => format!("is {harm}: {cause}"),
        }
    }
}
