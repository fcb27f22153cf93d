//! The ways in which a preStop hook fails to run as its author meant.

use crate::source::{Span, Text};

/// Why a hook, or a step of it, does not run.
pub(crate) enum HookFault {
    /// It runs a program that the image does not have.
    MissingProgram {
        program: Text,
        /// The seconds that the hook would sleep, if sleeping is all that it is meant to do.
        meant_sleep: Option<f64>,
    },
    /// It is written in a way that cannot work in any image.
    Broken {
        at: Span,
        defect: HookDefect,
        /// The command that was plainly meant, if there is one.
        meant: Option<MeantCommand>,
    },
}

/// The command that a miswritten exec hook stands for.
pub(crate) struct MeantCommand {
    pub argv: Vec<String>,
    /// Its seconds, if it is one sleep and nothing else.
    pub sleep: Option<f64>,
}

/// What is wrong with the way in which a hook is written.
pub(crate) enum HookDefect {
    /// It has no handler or several, with these keys.
    NotOneHandler(Vec<Span>),
    /// It uses `tcpSocket`, which the API accepts and the kubelet does not implement.
    TcpSocket,

    /// It uses the sleep action on a Kubernetes that does not have it yet.
    NoSleepAction {
        seconds: f64,
    },
    NegativeSleep,
    /// It sleeps for 0 seconds on a Kubernetes that does not allow that yet.
    ZeroSleep,

    /// Its `httpGet` names a loopback host.
    HostIsTheNode,
    /// Its `httpGet` names a port that the container does not declare.
    UndeclaredPort,
    /// Its `httpGet` goes to this handler of the app, which takes other methods only.
    HandlerRefusesGet(Span),
    /// Its `httpGet` goes to the framework's shutdown endpoint.
    HttpGetToShutdown,

    EmptyCommand,
    /// The first item of its command is this whole command line.
    UnsplitCommand(String),
    /// It runs the script of this name from a volume whose files are not executable.
    NotExecutable(String),
    /// It starts a shell with no script.
    ShellWithoutScript,
    /// It hands a command line to a shell without `-c`.
    ShellWithoutDashC,
    /// Its script uses `$(NAME)` for the variable of this name, as `args` may but hooks may not.
    KubeletReference(String),
    /// It fetches the framework's shutdown endpoint with GET.
    CommandGetsShutdown,
    SleepWithoutOperand,
    /// `sleep` gets this variable as text, since no shell expands it.
    SleepOnVariable(String),
    /// `sleep` gets this word, which is no duration.
    SleepOnNonsense(String),
}
