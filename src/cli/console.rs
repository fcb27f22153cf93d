//! Writes to standard output and standard error.

use std::io::{self, ErrorKind, Write};

use super::exit::Failure;
use crate::source::printable;

/// Writes a command's result to standard output.
pub(super) fn print(text: &str) -> Result<(), Failure> {
    let mut out = anstream::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Ok(()) => Ok(()),
        // A reader that has gone away, as in `gracelint | head`, is no failure.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        Err(error) => Err(format!("cannot write the output: {error}").into()),
    }
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub(super) fn say(line: &str) {
    writeln!(anstream::stderr(), "{line}").ok();
}

/// Says why the job could not be done. The message may quote the user's files.
pub(super) fn say_error(message: &str) {
    let lines: Vec<String> = message.lines().map(printable).collect();
    say(&format!("error: {}", lines.join("\n")));
}

/// Sends `tracing` events to standard error, for `--verbose`.
pub(super) fn start_tracing() {
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(tracing::Level::DEBUG)
        .with_level(false)
        .with_target(false)
        .without_time()
        .with_writer(|| TraceWriter)
        .finish();

    // This fails only if there is a subscriber already, which then gets the events.
    tracing::subscriber::set_global_default(subscriber).ok();
}

/// Writes each event as one line, without secrets or control characters. Events hold paths and
/// names from the user's files, and no caller has to remember to clean them.
struct TraceWriter;

impl Write for TraceWriter {
    /// The subscriber formats a whole event before it writes it.
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let line = printable(String::from_utf8_lossy(event).trim());
        say(&format!("debug: {line}"));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
