//! The HTTP requests that a container's probes make, by `httpGet` or through a command.

use crate::kubernetes::{Container, Probe, Request};
use crate::runtime::{Answer, Behaviour};
use crate::source::{Span, Store, Text};
use crate::syntax::words;

const LOCAL_HOSTS: [&str; 3] = ["localhost", "127.0.0.1", "0.0.0.0"];

/// A probe, and the request whose status decides it.
pub struct ProbeRequest<'a> {
    pub probe: &'a Probe,
    pub request: Request,
}

impl ProbeRequest<'_> {
    /// Whether the kubelet sends it, from outside the pod. A command sends it from inside.
    pub fn is_http_get(&self) -> bool {
        self.probe.request.is_some()
    }
}

/// The request of each probe that makes one, but for those that the app's own code answers.
pub(super) fn requests<'a>(
    store: &Store,
    container: &'a Container,
    behaviour: &Behaviour,
) -> Vec<ProbeRequest<'a>> {
    let mut requests = Vec::new();
    for probe in &container.probes {
        let request = probe.request.clone().or_else(|| request_in(&probe.command));
        if let Some(request) = request
            && !is_answered_by_own_code(store, behaviour, &request)
        {
            requests.push(ProbeRequest { probe, request });
        }
    }
    requests
}

/// Whether a path that looks like the framework's, and is not, has a handler in the app.
fn is_answered_by_own_code(store: &Store, behaviour: &Behaviour, request: &Request) -> bool {
    let Some(app) = &behaviour.app else {
        return false;
    };

    // Searching the source is slow, so it is done only for a path that would be reported.
    let answer = app.endpoints.answer(request.port, &request.path);
    matches!(answer, Answer::NotServed { .. }) && behaviour.handler(store, &request.path).is_some()
}

/// The local URL that an exec probe fetches, if a bad status fails the probe.
fn request_in(command: &[Text]) -> Option<Request> {
    // An item may be a whole script, as in `sh -c "curl -f URL"`.
    let words: Vec<(String, Span)> = command
        .iter()
        .flat_map(|item| words::unquoted(item).map(|(word, _)| (word, item.span)))
        .collect();

    if !words.iter().any(|(word, _)| fails_on_bad_status(word)) {
        return None;
    }
    words.iter().find_map(|(word, at)| local_request(word, *at))
}

/// wget fails on a bad status by itself, while curl needs `-f` or a `grep` of its output.
fn fails_on_bad_status(word: &str) -> bool {
    let is_short_options = word.starts_with('-') && !word.starts_with("--");
    let is_curl_fail = word.starts_with("--fail") || (is_short_options && word.contains('f'));
    is_curl_fail || word.ends_with("wget") || word == "grep"
}

/// Reads a word such as `http://localhost:8080/health`, whose scheme and port are optional.
fn local_request(word: &str, at: Span) -> Option<Request> {
    let (authority, path) = word.rsplit("://").next()?.split_once('/')?;
    let (host, port) = authority.split_once(':').unwrap_or((authority, "80"));
    if !LOCAL_HOSTS.contains(&host) || path.contains('$') {
        return None;
    }

    Some(Request {
        path: Text::new(format!("/{}", path.trim_end_matches(';')), at),
        port: port.parse().ok(),
        port_at: at,
    })
}
