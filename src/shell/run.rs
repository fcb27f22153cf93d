//! Control flow. Where the files do not decide a condition, both ways are taken.

use std::ops::Range;
use std::rc::Rc;

use super::state::{Function, Source};
use super::{Call, Machine, Place, State, Trace};
use crate::source::{Span, Store, Text, UNKNOWN, paths};
use crate::syntax::shell::{self, Block, Command, Form, Pipeline, Statement};
use crate::syntax::words;

const STEP_LIMIT: usize = 20_000;
const DEPTH_LIMIT: usize = 100;

/// Success or failure, if known.
pub(super) type Status = Option<bool>;

/// Why the following commands do not run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Jump {
    Break,
    Continue,
    Return,
    Exit { failing: bool },
}

pub(super) type Flow = Result<Status, Jump>;

pub(super) struct Shell<'a> {
    pub store: &'a Store,
    pub machine: &'a dyn Machine,
    pub state: State,
    pub source: Rc<Source>,
    pub place: Place,
    /// How many functions, `eval`s and sourced files we are in.
    pub nesting: usize,
    calls: Vec<Call>,
    branches: Vec<usize>,
    has_fallback: bool,
    steps: usize,
    depth: usize,
    breaks: usize,
}

pub fn evaluate(store: &Store, machine: &dyn Machine, text: &Text, state: State) -> Trace {
    let script = shell::parse(text);
    let source = Rc::new(Source {
        text: text.clone(),
        locator: store.locator(text),
    });
    let (calls, branches, place) = (Vec::new(), vec![0], Place::default());
    let mut shell = Shell {
        store,
        machine,
        state,
        source,
        place,
        nesting: 0,
        calls,
        branches,
        has_fallback: false,
        steps: 0,
        depth: 0,
        breaks: 0,
    };
    shell.block(&script).ok();
    Trace {
        calls: shell.calls,
        script,
        branches: shell.branches,
    }
}

