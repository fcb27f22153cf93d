//! The place that one goroutine has reached in its actions.

use crate::runtime::go::plan::{Action, Arm, Trigger, any_among};
use crate::source::Span;

/// The number of rounds after which a loop is taken to go on for ever with nothing new.
const ROUND_LIMIT: usize = 3;

/// One goroutine of a run. The default one has returned.
#[derive(Default)]
pub(super) struct Goroutine<'p> {
    /// The blocks that it is in, outermost first.
    frames: Vec<Frame<'p>>,
    /// Whether it runs `main`, so that the process ends with it.
    pub is_main: bool,
    /// The last serving call that it has come out of.
    pub served_at: Option<Span>,
    /// Whether it was already at its present wait when the signal came.
    pub is_waiting_since_start: bool,
}

/// A block that a goroutine is in, and the actions of it that are still to come.
struct Frame<'p> {
    remaining: &'p [Action],
    kind: FrameKind<'p>,
}

/// What a block is, which says what happens at its end.
enum FrameKind<'p> {
    Function { deferred: Vec<&'p [Action]> },
    Loop { body: &'p [Action], rounds: usize },
    Arm,
}

impl<'p> Goroutine<'p> {
    /// A goroutine that is about to do the first of its actions.
    pub(super) fn new(actions: &'p [Action]) -> Self {
        let mut goroutine = Self::default();
        goroutine.enter_function(actions);
        goroutine
    }

    /// The goroutine that is about to run `main`.
    pub(super) fn of_main(actions: &'p [Action]) -> Self {
        Self {
            is_main: true,
            ..Self::new(actions)
        }
    }

    /// Whether it is within a loop, also by way of the calls that it is in.
    pub(super) fn is_in_loop(&self) -> bool {
        let mut frames = self.frames.iter();
        frames.any(|frame| matches!(frame.kind, FrameKind::Loop { .. }))
    }

    /// Whether the end of the process, or of a server, may have to wait for it.
    pub(super) fn can_hold_up_the_process(&self) -> bool {
        self.is_main
            || self.has_ahead(&mut |action| {
                matches!(
                    action,
                    Action::Send(_)
                        | Action::Release(_)
                        | Action::ReleaseIfSignalled(_)
                        | Action::Select { .. }
                        | Action::Done(_)
                        | Action::Drain { .. }
                        | Action::Close { .. }
                        | Action::Exit(_)
                        | Action::MayExit(_)
                )
            })
    }

    /// The action that it does next. There is none if it has returned, or loops for ever.
    pub(super) fn next_action(&mut self) -> Option<&'p Action> {
        loop {
            let frame = self.frames.last_mut()?;
            if let Some(action) = frame.remaining.first() {
                return Some(action);
            }

            match &mut frame.kind {
                FrameKind::Function { deferred } if !deferred.is_empty() => {
                    frame.remaining = deferred.pop()?;
                }
                FrameKind::Loop { rounds, .. } if *rounds >= ROUND_LIMIT => return None,
                FrameKind::Loop { body, rounds } => {
                    *rounds += 1;
                    frame.remaining = body;
                }
                FrameKind::Function { .. } | FrameKind::Arm => {
                    self.frames.pop();
                }
            }
        }
    }

    /// The wait that it is at, if something untraced may end that, and a drain follows.
    pub(super) fn untraced_wait_before_drain(&mut self) -> Option<Span> {
        let Action::Select { arms, at } = self.next_action()? else {
            return None;
        };
        let is_untraced = arms.iter().any(|arm| arm.trigger == Trigger::Untraced);
        let drains = self.has_ahead(&mut |action| matches!(action, Action::Drain { .. }));
        (is_untraced && drains).then_some(*at)
    }

    /// Whether it has come to its end.
    pub(super) fn has_returned(&self) -> bool {
        self.frames.is_empty()
    }

    /// Moves past its next action, and goes wherever that leads.
    pub(super) fn pass(&mut self, action: &'p Action) {
        self.skip_one();
        let is_function = |kind: &FrameKind| matches!(kind, FrameKind::Function { .. });
        let is_loop = |kind: &FrameKind| matches!(kind, FrameKind::Loop { .. });

        match action {
            Action::Call(actions) => self.enter_function(actions),
            Action::Loop(body) => self.enter(body, FrameKind::Loop { body, rounds: 1 }),
            Action::Defer(actions) => self.defer(actions),
            Action::Return => self.finish_innermost(is_function),
            Action::Continue => self.finish_innermost(is_loop),
            Action::Break => {
                self.finish_innermost(is_loop);
                self.frames.pop();
            }
            _ => {}
        }
    }

    /// Moves past a `select`, into one of its arms.
    pub(super) fn enter_arm(&mut self, arm: &'p Arm) {
        self.skip_one();
        self.enter(&arm.actions, FrameKind::Arm);
    }

    /// Moves past the wait or the endless loop that it is stuck in, if it is in one.
    pub(super) fn skip_wait(&mut self) {
        match self.next_action() {
            Some(Action::Select { .. } | Action::Wait { .. } | Action::AwaitReceiver(_)) => {
                self.skip_one()
            }
            Some(_) => {}
            None => {
                self.frames.pop();
            }
        }
    }

    /// Whether a test holds for any action that it may yet do.
    pub(super) fn has_ahead(&self, test: &mut dyn FnMut(&Action) -> bool) -> bool {
        self.frames.iter().any(|frame| {
            let later = match &frame.kind {
                FrameKind::Function { deferred } => deferred.as_slice(),
                FrameKind::Loop { body, .. } => std::slice::from_ref(body),
                FrameKind::Arm => &[],
            };
            any_among(frame.remaining, test) || later.iter().any(|later| any_among(later, test))
        })
    }

    /// Moves past its next action, without going into it.
    fn skip_one(&mut self) {
        self.is_waiting_since_start = false;
        if let Some(frame) = self.frames.last_mut() {
            frame.remaining = frame.remaining.get(1..).unwrap_or_default();
        }
    }

    /// Goes into a block.
    fn enter(&mut self, remaining: &'p [Action], kind: FrameKind<'p>) {
        self.frames.push(Frame { remaining, kind });
    }

    /// Goes into the body of a function.
    fn enter_function(&mut self, actions: &'p [Action]) {
        let deferred = Vec::new();
        self.enter(actions, FrameKind::Function { deferred });
    }

    /// Adds to what is done at the end of the innermost function.
    fn defer(&mut self, actions: &'p [Action]) {
        for frame in self.frames.iter_mut().rev() {
            if let FrameKind::Function { deferred } = &mut frame.kind {
                deferred.push(actions);
                return;
            }
        }
    }

    /// Goes to the end of the innermost block of a kind.
    fn finish_innermost(&mut self, is_wanted: impl Fn(&FrameKind) -> bool) {
        while let Some(frame) = self.frames.last_mut() {
            if is_wanted(&frame.kind) {
                frame.remaining = &[];
                return;
            }
            self.frames.pop();
        }
    }
}
