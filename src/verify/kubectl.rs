//! Runs the user's `kubectl` as a child process. No child outlives the value that started it.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use wait_timeout::ChildExt;

use super::console::{self, TICK};
use super::problem::Problem;

/// How long a single command may take. By default, kubectl itself waits for ever.
const CALL_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a process gets to exit once its output has ended.
const EXIT_TIMEOUT: Duration = Duration::from_secs(1);

/// kubectl, bound to one context and namespace.
pub(super) struct Kubectl {
    /// The flags that go before every command.
    scope: Vec<String>,
}

/// What a command left behind when it ended.
pub(super) struct Output {
    pub(super) stdout: Vec<u8>,
    /// An error if kubectl exited with a failure.
    pub(super) outcome: Result<(), Problem>,
}

impl Kubectl {
    pub(super) fn new(context: &str, namespace: Option<&str>) -> Self {
        let mut scope = vec![format!("--context={context}")];
        if let Some(namespace) = namespace {
            scope.push(format!("--namespace={namespace}"));
        }
        Self { scope }
    }

    /// Runs `kubectl get` with these arguments, and parses its JSON.
    pub(super) fn get<T: DeserializeOwned>(&self, args: &[&str]) -> Result<T, Problem> {
        let output = self.call(&[&["get"], args, &["--output=json"]].concat())?;
        output.outcome?;

        // The text of serde's error can quote the object, environment and all, so it is left out.
        serde_json::from_slice(&output.stdout).map_err(|error| Problem::Kubectl {
            verb: "get".into(),
            message: format!(
                "its output is not the expected JSON (line {})",
                error.line()
            ),
        })
    }

    /// Runs a command to its end. Fails if it cannot start, takes too long or is interrupted.
    pub(super) fn call(&self, args: &[&str]) -> Result<Output, Problem> {
        // The output goes to a file, because a credential plugin that lingers would hold a pipe
        // open.
        let mut stdout = tempfile::tempfile()?;
        let started = Instant::now();
        // After an interrupt, the run still asks for the workload's state. So only a further
        // interrupt ends a call.
        let earlier_interrupts = console::interrupt_count();

        let mut process = self.spawn(args, stdout.try_clone()?.into())?;
        while process.child.wait_timeout(TICK)?.is_none() {
            if console::interrupt_count() > earlier_interrupts {
                return Err(Problem::Interrupted);
            }
            if started.elapsed() > CALL_TIMEOUT {
                return Err(process.problem(format!("no answer in {}s", CALL_TIMEOUT.as_secs())));
            }
        }

        Ok(Output {
            stdout: read_from_start(&mut stdout)?,
            outcome: process.outcome(),
        })
    }

    /// Starts a command that runs until it is dropped, and hands its output to `read` on a thread.
    pub(super) fn stream(
        &self,
        args: &[&str],
        read: impl FnOnce(BufReader<ChildStdout>) + Send + 'static,
    ) -> Result<Stream, Problem> {
        let mut process = self.spawn(args, Stdio::piped())?;
        let Some(stdout) = process.child.stdout.take() else {
            return Err(io::Error::other("kubectl has no output").into());
        };

        let reader = thread::Builder::new().spawn(|| read(BufReader::new(stdout)))?;
        Ok(Stream { process, reader })
    }

    /// Starts kubectl. Its stderr goes to a file, which unlike a pipe cannot fill up and block it.
    fn spawn(&self, args: &[&str], stdout: Stdio) -> Result<Process, Problem> {
        let stderr = tempfile::tempfile()?;
        let spawned = Command::new("kubectl")
            .args(&self.scope)
            .args(args)
            .stdin(Stdio::null())
            .stdout(stdout)
            .stderr(stderr.try_clone()?)
            .spawn();

        match spawned {
            Ok(child) => Ok(Process {
                child,
                stderr,
                verb: args.first().copied().unwrap_or_default().into(),
            }),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(Problem::KubectlMissing),
            Err(error) => Err(io::Error::other(format!("cannot run kubectl: {error}")).into()),
        }
    }
}

/// A long-running command, such as a watch, and the thread that reads its output.
pub(super) struct Stream {
    process: Process,
    reader: JoinHandle<()>,
}

impl Stream {
    /// Whether the reader has come to the end of the output, or given up on it.
    pub(super) fn has_ended(&self) -> bool {
        self.reader.is_finished()
    }

    /// Says whether a stream that has ended did so without an error.
    pub(super) fn outcome(mut self) -> Result<(), Problem> {
        self.process.outcome()
    }
}

/// A kubectl process, which is killed when this is dropped.
struct Process {
    child: Child,
    stderr: File,
    /// The subcommand, such as `get`, for messages.
    verb: String,
}

impl Process {
    /// Waits briefly for the exit, and turns a failure into a problem that gives kubectl's reason.
    fn outcome(&mut self) -> Result<(), Problem> {
        let Some(status) = self.child.wait_timeout(EXIT_TIMEOUT)? else {
            // The process still runs, so its reader stopped at something that it could not parse.
            return Err(self.problem("its output is not what was asked for".into()));
        };
        if status.success() {
            return Ok(());
        }

        let stderr = read_from_start(&mut self.stderr)?;
        let reason = failure_reason(&String::from_utf8_lossy(&stderr));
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

/// Picks the reason for a failure out of kubectl's stderr, as one line.
///
/// Warnings and retries come first. The reason comes last, but may run over many lines, as a
/// webhook's denial does. If its first line cannot be recognised, the last line stands for it.
fn failure_reason(stderr: &str) -> Option<String> {
    let lines: Vec<&str> = stderr
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    let last_line = lines.len().checked_sub(1)?;
    let first_line = lines
        .iter()
        .rposition(|line| begins_error(line))
        .unwrap_or(last_line);

    let reason: Vec<&str> = lines
        .iter()
        .skip(first_line)
        .map(|line| line.trim())
        .collect();
    Some(reason.join(" "))
}

/// Whether a line begins one of kubectl's errors. An indented line only continues one.
fn begins_error(line: &str) -> bool {
    let is_invalid_object = line.starts_with("The ") && line.contains(" is invalid");
    is_invalid_object
        || ["error", "Error", "Unable"]
            .iter()
            .any(|word| line.starts_with(word))
}

fn read_from_start(file: &mut File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