impl Shell<'_> {
    pub fn block(&mut self, block: &Block) -> Flow {
        let mut status = Some(true);
        for (index, statement) in block.iter().enumerate() {
            let decides = index + 1 == block.len() && !statement.background;
            status = self.with_fallback(self.has_fallback && decides, |shell| {
                shell.statement(statement)
            })?;
        }
        Ok(status)
    }

    fn with_fallback(&mut self, has_fallback: bool, run: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let outer = std::mem::replace(&mut self.has_fallback, has_fallback);
        let flow = run(self);
        self.has_fallback = outer;
        flow
    }

    /// Runs a function's body, or other text than the current script.
    pub fn nested(&mut self, block: &Block, source: Rc<Source>) -> Flow {
        self.steps += source.text.len() / 1000;
        let outer = std::mem::replace(&mut self.source, source);
        self.nesting += 1;
        let flow = self.block(block);
        (self.source, self.nesting) = (outer, self.nesting - 1);
        if flow == Err(Jump::Return) {
            Ok(None)
        } else {
            flow
        }
    }

    pub fn record(&mut self, argv: Vec<Text>, range: Range<usize>, says_exec: bool, state: State) {
        let (span, offset) = (
            self.span(&range),
            (self.nesting == 0).then_some(range.start),
        );
        self.calls.push(Call {
            argv,
            span,
            offset,
            says_exec,
            has_fallback: self.has_fallback,
            place: self.place,
            state,
        });
    }

    pub fn span(&self, range: &Range<usize>) -> Span {
        self.source.locator.span(range.clone())
    }

    fn placed(&mut self, place: Place, run: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let outer = std::mem::replace(&mut self.place, place);
        let flow = run(self);
        self.place = outer;
        flow
    }

    /// Runs in a process of its own, whose changes and exit do not reach this shell.
    fn forked(&mut self, place: Place, run: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let state = self.state.clone();
        let flow = self.placed(place, run);
        self.state = state;
        Ok(flow.unwrap_or(None))
    }

    fn statement(&mut self, statement: &Statement) -> Flow {
        if !statement.background {
            return self.chain(&statement.pipelines);
        }
        self.forked(
            Place {
                background: true,
                ..self.place
            },
            |shell| shell.chain(&statement.pipelines),
        )?;
        self.state.last_background = self.calls.len().checked_sub(1);
        Ok(Some(true))
    }

    fn chain(&mut self, pipelines: &[Pipeline]) -> Flow {
        let (mut status, mut after_test) = (Some(true), false);
        for (index, pipeline) in pipelines.iter().enumerate() {
            let place = Place {
                tested: self.place.tested || index + 1 < pipelines.len(),
                ..self.place
            };
            let has_fallback = match pipelines.get(index + 1) {
                Some(next) => next.runs_after == Some(false),
                None => self.has_fallback,
            };
            let run = |shell: &mut Self| {
                shell.with_fallback(has_fallback, |shell| {
                    shell.placed(place, |shell| shell.pipeline(pipeline))
                })
            };
            let calls = self.calls.len();
            status = match (pipeline.runs_after, status) {
                (Some(wanted), Some(actual)) if wanted != actual => continue,
                // In `step && step` success is the plan; a bare test asks a real question.
                (Some(wanted), None) if !wanted || after_test => {
                    self.either(2, |shell, way| if way == 0 { run(shell) } else { Ok(None) })?
                }
                _ => run(self)?,
            };
            after_test = self.calls[calls..]
                .iter()
                .all(|call| call.is_conditional() || call.program() == "grep");
        }
        Ok(status)
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Flow {
        if let [only] = &pipeline.commands[..] {
            return self.command(only);
        }
        let place = Place {
            piped: true,
            ..self.place
        };
        let mut status = None;
        for (index, command) in pipeline.commands.iter().enumerate() {
            let is_last = index + 1 == pipeline.commands.len();
            status = self.with_fallback(self.has_fallback && is_last, |shell| {
                shell.forked(place, |shell| shell.command(command))
            })?;
        }
        Ok(status)
    }

    /// Takes each of several ways from the same state, then joins those that go on.
    fn either(&mut self, ways: usize, run: impl Fn(&mut Self, usize) -> Flow) -> Flow {
        let start = self.state.clone();
        let (mut joined, mut jump, mut left_early) =
            (None::<State>, Jump::Exit { failing: true }, false);
        for way in 0..ways {
            self.state = State {
                branch: self.branch_off(start.branch),
                ..start.clone()
            };
            match (run(self, way), &mut joined) {
                (Ok(_), Some(joined)) => joined.merge(&self.state),
                (Ok(_), None) => joined = Some(self.state.clone()),
                (Err(Jump::Exit { failing: true }), _) => {}
                (Err(taken), _) => {
                    (jump, left_early) = (taken, left_early || matches!(taken, Jump::Exit { .. }))
                }
            }
        }
        let flow = if joined.is_some() {
            Ok(None)
        } else {
            Err(jump)
        };
        let branch = if left_early {
            self.branch_off(start.branch)
        } else {
            start.branch
        };
        self.state = State {
            branch,
            ..joined.unwrap_or(start)
        };
        flow
    }

    fn branch_off(&mut self, parent: usize) -> usize {
        self.branches.push(parent);
        self.branches.len() - 1
    }

    fn test(&mut self, condition: &Block) -> Flow {
        self.placed(
            Place {
                tested: true,
                ..self.place
            },
            |shell| shell.with_fallback(false, |shell| shell.block(condition)),
        )
    }

    fn command(&mut self, command: &Command) -> Flow {
        self.steps += 1;
        if self.steps > STEP_LIMIT || self.depth > DEPTH_LIMIT {
            self.opaque(command);
            return Err(Jump::Exit { failing: false });
        }
        self.depth += 1;
        let place = Place {
            redirected: self.place.redirected || command.redirected,
            ..self.place
        };
        let flow = self.placed(place, |shell| shell.form(command));
        self.depth -= 1;
        self.breaks += usize::from(matches!(flow, Err(Jump::Break | Jump::Return)));
        flow
    }

    fn opaque(&mut self, command: &Command) {
        let word = Text::new(UNKNOWN.to_string(), self.span(&command.range));
        self.record(vec![word], command.range.clone(), false, self.state.clone());
    }

    fn form(&mut self, command: &Command) -> Flow {
        match &command.form {
            Form::Simple { assignments, words } => self.simple(assignments, words),
            Form::Group(block) => self.block(block),
            Form::Subshell(block) => self.forked(
                Place {
                    subshell: true,
                    ..self.place
                },
                |shell| shell.block(block),
            ),
            Form::Not(block) => Ok(self.test(block)?.map(|success| !success)),
            Form::If {
                condition,
                then,
                otherwise,
            } => match self.test(condition)? {
                Some(holds) => self.block(if holds { then } else { otherwise }),
                None => self.either(2, |shell, way| shell.block([then, otherwise][way])),
            },
            Form::While {
                condition,
                until,
                body,
            } => self.placed(
                Place {
                    looped: true,
                    ..self.place
                },
                |shell| shell.repeat(condition, *until, body),
            ),
            Form::For {
                variable,
                values,
                body,
            } => self.iterate(variable, values.as_deref(), body),
            Form::Case { value, arms } => self.choose(value, arms),
            Form::Function { name, body } => {
                let function = Function {
                    name: self.source.slice(name).into(),
                    body: body.clone(),
                    source: self.source.clone(),
                };
                Rc::make_mut(&mut self.state.functions).push(function);
                Ok(Some(true))
            }
            Form::Opaque => {
                self.opaque(command);
                Ok(None)
            }
        }
    }

    /// One round of a loop: whether another may follow.
    fn round(&mut self, body: &Block) -> Result<bool, Jump> {
        match self.block(body) {
            Ok(_) | Err(Jump::Continue) => Ok(true),
            Err(Jump::Break) => Ok(false),
            Err(jump) => Err(jump),
        }
    }

    fn uncertain_round(&mut self, body: &Block) -> Flow {
        self.either(2, |shell, way| {
            if way == 0 {
                shell.round(body).map(|_| None)
            } else {
                Ok(None)
            }
        })
    }

    /// Only a loop that eats its arguments is followed round by round; any other is run once.
    fn repeat(&mut self, condition: &Block, until: bool, body: &Block) -> Flow {
        let mut settled = false;
        loop {
            let (arguments, breaks) = (self.state.arguments.len(), self.breaks);
            match self.test(condition)?.map(|holds| holds != until) {
                Some(true) if settled => return Err(Jump::Exit { failing: false }),
                Some(true)
                    if self.round(body)?
                        && (self.breaks == breaks || self.state.arguments.len() < arguments) => {}
                None if !settled => return self.uncertain_round(body),
                _ => return Ok(None),
            }
            settled = self.state.arguments.len() >= arguments;
        }
    }

    fn iterate(
        &mut self,
        variable: &Range<usize>,
        values: Option<&[Range<usize>]>,
        body: &Block,
    ) -> Flow {
        let name = self
            .source
            .locator
            .text(&self.source.text, variable.clone());
        let unknown = || vec![Text::new(UNKNOWN.to_string(), name.span)];
        for value in values.map_or_else(unknown, |values| self.fields(values)) {
            if value.is_known() && !value.contains(['*', '{']) {
                self.assign(name.clone(), value, false);
                if !self.round(body)? {
                    break;
                }
            } else {
                self.assign(
                    name.clone(),
                    Text::new(UNKNOWN.to_string(), value.span),
                    false,
                );
                self.placed(
                    Place {
                        looped: true,
                        ..self.place
                    },
                    |shell| shell.uncertain_round(body),
                )?;
            }
        }
        Ok(None)
    }

    fn choose(&mut self, value: &Range<usize>, arms: &[(Vec<Range<usize>>, Block)]) -> Flow {
        let expand = |range| words::expand(self.source.slice(range), &self.state);
        let (value, mut possible, nothing) = (expand(value), Vec::new(), Block::new());
        let mut sure = false;
        for (patterns, body) in arms {
            let patterns: Vec<String> = patterns.iter().map(expand).collect();
            let unclear = value.contains(UNKNOWN)
                || patterns
                    .iter()
                    .any(|pattern| pattern.contains([UNKNOWN, '[']));
            sure = patterns
                .iter()
                .any(|pattern| pattern == "*" || (!unclear && paths::wildcard(pattern, &value)));
            possible.extend((sure || unclear).then_some(body));
            if sure {
                break;
            }
        }
        possible.extend((!sure).then_some(&nothing));
        match possible[..] {
            [only] => self.block(only),
            _ => self.either(possible.len(), |shell, way| shell.block(possible[way])),
        }
    }
}
