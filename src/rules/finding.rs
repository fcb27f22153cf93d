//! A finding, and the methods by which a rule builds one.
//!
//! ```text
//! RULE.finding(Level::Warning, Label::new(at, "has no preStop hook"), message)
//!     .related([Label::new(service, "sends it requests")])
//!     .verdict(Verdict::NoDelay)
//!     .help("add a hook that sleeps")
//! ```

use serde::{Deserialize, Serialize};

use super::{Applicability, Fix, Rule, Target, Verdict};
use crate::model::PodContainer;
use crate::runtime::Remedy;
use crate::source::{Doubt, Label, Span};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    /// It works today, but is fragile.
    Note,
    /// It drops requests under ordinary load, or rests on something that the files do not show.
    Warning,
    /// The files prove it.
    Error,
}

/// How sure it is that the message is true, however bad that would be.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Confidence {
    /// It depends on something that the files do not show.
    Low,
    /// It rests on a default that config outside the files could override.
    Medium,
    /// The files show it.
    High,
}

/// One fault of one container, workload or file.
#[derive(Clone)]
pub(crate) struct Finding {
    pub rule: &'static Rule,
    pub level: Level,
    pub confidence: Confidence,
    /// What goes wrong. With a target, this is a predicate that follows the workload's name.
    pub message: String,
    /// The key by which it is grouped, if that is not its message. See [`Finding::cause`].
    pub cause: Option<String>,
    pub help: String,
    /// The line that causes it.
    pub primary: Label,
    /// The line of a chart's template that lacks what it asks for, if `primary` is in the values.
    pub lacking_template: Option<Span>,
    /// Whether `primary` is one of several paths through a script, which are reported together.
    pub is_on_one_path: bool,
    /// The other lines that take part in it.
    pub related: Vec<Label>,
    /// How many of `related`, from the first, set a value that is at fault.
    offending_related: usize,
    /// The seconds by which the grace period or the delay is too short, if the finding says so.
    pub overflow: Option<f64>,
    /// What it makes of a container's budget, if anything.
    pub verdict: Option<Verdict>,
    /// The container that the verdict is for, if that is not the target's.
    pub verdict_container: Option<String>,
    /// `None` for an image or file that belongs to no workload.
    pub target: Option<Target>,
    pub fix: Option<Fix>,
    /// What its help asks of the grace period, so that the help of other findings can agree.
    pub(super) grace_advice: Option<GraceAdvice>,
    /// Whether the paths that the user named select it.
    pub is_selected: bool,
}

/// How the help of a finding bears on the grace period.
#[derive(Clone)]
pub(super) struct GraceAdvice {
    /// The field that sets the grace period.
    pub key: &'static str,
    /// The seconds that following the help adds to the container's budget.
    pub adds: f64,
    /// The grace period that the help names, unless the present one has room.
    pub named: Option<NamedGrace>,
}

/// A grace period that a help names.
#[derive(Clone)]
pub(super) struct NamedGrace {
    pub seconds: u64,
    /// The words of the help that are true of this number alone.
    pub words: String,
}

impl NamedGrace {
    /// Words the advice to set a field. `reason` is empty, or a clause that starts with a comma.
    pub(super) fn new(key: &str, seconds: u64, reason: &str) -> Self {
        let words = format!("set `{key}: {seconds}`{reason}");
        Self { seconds, words }
    }
}

impl Level {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

impl Rule {
    /// Starts a finding of this rule, with high confidence.
    pub(super) fn finding(
        &'static self,
        level: Level,
        primary: Label,
        message: impl Into<String>,
    ) -> Finding {
        Finding {
            rule: self,
            level,
            confidence: Confidence::High,
            message: message.into(),
            cause: None,
            help: String::new(),
            primary,
            related: Vec::new(),
            offending_related: 0,
            overflow: None,
            verdict: None,
            verdict_container: None,
            target: None,
            fix: None,
            grace_advice: None,
            lacking_template: None,
            is_on_one_path: false,
            is_selected: true,
        }
    }

    /// Starts a finding whose primary label is the first of these. With no label there is no line
    /// to show, and so no finding.
    pub(super) fn finding_on_first(
        &'static self,
        level: Level,
        labels: impl IntoIterator<Item = Label>,
        message: impl Into<String>,
    ) -> Option<Finding> {
        let mut labels = labels.into_iter();
        let primary = labels.next()?;
        Some(self.finding(level, primary, message).related(labels))
    }
}

impl Finding {
    /// Every label, the primary one first.
    pub(crate) fn labels(&self) -> impl Iterator<Item = &Label> {
        std::iter::once(&self.primary).chain(&self.related)
    }

    /// The labels on the values that are at fault, without those that only give context.
    pub(crate) fn offending_labels(&self) -> impl Iterator<Item = &Label> {
        self.labels().take(1 + self.offending_related)
    }

    /// Whether its target is the container of this name.
    pub(crate) fn is_about(&self, container: &str) -> bool {
        let target = self.target.as_ref();
        target.is_some_and(|target| target.container.as_deref() == Some(container))
    }

