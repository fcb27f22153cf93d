//! Evaluates commands that are joined by `;`, `&`, `&&`, `||` and `|`.

use super::Evaluator;
use crate::shell::flow::{Flow, Status};
use crate::shell::trace::Call;
use crate::syntax::shell::{Block, Form, Operator, Pipeline, Statement};

impl Evaluator<'_> {
    /// Runs statements in order, up to the first jump. The status is that of the last one.
    pub(super) fn run_block(&mut self, block: &Block) -> Flow {
        let Some((last, earlier)) = block.split_last() else {
            return Ok(Status::Success);
        };

        for statement in earlier {
            self.in_scope(|shell| {
                // In `{ a; b; } || c`, only the status of `b` decides whether `c` runs.
                shell.has_fallback = false;
                shell.run_statement(statement)
            })?;
        }
        self.run_statement(last)
    }

    /// Runs a statement, in a child process if it ends in `&`. Its last call then becomes `$!`.
    fn run_statement(&mut self, statement: &Statement) -> Flow {
        if !statement.background {
            return self.run_and_or_list(&statement.pipelines);
        }

        self.in_child_process(|shell| {
            shell.place.background = true;
            shell.has_fallback = false;
            shell.run_and_or_list(&statement.pipelines)
        });
        self.state.last_background_call = self.calls.len().checked_sub(1);

        // The shell does not wait for the job, so starting it always succeeds.
        Ok(Status::Success)
    }

    /// Runs pipelines that are joined by `&&` and `||`.
    fn run_and_or_list(&mut self, pipelines: &[Pipeline]) -> Flow {
        let mut status = Status::Success;
        let mut follows_test = false;

        for (index, pipeline) in pipelines.iter().enumerate() {
            let next = pipelines.get(index + 1);
            let first_call = self.calls.len();

            status = match (pipeline.operator, status) {
                (Some(Operator::And), Status::Failure) | (Some(Operator::Or), Status::Success) => {
                    continue;
                }
                (Some(Operator::Or), Status::Unknown) => {
                    self.run_maybe(|shell| shell.run_list_item(pipeline, next))?
                }
                // The author of `migrate && app` expects `migrate` to succeed, so `app` counts as
                // always run. The author of `[ -f x ] && app` expects either answer.
                (Some(Operator::And), Status::Unknown) if follows_test => {
                    self.run_maybe(|shell| shell.run_list_item(pipeline, next))?
                }
                _ => self.run_list_item(pipeline, next)?,
            };
            follows_test = !is_an_if(pipeline) && is_only_a_test(&self.calls[first_call..]);
        }
        Ok(status)
    }

    /// Runs one pipeline of an and-or list. If a `next` one follows, the operator between them
    /// tests its status, which exempts it from `set -e`.
    fn run_list_item(&mut self, pipeline: &Pipeline, next: Option<&Pipeline>) -> Flow {
        self.in_scope(|shell| {
            if let Some(next) = next {
                shell.place.tested = true;
                shell.has_fallback = next.operator == Some(Operator::Or);
            }
            shell.run_pipeline(pipeline)
        })
    }

    /// Runs commands that are joined by `|`. The status is that of the last one.
    fn run_pipeline(&mut self, pipeline: &Pipeline) -> Flow {
        if let [command] = pipeline.commands.as_slice() {
            return self.run_command(command);
        }

        let mut status = Status::Unknown;
        for (index, command) in pipeline.commands.iter().enumerate() {
            let is_last = index + 1 == pipeline.commands.len();
            status = self.in_child_process(|shell| {
                shell.place.piped = true;
                shell.has_fallback &= is_last;
                shell.run_command(command)
            });
        }
        Ok(status)
    }
}

/// Returns whether a pipeline is one `if`, which succeeds also where its condition does not hold.
fn is_an_if(pipeline: &Pipeline) -> bool {
    matches!(pipeline.commands.as_slice(), [command] if matches!(command.form, Form::If { .. }))
}

/// Returns whether a pipeline that made these calls may have done no more than test something, as
/// `[ -f x ]` and `grep -q` do. A builtin test makes no call at all, and a conditional call may not
/// have happened.
fn is_only_a_test(calls: &[Call]) -> bool {
    calls
        .iter()
        .all(|call| call.is_conditional() || call.program() == "grep")
}
