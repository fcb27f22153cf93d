//! Sleeps and waits in the code that runs at shutdown.

use std::ops::Range;

use super::file::{File, Method};
use super::number::unit;
use super::{Moment, Wait, WaitKind};
use crate::source::{Fact, Span};

const CALL_DEPTH_LIMIT: usize = 3;
const CALL_LIMIT: usize = 200;

/// Calls whose argument runs on another thread, which nobody waits for.
const SPAWNERS: [&str; 8] =
    ["Thread", "thread", "submit", "execute", "schedule", "runAsync", "supplyAsync", "launch"];
/// Conditions that only make a listener run once.
const ONCE_GUARDS: [&str; 5] =
    ["getApplicationContext", "applicationContext", "getSource", "compareAndSet", "getAndSet"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Guard {
    Always,
    Condition,
    Loop,
    OtherThread,
}

#[derive(Clone, Copy)]
pub(super) struct Visit<'m> {
    pub methods: &'m [Method],
    pub moment: Moment,
    pub guard: Guard,
    pub depth: usize,
}

impl File<'_> {
    pub(super) fn shutdown_waits(&self, methods: &[Method], body: &Range<usize>) -> Vec<Wait> {
        let (list, mut waits) = (&self.tokens.list, Vec::new());
        let is_optional = list[body.clone()]
            .iter()
            .any(|token| token.is("Profile") || token.text.starts_with("ConditionalOn"));
        let visit = |moment| Visit {
            methods,
            moment,
            guard: if is_optional { Guard::Condition } else { Guard::Always },
            depth: 0,
        };
        for method in methods {
            let name = list[method.name].text;
            let on_close =
                self.mentions(&(method.head.start..method.parameters.end), &["ContextClosedEvent"]);
            let moment = if on_close
                && (name == "onApplicationEvent" || self.mentions(&method.head, &["EventListener", "Bean"]))
            {
                Moment::CloseListener { checks_context: self.mentions(&method.body, &ONCE_GUARDS) }
            } else if self.mentions(&method.head, &["PreDestroy"])
                || (name == "destroy" && self.mentions(body, &["DisposableBean"]))
                || (name == "stop"
                    && method.parameters.is_empty()
                    && self.mentions(body, &["SmartLifecycle", "Lifecycle"]))
            {
                Moment::Teardown
            } else {
                continue;
            };
            self.waits_in(method.body.clone(), visit(moment), &mut waits, &mut 0);
        }
        for index in body.clone().filter(|&index| self.tokens.matches(index + 1, &["("])) {
            let (arguments, at) =
                (self.tokens.inside(index + 1), self.span(index..list[index + 1].partner + 1));
            if list[index].is("addShutdownHook") {
                self.hook(arguments, visit(Moment::Hook), &mut waits);
            } else if let Some(unit) = list[index].text.strip_prefix("setAwaitTermination").and_then(unit) {
                waits.push(Wait {
                    moment: Moment::Teardown,
                    kind: WaitKind::Limited,
                    is_unconditional: true,
                    seconds: self.seconds(arguments, unit, at),
                    at,
                });
            }
        }
        waits
    }

    /// The thread may be written in place, held in a variable, or be a class of its own.
    fn hook(&self, argument: Range<usize>, visit: Visit, waits: &mut Vec<Wait>) {
        let list = &self.tokens.list;
        let assigned =
            || self.tokens.find(list[argument.start].text).find(|&at| self.tokens.matches(at + 1, &["="]));
        let thread = (argument.len() == 1)
            .then(assigned)
            .flatten()
            .map_or(argument, |at| self.tokens.statement(at + 2));
        self.waits_in(thread.clone(), visit, waits, &mut 0);
        let outermost = thread.clone().take_while(|&at| !list[at].is("{") && !list[at].is("-"));
        for class in outermost.filter(|&at| {
            list[at].text.starts_with(char::is_uppercase) && self.tokens.matches(at + 1, &["("])
        }) {
            let other = self.sibling(list[class].text).filter(|other| other.tokens.unbalanced.is_none());
            let file = other.as_ref().unwrap_or(self);
            let Some(declared) =
                file.tokens.find("class").find(|&at| file.tokens.matches(at + 1, &[list[class].text]))
            else {
                continue;
            };
            let methods = file.methods();
            if let Some(run) = methods
                .iter()
                .find(|method| method.name > declared && file.tokens.list[method.name].is("run"))
            {
                file.waits_in(run.body.clone(), Visit { methods: &methods, ..visit }, waits, &mut 0);
            }
        }
    }

    fn seconds(&self, amount: Range<usize>, unit: f64, at: Span) -> Fact<f64> {
        let seconds = self.number(amount, 0).map(|amount| (amount * unit * 1e6).round() / 1e6);
        seconds.map_or(Fact::unknown("its length is not a constant", Some(at)), |seconds| {
            Fact::stated(seconds, at)
        })
    }

    pub(super) fn waits_in(
        &self,
        region: Range<usize>,
        visit: Visit,
        waits: &mut Vec<Wait>,
        calls: &mut usize,
    ) {
        let list = &self.tokens.list;
        for index in region.clone().filter(|&index| index >= 2) {
            let (name, is_call) = (list[index].text, self.tokens.matches(index + 1, &["("]));
            let receiver = list[index - 1].is(".").then(|| list[index - 2].text);
            let guard = || visit.guard.max(self.guard(index, &region, visit));
            if let Some((kind, seconds, at)) = is_call.then(|| self.wait(index, receiver)).flatten() {
                let (kind, seconds) = match (kind, guard()) {
                    (_, Guard::OtherThread) => continue,
                    (WaitKind::Sleep | WaitKind::Limited, Guard::Loop) => {
                        (WaitKind::Limited, Fact::unknown("it is in a loop", Some(at)))
                    }
                    (WaitKind::Sleep, Guard::Condition) => (WaitKind::Limited, seconds),
                    _ => (kind, seconds),
                };
                waits.push(Wait {
                    moment: visit.moment,
                    kind,
                    is_unconditional: guard() == Guard::Always,
                    seconds,
                    at,
                });
            } else if (is_call || self.tokens.matches(index - 2, &[":", ":"]))
                && visit.depth < CALL_DEPTH_LIMIT
                && *calls < CALL_LIMIT
            {
                let receiver = receiver.filter(|receiver| *receiver != "this");
                *calls += usize::from(receiver.is_some());
                let other = receiver.map(|receiver| self.class_of(receiver));
                let (file, methods) = match &other {
                    None => (self, None),
                    Some(Some(other)) => (other, Some(other.methods())),
                    Some(None) => continue,
                };
                let methods = methods.as_deref().unwrap_or(visit.methods);
                let is_here = |method: &Method| {
                    other.is_none() && (region.contains(&method.name) || method.body.contains(&index))
                };
                let callee =
                    methods.iter().find(|method| file.tokens.list[method.name].is(name) && !is_here(method));
                // Spring's proxy runs another bean's `@Async` method on a pool.
                if let Some(callee) =
                    callee.filter(|callee| other.is_none() || !file.mentions(&callee.head, &["Async"]))
                {
                    *calls += 1;
                    file.waits_in(
                        callee.body.clone(),
                        Visit { methods, guard: guard(), depth: visit.depth + 1, ..visit },
                        waits,
                        calls,
                    );
                }
            }
        }
    }

    fn wait(&self, index: usize, receiver: Option<&str>) -> Option<(WaitKind, Fact<f64>, Span)> {
        let list = &self.tokens.list;
        let at = self.span(index - 2 * usize::from(receiver.is_some())..list[index + 1].partner + 1);
        let arguments = self.tokens.arguments(index + 1);
        let unit_of = |argument: &Range<usize>| unit(list[argument.end - 1].text);
        let (kind, seconds) = match (list[index].text, &arguments[..]) {
            ("exit", [_])
                if receiver == Some("System")
                    || self.tokens.matches(index.checked_sub(4)?, &["getRuntime"]) =>
            {
                (WaitKind::Exit, None)
            }
            ("exitProcess", [_]) => (WaitKind::Exit, None),
            ("sleep" | "sleepUninterruptibly", [amount, named]) if let Some(unit) = unit_of(named) => {
                (WaitKind::Sleep, Some((amount, unit)))
            }
            ("sleep", [amount, ..]) if let Some(receiver) = receiver => {
                (WaitKind::Sleep, Some((amount, unit(receiver).unwrap_or(1e-3))))
            }
            ("delay", [amount]) if receiver.is_none() && self.store.name(self.id).ends_with(".kt") => {
                (WaitKind::Sleep, Some((amount, 1e-3)))
            }
            ("awaitTermination" | "await" | "tryAcquire" | "get", [amount, named]) => {
                (WaitKind::Limited, Some((amount, unit_of(named)?)))
            }
            ("join", [amount]) if self.number(amount.clone(), 0).is_some() => {
                (WaitKind::Limited, Some((amount, 1e-3)))
            }
            ("awaitTermination" | "await" | "join", []) if receiver.is_some() => (WaitKind::Unlimited, None),
            _ => return None,
        };
        let seconds = seconds
            .map_or(Fact::stated(f64::INFINITY, at), |(amount, unit)| self.seconds(amount.clone(), unit, at));
        let is_endless = kind == WaitKind::Limited && seconds.value() == Some(f64::INFINITY);
        Some((if is_endless { WaitKind::Unlimited } else { kind }, seconds, at))
    }

    /// What stands between the start of a region and a call in it.
    fn guard(&self, index: usize, region: &Range<usize>, visit: Visit) -> Guard {
        let list = &self.tokens.list;
        // The name before a bracket, and its condition or arguments if it has any.
        let header = |open: usize| match list[open - 1].is(")") {
            true => (
                list[list[open - 1].partner.saturating_sub(1)].text,
                self.tokens.inside(list[open - 1].partner),
            ),
            false => (list[open - 1].text, 0..0),
        };
        let mut start = index;
        while start >= region.start + 2 && list[start - 1].is(".") && !list[start - 2].is(")") {
            start -= 2;
        }
        let brackets = self.tokens.enclosing(index).take_while(|open| *open >= region.start);
        let classify = |open: usize| match header(open) {
            ("if", condition) if self.mentions(&condition, &ONCE_GUARDS) => Guard::Always,
            ("if" | "else" | "catch" | "switch" | "when" | "ifPresent", _) => Guard::Condition,
            ("while" | "for" | "do" | "forEach" | "repeat", _) => Guard::Loop,
            (name, _)
                if SPAWNERS.contains(&name)
                    && !(visit.moment == Moment::Hook && visit.depth == 0 && open < region.start + 8) =>
            {
                Guard::OtherThread
            }
            _ => Guard::Always,
        };
        let returns_early = (region.start..index).any(|at| {
            list[at].is("return")
                && !self.mentions(&(at.saturating_sub(24).max(region.start)..at), &ONCE_GUARDS)
        });
        let own = brackets.chain([start]).filter(|&open| open > 0).map(classify).max();
        own.unwrap_or(Guard::Always).max(if returns_early { Guard::Condition } else { Guard::Always })
    }
}
