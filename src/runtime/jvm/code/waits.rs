//! Sleeps and waits in a piece of code, and in what it calls.

use std::cell::Cell;
use std::ops::Range;

use super::file::{File, KEYWORDS, Method, class_name};
use super::guards::Guard;
use super::number::unit;
use super::{Moment, Wait, WaitKind};
use crate::source::{Fact, Span};
use crate::syntax::tokens::Kind;

const CALL_DEPTH_LIMIT: usize = 3;
/// The calls and constants that are looked at from one file. Each may cost a search of that file.
const STEP_LIMIT: usize = 1000;
const BYTES_PER_STEP: usize = 1 << 16;

const NUMBER_TYPES: [&str; 6] = ["long", "int", "Long", "Int", "Integer", "Duration"];
/// After one of these, a future may well be complete.
const SETTLERS: [&str; 5] = [
    "isDone",
    "cancel",
    "complete",
    "awaitTermination",
    "shutdownNow",
];

#[derive(Clone, Copy)]
pub(super) struct Visit<'v> {
    pub moment: Moment,
    pub guard: Guard,
    pub depth: usize,
    /// The known values of the method's parameters, by where those are declared.
    pub arguments: &'v [(Span, f64)],
    pub steps: &'v Cell<usize>,
}

impl<'v> Visit<'v> {
    pub fn new(moment: Moment, steps: &'v Cell<usize>) -> Self {
        Self {
            moment,
            guard: Guard::Always,
            depth: 0,
            arguments: &[],
            steps,
        }
    }

    /// False once the limit is passed.
    pub fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get() + steps);
        !self.is_spent()
    }

    pub fn is_spent(&self) -> bool {
        self.steps.get() > STEP_LIMIT
    }

    pub fn deeper(self) -> Option<Self> {
        (self.depth < CALL_DEPTH_LIMIT).then_some(Self {
            depth: self.depth + 1,
            ..self
        })
    }
}