    /// The verdict that it gives the container of this name, if it gives one.
    pub(crate) fn verdict_on(&self, container: &str) -> Option<Verdict> {
        let of_target = self.target.as_ref()?.container.as_deref();
        if self.verdict_container.as_deref().or(of_target) != Some(container) {
            return None;
        }
        self.verdict
    }

    pub(super) fn related(mut self, labels: impl IntoIterator<Item = Label>) -> Self {
        self.related.extend(labels);
        self
    }

    /// Adds labels on values that are as much at fault as the primary one. A baseline counts the
    /// finding as new if another file sets one of them.
    pub(super) fn also_caused_by(mut self, labels: impl IntoIterator<Item = Label>) -> Self {
        for label in labels {
            self.related.insert(self.offending_related, label);
            self.offending_related += 1;
        }
        self
    }

    /// States by how much the time that is needed exceeds what there is, so that a baseline can
    /// see the gap grow.
    pub(super) fn overflow(mut self, needed: f64, available: f64) -> Self {
        if needed > available {
            self.overflow = Some(needed - available);
        }
        self
    }

    pub(super) fn help(mut self, help: impl Into<String>) -> Self {
        self.help = help.into();
        self
    }

    /// The seconds that its repair adds to the container's budget.
    pub(crate) fn added_seconds(&self) -> f64 {
        self.grace_advice.as_ref().map_or(0.0, |advice| advice.adds)
    }

    /// Sets a help that asks for a longer grace period. `reason` says why that number will do, and
    /// `alternative` what else would. Each is empty, or starts with its punctuation.
    pub(super) fn advise_grace(
        mut self,
        key: &'static str,
        seconds: u64,
        reason: &str,
        alternative: &str,
    ) -> Self {
        let named = NamedGrace::new(key, seconds, reason);
        self.help = format!("{}{alternative}", named.words);
        self.grace_advice = Some(GraceAdvice {
            key,
            adds: 0.0,
            named: Some(named),
        });
        self
    }

    pub(super) fn confidence(mut self, confidence: Confidence) -> Self {
        self.confidence = confidence;
        self
    }

    /// States the key by which the finding is grouped with those of other workloads.
    ///
    /// Findings of one rule and level on one place are reported as one if their messages are the
    /// same. A message that holds a workload's own numbers, such as its grace period, would split
    /// one cause into many. Such a finding gives the same message without those numbers here. That
    /// is then the key, and is what a group says if the messages of its members differ.
    pub(super) fn cause(mut self, message_for_any_workload: impl Into<String>) -> Self {
        self.cause = Some(message_for_any_workload.into());
        self
    }

    /// Says what the fault makes of its container's budget. A container's verdict is the worst
    /// that any of its findings gives.
    pub(super) fn verdict(mut self, verdict: Verdict) -> Self {
        self.verdict = Some(verdict);
        self
    }

    /// Gives a verdict to a container that is not the finding's target, such as an injected proxy.
    pub(super) fn verdict_for(mut self, container: &str, verdict: Verdict) -> Self {
        self.verdict_container = Some(container.to_owned());
        self.verdict(verdict)
    }

    pub(super) fn fix(mut self, fix: Option<Fix>) -> Self {
        self.fix = fix;
        self
    }

    /// For a finding that rests on a default: if there is config that we cannot see, lowers it by
    /// one level and says what could override it. Set any verdict before this.
    pub(super) fn unless_overridden_by(mut self, unseen_config: Option<&Doubt>) -> Self {
        let Some(doubt) = unseen_config else {
            return self;
        };

        self.confidence = self.confidence.min(Confidence::Medium);
        self.message = format!("{}, unless {} says otherwise", self.message, doubt.what);
        self.related
            .push(Label::new(doubt.at, "may override the defaults"));

        if self.level == Level::Error {
            self.level = Level::Warning;
        } else {
            self.level = Level::Note;
            // A mere note proves no verdict, so one that was set becomes unknown.
            self.verdict = self.verdict.and(Some(Verdict::Unknown));
        }
        self
    }

    /// Sets the help and the fix from a remedy. If the remedy takes time that the container's
    /// grace period has no room for, both also raise the grace period.
    pub(super) fn remedy(
        mut self,
        remedy: Remedy,
        applicability: Applicability,
        deployed: Option<PodContainer>,
    ) -> Self {
        let takes_time = remedy.adds > 0.0;

        self.help = remedy.advice;
        if takes_time && let Some(PodContainer { pod, container }) = deployed {
            let headroom = pod.headroom(container);
            let raised = headroom.raise_for(remedy.adds);
            let named = raised.map(|seconds| NamedGrace::new(headroom.key, seconds, ""));
            if let Some(named) = &named {
                self.help += &format!(", and {}", named.words);
            }
            self.grace_advice = Some(GraceAdvice {
                key: headroom.key,
                adds: remedy.adds,
                named,
            });
        }

        if !remedy.changes.is_empty() {
            self.fix = Some(Fix {
                adds: takes_time.then_some(remedy.adds),
                ..Fix::new(applicability, remedy.changes)
            });
        }
        self
    }
}
