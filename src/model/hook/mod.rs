//! What a preStop hook really does in its container.

mod exec;

use crate::context::Context;
use crate::image::Files;
use crate::kubernetes::{Container, Handler, Request};
use crate::runtime::jvm::code::{Code, WaitKind};
use crate::runtime::{App, Lane, Step, Tier};
use crate::source::{Fact, Label, Phrase, Span, Text};

#[derive(Default)]
pub struct Hook {
    pub steps: Vec<Step>,
    pub fault: Option<HookFault>,
    /// The sum of its known sleeps. `None` if it has none, and an unknown step.
    pub seconds: Option<f64>,
    /// The seconds of its first sleep that is written as a plain number, and where.
    pub adjustable: Option<(f64, Span)>,
    /// Where it starts the app's shutdown by itself.
    pub stops_app: Option<Span>,
    /// Whether it does so by other means than a signal to PID 1.
    pub stops_app_directly: bool,
    /// The first step after it has taken the app out of its registry, or may have.
    pub deregisters_before: Option<usize>,
}

pub enum HookFault {
    /// `sleep` is what the hook would sleep if it did nothing else and could run.
    Missing { program: Text, sleep: Option<f64> },
    /// `repaired` is the command that was meant, with its seconds if it only sleeps.
    Broken {
        at: Span,
        cause: String,
        advice: String,
        labels: Vec<Label>,
        repaired: Option<(Vec<String>, Option<f64>)>,
    },
}

struct Run<'a> {
    context: &'a Context<'a>,
    files: Files<'a>,
    container: &'a Container,
    hook: Hook,
    app: Option<&'a App>,
    slept: Option<f64>,
    commands: usize,
}

impl Hook {
    pub fn new(
        context: &Context,
        files: Files,
        container: &Container,
        app: Option<&App>,
        code: &Code,
    ) -> Self {
        let Some(pre_stop) = &container.pre_stop else {
            return Self {
                seconds: Some(0.0),
                ..Self::default()
            };
        };

        let mut run = Run {
            app,
            context,
            files,
            container,
            hook: Self::default(),
            slept: None,
            commands: 0,
        };
        let at = pre_stop.at;
        match &pre_stop.handler {
            Handler::Sleep { seconds, .. } if !context.settings.has_sleep_action() => {
                run.broken(
                    at,
                    "the sleep action is off before Kubernetes 1.30",
                    format!("use `exec: {{command: [\"sleep\", \"{seconds}\"]}}`, if the image has `sleep`"),
                );
            }
            Handler::Sleep { seconds, at } if *seconds < 0.0 => run.broken(
                *at,
                "the API server rejects a negative sleep",
                "write the seconds to sleep",
            ),
            Handler::Sleep { seconds: 0.0, at } if !context.settings.allows_zero_sleep() => run
                .broken(
                    *at,
                    "the API server rejects a sleep of 0 before Kubernetes 1.33",
                    "write the seconds to sleep",
                ),
            Handler::Sleep { seconds, at: value } => {
                run.hook.adjustable = Some((*seconds, *value));
                run.sleep(Fact::stated(*seconds, *value), at)
            }
            Handler::Exec { argv, key } if argv.is_empty() => run.broken(
                *key,
                "its command is empty",
                "write `command: [\"sleep\", \"10\"]`",
            ),
            Handler::Exec { argv, key } => run.exec(argv, *key),
            Handler::Http {
                node_host: Some(host),
                ..
            } => run.broken(
                *host,
                "the kubelet makes the request, so this host is the node",
                "remove `host`",
            ),
            Handler::Http {
                request: Some(request),
                ..
            } => run.get(request, code),
            Handler::Http { .. } => run.unknown("it waits for an HTTP request", at),
            Handler::UnknownPort(port) => run.broken(
                *port,
                "its container declares no port of this name",
                "write the port's number",
            ),
            Handler::Tcp => run.broken(
                at,
                "the kubelet has no tcpSocket hook, so it always fails",
                "use `sleep`, `exec` or `httpGet`",
            ),
            Handler::Count(keys) => {
                run.hook.fault = Some(HookFault::Broken {
                    at,
                    cause: format!(
                        "it has {} handlers, and the API server wants exactly one",
                        keys.len()
                    ),
                    advice: "keep one of `sleep`, `exec` and `httpGet`".into(),
                    labels: keys
                        .iter()
                        .map(|key| Label::new(*key, "a handler"))
                        .collect(),
                    repaired: None,
                })
            }
            Handler::Misshapen => {}
            Handler::Unknown(doubt) => run.unknown(format!("{} decides it", doubt.what), doubt.at),
        }
        let has_unknown = run
            .hook
            .steps
            .iter()
            .any(|step| step.seconds.get().is_none());
        Self {
            seconds: run.slept.or((!has_unknown).then_some(0.0)),
            ..run.hook
        }
    }
}

