//! What the control flow around a call does to its wait: conditions, loops and other threads.

use std::collections::BTreeMap;

use crate::runtime::jvm::code::wait::{Wait, WaitKind};
use crate::scan::{Guard, KOTLIN, Kind, Node, Role};
use crate::source::Fact;

/// Names in a test that only keeps code from running twice, as for a child context.
const ONCE_TESTS: [&str; 5] = [
    "getApplicationContext",
    "applicationContext",
    "getSource",
    "compareAndSet",
    "getAndSet",
];
/// Calls whose argument runs on another thread.
const SPAWNERS: [&str; 8] = [
    "Thread",
    "thread",
    "submit",
    "execute",
    "schedule",
    "runAsync",
    "supplyAsync",
    "launch",
];
/// Kotlin functions that run their lambda once, there and then. Any other lambda may never run.
const RUN_AT_ONCE: [&str; 13] = [
    "synchronized",
    "withLock",
    "run",
    "runBlocking",
    "runCatching",
    "let",
    "also",
    "apply",
    "with",
    "use",
    "withContext",
    "coroutineScope",
    "measureTimeMillis",
];
/// Names in the test of a loop that ask whether some work has ended.
const WORK_TESTS: [&str; 5] = [
    "isTerminated",
    "awaitTermination",
    "isAlive",
    "isDone",
    "getActiveCount",
];
/// Words, in lower case, in the names by which a test asks whether there is anything left to stop.
const STATE_WORDS: [&str; 12] = [
    "active", "alive", "closed", "count", "done", "empty", "null", "running", "shut", "start",
    "stop", "terminat",
];
/// Calls that cut some work short, and so end a loop that waits for it.
const WORK_STOPPERS: [&str; 3] = ["shutdownNow", "interrupt", "cancel"];

/// A stretch of code that is run from its start: a node, or the rest of one.
#[derive(Clone, Copy)]
pub(crate) struct Region<'a> {
    pub code: Node<'a>,
    /// The offset before which the node's code does not belong to the region.
    pub start: usize,
}

impl<'a> Region<'a> {
    pub(crate) fn whole(code: Node<'a>) -> Self {
        let start = code.start();
        Self { code, start }
    }

    pub(super) fn contains(self, node: Node) -> bool {
        self.code.contains(node) && node.start() >= self.start
    }

    pub(super) fn calls(self) -> impl Iterator<Item = Node<'a>> {
        self.code.calls().filter(move |call| self.contains(*call))
    }
}

/// How surely and how often a call runs. Of two that apply, the later one in this list decides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    Always,
    Sometimes,
    /// It follows a `return` that a setting may take on every run.
    Optional,
    InLoop,
    /// It is in a loop that lasts as long as some work does.
    InEndlessLoop,
    /// It is under a time limit, which counts as a wait in its place.
    UnderTimeout,
    /// It is on a thread that nothing waits for.
    OnOtherThread,
}

impl Reach {
    /// How a call is reached from the start of its region.
    pub(super) fn of(call: Node, region: Region) -> Self {
        // A method reference inside the region is only handed to something, which may not call it.
        let is_handed_on = call.is(Kind::Reference) && call != region.code;
        let least = if early_returns(call, region).any(may_depend_on_setting) {
            Self::Optional
        } else if is_handed_on || early_returns(call, region).next().is_some() {
            Self::Sometimes
        } else {
            Self::Always
        };

        let guards = call.guards(region.code).into_iter();
        guards.map(Self::under).fold(least, Self::max)
    }

    /// How the code under one guard is reached.
    fn under(guard: Guard) -> Self {
        match guard {
            Guard::Branch { choice, arm } if arm.role() == Role::Then && is_once_test(choice) => {
                Self::Always
            }
            Guard::Branch { .. } | Guard::ShortCircuit | Guard::Catch => Self::Sometimes,
            Guard::Loop(repeated) if is_endless(repeated) => Self::InEndlessLoop,
            Guard::Loop(_) => Self::InLoop,
            Guard::Callback(method) if method.is_member_of(&["Thread"]) => Self::OnOtherThread,
            Guard::Callback(lambda) if runs_at_once(lambda) => Self::Always,
            Guard::Callback(_) => Self::Sometimes,
            Guard::PassedTo(call) => match call.name() {
                "forEach" | "repeat" => Self::InLoop,
                "withTimeout" | "withTimeoutOrNull" => Self::UnderTimeout,
                name if SPAWNERS.contains(&name) => Self::OnOtherThread,
                _ => Self::Always,
            },
        }
    }

    /// What is left of a wait that is reached in this way, if it still holds anything up.
    pub(super) fn apply(self, mut wait: Wait) -> Option<Wait> {
        let is_finite = matches!(
            wait.kind,
            WaitKind::Sleep | WaitKind::Limited | WaitKind::AfterInterrupt
        );
        match self {
            Self::Always => {}
            Self::OnOtherThread => return None,
            // The time limit is counted in place of the wait, but it cannot cut an exit short.
            Self::UnderTimeout if wait.kind != WaitKind::Exit => return None,
            Self::InEndlessLoop if is_finite => {
                wait.kind = WaitKind::Unlimited;
                wait.seconds = Fact::stated(f64::INFINITY, wait.at);
            }
            // The number of rounds is not known, and so neither is the total time.
            Self::InLoop if is_finite => {
                wait = Wait::unknown(wait.moment, "it is in a loop", wait.at);
            }
            // A method that hooks share with other callers often exits only for those others.
            Self::Sometimes | Self::Optional if wait.kind == WaitKind::Exit => {
                wait.is_proven = false;
            }
            Self::Optional => {
                wait.make_conditional();
                wait.is_optional = true;
            }
            _ => wait.make_conditional(),
        }
        Some(wait)
    }
}

