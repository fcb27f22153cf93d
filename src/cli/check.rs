//! The lint and budget commands.

use std::path::Path;

use super::args::{BudgetArgs, LintArgs, Output};
use super::session::{Session, at_line, read_text};
use super::{Exit, FAILED, print, say};
use crate::fix::{self, Fixed};
use crate::lint::{Linter, Outcome};
use crate::policy::Judged;
use crate::policy::baseline::Baseline;
use crate::report::{Format, Report, Summary};
use crate::rules::Finding;
use crate::source::{Store, printable};

pub(super) fn lint(args: LintArgs) -> Exit {
    let Session {
        mut store,
        mut linter,
        mut policy,
    } = Session::open(&args.input)?;
    (policy.selected, policy.deselected) = (args.select.clone(), args.ignore.clone());
    let baseline = args
        .baseline
        .as_deref()
        .filter(|_| args.write_baseline.is_none())
        .map(read_baseline)
        .transpose()?
        .unwrap_or_default();
    linter.models_everything = args.fix || args.diff;

    let outcome = if linter.models_everything {
        let wanted = |store: &Store, all: &[Finding]| {
            baseline
                .clone()
                .beyond(store, policy.apply(store, &linter.scope, all).findings)
        };
        let fixed = fix::fix(&linter, &mut store, args.unsafe_fixes, &wanted);
        if args.diff {
            require_input(&store, &linter, &fixed.outcome)?;
            print(&fix::diff(&store, &fixed.originals))?;
            tell_fixes(&fixed, "Would fix");
            return Ok((!fixed.originals.is_empty()).into());
        }
        fix::save(&store, &fixed.originals)?;
        tell_fixes(&fixed, "Fixed");
        fixed.outcome
    } else {
        linter.run(&mut store)
    };
    require_input(&store, &linter, &outcome)?;
    let Judged {
        findings,
        ignored,
        unchecked,
    } = policy.apply(&store, &linter.scope, &outcome.findings);
    if let Some(path) = &args.write_baseline {
        // A run that saw only a part cannot tell which entries are stale.
        let is_partial = unchecked > 0 || policy.is_narrowed() || !linter.scope.is_whole();
        let older = (is_partial && path.exists())
            .then(|| read_baseline(path))
            .transpose()?
            .unwrap_or_default();
        write(path, &Baseline::of(&store, &findings).over(older).to_json())?;
        say(&format!(
            "Wrote {} findings to {}.",
            findings.len(),
            printable(&path.to_string_lossy())
        ));
        return Ok(if args.strict && unchecked > 0 {
            FAILED
        } else {
            0
        });
    }
    let before = findings.len();
    let findings = baseline.beyond(&store, findings);
    let summary = Summary {
        ignored,
        unchecked,
        baselined: before - findings.len(),
        ..Summary::new(&store, &outcome)
    };
    emit(
        Report::new(&store, &findings, &outcome.sheets, summary),
        &args.output,
        Report::render,
    )?;

    let fails = args
        .fail_on
        .level()
        .is_some_and(|least| findings.iter().any(|finding| finding.level >= least));
    let is_incomplete = args.strict && unchecked + outcome.fragments > 0;
    // The process is about to end, and freeing all this takes longer than printing it did.
    std::mem::forget((store, outcome));
    if is_incomplete {
        Err("some input was not checked, and `--strict` is set".into())
    } else {
        Ok(fails.into())
    }
}

pub(super) fn budget(args: BudgetArgs) -> Exit {
    let Session {
        mut store,
        linter,
        policy,
    } = Session::open(&args.input)?;
    let outcome = linter.run(&mut store);
    require_input(&store, &linter, &outcome)?;
    let Judged {
        findings,
        ignored,
        unchecked,
    } = policy.apply(&store, &linter.scope, &outcome.findings);
    let summary = Summary {
        ignored,
        unchecked,
        ..Summary::new(&store, &outcome)
    };
    let render = |report: &Report, format| {
        if format == Format::Text {
            report.render_budgets()
        } else {
            report.render(format)
        }
    };
    emit(
        Report::new(&store, &findings, &outcome.sheets, summary),
        &args.output,
        render,
    )
    .map(|()| 0)
}

/// An empty run must not pass for a clean one. Named files may be irrelevant, since hooks pass any.
fn require_input(store: &Store, linter: &Linter, outcome: &Outcome) -> Result<(), String> {
    let is_empty = outcome.sheets.is_empty()
        && outcome.standalone == 0
        && !outcome.findings.iter().any(|finding| finding.is_selected);
    let folders = linter
        .scope
        .named
        .iter()
        .filter(|path| is_empty && Path::new(path).is_dir())
        .map(|path| format!("`{}`", store.display(path)));
    let places: Vec<String> = folders
        .chain(
            linter
                .stdin
                .filter(|_| is_empty)
                .map(|_| "standard input".into()),
        )
        .collect();
    match places.is_empty() {
        true => Ok(()),
        false => Err(format!(
            "nothing to check: no workload, Dockerfile or application config in {}",
            places.join(" or ")
        )),
    }
}

fn emit<'a>(
    mut report: Report<'a>,
    output: &Output,
    render: impl Fn(&Report<'a>, Format) -> String,
) -> Result<(), String> {
    let whole = |report: &Report<'a>, format| {
        render(report, format)
            + &if format == Format::Text {
                report.closing_line() + "\n"
            } else {
                String::new()
            }
    };
    for (format, path) in &output.output {
        write(
            path,
            &anstream::adapter::strip_str(&whole(&report, *format)).to_string(),
        )?;
    }
    if let Some((terminal_size::Width(columns), _)) =
        terminal_size::terminal_size_of(std::io::stdout())
    {
        report.width = usize::from(columns).clamp(40, report.width);
    }
    print(&whole(&report, output.format))?;
    if output.format != Format::Text {
        say(&report.closing_line());
    }
    Ok(())
}

fn write(path: &Path, text: &str) -> Result<(), String> {
    fix::write_atomically(path, text.as_bytes())
        .map_err(|error| format!("cannot write {}: {error}", path.display()))
}

fn read_baseline(path: &Path) -> Result<Baseline, String> {
    let text = read_text(path)?;
    Baseline::parse(&text)
        .map_err(|(line, message)| at_line(&path.to_string_lossy(), &text, line, &message))
}

fn tell_fixes(fixed: &Fixed, verb: &str) {
    for (identity, why) in &fixed.refusals {
        let subject = identity
            .workload
            .as_ref()
            .or(identity.path.as_ref())
            .map_or("", String::as_str);
        say(&printable(&format!(
            "Not fixed: {} in {subject}: {why}.",
            identity.rule
        )));
    }
    let plural = |count: usize| if count == 1 { "" } else { "s" };
    say(&format!(
        "{verb} {} finding{} in {} file{}.",
        fixed.count,
        plural(fixed.count),
        fixed.originals.len(),
        plural(fixed.originals.len())
    ));
}
