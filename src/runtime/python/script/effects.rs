//! What a signal handler does, step by step.

use crate::runtime::python::code::Site;
use crate::scan::{Kind, Role};
use crate::source::only_one;

/// How many of the app's own functions are followed, one inside another.
const CALL_DEPTH: usize = 3;

/// How many steps a handler may have. Functions that call each other could otherwise multiply them.
const EFFECT_LIMIT: usize = 100;

/// The calls that only write a message, or only schedule the call that they are given.
const HARMLESS_CALLS: [&str; 12] = [
    "print",
    "debug",
    "info",
    "warn",
    "warning",
    "error",
    "critical",
    "format",
    "flush",
    "Signals",
    "create_task",
    "ensure_future",
];

/// One step of a handler, and the code that takes it.
#[derive(Clone, Copy)]
pub(super) struct Effect<'a> {
    pub kind: EffectKind,
    pub site: Site<'a>,
    /// Whether it is taken each time that the handler runs.
    pub is_certain: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EffectKind {
    Sleep,
    /// It ends the process, or the function that keeps the process alive.
    Exit,
    /// Any other call, or an assignment.
    Other,
}

/// How the walk has come to some code.
#[derive(Clone, Copy)]
struct Route {
    /// How many more of the app's functions may be entered.
    calls_left: usize,
    /// Whether the code runs each time that the handler does.
    is_certain: bool,
}

impl Route {
    const TO_HANDLER: Self = Self {
        calls_left: CALL_DEPTH,
        is_certain: true,
    };

    /// The route into a function that is called here, unless that is too deep.
    fn deeper(self) -> Option<Self> {
        let calls_left = self.calls_left.checked_sub(1)?;
        Some(Self { calls_left, ..self })
    }
}

/// Lists the steps of the handler that a call registers. Gives `None` if its code cannot be found.
pub(super) fn of_registration(registration: Site) -> Option<Vec<Effect>> {
    let handler = registration.argument(1, "handler")?;
    let mut list = EffectList::default();

    if handler.refers_to(&["signal.SIG_IGN"]) {
        return Some(list.effects);
    }
    if handler.node.is(Kind::Lambda) {
        list.add_code(handler, 0, Route::TO_HANDLER);
    } else if let Some(function) = own_function(handler) {
        list.add_code(function, 0, Route::TO_HANDLER);
    } else {
        list.add_code_after_event(handler, Route::TO_HANDLER)?;
    }
    (list.effects.len() < EFFECT_LIMIT).then_some(list.effects)
}

/// Lists the steps of the app's own functions that a call is given, as in `Thread(target=stop)`.
pub(super) fn of_callbacks(call: Site) -> Vec<Effect> {
    let mut list = EffectList::default();
    for argument in call.node.arguments() {
        let value = match argument.kind() {
            Kind::NamedArgument => argument.part(Role::Value).unwrap_or(argument),
            _ => argument,
        };
        if let Some(function) = own_function(call.at(value)) {
            list.add_code(function, 0, Route::TO_HANDLER);
        }
    }
    list.effects
}

#[derive(Default)]
struct EffectList<'a> {
    effects: Vec<Effect<'a>>,
}

impl<'a> EffectList<'a> {
    /// Adds the steps that a function, a lambda or a file takes from an offset on.
    fn add_code(&mut self, scope: Site<'a>, from: usize, route: Route) {
        let nodes = scope.node.body().walk().map(|node| scope.at(node));
        let mut steps: Vec<Site> = nodes
            .filter(|step| step.node.start() >= from && step.scope().node == scope.node)
            .filter(|step| {
                matches!(
                    step.node.kind(),
                    Kind::Call | Kind::Throw | Kind::Assignment
                )
            })
            .collect();
        // A call runs after its receiver and its arguments, and so in the order of their ends.
        steps.sort_by_key(|step| step.node.end());

        for step in steps {
            let is_taken = step.is_taken();
            if is_taken != Some(false) && self.effects.len() < EFFECT_LIMIT {
                let is_certain = route.is_certain && is_taken == Some(true);
                self.add_step(
                    step,
                    Route {
                        is_certain,
                        ..route
                    },
                );
            }
        }
    }

    fn add_step(&mut self, site: Site<'a>, route: Route) {
        let kind = match site.node.kind() {
            Kind::Throw => EffectKind::Exit,
            Kind::Call if is_exit(site) => EffectKind::Exit,
            Kind::Call if site.refers_to(&["time.sleep", "asyncio.sleep"]) => EffectKind::Sleep,
            Kind::Call if is_harmless(site) => return,
            Kind::Call if let Some(inside) = route.deeper() => {
                if let Some(function) = own_function(site) {
                    return self.add_code(function, 0, inside);
                }
                if self.add_code_after_event(site, inside).is_some() {
                    return;
                }
                EffectKind::Other
            }
            _ => EffectKind::Other,
        };
        self.effects.push(Effect {
            kind,
            site,
            is_certain: route.is_certain,
        });
    }

    /// For `EVENT.set`, adds the steps that follow `EVENT.wait()`. Gives `None` for anything else.
    fn add_code_after_event(&mut self, set: Site<'a>, route: Route) -> Option<()> {
        let event = set.part(Role::Receiver)?;
        let is_event = event
            .construction()?
            .refers_to(&["threading.Event", "asyncio.Event"]);
        if set.node.name() != "set" || !is_event {
            return None;
        }

        let waits = set.at(set.node.file()).all(Kind::Call).filter(|call| {
            let receiver = call.node.receiver().map(|receiver| receiver.text());
            call.node.name() == "wait" && receiver == Some(event.node.text())
        });
        let wait = only_one(waits)?;
        // A wait with a timeout is a pause in a loop, and not the end of the app's work.
        if wait.node.arguments().next().is_some() {
            return None;
        }

        self.add_code(wait.scope(), wait.node.end(), route);
        self.effects.push(Effect {
            kind: EffectKind::Exit,
            site: wait,
            is_certain: false,
        });
        Some(())
    }
}

fn own_function(site: Site) -> Option<Site> {
    let definition = site.definition()?;
    matches!(definition.node.kind(), Kind::Function | Kind::Lambda).then_some(definition)
}

fn is_exit(call: Site) -> bool {
    let is_builtin = call.node.receiver().is_none() && matches!(call.node.name(), "exit" | "quit");
    is_builtin || call.refers_to(&["sys.exit", "os._exit"])
}

/// Whether a call has no bearing on the shutdown. That includes making the exception of a `raise`.
fn is_harmless(call: Site) -> bool {
    let is_raised = call.node.parent().is_some_and(|node| node.is(Kind::Throw));
    is_raised || HARMLESS_CALLS.contains(&call.node.name())
}
