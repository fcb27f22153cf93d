//! Runs the user's own `kubectl`. No child outlives the value that started it.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use wait_timeout::ChildExt;

use super::Args;
use super::console::{self, TICK};
use super::problem::Problem;

const CALL_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Kubectl {
    scope: Vec<String>,
}

impl Kubectl {
    pub(super) fn new(args: &Args) -> Self {
        let mut scope = vec![format!("--context={}", args.context)];
        scope.extend(
            args.namespace()
                .map(|namespace| format!("--namespace={namespace}")),
        );
        Self { scope }
    }

    pub(super) fn get<T: DeserializeOwned>(&self, what: &[&str]) -> Result<T, Problem> {
        let (output, result) = self.call(&[&["get"], what, &["--output=json"]].concat())?;
        result?;
        serde_json::from_slice(&output).map_err(|error| Problem::Kubectl {
            verb: "get".into(),
            // The error's own text can quote the object, environment and all.
            message: format!(
                "its output is not the expected JSON (line {})",
                error.line()
            ),
        })
    }

    /// Only a plain "no" counts: some API proxies cannot answer the question at all.
    pub(super) fn forbids(&self, verb: &str, resource: &str) -> Result<bool, Problem> {
        Ok(self
            .call(&["auth", "can-i", verb, resource])?
            .0
            .starts_with(b"no"))
    }

    pub(super) fn restart(&self, resource: &str) -> Result<(), Problem> {
        self.call(&["rollout", "restart", resource])?.1
    }

    /// Starts a command that runs until it is dropped, and hands its output to `read` on a thread.
    pub(super) fn stream(
        &self,
        args: &[&str],
        read: impl FnOnce(BufReader<ChildStdout>) + Send + 'static,
    ) -> Result<Stream, Problem> {
        let mut process = self.spawn(args, Stdio::piped())?;
        let output = process
            .child
            .stdout
            .take()
            .ok_or_else(|| io::Error::other("kubectl has no output"))?;
        let reader = thread::Builder::new().spawn(|| read(BufReader::new(output)))?;
        Ok(Stream { process, reader })
    }

    /// Returns the output, and how the command ended.
    fn call(&self, args: &[&str]) -> Result<(Vec<u8>, Result<(), Problem>), Problem> {
        // Files, not pipes: a credential plugin that lingers would hold a pipe open.
        let mut output = tempfile::tempfile()?;
        let (started, interrupts) = (Instant::now(), console::interrupts());
        let mut process = self.spawn(args, output.try_clone()?.into())?;
        while process.child.wait_timeout(TICK)?.is_none() {
            if console::interrupts() > interrupts {
                return Err(Problem::Interrupted);
            }
            if started.elapsed() > CALL_TIMEOUT {
                return Err(process.problem(format!("no answer in {}s", CALL_TIMEOUT.as_secs())));
            }
        }
        Ok((read_back(&mut output)?, process.end()))
    }

    fn spawn(&self, args: &[&str], output: Stdio) -> Result<Process, Problem> {
        let errors = tempfile::tempfile()?;
        let mut command = Command::new("kubectl");
        command
            .args(&self.scope)
            .args(args)
            .stdin(Stdio::null())
            .stdout(output)
            .stderr(errors.try_clone()?);
        match command.spawn() {
            Ok(child) => Ok(Process {
                child,
                errors,
                verb: args.first().copied().unwrap_or_default().into(),
            }),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(Problem::KubectlMissing),
            Err(error) => Err(io::Error::other(format!("cannot run kubectl: {error}")).into()),
        }
    }
}

pub(super) struct Stream {
    process: Process,
    reader: JoinHandle<()>,
}

impl Stream {
    /// How it ended, once all of its output has been read.
    pub(super) fn ended(&mut self) -> Option<Result<(), Problem>> {
        self.reader.is_finished().then(|| self.process.end())
    }
}

struct Process {
    child: Child,
    errors: File,
    verb: String,
}

impl Process {
    fn end(&mut self) -> Result<(), Problem> {
        let Some(status) = self.child.wait_timeout(Duration::from_secs(1))? else {
            return Err(self.problem("its output is not what was asked for".into()));
        };
        if status.success() {
            return Ok(());
        }
        // Warnings and retries come first; the reason comes last.
        let errors = read_back(&mut self.errors)?;
        let reason = String::from_utf8_lossy(&errors)
            .trim()
            .lines()
            .next_back()
            .map(str::to_owned);
        Err(self.problem(reason.unwrap_or_else(|| status.to_string())))
    }

    fn problem(&self, message: String) -> Problem {
        Problem::Kubectl {
            verb: self.verb.clone(),
            message,
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn read_back(file: &mut File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
