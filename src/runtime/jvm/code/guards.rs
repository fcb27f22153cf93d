//! What stands between the start of some code and a call in it: conditions, loops and other threads.

use std::collections::BTreeMap;

use super::file::File;
use super::{Wait, WaitKind};
use crate::syntax::tokens::Kind;

/// Tokens that are searched for the start of a statement.
const STATEMENT_LIMIT: usize = 64;

/// Conditions that only make a listener run once.
pub(super) const ONCE_GUARDS: [&str; 5] = [
    "getApplicationContext",
    "applicationContext",
    "getSource",
    "compareAndSet",
    "getAndSet",
];
/// Calls whose argument runs on another thread, which nobody waits for.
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
/// Blocks and lambdas that run once, there and then. Any other may not run at all.
const RUN_AT_ONCE: [&str; 15] = [
    "try",
    "finally",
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
/// A loop that asks only one of these lasts as long as some work does.
const WORK_TESTS: [&str; 5] = [
    "isTerminated",
    "awaitTermination",
    "isAlive",
    "isDone",
    "getActiveCount",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Guard {
    Always,
    Condition,
    Loop,
    EndlessLoop,
    /// Under a time limit, which is a wait of its own.
    Timeout,
    OtherThread,
}

/// One thing that decides whether a call runs.
#[derive(Clone, Copy)]
enum Control {
    /// The bracket around it, and the name to which that belongs.
    Bracket { open: usize, owner: usize },
    /// The `if`, `else`, `while`, `for` or `do` whose body it is in.
    Keyword(usize),
    /// `?`, `&&`, `||` or `->`, earlier in its statement.
    Operator,
}

impl File<'_> {
    /// From `start` on, innermost first.
    fn controls(&self, index: usize, start: usize) -> Vec<Control> {
        let list = &self.tokens.list;
        let mut controls = Vec::new();
        self.prefix(index, start, &mut controls);
        for open in self
            .tokens
            .enclosing(index)
            .take_while(|&open| open >= start.max(1))
        {
            let last = &list[open - 1];
            let owner = if last.is(")") && list[open].is("{") {
                last.partner.saturating_sub(1)
            } else {
                open - 1
            };
            controls.extend((owner >= start).then_some(Control::Bracket { open, owner }));
            self.prefix(open, start, &mut controls);
        }
        controls
    }

    /// Those that precede a token in its own statement.
    fn prefix(&self, index: usize, start: usize, controls: &mut Vec<Control>) {
        let (list, mut next) = (&self.tokens.list, index);
        let continues = |next: usize| {
            let joins = |at: usize| list[at].kind == Kind::Mark && ".?:=&|".contains(list[at].text);
            !self.is_kotlin || !list[next].starts_line || joins(next) || joins(next - 1)
        };
        for at in self
            .tokens
            .before(index)
            .take_while(|&at| at >= start.max(1))
            .take(STATEMENT_LIMIT)
        {
            match (list[at - 1].text, list[at].text) {
                _ if list[at].kind == Kind::String && continues(next) => {}
                ("if" | "while" | "for", "(") => controls.push(Control::Keyword(at - 1)),
                (_, "else" | "do") => return controls.push(Control::Keyword(at)),
                ("-", ">") => return controls.push(Control::Operator),
                (_, ";" | "{" | ",") => return,
                _ if !continues(next) => return,
                (before, "?" | "&" | "|") if before != "<" => controls.push(Control::Operator),
                _ => {}
            }
            next = at;
        }
    }

    fn classify(&self, control: Control) -> Guard {
        let list = &self.tokens.list;
        match control {
            Control::Operator => Guard::Condition,
            Control::Keyword(at) => match list[at].text {
                "if" if self.mentions(&self.tokens.inside(at + 1), &ONCE_GUARDS) => Guard::Always,
                "if" | "else" => Guard::Condition,
                "while" if self.is_endless(at) => Guard::EndlessLoop,
                _ => Guard::Loop,
            },
            Control::Bracket { open, owner } => match list[owner].text {
                "while" | "for" => self.classify(Control::Keyword(owner)),
                "forEach" | "repeat" => Guard::Loop,
                "withTimeout" | "withTimeoutOrNull" => Guard::Timeout,
                name if SPAWNERS.contains(&name) => Guard::OtherThread,
                name if name == "if" || RUN_AT_ONCE.contains(&name) => Guard::Always,
                _ if list[open].is("{") && list[owner].kind == Kind::Name => Guard::Condition,
                _ => Guard::Always,
            },
        }
    }

    /// Whether nothing but the end of some work ends this `while`.
    fn is_endless(&self, keyword: usize) -> bool {
        let (tokens, list) = (&self.tokens, &self.tokens.list);
        let condition = tokens.inside(keyword + 1);
        let after_do = tokens
            .before(keyword)
            .nth(1)
            .filter(|&at| list[at].is("do"));
        let body = after_do.map_or_else(|| tokens.statement(condition.end + 1), |at| at..keyword);
        self.mentions(&condition, &WORK_TESTS)
            && !list[condition].iter().any(|token| token.is("&"))
            && !self.mentions(
                &body,
                &[
                    "break",
                    "return",
                    "throw",
                    "shutdownNow",
                    "interrupt",
                    "cancel",
                ],
            )
    }

    pub(super) fn guard(&self, index: usize, start: usize) -> Guard {
        let list = &self.tokens.list;
        let returns_early = (start..index).any(|at| {
            list[at].is("return")
                && !self.mentions(&(at.saturating_sub(24).max(start)..at), &ONCE_GUARDS)
        });
        let is_handed_on =
            self.is_reference(index) && list[index].within.is_some_and(|open| open >= start);
        let least = if returns_early || is_handed_on {
            Guard::Condition
        } else {
            Guard::Always
        };
        self.controls(index, start)
            .into_iter()
            .map(|control| self.classify(control))
            .fold(least, Guard::max)
    }

    /// Whether it is under an `if` or an `else`.
    pub(super) fn is_conditional(&self, index: usize) -> bool {
        let mut controls = self.controls(index, 0).into_iter();
        controls
            .any(|own| matches!(own, Control::Keyword(_)) && self.classify(own) == Guard::Condition)
    }

    /// The choices that a call is under, each by its first token, with the first token of the call's branch.
    fn branches(&self, index: usize, start: usize) -> Vec<(usize, usize)> {
        let (tokens, list) = (&self.tokens, &self.tokens.list);
        let is_first_if = |at: usize| list[at].is("if") && (at == 0 || !list[at - 1].is("else"));
        let branch = |control| match control {
            Control::Keyword(at) if is_first_if(at) => Some((at, at)),
            Control::Keyword(at) if list[at].is("else") => {
                Some((tokens.before(at).find(|&at| is_first_if(at))?, at))
            }
            Control::Bracket { open, owner }
                if list[owner].is("switch") || list[owner].is("when") =>
            {
                let is_label =
                    |at: usize| list[at].is("case") || list[at].is("default") || self.is_arrow(at);
                Some((
                    owner,
                    (open..index).rfind(|&at| list[at].within == Some(open) && is_label(at))?,
                ))
            }
            _ => None,
        };
        self.controls(index, start)
            .into_iter()
            .filter_map(branch)
            .collect()
    }

    /// Of branches that exclude one another, only the longest takes time. Each wait comes with its call.
    pub(super) fn longest_path(&self, found: Vec<(usize, Wait)>, start: usize) -> Vec<Wait> {
        let length = |wait: &Wait| {
            wait.seconds
                .value()
                .filter(|seconds| seconds.is_finite() && wait.kind == WaitKind::Limited)
        };
        let mut choices = BTreeMap::<usize, BTreeMap<usize, Vec<usize>>>::new();
        for (place, (index, _)) in found
            .iter()
            .enumerate()
            .filter(|(_, (_, wait))| length(wait).is_some())
        {
            for (choice, branch) in self.branches(*index, start) {
                choices
                    .entry(choice)
                    .or_default()
                    .entry(branch)
                    .or_default()
                    .push(place);
            }
        }
        let mut waits: Vec<Option<Wait>> = found.into_iter().map(|(_, wait)| Some(wait)).collect();
        // An inner choice starts later, and is settled first.
        for branches in choices.into_values().rev() {
            let total = |places: &[usize]| {
                places
                    .iter()
                    .filter_map(|&at| length(waits[at].as_ref()?))
                    .sum::<f64>()
            };
            let mut branches: Vec<Vec<usize>> = branches.into_values().collect();
            branches.sort_by(|a, b| total(b).total_cmp(&total(a)));
            branches
                .iter()
                .skip(1)
                .flatten()
                .for_each(|&place| waits[place] = None);
        }
        waits.into_iter().flatten().collect()
    }
}
