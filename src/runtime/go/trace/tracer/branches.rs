//! Walks `if`, `switch` and `select`.
//!
//! Where a condition is not settled, the plan takes the branch that does most for the server, as if
//! every feature were switched on. What the other branches might do is kept as a doubt.

use super::Tracer;
use super::statements::Flow;
use crate::runtime::go::plan::{
    Action, Arm, OpenQuestion, Port, ServerId, Trigger, any_among, collect_among,
};
use crate::runtime::go::trace::value::Value;
use crate::scan::{Kind, Node, Role};
use crate::source::{Fact, Span};

const UNSETTLED: &str = "a part of its shutdown depends on a condition";

/// The most that some actions do for a server.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Weight {
    Nothing,
    Something,
    Notifies,
    Serves,
    Drains,
}

/// Code that runs only if a condition holds, and that has been walked but is not in the plan yet.
pub(super) struct Branch {
    actions: Vec<Action>,
    flow: Flow,
}

impl<'a> Tracer<'a> {
    /// Walks the branch of an `if` that is taken, or both if its condition is not settled.
    pub(super) fn if_statement(&mut self, node: Node<'a>) -> Flow {
        self.statements(node);
        let condition = self.evaluate_part(node, Role::Condition).as_condition();
        let (then, otherwise) = (node.part(Role::Then), node.part(Role::Else));
        if let Value::Bool(holds) = condition {
            let taken = if holds { then } else { otherwise };
            return taken.map_or(Flow::Next, |body| self.statement(body));
        }

        let bodies = then.into_iter().chain(otherwise);
        let branches: Vec<Branch> = bodies
            .map(|body| self.branch(|tracer| tracer.statement(body)))
            .collect();

        // `if legacy { return serve() }` has two modes: its body, and the code that follows it.
        let has_two_modes = matches!(branches.as_slice(), [only] if only.leaves() && only.serves());
        if has_two_modes && self.modes.skips_body(node.span()) {
            return Flow::Next;
        }
        self.take_one_of(branches, node.span())
    }

    /// Walks the case of a `switch` that is taken, or all that may be.
    pub(super) fn switch(&mut self, node: Node<'a>) -> Flow {
        self.statements(node);
        let subject = node.part(Role::Value).map(|subject| self.evaluate(subject));
        if let Some(alias) = node.part(Role::Name) {
            let value = subject.unwrap_or(Value::Unknown);
            self.scopes.define(alias.text(), value);
        }

        // The default comes last wherever it is written.
        let mut cases: Vec<Node> = node.children().filter(|case| case.is(Kind::Case)).collect();
        cases.sort_by_key(|case| case.part(Role::Condition).is_none());

        let mut branches = Vec::new();
        for case in cases {
            let is_taken = self.case_matches(case, subject);
            if is_taken == Some(true) && branches.is_empty() {
                return self.case_body(case);
            }
            if is_taken != Some(false) {
                branches.push(self.branch(|tracer| tracer.case_body(case)));
            }
            if is_taken == Some(true) {
                break;
            }
        }
        self.take_one_of(branches, node.span())
    }

    /// Whether a case of a `switch` is taken, given that none before it was.
    fn case_matches(&mut self, case: Node<'a>, subject: Option<Value<'a>>) -> Option<bool> {
        let subject = subject.unwrap_or(Value::Bool(true));
        let is_default = case.part(Role::Condition).is_none();
        let mut matches = Some(is_default);
        for condition in case.parts(Role::Condition) {
            let value = self.evaluate(condition).as_condition();
            match self.is_equal(subject, value) {
                Some(true) => return Some(true),
                Some(false) => {}
                None => matches = None,
            }
        }
        matches
    }

    /// Walks the statements of a case, where a `break` leads to the code after the `switch`.
    fn case_body(&mut self, case: Node<'a>) -> Flow {
        match self.block(case) {
            Flow::EndsCase => Flow::Next,
            other => other,
        }
    }

