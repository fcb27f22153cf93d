//! Containers that carry the app's own connections, and how long they stay.

use super::Hook;
use crate::kubernetes::Container;
use crate::shell::option_values;
use crate::source::{Fact, Span};
use crate::syntax::duration;
use crate::syntax::image_name::ImageName;

/// Each proxy's image, what it is, the options that delay its exit, and its delay without them.
/// From each project's command line reference.
const PROXIES: [(&str, &str, &[&str], f64); 6] = [
    (
        "cloud-sql-proxy",
        "database proxy",
        &["--min-sigterm-delay", "--max-sigterm-delay"],
        0.0,
    ),
    (
        "alloydb-auth-proxy",
        "database proxy",
        &["--min-sigterm-delay", "--max-sigterm-delay"],
        0.0,
    ),
    (
        "gce-proxy",
        "database proxy",
        &["-term_timeout", "--term_timeout"],
        0.0,
    ),
    ("proxysql", "database proxy", &[], 0.0),
    ("envoy", "Envoy proxy", &[], 0.0),
    (
        "proxyv2",
        "Istio proxy",
        &["--terminationDrainDuration"],
        5.0,
    ),
];

pub struct Proxy {
    pub what: &'static str,
    pub at: Span,
    /// From its stop signal to its exit.
    pub delay: Fact<f64>,
    /// From pod deletion to its exit, if known.
    pub lifetime: Option<f64>,
    pub option: Option<&'static str>,
}

impl Proxy {
    /// A native sidecar is none of these: the kubelet stops it after the app.
    pub fn describe(container: &Container, hook: &Hook) -> Option<Self> {
        let name = ImageName::new(&container.image).last_name();
        let &(_, what, options, default) = PROXIES
            .iter()
            .find(|(image, ..)| *image == name && !container.is_native_sidecar)?;
        let argv = [container.command.clone(), container.args.clone()].concat();
        let variables = container
            .environment
            .iter()
            .filter(|var| var.name.ends_with("_SIGTERM_DELAY"))
            .map(|var| var.value.clone());
        let stated = option_values(&argv, options)
            .chain(variables)
            .map(|text| (duration::go(&text), text.span));
        let delay = match stated.max_by(|a, b| {
            a.0.unwrap_or(f64::INFINITY)
                .total_cmp(&b.0.unwrap_or(f64::INFINITY))
        }) {
            Some((Some(seconds), at)) => Fact::stated(seconds, at),
            Some((None, at)) => Fact::unknown("it is not a duration", Some(at)),
            None => Fact::default_of(default, name.to_owned(), None),
        };
        let before: Option<f64> = hook.steps.iter().map(|step| step.seconds.value()).sum();
        let lifetime = before
            .zip(delay.value())
            .map(|(before, after)| before + after);
        Some(Self {
            what,
            at: container.image.span,
            delay,
            lifetime,
            option: options.first().copied(),
        })
    }
}
