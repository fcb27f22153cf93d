//! Catches panics together with the place in our code where they happened.
//!
//! Only the panic hook is told that place, and `catch_unwind` is not. So the hook leaves it here
//! for whoever catches the panic. The panic's message is dropped, as it may quote a secret.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

/// The panics that have happened and that nobody has caught or reported yet.
static PENDING: Mutex<Vec<Pending>> = Mutex::new(Vec::new());

struct Pending {
    thread: ThreadId,
    panic: Panic,
}

/// A bug in gracelint.
#[derive(Clone, Debug, Default)]
pub(crate) struct Panic {
    /// The file, line and column in gracelint's source, which is known once the hook is installed.
    pub location: Option<String>,
}

/// Replaces the default hook, which prints, with one that only records.
pub(crate) fn install_hook() {
    panic::set_hook(Box::new(|info| {
        let location = info.location().map(ToString::to_string);
        pending().push(Pending {
            thread: thread::current().id(),
            panic: Panic { location },
        });
    }));
}

/// Runs `work`, and turns a panic in it into an error.
pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|_payload| claim())
}

/// Takes the panics that ended some thread without reaching [`catch`].
pub(crate) fn take_uncaught() -> Vec<Panic> {
    pending().drain(..).map(|entry| entry.panic).collect()
}

/// Takes the record of the panic that this thread has just caught.
fn claim() -> Panic {
    let mut pending = pending();
    let this_thread = thread::current().id();

    match pending
        .iter()
        .rposition(|entry| entry.thread == this_thread)
    {
        Some(index) => pending.remove(index).panic,
        // Rayon carries a panic over to the thread that waits for the work.
        None => pending.pop().map(|entry| entry.panic).unwrap_or_default(),
    }
}

fn pending() -> MutexGuard<'static, Vec<Pending>> {
    PENDING.lock().unwrap_or_else(PoisonError::into_inner)
}
