//! The HTTP requests that a container's probes make, by `httpGet` or through a command.

use super::exec_probe::request_in;
use crate::kubernetes::{Container, Probe, Request};
use crate::runtime::{Answer, Behaviour};
use crate::source::Store;

/// A probe, and the request whose status decides it.
pub(crate) struct ProbeRequest<'a> {
    pub probe: &'a Probe,
    pub request: Request,
}

impl ProbeRequest<'_> {
    /// Whether the kubelet sends it, from outside the pod. A command sends it from inside.
    pub(crate) fn is_http_get(&self) -> bool {
        self.probe.request.is_some()
    }
}

/// The request of each probe that makes one, but for those that the app's code answers in place of
/// its framework.
pub(super) fn requests<'a>(
    store: &Store,
    container: &'a Container,
    behaviour: &Behaviour,
) -> Vec<ProbeRequest<'a>> {
    let mut requests = Vec::new();
    for probe in &container.probes {
        let request = probe.request.clone().or_else(|| request_in(&probe.command));
        if let Some(request) = request
            && !has_handler_in_place_of_framework(store, behaviour, &request)
        {
            requests.push(ProbeRequest { probe, request });
        }
    }
    requests
}

/// Whether the app's code has a handler for a path that its framework does not serve.
///
/// An app may answer a conventional health URL with a controller of its own. Rules see only the
/// framework's endpoints, and would report such a probe as not served.
fn has_handler_in_place_of_framework(
    store: &Store,
    behaviour: &Behaviour,
    request: &Request,
) -> bool {
    let Some(app) = &behaviour.app else {
        return false;
    };

    // Searching the source is slow, so it is done only for a path that would be reported.
    let answer = app.endpoints.answer(request.port, &request.path);
    matches!(answer, Answer::NotServed { .. }) && behaviour.handler(store, &request.path).is_some()
}
