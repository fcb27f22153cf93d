//! Runs each `tests/cases/AREA/NAME.txt` as a test of its own, through the real binary.
//!
//! ```text
//! cargo test --test cases                       every case that needs no other program
//! cargo test --test cases NAME                  the cases with NAME in their `AREA/NAME`
//! cargo test --test cases -- --ignored          the cases in `helm/`, which need Helm on PATH
//! INSTA_UPDATE=always cargo test --test cases   write the reports anew; review the diff
//! ```
//!
//! A case is the correct service of `service.txt` with some changes. To add one, write all but the
//! report, and run it with `INSTA_UPDATE=always`.
//!
//! ```text
//! about: The debug tag of a distroless image has `sleep`.
//! model: orders prestop_seconds=10
//! -- Dockerfile, edited --
//! @@
//! -FROM eclipse-temurin:21-jre
//! +FROM gcr.io/distroless/java21-debian12:debug
//! == contrast ==
//! -- Dockerfile, edited --
//! @@
//! -FROM gcr.io/distroless/java21-debian12:debug
//! +FROM gcr.io/distroless/java21-debian12
//! == report ==
//! ```
//!
//! # The header
//!
//! ```text
//! about:   SENTENCE        what the case shows (required)
//! run:     ARGUMENTS       gracelint's arguments (default `.`)
//! stdin:   PATH            a file of the case to pipe in
//! save:    HOW...          `crlf`, `bom` or `utf-16`: how every file is saved
//! without: PATH...         files of the service that the case does not have
//! inert:   PATH...         files of the case that the report does not depend on, such as decoys
//! ```
//!
//! These lines state the point of the case. An update never changes them, and writes no report
//! that contradicts them. Each may be repeated. Every error and warning needs an `expect` line.
//!
//! ```text
//! expect:  LEVEL RULE [PATH[:LINE]]...   one finding labels all these places
//! quiet:   PREFIX...                     no error or warning labels a path that starts so
//! model:   WORKLOAD KEY=VALUE...         the workload and one of its containers have these fields
//! ```
//!
//! # The files
//!
//! ```text
//! -- PATH --               a whole file
//! -- PATH, edited --       the service's file, with edits
//! -- PATH, from OTHER --   a copy of the service's file OTHER, with edits or none
//! ```
//!
//! An edit starts at `@@` and is written like a hunk of a diff: `-` removes a line, `+` adds one
//! and a space keeps one. The removed and kept lines must occur exactly once in the file.
//!
//! # The contrast
//!
//! A case proves nothing about a file that gracelint might as well not have read. So each file that
//! a case writes is taken back in turn, and the report has to change by more than line numbers.
//!
//! A near miss fails that check, since its point is that nothing changes. It adds `== contrast ==`
//! and the smallest edits to its files that do change the report. A file that matters in neither
//! way is listed as `inert`, and at least one file must matter.
//!
//! # The report
//!
//! After `== report ==` stands the whole JSON report, in the terse form of `render.rs`, and then
//! the lines that the contrast changes.

#![expect(clippy::unwrap_used, reason = "a failing test should panic")]

mod intent;
mod relevance;
mod render;
#[path = "../support/mod.rs"]
mod support;

use std::env;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};
use similar::TextDiff;

use support::case::{self, Case};

fn main() -> ExitCode {
    let trials = case::names().into_iter().map(trial).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// Makes the test for one case. One that needs Helm runs only with `--ignored`.
fn trial(name: String) -> Trial {
    let needs_helm = case::needs_helm(&name);
    Trial::test(name.clone(), move || check(&Case::load(&name))).with_ignored_flag(needs_helm)
}

/// Runs a case. Its header and the relevance of its files are checked before the snapshot, so that
/// an update cannot write a report that contradicts them.
fn check(case: &Case) -> Result<(), Failed> {
    if case::needs_helm(&case.name) && Command::new("helm").arg("version").output().is_err() {
        return Err("this case needs `helm` on PATH".into());
    }

    let run = case.run_on(&case.files);
    let report = render::report(&run, &case.files, case.input(&case.files));
    let contrast = relevance::contrast(case, &report);

    let mut problems = intent::violations(&case.header, &run);
    problems.extend(relevance::violations(case, &report, &contrast));
    if !problems.is_empty() {
        return Err(format!("{}\n\nThe report is:\n{report}", problems.join("\n")).into());
    }

    if contrast.is_empty() {
        check_snapshot(case, &report)
    } else {
        check_snapshot(case, &format!("{report}\nWith the contrast:\n{contrast}"))
    }
}

/// Compares the report with the one in the case's file, or writes it there if that was asked for.
fn check_snapshot(case: &Case, report: &str) -> Result<(), Failed> {
    if case.snapshot == report {
        return Ok(());
    }

    // The variable is insta's, so that one command updates the snapshots of every test target.
    let wants_update = env::var("INSTA_UPDATE").is_ok_and(|value| value == "always");
    let is_ci = env::var_os("CI").is_some();
    if wants_update && !is_ci {
        case.save_snapshot(report);
        return Ok(());
    }

    let diff = TextDiff::from_lines(case.snapshot.as_str(), report);
    let message = format!(
        "The report of tests/cases/{}.txt has changed:\n{}\n\
         To accept it, run again with INSTA_UPDATE=always, outside CI.",
        case.name,
        diff.unified_diff()
    );
    Err(message.into())
}
