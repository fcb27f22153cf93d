//! Which of a script's commands is the app.

use crate::image::Program;
use crate::shell::{Call, Trace, operands};
use crate::source::paths;

const CANDIDATE_LIMIT: usize = 200;
const ENDING_LIMIT: usize = 8;

/// How likely a command is to be what the script exists for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Step,
    OneShot,
    Unknown,
    Server,
    Jvm,
}

pub(super) fn rank(call: &Call) -> Rank {
    let mut argv = &call.argv[..];
    while let Program::Wrapper { with_value, skip } = Program::of(paths::name(&argv[0])) {
        let inner = operands(&argv[1..], with_value).get(skip..).unwrap_or(&[]);
        argv = &inner[inner.iter().take_while(|word| word.contains('=')).count()..];
        if argv.is_empty() {
            return Rank::Step;
        }
    }
    match Program::of(paths::name(&argv[0])) {
        _ if argv.len() == 2
            && matches!(
                argv[1].as_str(),
                "-version" | "--version" | "-v" | "-t" | "-V"
            ) =>
        {
            Rank::Step
        }
        Program::Utility | Program::Idle => Rank::Step,
        Program::OneShot => Rank::OneShot,
        Program::Jvm | Program::JvmScript => Rank::Jvm,
        Program::Server => Rank::Server,
        _ => Rank::Unknown,
    }
}

struct Candidate<'a> {
    index: usize,
    call: &'a Call,
    rank: Rank,
}

/// The calls that are the app on some path through the script.
pub(super) fn endings(trace: &Trace) -> Vec<usize> {
    let all = trace
        .calls
        .iter()
        .enumerate()
        .map(|(index, call)| Candidate {
            index,
            call,
            rank: rank(call),
        });
    let mut candidates: Vec<_> = all.filter(|own| own.rank > Rank::Step).collect();
    candidates.drain(..candidates.len().saturating_sub(CANDIDATE_LIMIT));
    let is_beaten = |own: &Candidate| {
        let mut rivals = candidates
            .iter()
            .filter(|rival| rival.index != own.index && trace.on_one_path(own.call, rival.call));
        rivals.any(|rival| {
            if rival.index < own.index {
                keeps_place(rival, own)
            } else {
                !keeps_place(own, rival) && !own.call.replaces_shell()
            }
        })
    };
    candidates
        .iter()
        .filter(|own| !is_beaten(own))
        .map(|own| own.index)
        .take(ENDING_LIMIT)
        .collect()
}

/// Whether the earlier of two commands on one path is the app. Usually it is a step towards the later one.
fn keeps_place(earlier: &Candidate, later: &Candidate) -> bool {
    if earlier.call.replaces_shell() {
        false
    } else if later.call.replaces_shell() {
        earlier.call.place.background && earlier.rank == Rank::Jvm && later.rank < Rank::Server
    } else if earlier.call.place.piped && later.call.place.piped {
        earlier.rank >= later.rank
    } else {
        earlier.rank > later.rank
    }
}
