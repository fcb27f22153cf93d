//! A start command that goes through `sh -c`, as Docker's shell form does, and whose shell stays in
//! front of the app.
//!
//! The string after `-c` is a script, and its faults are worded as those of any script. What is
//! particular to it is that some shells replace themselves with its last command.

use super::obstacle::{self, Explanation};
use super::{Check, Finding, Level, Rule, script_without_exec};
use crate::image::Image;
use crate::image::launch::{Cause, InlineShellFault, ShellCommand};
use crate::model::{ImageModel, PodContainer};
use crate::shell::Flavour;

pub(crate) static RULE: Rule = Rule {
    id: "shell-form-entrypoint",
    level: Level::Error,
    page: include_str!("../../rules/shell-form-entrypoint.md"),
    check: Check::App(check),
};

/// The label of a command that gets the signal only thanks to the shell of this image.
pub(super) const FRAGILE_LABEL: &str = "another shell would stay in front of it";

fn check(running: &ImageModel, deployed: Option<PodContainer>) -> Vec<Finding> {
    obstacle::findings(&RULE, running, deployed, |cause| match cause {
        Cause::InlineShell(fault) => Some(explain(fault, &running.image)),
        _ => None,
    })
}

/// Words a fault of a `-c` string that is run in an image.
pub(super) fn explain(fault: &InlineShellFault, image: &Image) -> Explanation {
    match fault {
        InlineShellFault::ImplicitExec(command) => explain_implicit_exec(command),
        InlineShellFault::BaseShellStays(command) => explain_base_shell(command, image),
        InlineShellFault::AsInScript(fault) => script_without_exec::explain(fault),
    }
}

/// Words a command that works without `exec` today. It should still be given one.
fn explain_implicit_exec(command: &ShellCommand) -> Explanation {
    let shell = command.shell.name();
    Explanation {
        cause: format!("{shell} happens to replace itself with this command"),
        label: FRAGILE_LABEL,
        ..script_without_exec::explain_missing_exec(command)
    }
}

/// Words a missing `exec`, and points at the base image, which decides what `/bin/sh` is.
fn explain_base_shell(command: &ShellCommand, image: &Image) -> Explanation {
    let shell = match command.shell {
        Flavour::Unknown => "not known",
        known => known.name(),
    };
    Explanation {
        related: image.base_labels(format!("its /bin/sh is {shell}")),
        ..script_without_exec::explain_missing_exec(command)
    }
}
