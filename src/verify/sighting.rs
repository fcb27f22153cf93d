//! Turns the output of kubectl's watches and logs into sightings, which go to the main thread.

use std::io::{BufRead, Read};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Instant;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::metadata::Reference;
use super::old_pod::Drain;
use super::pod::Pod;

/// A longer line of a log is read in pieces, so that no app can fill our memory.
const MAX_LOG_LINE_BYTES: u64 = 64 * 1024;

/// One thing that was seen to happen to a pod.
pub(super) enum Sighting {
    /// The pod appeared or changed, and now looks like this.
    Changed(Box<Pod>),
    /// The pod was removed from the API server.
    Gone { uid: String },
    /// The container's preStop hook failed.
    HookFailed(ContainerId),
    /// The container logged a step of its drain.
    Logged {
        container: ContainerId,
        drain: Drain,
    },
}

/// Identifies a container. Its pod goes by uid, because a StatefulSet reuses the names of pods.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ContainerId {
    pub(super) pod_uid: String,
    pub(super) name: String,
}

/// A sighting, and when it was read. The main thread may get to it much later.
pub(super) struct TimedSighting {
    pub(super) sighting: Sighting,
    pub(super) time: Instant,
}

/// One item of `kubectl get pods --watch --output-watch-events`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct PodChange {
    r#type: String,
    object: Pod,
}

/// One item of `kubectl get events --watch`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Event {
    involved_object: Reference,
}

/// Reads kubectl's output until it ends, and sends on the sightings in it.
#[derive(Clone)]
pub(super) struct Reporter {
    sender: Sender<TimedSighting>,
}

impl Reporter {
    /// A reporter, and the receiver of what it and its clones see.
    pub(super) fn channel() -> (Self, Receiver<TimedSighting>) {
        let (sender, receiver) = mpsc::channel();
        (Self { sender }, receiver)
    }

    /// Reports each state of a pod that a watch on pods prints, and each removal.
    pub(super) fn read_pod_changes(&self, output: impl Read) {
        for change in json_objects::<PodChange>(output) {
            let uid = change.object.metadata.uid.clone();

            // A deletion carries the pod's last state, which may be the only one with exit codes.
            self.report(Sighting::Changed(Box::new(change.object)));
            if change.r#type == "DELETED" {
                self.report(Sighting::Gone { uid });
            }
        }
    }

    /// Reports the container of each event. The watch selects only the events of failed preStop
    /// hooks.
    pub(super) fn read_hook_failures(&self, output: impl Read) {
        for event in json_objects::<Event>(output) {
            let source = event.involved_object;
            // The path reads `spec.containers{app}`.
            let name = source.field_path.split(['{', '}']).nth(1);

            self.report(Sighting::HookFailed(ContainerId {
                pod_uid: source.uid,
                name: name.unwrap_or_default().to_owned(),
            }));
        }
    }

    /// Reports the steps of a drain. No text is kept, so nothing that an app logs can be printed.
    pub(super) fn read_log(&self, mut log: impl BufRead, container: &ContainerId) {
        let mut line = Vec::new();
        loop {
            line.clear();
            let mut limited = log.by_ref().take(MAX_LOG_LINE_BYTES);
            if let Ok(0) | Err(_) = limited.read_until(b'\n', &mut line) {
                return;
            }

            if let Some(drain) = Drain::from_log_line(&String::from_utf8_lossy(&line)) {
                let container = container.clone();
                self.report(Sighting::Logged { container, drain });
            }
        }
    }

    fn report(&self, sighting: Sighting) {
        let time = Instant::now();
        // Sending fails only when the round is over.
        _ = self.sender.send(TimedSighting { sighting, time });
    }
}

/// The JSON objects that follow one another in `output`, up to the first that cannot be parsed.
fn json_objects<T: DeserializeOwned>(output: impl Read) -> impl Iterator<Item = T> {
    serde_json::Deserializer::from_reader(output)
        .into_iter()
        .map_while(Result::ok)
}
