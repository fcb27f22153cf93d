//! Finds the script that a shell in the chain runs, or the reason why that shell cannot start.

use super::Chain;
use crate::image::Program;
use crate::image::launch::{CannotStart, Process};
use crate::shell::shebang;
use crate::shell::{Invocation, Machine};
use crate::source::{Span, Text, paths};

impl Chain<'_> {
    /// Follows a shell that is started by name, as `sh -c COMMAND` or `bash FILE`.
    pub(super) fn follow_shell(&mut self, shell: &Process) {
        let invocation = Invocation::new(shell.arguments());
        let Some((script, script_arguments)) = invocation.operands.split_first() else {
            return self.record_unknown("it starts an interactive shell");
        };

        if let Some(failure) = self.start_failure(shell, script, &invocation) {
            self.launch.cannot_start = Some(failure);
        } else if invocation.inline {
            // The words after the string start at `$0`, which is the shell if there are none.
            let parameters = if script_arguments.is_empty() {
                shell.argv.get(..1).unwrap_or_default()
            } else {
                script_arguments
            };
            self.follow_script(shell, script, parameters, &invocation);
        } else if let Some(text) = self.files.read(&paths::join(&shell.directory, script)) {
            self.follow_script(shell, &text, invocation.operands, &invocation);
        } else if Program::of(paths::name(script)) == Program::Unknown
            && !self
                .files
                .is_generated_start_script(script, &shell.directory)
        {
            self.launch.has_unread_script = true;
            self.record_unknown(format!("`{script}` is not in these files"));
        } else {
            // The table of programs knows some scripts, such as `mvnw` and `catalina.sh`.
            self.follow(shell.exec(invocation.operands));
        }
    }

    /// Follows a text file that is started as a program, and so is run by its `#!` line.
    pub(super) fn follow_executable_script(&mut self, process: &Process, text: &Text) {
        // The chain is still followed, since the checkout that is built may well have LF.
        if text.starts_with("#!") && self.files.keeps_carriage_return(text) {
            let shebang = self.files.store.line(text.span.file, 1);
            self.launch.crlf_shebang.get_or_insert(shebang);
        }

        let mut argv = self.interpreter_of(text);
        argv.extend_from_slice(&process.argv);
        let interpreter = process.exec(&argv);

        if !Invocation::SHELLS.contains(&interpreter.name()) {
            self.record_app(interpreter);
        } else if let Some(failure) = self.missing_shell(&interpreter, text) {
            self.launch.cannot_start = Some(failure);
        } else {
            let invocation = Invocation {
                inline: false,
                ..Invocation::new(interpreter.arguments())
            };
            self.follow_script(&interpreter, text, &process.argv, &invocation);
        }
    }

    /// Returns the interpreter and the options on a script's `#!` line, or `sh` if it has none.
    fn interpreter_of(&self, script: &Text) -> Vec<Text> {
        let line_end = script.find('\n').unwrap_or(0);
        let at = self.files.store.locator(script).span(0..line_end);

        match shebang(script) {
            Some(words) => words.map(|word| Text::new(word, at)).collect(),
            None => vec![Text::new("sh", at)],
        }
    }

    /// Finds the reason why a shell does not get as far as starting the app. `script` is its first
    /// operand.
    fn start_failure(
        &self,
        shell: &Process,
        script: &Text,
        invocation: &Invocation,
    ) -> Option<CannotStart> {
        let almost_json = &self.files.image.almost_json;
        // Docker hands a malformed JSON array to the shell as its script, which then fails.
        if let Some(json) = almost_json.iter().find(|json| json.at == script.span) {
            return Some(CannotStart::AlmostJson(json.clone()));
        }

        self.missing_shell(shell, script)
            .or_else(|| split_script(invocation).map(CannotStart::SplitScript))
    }

    /// Returns the failure to start, if the image surely lacks the shell that is to run a script.
    fn missing_shell(&self, shell: &Process, script: &str) -> Option<CannotStart> {
        let executable = shell.argv.first()?;
        if self.files.has(executable, &shell.directory) != Some(false) {
            return None;
        }

        Some(CannotStart::NoShell {
            shell: executable.clone(),
            app: app_named_in(script).map(str::to_owned),
        })
    }
}

/// Finds a command that is split over the operands of `-c`, as in `sh -c java -jar app.jar`.
fn split_script(invocation: &Invocation) -> Option<Span> {
    let [script, .., last] = invocation.operands else {
        return None;
    };

    // Other programs may well be meant to run without arguments, but a runtime is not.
    let is_bare_runtime = !script.contains(' ')
        && matches!(
            Program::of(paths::name(script)),
            Program::Jvm | Program::Interpreter
        );
    if !invocation.inline || !is_bare_runtime {
        return None;
    }
    Some(script.span.to(last.span))
}

/// Returns the file name of the last server or runtime that a script names.
fn app_named_in(script: &str) -> Option<&str> {
    script
        .split_whitespace()
        .map(|word| paths::name(word.trim_matches(['"', '\''])))
        .rfind(|name| {
            matches!(
                Program::of(name),
                Program::Jvm | Program::JvmScript | Program::Server | Program::Interpreter
            )
        })
}