impl Run<'_> {
    fn broken(&mut self, at: Span, cause: impl Into<String>, advice: impl Into<String>) {
        self.hook.fault.get_or_insert(HookFault::Broken {
            at,
            cause: cause.into(),
            advice: advice.into(),
            labels: Vec::new(),
            repaired: None,
        });
    }

    fn push(&mut self, name: &'static str, seconds: Fact<f64>, because: Vec<Label>) {
        // Once the app is stopping, the container ends with it, however long the hook would go on.
        if self.hook.stops_app.is_none() {
            self.hook.steps.push(Step {
                lane: Lane::Hook,
                keeps_serving: true,
                because,
                ..Step::new(name, Tier::Certain, seconds)
            });
        }
    }

    fn stop_app(&mut self, at: Span, directly: bool) {
        self.hook.stops_app.get_or_insert(at);
        self.hook.stops_app_directly |= directly;
    }

    fn unknown(&mut self, why: impl Into<Phrase>, at: Span) {
        self.push("preStop", Fact::unknown(why, Some(at)), Vec::new());
    }

    fn sleep(&mut self, seconds: Fact<f64>, hook: Span) {
        // An endless sleep lasts as long as the kubelet lets it.
        let seconds = seconds.map(|seconds| seconds.min(86400.0));
        self.slept = seconds
            .value()
            .map(|own| own + self.slept.unwrap_or(0.0))
            .or(self.slept);
        self.push("preStop", seconds, vec![Label::new(hook, "")]);
    }

    fn get(&mut self, request: &Request, code: &Code) {
        let app = self.app;
        let (path, at) = (
            request
                .path
                .split('?')
                .next()
                .unwrap_or("")
                .trim_end_matches('/'),
            request.path.span,
        );
        let route = code.route(
            self.context.store,
            path.strip_prefix(app.map_or("", |app| &app.endpoints.context_path))
                .unwrap_or(path),
        );
        let is_shutdown = path.ends_with("/actuator/shutdown")
            || app.is_some_and(|app| {
                app.endpoints
                    .shutdown
                    .as_ref()
                    .is_some_and(|own| own.path == path)
            });
        self.hook.deregisters_before = Some(0);
        match route {
            Some(route) if !route.accepts_get => {
                let (cause, labels) = (
                    "it sends GET to a handler that does not take GET, and the kubelet ignores the 405"
                        .into(),
                    vec![Label::new(route.at, "not for GET")],
                );
                self.hook.fault = Some(HookFault::Broken {
                    at,
                    cause,
                    advice: "map the handler to GET".into(),
                    labels,
                    repaired: None,
                });
            }
            Some(route) if !route.waits.is_empty() => {
                for wait in route.waits {
                    if wait.kind == WaitKind::Sleep {
                        self.sleep(wait.seconds, at)
                    } else {
                        self.unknown("its handler waits for work to end", wait.at)
                    }
                }
            }
            None if is_shutdown => self.broken(
                at,
                "the shutdown endpoint takes only POST, and the kubelet ignores the 405",
                "sleep instead: SIGTERM shuts the app down anyway",
            ),
            _ => self.unknown("it lasts as long as its HTTP handler", at),
        }
    }
}
