//! What SIGINT, SIGTERM and SIGHUP do while gracelint has something to clean up.
//!
//! A process can have only one handler, so running Helm and `verify` share this one.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{OnceLock, PoisonError, RwLock};

/// The exit code that shells give a program which Ctrl-C has ended.
const INTERRUPTED_EXIT_CODE: i32 = 130;

static COUNT: AtomicUsize = AtomicUsize::new(0);

/// Whether an interrupt is only counted, and leaves it to the program to end itself.
static IS_DEFERRED: AtomicBool = AtomicBool::new(false);

/// Work that has something to clean up holds this for reading. The handler waits for all of it by
/// taking it for writing.
static UNFINISHED_WORK: RwLock<()> = RwLock::new(());

/// Makes interrupts do nothing but raise the [`count`] from now on.
pub(crate) fn defer() -> io::Result<()> {
    IS_DEFERRED.store(true, Ordering::SeqCst);
    install_handler().map_err(io::Error::other)
}

/// How many interrupts have arrived.
pub(crate) fn count() -> usize {
    COUNT.load(Ordering::SeqCst)
}

/// Runs `work`, and keeps an interrupt from ending the process until it has returned. The work has
/// to watch the [`count`], and to clean up and return soon after that rises.
pub(super) fn finish_first<T>(work: impl FnOnce() -> T) -> T {
    // With no handler, the work still gets done, and only an interrupt leaves it half finished.
    if let Err(error) = install_handler() {
        tracing::debug!("could not catch interrupts: {error}");
    }

    let unfinished = UNFINISHED_WORK
        .read()
        .unwrap_or_else(PoisonError::into_inner);
    let result = work();
    drop(unfinished);

    // The handler is about to end the process. Going on could print a report of half a run.
    while count() > 0 && !IS_DEFERRED.load(Ordering::SeqCst) {
        std::thread::park();
    }
    result
}

/// Installs the handler on the first call. `ctrlc` refuses a second, so later calls repeat the
/// first one's result.
fn install_handler() -> Result<(), String> {
    static OUTCOME: OnceLock<Result<(), String>> = OnceLock::new();
    let outcome =
        OUTCOME.get_or_init(|| ctrlc::set_handler(handle).map_err(|error| error.to_string()));
    outcome.clone()
}

/// Counts an interrupt. Unless that is deferred, it waits for unfinished work and ends the process.
fn handle() {
    let is_deferred = IS_DEFERRED.load(Ordering::SeqCst);
    COUNT.fetch_add(1, Ordering::SeqCst);

    if !is_deferred {
        let _no_more_work = UNFINISHED_WORK.write();
        std::process::exit(INTERRUPTED_EXIT_CODE);
    }
}
