//! Containers that carry the app's own connections, and how long they stay.

use super::Hook;
use crate::kubernetes::Container;
use crate::shell::option_values;
use crate::source::{Fact, Span, Text};
use crate::syntax::duration;
use crate::syntax::image_name::ImageName;

/// A proxy that we know by its image. The facts are from each project's command line reference.
struct KnownProxy {
    /// The last part of the image's name.
    image: &'static str,
    what: &'static str,
    /// The options that delay its exit, the one to recommend first.
    delay_options: &'static [&'static str],
    /// Its delay in seconds without them.
    default_delay: f64,
}

const PROXIES: [KnownProxy; 6] = [
    KnownProxy {
        image: "cloud-sql-proxy",
        what: "database proxy",
        delay_options: &["--min-sigterm-delay", "--max-sigterm-delay"],
        default_delay: 0.0,
    },
    KnownProxy {
        image: "alloydb-auth-proxy",
        what: "database proxy",
        delay_options: &["--min-sigterm-delay", "--max-sigterm-delay"],
        default_delay: 0.0,
    },
    KnownProxy {
        image: "gce-proxy",
        what: "database proxy",
        delay_options: &["-term_timeout", "--term_timeout"],
        default_delay: 0.0,
    },
    KnownProxy {
        image: "proxysql",
        what: "database proxy",
        delay_options: &[],
        default_delay: 0.0,
    },
    KnownProxy {
        image: "envoy",
        what: "Envoy proxy",
        delay_options: &[],
        default_delay: 0.0,
    },
    KnownProxy {
        image: "proxyv2",
        what: "Istio proxy",
        delay_options: &["--terminationDrainDuration"],
        default_delay: 5.0,
    },
];

/// A proxy that the kubelet stops at the same time as the app that depends on it.
pub(crate) struct Proxy {
    /// The kind of proxy in users' words, such as "database proxy".
    pub what: &'static str,
    /// Its image in the manifest.
    pub at: Span,
    /// The seconds from its stop signal to its exit.
    pub delay: Fact<f64>,
    /// The seconds from pod deletion to its exit, if known.
    pub lifetime: Option<f64>,
    /// The option that delays its exit, if it has one.
    pub option: Option<&'static str>,
}

impl Proxy {
    /// Describes a container if it is a known proxy that the kubelet stops together with the app.
    pub(super) fn describe(container: &Container, hook: &Hook) -> Option<Self> {
        // The kubelet stops a native sidecar only after the app, so it cannot exit too early.
        if container.is_native_sidecar {
            return None;
        }
        let name = ImageName::new(&container.image).last_name();
        let known = PROXIES.iter().find(|known| known.image == name)?;

        let delay = match longest_stated_delay(container, known) {
            None => Fact::default_of(known.default_delay, known.image, None),
            Some(text) => match duration::go(&text) {
                Some(seconds) => Fact::stated(seconds, text.span),
                None => Fact::unknown("it is not a duration", Some(text.span)),
            },
        };
        // The proxy gets its stop signal only after its own preStop hook, so the two times add up.
        let in_hook: Option<f64> = hook.steps.iter().map(|step| step.seconds.value()).sum();
        let lifetime = in_hook
            .zip(delay.value())
            .map(|(in_hook, delay)| in_hook + delay);

        Some(Self {
            what: known.what,
            at: container.image.span,
            delay,
            lifetime,
            option: known.delay_options.first().copied(),
        })
    }
}

/// The longest delay among the options and the variables that stand for them. One that cannot be
/// read may be any length, so it counts as the longest. The longest is taken because the proxy may
/// stay until the last of its delays is over. It is `None` if the container states none.
fn longest_stated_delay(container: &Container, known: &KnownProxy) -> Option<Text> {
    let argv = [container.command.as_slice(), &container.args].concat();
    // A variable is matched by its ending, so that `CSQL_PROXY_MIN_SIGTERM_DELAY` counts as
    // `--min-sigterm-delay` whatever prefix a proxy uses.
    let variables = container
        .environment
        .iter()
        .filter(|variable| variable.name.ends_with("_SIGTERM_DELAY"))
        .map(|variable| variable.value.clone());

    let seconds = |text: &Text| duration::go(text).unwrap_or(f64::INFINITY);
    option_values(&argv, known.delay_options)
        .chain(variables)
        .max_by(|a, b| seconds(a).total_cmp(&seconds(b)))
}
