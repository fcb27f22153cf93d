use serde::{Deserialize, Serialize};

use super::{Rule, Seat, unused_suppression};
use crate::model::{ContainerModel, Headroom, Pod};
use crate::runtime::Remedy;
use crate::source::{Change, Doubt, Label, Phrase, Span, Text};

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
pub enum Level {
    /// It works today, but is fragile.
    Note,
    /// It drops requests under ordinary load, or rests on something that the files do not show.
    Warning,
    /// The files prove it.
    Error,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// One fault of one container, workload or file.
#[derive(Clone)]
pub struct Finding {
    pub rule: &'static Rule,
    pub level: Level,
    /// With a target, this is a predicate that follows the workload's name.
    pub message: String,
    pub help: String,
    pub primary: Label,
    /// One with no text only shows where the finding belongs.
    pub related: Vec<Label>,
    pub target: Option<Target>,
    pub fix: Option<Fix>,
    /// Whether the named paths select it.
    pub is_selected: bool,
}

#[derive(Clone)]
pub struct Target {
    /// As in `Deployment/orders`.
    pub workload: String,
    /// The name that a message starts with.
    pub subject: String,
    pub namespace: Option<String>,
    pub variant: Option<String>,
    pub container: Option<String>,
    pub at: Span,
    pub ignore_annotations: Vec<Text>,
    pub headroom: Option<Headroom>,
}

#[derive(Clone)]
pub struct Fix {
    /// Whether it leaves the behaviour as the author meant it.
    pub is_safe: bool,
    /// Or why there can be none.
    pub changes: Result<Vec<Change>, &'static str>,
    /// The seconds that it adds to the budget, if the grace period is to be checked against that.
    pub adds: Option<f64>,
}

impl Target {
    pub(super) fn new(pod: &Pod, member: Option<&ContainerModel>) -> Self {
        let workload = pod.workload;
        let container = member.map(|member| member.container.name.to_string());
        Self {
            workload: workload.id(),
            subject: container
                .as_ref()
                .filter(|name| pod.members.len() > 1 && *name != workload.name)
                .map_or(workload.name.into(), |name| {
                    format!("{} (container {name})", workload.name)
                }),
            namespace: workload.namespace().map(str::to_owned),
            variant: workload.variant.name.clone(),
            container,
            at: workload.at(),
            ignore_annotations: workload.ignore_annotations(),
            headroom: member.map(|member| pod.headroom(member)),
        }
    }
}

impl Finding {
    /// The rule is filled in by whoever runs it.
    pub fn new(
        level: Level,
        at: Span,
        label: impl Into<Phrase>,
        message: impl Into<String>,
    ) -> Self {
        Self {
            rule: &unused_suppression::RULE,
            level,
            message: message.into(),
            help: String::new(),
            primary: Label::new(at, label),
            related: Vec::new(),
            target: None,
            fix: None,
            is_selected: true,
        }
    }

    /// The first label is the primary one.
    pub(super) fn labelled(
        level: Level,
        labels: Vec<Label>,
        message: impl Into<String>,
    ) -> Option<Self> {
        let mut labels = labels.into_iter();
        let first = labels.next()?;
        Some(Self::new(level, first.span, first.text, message).and(labels))
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: help.into(),
            ..self
        }
    }

    pub(super) fn and(mut self, labels: impl IntoIterator<Item = Label>) -> Self {
        self.related.extend(labels);
        self
    }

    /// For a finding that rests on a default: unseen config lowers it by one level.
    pub(super) fn unless(mut self, doubt: Option<&Doubt>) -> Self {
        if let Some(doubt) = doubt {
            self.level = if self.level == Level::Error {
                Level::Warning
            } else {
                Level::Note
            };
            self.message = format!("{}, unless {} says otherwise", self.message, doubt.what);
            self.related
                .push(Label::new(doubt.at, "may override the defaults"));
        }
        self
    }

    pub(super) fn safe_fix(self, change: Option<Change>) -> Self {
        Self {
            fix: change.map(|change| Fix {
                is_safe: true,
                changes: Ok(vec![change]),
                adds: None,
            }),
            ..self
        }
    }

    /// Sets the help and the fix. Whatever adds time also raises the grace period to fit.
    pub(super) fn remedy(self, remedy: Remedy, is_safe: bool, seat: Option<Seat>) -> Self {
        let adds = Some(remedy.adds).filter(|adds| *adds > 0.0);
        let headroom = seat.map(|(pod, member)| pod.headroom(member));
        let raise = headroom.as_ref().zip(adds).and_then(|(room, adds)| {
            Some(format!(
                ", and set `{}: {}`",
                room.key,
                room.raise_for(adds)?
            ))
        });
        let fix = (!remedy.changes.is_empty()).then_some(Fix {
            is_safe,
            changes: Ok(remedy.changes),
            adds,
        });
        Self {
            help: remedy.advice + &raise.unwrap_or_default(),
            fix,
            ..self
        }
    }

    pub fn labels(&self) -> impl Iterator<Item = &Label> {
        std::iter::once(&self.primary).chain(&self.related)
    }
}
