//! Whether a shell that stays above the app forwards the stop signal and waits.

use super::Process;
use crate::image::{Files, Program};
use crate::shell::{self, Call, Flavour, Kill, Trace, process_id, signal_name};
use crate::source::{Fact, Span, Text};
use crate::syntax::duration;

/// A trap is held up by the foreground command. Up to this many seconds, that does no harm.
const SHORT_SLEEP: f64 = 5.0;
const USUAL_GRACE: f64 = 30.0;

#[derive(Clone, PartialEq)]
pub(super) enum Forwarding {
    /// With the signal that the app gets, and what the trap sleeps first.
    Forwards {
        signal: Option<String>,
        sleeps: Vec<Fact<f64>>,
    },
    NoTrap,
    Fails {
        cause: &'static str,
        cuts: bool,
        at: Span,
    },
    Unclear,
}

/// The last `trap` before a call that names this signal in a way that the shell accepts.
fn trap_for<'a>(
    trace: &'a Trace,
    before: usize,
    signal: &str,
    shell: Flavour,
) -> Option<(&'a Call, &'a Text)> {
    let names_it = |word: &Text| {
        signal_name(word) == signal && !(shell == Flavour::Dash && word.starts_with("SIG"))
    };
    let mut traps = trace.calls[..before]
        .iter()
        .rev()
        .filter(|call| call.program() == "trap" && !call.place.subshell && !call.place.background);
    let found = traps.find_map(|call| {
        let (handler, signals) =
            call.argv[1 + usize::from(call.argv.get(1)?.as_str() == "--")..].split_first()?;
        signals.iter().any(names_it).then_some((call, handler))
    });
    found.filter(|(_, handler)| handler.as_str() != "-")
}

/// A signal that is ignored stays ignored across `exec`.
pub(super) fn ignoring<'a>(trace: &'a Trace, app: usize, process: &Process) -> Option<&'a Call> {
    let (trap, handler) = trap_for(
        trace,
        app,
        process.signal.as_deref().unwrap_or("TERM"),
        Flavour::Busybox,
    )?;
    handler.is_empty().then_some(trap)
}

pub(super) fn forwarding(
    files: Files,
    trace: &Trace,
    app: usize,
    process: &Process,
    shell: Flavour,
) -> Forwarding {
    let (call, stop_signal) = (
        &trace.calls[app],
        process.signal.as_deref().unwrap_or("TERM"),
    );
    // The command at which the shell sits while the app runs.
    let is_rest = |later: &&Call| {
        !later.place.background
            && trace.on_one_path(call, later)
            && Program::of(later.program()) == Program::Idle
    };
    let rests: Vec<(usize, &Call)> = trace
        .calls
        .iter()
        .enumerate()
        .skip(app + 1)
        .filter(|(_, later)| is_rest(later))
        .collect();
    let lasting = rests.iter().position(|(_, rest)| {
        rest.program() != "sleep" || rest.place.looped || !is_short_sleep(rest)
    });
    let (index, rest) = lasting
        .filter(|_| call.place.background)
        .map_or((app, call), |position| rests[position]);

    // Only bash runs its EXIT trap when a signal ends it.
    let on_exit =
        || trap_for(trace, index, "EXIT", shell).filter(|_| matches!(shell, Flavour::Bash { .. }));
    let own = trap_for(trace, index, stop_signal, shell);
    let Some((trap, handler)) = own.or_else(on_exit).filter(|_| !rest.replaces_shell()) else {
        return Forwarding::NoTrap;
    };
    let fails = |cause, cuts| Forwarding::Fails {
        cause,
        cuts,
        at: trap.span,
    };
    if !call.place.background {
        let waits = process.group_signalled && own.is_some() && !handler.is_empty();
        return if waits {
            Forwarding::Forwards {
                signal: process.signal.clone(),
                sleeps: Vec::new(),
            }
        } else if own.is_some() {
            fails("the trap runs only after the app has ended", false)
        } else {
            Forwarding::NoTrap
        };
    }
    if index == app {
        return Forwarding::Unclear;
    }
    if rest.program() != "wait" && !is_short_sleep(rest) && !process.group_signalled {
        let may_end_in_time =
            rest.program() == "sleep" && sleep_of(rest).is_none_or(|seconds| seconds < USUAL_GRACE);
        return match may_end_in_time {
            true => Forwarding::Unclear,
            false => fails(
                "the trap waits for the foreground command, which does not end in time",
                false,
            ),
        };
    }

    let mut steps = shell::evaluate(files.store, &files, handler, rest.state.for_trap()).calls;
    // A handler that only exits leaves the work to the EXIT trap, in every shell.
    if let Some((_, last)) = trap_for(trace, index, "EXIT", shell)
        .filter(|_| own.is_some() && steps.last().is_some_and(|step| step.program() == "exit"))
    {
        let exit = steps.pop();
        steps.extend(
            shell::evaluate(files.store, &files, last, rest.state.for_trap())
                .calls
                .into_iter()
                .chain(exit),
        );
    }
    let kill = steps
        .iter()
        .enumerate()
        .find_map(|(position, step)| Some((position, signal_sent(step, app, shell)?)));
    let (after, signal) = match kill {
        Some((position, signal)) => (position + 1, Some(signal)),
        None if process.group_signalled => (0, process.signal.clone()),
        None if steps.iter().any(|step| {
            !matches!(
                Program::of(step.program()),
                Program::Utility | Program::Idle
            )
        }) =>
        {
            return Forwarding::Unclear;
        }
        None => {
            return fails(
                "the trap does not signal the app",
                rest.program() == "wait" && !steps.iter().any(|step| step.program() == "wait"),
            );
        }
    };
    let (before, steps) = steps.split_at(after);
    let sleep = |step: &Call| {
        sleep_of(step)
            .filter(|_| !step.is_conditional() && !step.place.looped)
            .map_or(
                Fact::unknown("its length is not in these files", Some(step.span)),
                |seconds| Fact::stated(seconds, step.span),
            )
    };
    let sleeps = before
        .iter()
        .filter(|step| step.program() == "sleep")
        .map(sleep)
        .collect();
    let waits_again = rests
        .iter()
        .any(|(later, again)| *later > index && (again.program() == "wait" || again.place.looped));
    let goes_on = own.is_some()
        && !steps.iter().any(|step| step.program() == "exit")
        && (rest.place.tested || !rest.state.exits_on_error || rest.program() != "wait");
    if steps
        .iter()
        .any(|step| step.program() == "wait" || step.place.looped)
        || (goes_on && (waits_again || rest.place.looped))
    {
        Forwarding::Forwards { signal, sleeps }
    } else if steps
        .iter()
        .any(|step| Program::of(step.program()) != Program::Utility)
    {
        Forwarding::Unclear
    } else {
        fails("the script passes it on and exits without waiting", true)
    }
}

fn sleep_of(call: &Call) -> Option<f64> {
    duration::sleep(call.argv.get(1).filter(|_| call.program() == "sleep")?)
}

fn is_short_sleep(call: &Call) -> bool {
    sleep_of(call).is_some_and(|seconds| seconds <= SHORT_SLEEP)
}

/// The signal that a command sends, if it may reach the app.
fn signal_sent(step: &Call, app: usize, shell: Flavour) -> Option<String> {
    let kill = Kill::in_command(&step.argv, shell)?;
    let is_another = |target: &Text| {
        target.parse::<usize>().is_ok_and(|id| id > 0) && target.as_str() != process_id(app)
    };
    (step.program() != "kill" || !kill.targets.iter().all(is_another)).then_some(kill.signal)
}
