//! A place where code holds up a shutdown or a request, and when it gets there.

use crate::source::{Fact, Span};

/// A sleep, a wait or an exit in the app's code.
#[derive(Clone, Debug)]
pub(crate) struct Wait {
    pub moment: Moment,
    pub kind: WaitKind,
    /// Whether it is sure to run.
    pub is_proven: bool,
    /// The config without which its class is not loaded at all.
    pub condition: Option<Condition>,
    pub seconds: Fact<f64>,
    pub at: Span,
    /// What it does to a server, if it is a call that stops one or waits for one.
    pub stop: Option<StopCall>,
    /// Whether an earlier `return` may skip it on every run, as when a feature is turned off.
    pub is_optional: bool,
}

/// A call by which an app stops a server. One that returns at once is a wait of no length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StopCall {
    /// `stop(seconds)` on the JDK's `HttpServer`, which closes the port and waits.
    JdkStop,
    /// `shutdown()` on a gRPC server, which closes the port and returns at once.
    GrpcShutdown,
    /// `shutdownNow()` on a gRPC server, which cancels its calls.
    GrpcShutdownNow,
    /// `awaitTermination` on a gRPC server.
    GrpcAwait,
    /// The call that stops the server of a library, and waits for as long as that is set up to.
    LibraryStop,
    /// `close()` on Spring's context, which runs Spring's whole shutdown.
    ContextClose,
}

/// When a piece of code runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moment {
    /// In a listener for the close of the context, while the port is still open. Unless it
    /// `checks_context`, it runs again for each child context.
    CloseListener { checks_context: bool },
    /// In the `stop()` of a `SmartLifecycle` that is in the first phase to stop.
    FirstPhase,
    /// In any other `stop()`, in `@PreDestroy`, or in a pool's shutdown.
    Teardown,
    /// In the JVM shutdown hook that is added at this span. Hooks run side by side.
    Hook(Span),
    /// In the handler of an HTTP request.
    Request,
}

/// How a wait ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WaitKind {
    /// It always takes its full time.
    Sleep,
    /// It takes at most its time: a sleep under a condition, or a wait for work with a timeout.
    Limited,
    /// It is a wait with a timeout for tasks that have been interrupted, and so should end at once.
    AfterInterrupt,
    /// It lasts as long as some work does.
    Unlimited,
    /// It is a call of `System.exit`, which never returns.
    Exit,
}

/// An annotation by which config switches a whole class on or off.
#[derive(Clone, Debug)]
pub(crate) enum Condition {
    /// An expression over profiles, as in `@Profile("!prod")`.
    Profile(String),
    /// A property that must be set. With no `wanted` value, any but `false` will do.
    Property { key: String, wanted: Option<String> },
}

impl Wait {
    /// A wait that is sure to run.
    pub(super) fn new(moment: Moment, kind: WaitKind, seconds: Fact<f64>, at: Span) -> Self {
        Self {
            moment,
            kind,
            is_proven: true,
            condition: None,
            seconds,
            at,
            stop: None,
            is_optional: false,
        }
    }

    /// A wait whose length cannot be told, for the reason `why`.
    pub(super) fn unknown(moment: Moment, why: &'static str, at: Span) -> Self {
        Self {
            is_proven: false,
            ..Self::new(moment, WaitKind::Limited, Fact::unknown(why, Some(at)), at)
        }
    }

    /// Records that the wait runs only on some paths through the code.
    pub(super) fn make_conditional(&mut self) {
        // A hook runs only while the JVM exits, so an exit in it is a fault wherever it is added.
        let is_exit_in_hook = self.kind == WaitKind::Exit && matches!(self.moment, Moment::Hook(_));
        self.is_proven &= is_exit_in_hook;

        if self.kind == WaitKind::Sleep {
            self.kind = WaitKind::Limited;
        }
    }
}
