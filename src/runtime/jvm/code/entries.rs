//! The code that runs at shutdown: listeners, destroy methods, JVM hooks and the waits of pools.

use std::cell::Cell;
use std::ops::Range;

use super::file::{Class, File, Method};
use super::guards::ONCE_GUARDS;
use super::number::unit;
use super::search::is_listed_for_spring;
use super::waits::Visit;
use super::{Moment, Wait, WaitKind};
use crate::syntax::contains;
use crate::syntax::tokens::Kind;

/// Calls that give a pool its wait, in milliseconds or as a `Duration`.
const POOL_WAITS: [&str; 3] = [
    "awaitTerminationPeriod",
    "setTaskTerminationTimeout",
    "taskTerminationTimeout",
];

impl File<'_> {
    pub(super) fn shutdown_waits(&self, body: &Range<usize>) -> Vec<Wait> {
        let steps = Cell::new(0);
        let visit = Visit::new(Moment::Teardown, &steps);
        let of_methods = self
            .methods
            .iter()
            .map(|method| self.method_waits(method, visit));
        let of_names = body
            .clone()
            .filter(|&index| index > 1 && self.tokens.list[index].kind == Kind::Name);
        let mut waits = Vec::new();
        for found in of_methods.chain(of_names.map(|index| self.registered_waits(index, visit))) {
            waits.extend(found);
            if visit.is_spent() {
                break;
            }
        }
        let is_optional = !waits.is_empty() && self.is_optional(body);
        let condition = is_optional.then(|| self.condition()).flatten();
        waits
            .into_iter()
            .map(|wait| Wait {
                condition: condition.clone(),
                ..wait.only_if(is_optional)
            })
            .collect()
    }

    /// Those of a method that Spring calls.
    fn method_waits(&self, method: &Method, visit: Visit) -> Vec<Wait> {
        let on_close = || {
            self.mentions(
                &(method.head.start..method.body.start),
                &["ContextClosedEvent"],
            )
        };
        let listens = self.name(method) == "onApplicationEvent"
            || self.mentions(&method.head, &["EventListener"]);
        let waits = if let Some(bean) = self.bean(method) {
            let destroyer = self.text_of(bean, &["destroyMethod"]);
            destroyer.map_or(Vec::new(), |name| {
                self.destroy_method(self.result(method), name, visit)
            })
        } else if listens && !self.mentions(&method.head, &["Async"]) {
            let part = if on_close() {
                Some((method.body.clone(), false))
            } else {
                self.close_branch(method)
            };
            let Some((part, is_conditional)) = part else {
                return Vec::new();
            };
            let is_conditional = is_conditional || self.mentions(&method.head, &["condition"]);
            self.listener(part, visit)
                .into_iter()
                .map(|wait| wait.only_if(is_conditional))
                .collect()
        } else if self.is_teardown(method) {
            let moment = if self.stops_first(method) {
                Moment::FirstPhase
            } else {
                visit.moment
            };
            self.waits_in(method.body.clone(), Visit { moment, ..visit })
        } else {
            return Vec::new();
        };
        let class = self.class_around(method.name).filter(|_| !waits.is_empty());
        let is_unsure = class.is_some_and(|class| !self.is_bean(&class));
        waits
            .into_iter()
            .map(|wait| wait.only_if(is_unsure))
            .collect()
    }

    fn listener(&self, body: Range<usize>, visit: Visit) -> Vec<Wait> {
        let moment = Moment::CloseListener {
            checks_context: self.mentions(&body, &ONCE_GUARDS),
        };
        self.waits_in(body, Visit { moment, ..visit })
    }

    /// What a listener for all events runs on close, and whether that has a further condition.
    fn close_branch(&self, method: &Method) -> Option<(Range<usize>, bool)> {
        let (tokens, list) = (&self.tokens, &self.tokens.list);
        let test = method
            .body
            .clone()
            .find(|&at| list[at].is("ContextClosedEvent"))?;
        let open = tokens
            .enclosing(test)
            .find(|&open| open > 0 && list[open - 1].is("if"))?;
        let has = |mark: &str| list[tokens.inside(open)].iter().any(|token| token.is(mark));
        let next = list[open].partner + 1;
        let arm = if tokens.matches(next, &["{"]) {
            tokens.inside(next)
        } else {
            tokens.statement(next)
        };
        let is_nested = list[open].within != Some(method.body.start - 1);
        let is_conditional = is_nested || has("&") || (has("!") && has("|"));
        match has("!") && tokens.matches(arm.start, &["return"]) {
            true => Some((
                arm.end.min(method.body.end)..method.body.end,
                is_conditional,
            )),
            false => (!list[open + 1].is("!") && !list[test - 2].is("!"))
                .then_some((arm, is_conditional)),
        }
    }

    fn is_teardown(&self, method: &Method) -> bool {
        let has_none = method.parameters.is_empty();
        match self.name(method) {
            _ if self.mentions(&method.head, &["PreDestroy"]) => true,
            "destroy" => has_none && self.implements(method, &["DisposableBean"]),
            "stop" if has_none => {
                self.implements(method, &["SmartLifecycle", "Lifecycle"])
                    && !self.has_callback(method)
            }
            "stop" => self.takes_callback(method) && self.implements(method, &["SmartLifecycle"]),
            // Most closeable classes are no beans, so only an annotated one counts.
            "close" => {
                has_none
                    && self.implements(method, &["AutoCloseable", "Closeable"])
                    && !self.implements(method, &["DisposableBean"])
                    && self.class_around(method.name).is_some_and(|class| {
                        self.tokens.list[method.name].within == Some(class.head.end)
                            && self.stereotype(&class).is_some()
                            && !self
                                .mentions(&class.head, &["Scope", "RequestScope", "SessionScope"])
                    })
            }
            _ => false,
        }
    }

    /// The default phase is the highest, and phases stop from the top.
    fn stops_first(&self, method: &Method) -> bool {
        let is_highest = |own: &Method| {
            self.mentions(&own.body, &["MAX_VALUE", "DEFAULT_PHASE"])
                && !own
                    .body
                    .clone()
                    .any(|at| self.tokens.list[at].is("-") || self.tokens.list[at].is("/"))
        };
        self.name(method) == "stop"
            && self.implements(method, &["SmartLifecycle"])
            && self
                .methods
                .iter()
                .filter(|own| self.name(own) == "getPhase")
                .all(is_highest)
    }

    fn takes_callback(&self, method: &Method) -> bool {
        self.name(method) == "stop" && self.mentions(&method.parameters, &["Runnable"])
    }

    /// Spring calls `stop(Runnable)` in place of `stop()`.
    fn has_callback(&self, stop: &Method) -> bool {
        let class = self.tokens.list[stop.name]
            .within
            .map_or(0..0, |open| self.tokens.inside(open));
        self.implements(stop, &["SmartLifecycle"])
            && self
                .methods_in(&class)
                .iter()
                .any(|own| self.takes_callback(own))
    }

    /// Whether it is annotated as one, or something that always applies names it.
    fn is_bean(&self, class: &Class) -> bool {
        let (list, name) = (&self.tokens.list, self.tokens.list[class.name].text);
        let is_used_here =
            |at: usize| !(class.head.start..class.body.end).contains(&at) || list[at - 1].is("new");
        let uses = |text: &str| {
            contains(text, name) && !contains(text, "@Conditional") && !contains(text, "@Profile")
        };
        match self.stereotype(class) {
            Some(_) => !self.mentions(&(class.head.start..class.name), &["Lazy", "Scope"]),
            None => {
                self.tokens.find(name).any(|at| at > 0 && is_used_here(at))
                    || self
                        .siblings
                        .iter()
                        .any(|&file| file != self.id && uses(self.store.text(file)))
                    || is_listed_for_spring(self.store, self.id, name)
            }
        }
    }

    fn destroy_method(&self, class: &str, name: &str, visit: Visit) -> Vec<Wait> {
        let waits = self.in_class(class, visit, |file, methods| {
            let method = methods
                .iter()
                .find(|own| file.name(own) == name && own.parameters.is_empty());
            // One that runs at teardown anyway is counted where it is declared.
            Some(
                file.waits_in(
                    method
                        .filter(|method| !file.is_teardown(method))?
                        .body
                        .clone(),
                    visit,
                ),
            )
        });
        waits.unwrap_or_default()
    }

    /// Those of what the name at `index` hands over to run at shutdown.
    fn registered_waits(&self, index: usize, visit: Visit) -> Vec<Wait> {
        let (list, name) = (&self.tokens.list, self.tokens.list[index].text);
        if name == "ContextClosedEvent" {
            return self.listener_lambda(index).map_or(Vec::new(), |body| {
                let is_conditional = self.is_conditional(index);
                self.listener(body, visit)
                    .into_iter()
                    .map(|wait| wait.only_if(is_conditional))
                    .collect()
            });
        }
        if !self.tokens.matches(index + 1, &["("]) {
            return Vec::new();
        }
        let (arguments, at) = (
            self.tokens.inside(index + 1),
            self.span(index..list[index + 1].partner + 1),
        );
        if name == "addShutdownHook" {
            let waits = self.runnable(
                arguments,
                Visit {
                    moment: Moment::Hook(at),
                    ..visit
                },
            );
            let is_conditional = self.is_conditional(index);
            return waits
                .into_iter()
                .map(|wait| wait.only_if(is_conditional))
                .collect();
        }
        let unit = name
            .strip_prefix("setAwaitTermination")
            .and_then(unit)
            .or(POOL_WAITS.contains(&name).then_some(1e-3));
        let wait = |unit| {
            let seconds = self.seconds(arguments.clone(), unit, at, visit);
            Wait {
                moment: Moment::Teardown,
                kind: WaitKind::Limited,
                is_proven: true,
                condition: None,
                seconds,
                at,
            }
        };
        let wait = unit
            .filter(|_| !arguments.is_empty() && visit.spend(1))
            .map(wait);
        wait.map_or(Vec::new(), |wait| {
            vec![wait; self.pools_made_at(index, visit)]
        })
    }

    /// A helper that several beans call makes a pool for each, and they are shut down in turn.
    fn pools_made_at(&self, index: usize, visit: Visit) -> usize {
        let Some(helper) = self
            .method_around(index)
            .filter(|method| self.bean(method).is_none())
        else {
            return 1;
        };
        let calls_it = |own: &&Method| {
            self.bean(own).is_some() && self.mentions(&own.body, &[self.name(helper)])
        };
        let is_only_one = self
            .methods
            .iter()
            .filter(|own| self.name(own) == self.name(helper))
            .count()
            == 1;
        self.methods
            .iter()
            .filter(calls_it)
            .take_while(|_| is_only_one && visit.spend(1))
            .count()
            .max(1)
    }

    /// The lambda that gets its type from this mention of the event.
    fn listener_lambda(&self, event: usize) -> Option<Range<usize>> {
        let (tokens, list) = (&self.tokens, &self.tokens.list);
        if self.is_arrow(event + 3) && list[event + 2].is(")") {
            return self.lambda(event..tokens.statement(event + 3).end);
        }
        if !tokens.matches(
            event - 2,
            &["ApplicationListener", "<", "ContextClosedEvent", ">"],
        ) {
            return None;
        }
        let next = self.methods_in(&(event..event + 3)).first();
        let returning = next.or_else(|| {
            self.method_around(event)
                .filter(|method| event < method.body.start)
        });
        let expression = match returning {
            Some(method) => self.bean(method).map(|_| method.body.clone())?,
            None if tokens.matches(event + 2, &[")"]) => tokens.statement(event + 3),
            None if tokens.matches(event + 3, &["="]) => tokens.statement(event + 4),
            None if self.is_kotlin && tokens.matches(event + 2, &["{"]) => {
                tokens.statement(event + 2)
            }
            None => return None,
        };
        // A class is found by its method, and a lambda whose type is said again by that.
        let is_said_again =
            returning.is_some() && self.mentions(&expression, &["ContextClosedEvent"]);
        (self.methods_in(&expression).is_empty() && !is_said_again)
            .then(|| self.lambda(expression))?
    }

    /// The body of the first lambda in an expression.
    fn lambda(&self, expression: Range<usize>) -> Option<Range<usize>> {
        let (tokens, mut all) = (&self.tokens, expression.into_iter());
        if self.is_kotlin {
            let body = tokens.inside(all.find(|&at| tokens.list[at].is("{"))?);
            let is_own_arrow =
                |at: &usize| self.is_arrow(*at) && tokens.list[*at].within == Some(body.start - 1);
            return Some(
                body.clone()
                    .take(5)
                    .find(is_own_arrow)
                    .map_or(body.start, |arrow| arrow + 2)..body.end,
            );
        }
        let start = all.find(|&at| self.is_arrow(at))? + 2;
        Some(if tokens.matches(start, &["{"]) {
            tokens.inside(start)
        } else {
            tokens.statement(start)
        })
    }

    /// A thread or its task may be written in place, held in a variable, made by a method, or be a class.
    fn runnable(&self, expression: Range<usize>, visit: Visit) -> Vec<Wait> {
        let (tokens, list) = (&self.tokens, &self.tokens.list);
        let run = |file: &File, methods: &[Method]| {
            Some(
                file.waits_in(
                    methods
                        .iter()
                        .find(|own| file.name(own) == "run")?
                        .body
                        .clone(),
                    visit,
                ),
            )
        };
        // A class inside a lambda is only a part of it.
        let first_arrow = expression
            .clone()
            .find(|&at| self.is_arrow(at))
            .unwrap_or(expression.end);
        let in_place = run(self, self.methods_in(&(expression.start..first_arrow)));
        if let Some(waits) =
            in_place.or_else(|| Some(self.waits_in(self.lambda(expression.clone())?, visit)))
        {
            return waits;
        }
        let named = |at: usize| {
            let (name, is_call) = (list[at].text, tokens.matches(at + 1, &["("]));
            if self.is_reference(at) {
                return Some(self.waits_in(at..at + 1, visit));
            }
            if list[at - 1].is(".")
                || tokens.matches(at + 1, &["."])
                || tokens.matches(at + 1, &[":"])
            {
                return None;
            }
            if name == "this" {
                return run(self, self.methods_in(&self.class_around(at)?.body));
            }
            let made = match is_call {
                true if name.starts_with(char::is_uppercase) => {
                    return self.in_class(name, visit, run);
                }
                true => self
                    .methods
                    .iter()
                    .find(|own| self.name(own) == name)
                    .map(|own| own.body.clone()),
                false => self
                    .assignments(name, Some(at))
                    .first()
                    .map(|(_, mark)| tokens.statement(mark + 1)),
            };
            match made.filter(|made| !made.contains(&at)) {
                Some(made) => Some(self.runnable(made, visit.deeper()?)),
                None => self.in_class(self.type_of(name)?, visit, run),
            }
        };
        let names = expression
            .filter(|&at| list[at].kind == Kind::Name)
            .take_while(|_| visit.spend(1));
        names
            .filter_map(named)
            .find(|waits| !waits.is_empty())
            .unwrap_or_default()
    }
}