    /// Adds a `select` with all its arms. Which one is taken is decided in the run.
    pub(super) fn select(&mut self, node: Node<'a>) -> Flow {
        self.frame.may_have_left = false;
        let outer = self.frame;
        let mut arms = Vec::new();
        for case in node.children().filter(|case| case.is(Kind::Case)) {
            // A loop that polls is as good as one that waits, so its `default` is left out.
            if case.part(Role::Condition).is_some() || !outer.is_in_endless_loop {
                arms.push(self.in_block(|tracer| tracer.select_arm(case)));
            }
            self.frame.is_uncertain = outer.is_uncertain;
            self.frame.is_in_select = outer.is_in_select;
        }

        let at = node.span();
        self.plan.push(Action::Select { arms, at });
        Flow::Next
    }

    /// Walks one case of a `select`. One that sends is taken to be ready, as a `default` is.
    fn select_arm(&mut self, case: Node<'a>) -> Arm {
        let operation = case.part(Role::Condition);
        let receive = operation.and_then(|node| node.part(Role::Right).or(Some(node)));
        let receive = receive.filter(|node| node.is(Kind::Unary) && node.operator() == "<-");

        let mut trigger = Trigger::Default;
        if let Some(receive) = receive {
            let channel = self.evaluate_part(receive, Role::Value);
            trigger = channel.as_trigger();
            if let Some(target) = operation.and_then(|node| node.part(Role::Left)) {
                self.scopes
                    .define(target.text(), self.heap.payload(channel));
            }
        }

        self.frame.is_uncertain = true;
        self.frame.is_in_select = true;
        let actions = self.capture(|tracer| {
            if let Some(send) = operation.filter(|node| node.is(Kind::Binary)) {
                tracer.send(send);
            }
            tracer.block(case);
        });
        Arm { trigger, actions }
    }

    /// Walks code that may not run.
    pub(super) fn branch(&mut self, walk: impl FnOnce(&mut Self) -> Flow) -> Branch {
        let outer = std::mem::replace(&mut self.frame.is_uncertain, true);
        let mut flow = Flow::Next;
        let actions = self.capture(|tracer| flow = walk(tracer));
        self.frame.is_uncertain = outer;
        Branch { actions, flow }
    }

    /// Adds to the plan one branch of the condition at `at`, and doubts about the others.
    pub(super) fn take_one_of(&mut self, mut branches: Vec<Branch>, at: Span) -> Flow {
        // Each mode gets a plan of its own, and this plan keeps just one of them.
        if start_different_servers(&branches) {
            branches.retain(Branch::is_mode);
            let mode = self.modes.take(at, branches.len());
            branches = vec![branches.swap_remove(mode)];
        }

        let taken = heaviest(&branches).map(|index| branches.swap_remove(index));
        for branch in &branches {
            self.pass_by(branch, at);
        }
        let Some(Branch { mut actions, flow }) = taken else {
            return Flow::Next;
        };
        if branches
            .iter()
            .any(|other| other.cuts_what_drains_in(&actions))
        {
            self.plan.guess(UNSETTLED, at);
        }

        match weight(&actions) {
            Weight::Nothing | Weight::Drains | Weight::Notifies => {}
            Weight::Serves => self.plan.may_wait(UNSETTLED, at),
            Weight::Something => {
                if weaken(&mut actions, at) {
                    self.plan.may_wait(UNSETTLED, at);
                    self.plan.push(Action::MayExit(at));
                }
            }
        }
        self.plan.actions_mut().append(&mut actions);
        flow
    }

    /// Records what a branch that is not taken might have done.
    fn pass_by(&mut self, branch: &Branch, at: Span) {
        self.frame.may_have_left |= branch.flow == Flow::Leaves;
        if let Some(exit) = exit_among(&branch.actions) {
            self.plan.push(Action::MayExit(exit));
        }
        let waits = any_among(&branch.actions, &mut |action| {
            matches!(action, Action::Select { .. } | Action::Wait { .. })
        });
        if waits {
            self.plan.may_wait(UNSETTLED, at);
        }
    }
}

