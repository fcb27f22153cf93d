//! Writes a plan, one action at a time.

use rustc_hash::FxHashSet;

use super::value::Value;
use crate::runtime::go::plan::{
    Action, EventId, Gaps, Handler, OpenQuestion, OtherHandler, Plan, ServerId, Timer, TimerKind,
    Trigger,
};
use crate::runtime::go::servers::ServerKind;
use crate::source::{Fact, Phrase, Span};

/// The plan so far, with the events and servers that it names.
#[derive(Default)]
pub(super) struct PlanBuilder<'a> {
    /// Its `main` holds the actions of the innermost open block, until the last block is closed.
    plan: Plan,
    servers: Vec<Server<'a>>,
    /// The contexts that stand in for one whose origin is not known.
    untraced_contexts: FxHashSet<EventId>,
}

/// A server that the program has made, whether it serves or not.
#[derive(Clone, Copy)]
pub(super) struct Server<'a> {
    pub kind: &'static ServerKind,
    /// The expression that gives its address, as it is written.
    pub address: &'a str,
}

/// The actions of a block, set aside while one within it is open.
pub(super) struct OuterBlock(Vec<Action>);

impl<'a> PlanBuilder<'a> {
    /// The plan, which is complete once `main` has been walked.
    pub(super) fn so_far(&self) -> &Plan {
        &self.plan
    }

    /// Hands over the complete plan.
    pub(super) fn finish(self) -> Plan {
        self.plan
    }

    /// Adds an action to the open block.
    pub(super) fn push(&mut self, action: Action) {
        self.plan.main.push(action);
    }

    /// The actions of the open block, for a change other than one more at the end.
    pub(super) fn actions_mut(&mut self) -> &mut Vec<Action> {
        &mut self.plan.main
    }

    /// Opens a block, which takes all actions until it is closed.
    pub(super) fn open_block(&mut self) -> OuterBlock {
        OuterBlock(std::mem::take(&mut self.plan.main))
    }

    /// Goes back to the outer block, and returns the actions of the one that was open.
    pub(super) fn close_block(&mut self, outer: OuterBlock) -> Vec<Action> {
        std::mem::replace(&mut self.plan.main, outer.0)
    }

    /// Makes a channel, a wait group or a context with no parent.
    pub(super) fn new_event(&mut self) -> EventId {
        self.add_event(None)
    }

    /// Makes a context that ends when its parent does.
    pub(super) fn derive_context(&mut self, parent: Value) -> EventId {
        if let Value::Context(parent) = parent {
            return self.add_event(Some(parent));
        }
        let context = self.new_event();
        self.untraced_contexts.insert(context);
        context
    }

    /// Whether a context is derived from one whose origin is not known.
    pub(super) fn is_untraced(&self, context: EventId) -> bool {
        let root = self.plan.lineage(context).last();
        root.is_some_and(|root| self.untraced_contexts.contains(&root))
    }

    /// Adds a wait for one event.
    pub(super) fn receive(&mut self, event: EventId, at: Span) {
        self.push(Action::receive(Trigger::Event(event), at));
    }

    /// Starts a timer, and returns the new event with which it runs out.
    pub(super) fn new_timer(&mut self, kind: TimerKind, seconds: Fact<f64>) -> EventId {
        let event = self.new_event();
        self.start_timer(event, kind, seconds);
        event
    }

    /// Starts a timer for an event that exists already, such as a context.
    pub(super) fn start_timer(&mut self, event: EventId, kind: TimerKind, seconds: Fact<f64>) {
        self.push(Action::StartTimer(Timer {
            event,
            kind,
            seconds,
        }));
    }

    /// Installs a handler that cancels a context on the stop signal.
    pub(super) fn cancel_on_signal(&mut self, context: EventId, at: Span) {
        self.push(Action::Notify(Handler {
            event: context,
            is_context: true,
            at,
        }));
    }

    /// The handlers so far that are not for the stop signal.
    pub(super) fn other_handlers_mut(&mut self) -> &mut Vec<OtherHandler> {
        &mut self.plan.other_handlers
    }

    /// Makes a server, which does not serve yet.
    pub(super) fn new_server(&mut self, kind: &'static ServerKind) -> ServerId {
        self.servers.push(Server { kind, address: "" });
        ServerId(self.servers.len() - 1)
    }

    /// The number of servers that the program has made so far.
    pub(super) fn server_count(&self) -> usize {
        self.servers.len()
    }

    /// Puts the actions of a function that serves in place of those of `main`.
    pub(super) fn presume(&mut self, actions: Vec<Action>) {
        self.plan.main = actions;
        self.plan.is_presumed = true;
    }

    /// What is known about a server.
    pub(super) fn server(&self, server: ServerId) -> Option<Server<'a>> {
        self.servers.get(server.0).copied()
    }

    /// Records the expression that gives a server's address.
    pub(super) fn set_address(&mut self, server: ServerId, address: &'a str) {
        if let Some(server) = self.servers.get_mut(server.0) {
            server.address = address;
        }
    }

    /// Adds that the program may wait here for longer than the plan shows.
    pub(super) fn may_wait(&mut self, why: impl Into<Phrase>, at: Span) {
        self.push(Action::MayWait(OpenQuestion::new(why, at)));
    }

    /// Adds that the rest of the plan is only one of the things that the program may do.
    pub(super) fn guess(&mut self, why: impl Into<Phrase>, at: Span) {
        self.push(Action::Guess(OpenQuestion::new(why, at)));
    }

    /// Records that untraced code may handle the signal or stop a server. The first reason is kept.
    pub(super) fn hand_over(&mut self, why: impl Into<Phrase>, at: Span) {
        self.plan
            .gaps
            .handover
            .get_or_insert(OpenQuestion::new(why, at));
    }

    /// What the plan is known to lack.
    pub(super) fn gaps_mut(&mut self) -> &mut Gaps {
        &mut self.plan.gaps
    }

    fn add_event(&mut self, parent: Option<EventId>) -> EventId {
        self.plan.parents.push(parent);
        EventId(self.plan.parents.len() - 1)
    }
}