impl File<'_> {
    pub(super) fn waits_in(&self, region: Range<usize>, visit: Visit) -> Vec<Wait> {
        let (list, mut found) = (&self.tokens.list, Vec::new());
        let is_call = |&index: &usize| {
            index >= 2
                && list[index].kind == Kind::Name
                && (self.tokens.matches(index + 1, &["("]) || self.is_reference(index))
                && !KEYWORDS.contains(&list[index].text)
        };
        for index in region.clone().filter(is_call) {
            let guarded = || Visit {
                guard: visit.guard.max(self.guard(index, region.start)),
                ..visit
            };
            let waits = match visit
                .spend(1)
                .then(|| self.wait(index, region.start, visit))
            {
                Some(Some(wait)) => wait.under(guarded().guard).into_iter().collect(),
                Some(None) => self
                    .follow(index, &region, visit, guarded)
                    .unwrap_or_default(),
                None => Vec::new(),
            };
            found.extend(waits.into_iter().map(|wait| (index, wait)));
            if visit.is_spent() {
                let at = self.span(index..index + 1);
                found.push((
                    index,
                    Wait::unknown(visit.moment, "it makes too many calls to follow", at),
                ));
                break;
            }
        }
        self.longest_path(found, region.start)
    }

    pub(super) fn is_reference(&self, index: usize) -> bool {
        index >= 2 && self.tokens.matches(index - 2, &[":", ":"])
    }

    /// The token before the dot or the `::`.
    fn receiver(&self, index: usize) -> Option<usize> {
        let list = &self.tokens.list;
        if self.is_reference(index) {
            return index
                .checked_sub(3)
                .filter(|&at| list[at].kind == Kind::Name);
        }
        let is_operand = |at: &usize| !list[*at].is("?") && !list[*at].is("!");
        (0..index - 1)
            .rev()
            .take(3)
            .find(is_operand)
            .filter(|_| list[index - 1].is("."))
    }

    /// Reads the methods of a class that is in this file or has one of its own.
    pub(super) fn in_class<T>(
        &self,
        class: &str,
        visit: Visit,
        read: impl FnOnce(&File, &[Method]) -> Option<T>,
    ) -> Option<T> {
        match self
            .sibling(&format!("{class}Impl"), visit)
            .or_else(|| self.sibling(class, visit))
        {
            Some(file) => read(&file, &file.methods),
            None => read(
                self,
                self.methods_in(&self.class_named(class).filter(|_| visit.spend(1))?),
            ),
        }
    }

    pub(super) fn sibling(&self, class: &str, visit: Visit) -> Option<Self> {
        let &id = self
            .siblings
            .iter()
            .find(|&&file| class_name(self.store, file) == class)?;
        let is_readable =
            id != self.id && visit.spend(1 + self.store.text(id).len() / BYTES_PER_STEP);
        is_readable
            .then(|| Self::new(self.store, self.siblings, id))
            .filter(|file| file.tokens.unbalanced.is_none())
    }

    /// The waits of the method that is called at `index`, if its source is here.
    fn follow<'v>(
        &self,
        index: usize,
        region: &Range<usize>,
        visit: Visit<'v>,
        guarded: impl Fn() -> Visit<'v>,
    ) -> Option<Vec<Wait>> {
        let (list, name) = (&self.tokens.list, self.tokens.list[index].text);
        visit.deeper()?;
        let enter = |file: &File, methods: Vec<&Method>| {
            let given = self
                .tokens
                .matches(index + 1, &["("])
                .then(|| self.tokens.arguments(index + 1));
            let callees = file.overloads(methods, given.as_deref());
            let &[callee] = &callees[..] else {
                // Only the types would tell them apart.
                let visit = guarded().deeper()?;
                let mut waits = callees
                    .iter()
                    .flat_map(|own| file.waits_in(own.body.clone(), visit));
                let unknown = Wait::unknown(
                    visit.moment,
                    "it depends on the overload",
                    self.span(index..index + 1),
                );
                return waits.next().map(|_| vec![unknown]);
            };
            let takes_numbers = file.mentions(&callee.parameters, &NUMBER_TYPES);
            let pairs = file
                .parameters(callee)
                .into_iter()
                .zip(given.into_iter().flatten().filter(|_| takes_numbers));
            let arguments: Vec<_> = pairs
                .filter_map(|(own, given)| {
                    Some((file.span(own..own + 1), self.number(given, visit, 0)?))
                })
                .collect();
            Some(file.waits_in(
                callee.body.clone(),
                Visit {
                    arguments: &arguments,
                    ..guarded().deeper()?
                },
            ))
        };
        let Some(receiver) = self
            .receiver(index)
            .map(|at| &list[at])
            .filter(|own| !own.is("this"))
        else {
            let is_here = |own: &Method| region.contains(&own.name) || own.body.contains(&index);
            let all: Vec<&Method> = self
                .methods
                .iter()
                .filter(|own| self.name(own) == name && !is_here(own))
                .collect();
            let is_in_scope = |own: &&Method| {
                list[own.name]
                    .within
                    .is_none_or(|open| self.tokens.inside(open).contains(&index))
            };
            let near: Vec<&Method> = all.iter().copied().filter(is_in_scope).collect();
            return enter(self, if near.is_empty() { all } else { near });
        };
        let class = Some(receiver.text).filter(|_| receiver.kind == Kind::Name)?;
        self.in_class(
            self.type_of(class).unwrap_or(class),
            visit,
            |file, methods| {
                // Spring's proxy runs another bean's `@Async` method on a pool.
                let is_it =
                    |own: &&Method| file.name(own) == name && !file.mentions(&own.head, &["Async"]);
                enter(file, methods.iter().filter(is_it).collect())
            },
        )
    }

    /// Those that take so many arguments. A method reference gives none, and prefers a method that takes none.
    fn overloads<'m>(
        &self,
        mut methods: Vec<&'m Method>,
        given: Option<&[Range<usize>]>,
    ) -> Vec<&'m Method> {
        let fits = |method: &&Method| self.parameters(method).len() == given.map_or(0, <[_]>::len);
        let is_flexible = |method: &&Method| {
            given.is_none()
                || self.is_kotlin
                || method
                    .parameters
                    .clone()
                    .any(|at| self.tokens.matches(at, &[".", "."]))
        };
        if methods.iter().any(fits) {
            methods.retain(fits)
        } else {
            methods.retain(is_flexible)
        }
        methods
    }

    pub(super) fn seconds(
        &self,
        amount: Range<usize>,
        unit: f64,
        at: Span,
        visit: Visit,
    ) -> Fact<f64> {
        let seconds = self
            .number(amount, visit, 0)
            .map(|amount| (amount * unit * 1e6).round() / 1e6);
        seconds.map_or(
            Fact::unknown("its length is not a constant", Some(at)),
            |seconds| Fact::stated(seconds, at),
        )
    }

    /// `start` is where the code around the call begins.
    fn wait(&self, index: usize, start: usize, visit: Visit) -> Option<Wait> {
        let (tokens, list) = (&self.tokens, &self.tokens.list);
        let close = list.get(index + 1).filter(|open| open.is("("))?.partner;
        let (receiver_at, arguments) = (self.receiver(index), tokens.arguments(index + 1));
        let receiver = receiver_at.map(|at| list[at].text);
        let at = self.span(
            receiver_at
                .filter(|&at| list[at].kind == Kind::Name)
                .unwrap_or(index)..close + 1,
        );
        let unit_of = |argument: &Range<usize>| unit(list[argument.end - 1].text);
        let lasting = |amount: &Range<usize>, unit: Option<f64>| match unit {
            Some(unit) => self.seconds(amount.clone(), unit, at, visit),
            None => Fact::unknown("its unit is not a constant", Some(at)),
        };
        let forever = Fact::stated(f64::INFINITY, at);
        let (kind, seconds) = match (list[index].text, &arguments[..]) {
            ("exit", [_])
                if receiver == Some("System")
                    || tokens.matches(index.checked_sub(4)?, &["getRuntime"]) =>
            {
                (WaitKind::Exit, forever)
            }
            ("exitProcess", [_]) => (WaitKind::Exit, forever),
            ("sleep" | "sleepUninterruptibly", [amount, named]) if receiver != Some("Thread") => {
                (WaitKind::Sleep, lasting(amount, Some(unit_of(named)?)))
            }
            ("sleep", [amount, ..])
                if let Some(receiver) = receiver.filter(|own| *own != "this") =>
            {
                let is_variable = receiver.to_ascii_lowercase().ends_with("unit");
                (
                    WaitKind::Sleep,
                    lasting(amount, unit(receiver).or((!is_variable).then_some(1e-3))),
                )
            }
            ("delay", [amount]) if receiver.is_none() && self.is_kotlin => {
                (WaitKind::Sleep, lasting(amount, Some(1e-3)))
            }
            ("awaitTermination" | "await" | "tryAcquire" | "get" | "atMost", [amount, named]) => {
                (WaitKind::Limited, lasting(amount, Some(unit_of(named)?)))
            }
            ("atMost" | "withTimeout" | "withTimeoutOrNull", [amount])
                if receiver.is_some() == list[index].is("atMost") =>
            {
                (WaitKind::Limited, lasting(amount, Some(1e-3)))
            }
            ("join", [amount]) => (
                WaitKind::Limited,
                Some(lasting(amount, Some(1e-3))).filter(|own| own.get().is_some())?,
            ),
            // Awaitility's `await()` only starts a chain.
            ("await", []) if tokens.matches(close + 1, &["."]) => return None,
            ("get", []) if !self.is_pending_future(receiver_at?, start) => return None,
            // Reactor's, which ends a chain.
            ("block" | "blockLast", []) if receiver != Some(")") => return None,
            (
                "awaitTermination" | "await" | "join" | "cancelAndJoin" | "get" | "block"
                | "blockLast",
                [],
            ) if receiver.is_some() => {
                let is_timeout =
                    |&at: &usize| list[at].is("orTimeout") || list[at].is("completeOnTimeout");
                match (start..index)
                    .rfind(is_timeout)
                    .map(|at| tokens.arguments(at + 1))
                    .as_deref()
                {
                    Some([.., amount, named]) => {
                        (WaitKind::Limited, lasting(amount, unit_of(named)))
                    }
                    _ => (WaitKind::Unlimited, forever),
                }
            }
            _ => return None,
        };
        let is_endless = kind == WaitKind::Limited && seconds.value() == Some(f64::INFINITY);
        let kind = if is_endless {
            WaitKind::Unlimited
        } else {
            kind
        };
        Some(Wait {
            moment: visit.moment,
            kind,
            is_proven: true,
            condition: None,
            seconds,
            at,
        })
    }

    fn is_pending_future(&self, receiver: usize, start: usize) -> bool {
        let (list, name) = (&self.tokens.list, self.tokens.list[receiver].text);
        let is_future = match name {
            ")" => ["submit", "runAsync", "supplyAsync", "allOf", "orTimeout"]
                .contains(&list[list[receiver].partner.saturating_sub(1)].text),
            _ => self
                .type_of(name)
                .map_or(name == "future", |type_| type_.ends_with("Future")),
        };
        is_future && !self.mentions(&(start.min(receiver)..receiver), &SETTLERS)
    }
}

impl Wait {
    /// What is left of it under a guard.
    fn under(self, guard: Guard) -> Option<Self> {
        let (at, is_finite) = (
            self.at,
            matches!(self.kind, WaitKind::Sleep | WaitKind::Limited),
        );
        match guard {
            Guard::OtherThread => None,
            Guard::Timeout if self.kind != WaitKind::Exit => None,
            Guard::EndlessLoop if is_finite => Some(Self {
                kind: WaitKind::Unlimited,
                seconds: Fact::stated(f64::INFINITY, at),
                ..self
            }),
            Guard::Loop if is_finite => Some(Self::unknown(self.moment, "it is in a loop", at)),
            _ => Some(self.only_if(guard != Guard::Always)),
        }
    }
}