/// Whether some code has a sign of guarding against a second run: it asks which context is closing,
/// or flips an atomic flag.
pub(crate) fn runs_once(code: Node) -> bool {
    code.mentions(&ONCE_TESTS)
}

/// Whether a node is in an arm of an `if` that may be skipped. An `if` that only prevents a second
/// run does not count.
pub(crate) fn is_under_if(node: Node) -> bool {
    node.guards(node.file()).into_iter().any(|guard| {
        let is_if = matches!(guard, Guard::Branch { choice, .. } if choice.is(Kind::If));
        is_if && Reach::under(guard) == Reach::Sometimes
    })
}

/// Whether an `if` only keeps code from running twice. It may ask through a variable.
fn is_once_test(choice: Node) -> bool {
    let Some(test) = choice.part(Role::Condition) else {
        return false;
    };
    if runs_once(test) {
        return true;
    }

    let Some(function) = choice.enclosing(Kind::Function) else {
        return false;
    };
    function.all(Kind::Variable).any(|variable| {
        variable.part(Role::Value).is_some_and(runs_once) && test.mentions(&[variable.name()])
    })
}

/// Each `return` that may leave the region before a call, other than to avoid a second run.
fn early_returns<'a>(call: Node<'a>, region: Region<'a>) -> impl Iterator<Item = Node<'a>> {
    region
        .code
        .all(Kind::Return)
        .filter(move |exit| region.contains(*exit) && exit.end() <= call.start())
        .filter(|exit| !exit.enclosing(Kind::If).is_some_and(is_once_test))
}

/// Whether the test before a `return` asks about anything but the state of what is to be stopped.
/// A busy app gets past a test of that state, while any other may turn it back each time.
fn may_depend_on_setting(exit: Node) -> bool {
    let choice = exit.enclosing(Kind::If);
    let Some(test) = choice.and_then(|choice| choice.part(Role::Condition)) else {
        return false;
    };
    let text = test.text().to_ascii_lowercase();
    text.contains("enabled") || !STATE_WORDS.iter().any(|word| text.contains(word))
}

/// Whether a lambda is passed to one of the Kotlin functions that run it there and then.
fn runs_at_once(lambda: Node) -> bool {
    let taker = lambda.passed_to().map_or("", Node::name);
    lambda.is_written_in(&KOTLIN) && RUN_AT_ONCE.contains(&taker)
}

/// Whether nothing but the end of some work ends a loop.
fn is_endless(repeated: Node) -> bool {
    let Some(test) = repeated.part(Role::Condition) else {
        return false;
    };
    // A further test after `&&`, such as a deadline, may end the loop earlier.
    let waits_only_for_work = test.mentions(&WORK_TESTS) && !test.has_operator("&&");
    let can_leave = repeated
        .walk()
        .any(|node| matches!(node.kind(), Kind::Break | Kind::Return | Kind::Throw));

    waits_only_for_work && !can_leave && !repeated.mentions(&WORK_STOPPERS)
}

/// A wait, and the call in the region that leads to it.
pub(super) struct CallWait<'a> {
    pub call: Node<'a>,
    pub wait: Wait,
}

impl CallWait<'_> {
    /// The length of a wait that can be weighed against those in other arms. Any other wait is
    /// reported whichever arm it is in.
    fn comparable_seconds(&self) -> Option<f64> {
        let seconds = self.wait.seconds.value()?;
        (self.wait.kind == WaitKind::Limited && seconds.is_finite()).then_some(seconds)
    }

    /// The start of the arm that the wait is in, of the `if` or `switch` that starts at
    /// `choice_start`. It is `None` if the wait is outside that choice, or cannot be weighed.
    fn arm_of(&self, choice_start: usize, region: Region) -> Option<usize> {
        self.comparable_seconds()?;
        let mut guards = self.call.guards(region.code).into_iter();
        guards.find_map(|guard| match guard {
            Guard::Branch { choice, arm } if choice.start() == choice_start => Some(arm.start()),
            _ => None,
        })
    }
}

/// Of arms that exclude one another, keeps only the waits of the one that takes longest.
pub(super) fn longest_path(mut found: Vec<CallWait>, region: Region) -> Vec<Wait> {
    let mut choice_starts = Vec::new();
    for CallWait { call, .. } in &found {
        for guard in call.guards(region.code) {
            if let Guard::Branch { choice, .. } = guard {
                choice_starts.push(choice.start());
            }
        }
    }
    choice_starts.sort_unstable();
    choice_starts.dedup();

    // An inner choice starts later, and has to be settled before the arm around it is weighed.
    for choice in choice_starts.into_iter().rev() {
        let arms: Vec<_> = found
            .iter()
            .map(|wait| wait.arm_of(choice, region))
            .collect();
        let longest = longest_arm(&found, &arms);
        found = std::iter::zip(found, arms)
            .filter(|(_, arm)| arm.is_none() || *arm == longest)
            .map(|(wait, _)| wait)
            .collect();
    }
    found.into_iter().map(|found| found.wait).collect()
}

/// The first of the arms whose waits add up to the most. `arms` gives the arm of each wait.
fn longest_arm(found: &[CallWait], arms: &[Option<usize>]) -> Option<usize> {
    let mut totals = BTreeMap::<usize, f64>::new();
    for (wait, arm) in found.iter().zip(arms) {
        if let Some(arm) = arm {
            *totals.entry(*arm).or_default() += wait.comparable_seconds().unwrap_or_default();
        }
    }

    // Among equals, `max_by` takes the last.
    let (arm, _) = totals
        .into_iter()
        .rev()
        .max_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(arm)
}