impl Branch {
    /// Whether it receives from a channel that is known, and does not leave that to a goroutine.
    pub(super) fn receives(&self) -> bool {
        let is_known = |arm: &Arm| matches!(arm.trigger, Trigger::Event(_));
        let mut actions = self.actions.iter();
        actions.any(|action| {
            match action {
            Action::Spawn(_) => false,
            _ => action.contains(&mut |inner| {
                matches!(inner, Action::Select { arms, .. } if arms.iter().any(is_known))
            }),
        }
        })
    }

    /// Whether it never gets to the code after its condition.
    fn leaves(&self) -> bool {
        self.flow != Flow::Next || exit_among(&self.actions).is_some()
    }

    /// Whether it closes a server with no drain, where some other actions drain that server.
    fn cuts_what_drains_in(&self, other: &[Action]) -> bool {
        let drained = collect_among(other, |action| match action {
            Action::Drain { server, .. } => Some(*server),
            _ => None,
        });
        let closes_one = any_among(
            &self.actions,
            &mut |action| matches!(action, Action::Close { server, .. } if drained.contains(server)),
        );
        closes_one && weight(&self.actions) != Weight::Drains
    }

    /// Whether it counts as a mode. A branch that does nothing of note only deals with an error, or
    /// leaves a feature off.
    fn is_mode(&self) -> bool {
        let does_something = !self.leaves() && weight(&self.actions) > Weight::Nothing;
        does_something || self.serves()
    }

    /// Whether it starts a server that is not on a side port.
    fn serves(&self) -> bool {
        !self.servers().is_empty()
    }

    /// The servers that it starts, but for those on side ports.
    fn servers(&self) -> Vec<ServerId> {
        collect_among(&self.actions, |action| match action {
            Action::Serve(serving) if serving.port != Port::Side => Some(serving.server),
            _ => None,
        })
    }
}

/// Whether the modes among some branches differ in the servers that they start.
fn start_different_servers(branches: &[Branch]) -> bool {
    let modes = branches.iter().filter(|branch| branch.is_mode());
    let mut served = modes.map(Branch::servers);
    let Some(first) = served.next() else {
        return false;
    };
    served.any(|other| other != first)
}

/// The index of the branch that does most for a server. One that leaves without serving or draining
/// does not count, since it deals with an error or with another task.
fn heaviest(branches: &[Branch]) -> Option<usize> {
    let (index, _) = branches
        .iter()
        .enumerate()
        .filter(|(_, branch)| !branch.leaves() || weight(&branch.actions) >= Weight::Serves)
        .max_by_key(|(_, branch)| (branch.serves(), weight(&branch.actions)))?;
    Some(index)
}

/// The call with which some actions surely end the process.
fn exit_among(actions: &[Action]) -> Option<Span> {
    actions.iter().find_map(|action| match action {
        Action::Exit(at) => Some(*at),
        Action::Call(inner) => exit_among(inner),
        _ => None,
    })
}

/// The most that any of some actions does for a server.
pub(super) fn weight(actions: &[Action]) -> Weight {
    let weights = collect_among(actions, |action| match action {
        Action::Drain { .. } => Some(Weight::Drains),
        Action::Serve(_) => Some(Weight::Serves),
        Action::Notify { .. } => Some(Weight::Notifies),
        Action::Return | Action::Break | Action::Continue => None,
        _ => Some(Weight::Something),
    });
    weights.into_iter().max().unwrap_or(Weight::Nothing)
}

/// Turns what some actions do into what they may do. Returns whether any of them wakes another
/// goroutine, which may then end the process.
fn weaken(actions: &mut [Action], at: Span) -> bool {
    let mut wakes_another = false;
    for action in actions {
        match action {
            Action::Call(inner) | Action::Loop(inner) | Action::Defer(inner) => {
                wakes_another |= weaken(inner, at);
            }
            Action::StartTimer(timer) => {
                timer.seconds = Fact::unknown("it depends on a condition", timer.seconds.span());
            }
            Action::Close { .. } => *action = Action::Guess(OpenQuestion::new(UNSETTLED, at)),
            // What may or may not happen is taken not to at start-up.
            Action::Send(event) | Action::Release(event) => {
                *action = Action::ReleaseIfSignalled(*event);
                wakes_another = true;
            }
            _ => {}
        }
    }
    wakes_another
}
