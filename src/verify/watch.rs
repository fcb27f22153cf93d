//! Keeps kubectl watching the workload's pods, their hook failures and their logs.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, Read};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;

use super::kubectl::{Kubectl, Stream};
use super::objects::{Container, Event, Pod, PodChange, PodList, Workload};
use super::pods::{Drain, Pods, Sighting};
use super::problem::Problem;
use super::report::rounded;

const RECONNECT_INTERVAL: Duration = Duration::from_secs(2);
/// Each log costs a kubectl process. Beyond this many, a log is opened when its pod is deleted.
const LOGS_OPENED_AHEAD: usize = 24;
const MAX_LOG_LINE: u64 = 1 << 16;

pub(super) struct Watch<'a> {
    kubectl: &'a Kubectl,
    workload: &'a Workload,
    pub(super) pods: Pods,
    /// What may have been missed, and why.
    pub(super) blind_spots: BTreeMap<&'static str, Problem>,
    /// When the restart began.
    origin: Option<Instant>,
    heard_from_pods: bool,
    sender: Sender<(Sighting, Instant)>,
    sightings: Receiver<(Sighting, Instant)>,
    pod_stream: Option<Stream>,
    event_stream: Option<Stream>,
    /// The open logs, by pod uid and container.
    logs: BTreeMap<(String, String), Stream>,
    /// A pod's logs get two chances to open: when it is first seen, and when it is deleted.
    log_chances: BTreeSet<(String, bool)>,
    next_reconnect: Instant,
}

pub(super) fn list_pods(kubectl: &Kubectl, workload: &Workload) -> Result<Vec<Pod>, Problem> {
    let list: PodList = kubectl.get(&["pods", &workload.selector_flag()])?;
    Ok(list
        .items
        .into_iter()
        .filter(|pod| workload.owns(pod))
        .collect())
}

impl<'a> Watch<'a> {
    pub(super) fn new(kubectl: &'a Kubectl, workload: &'a Workload) -> Self {
        let (sender, sightings) = mpsc::channel();
        Self {
            kubectl,
            workload,
            pods: Pods::default(),
            blind_spots: BTreeMap::new(),
            origin: None,
            heard_from_pods: false,
            sender,
            sightings,
            pod_stream: None,
            event_stream: None,
            logs: BTreeMap::new(),
            log_chances: BTreeSet::new(),
            next_reconnect: Instant::now(),
        }
    }

    /// Whether the pod watch has delivered, so that a restart would be seen.
    pub(super) fn is_live(&self) -> bool {
        self.heard_from_pods && self.pod_stream.is_some()
    }

    pub(super) fn mark_restart(&mut self, origin: Instant) {
        self.origin = Some(origin);
        self.pods.mark_old();
    }

    /// Takes in what has happened, and reopens whatever the API server or a proxy has closed.
    pub(super) fn poll(&mut self) -> Result<(), Problem> {
        let pods_ended = take_ended(&mut self.pod_stream);
        while let Ok((sighting, time)) = self.sightings.try_recv() {
            self.heard_from_pods |= matches!(sighting, Sighting::Changed(_));
            self.note(sighting, time);
        }
        match pods_ended {
            Some(Err(problem)) if self.origin.is_none() => return Err(problem),
            // Once the restart is under way, a watch with a gap is better than none.
            Some(Err(problem)) => _ = self.blind_spots.entry("pod changes").or_insert(problem),
            _ => {}
        }
        if let Some(Err(problem)) = take_ended(&mut self.event_stream) {
            self.blind_spots.entry("hook failures").or_insert(problem);
        }
        if Instant::now() >= self.next_reconnect {
            self.reconnect()?;
            self.next_reconnect = Instant::now() + RECONNECT_INTERVAL;
        }
        self.follow_logs()
    }

    fn note(&mut self, sighting: Sighting, time: Instant) {
        if !matches!(&sighting, Sighting::Changed(pod) if !self.workload.owns(pod)) {
            let since = self
                .origin
                .map(|origin| time.saturating_duration_since(origin));
            self.pods
                .note(sighting, rounded(since.unwrap_or_default().as_secs_f64()));
        }
    }

    fn reconnect(&mut self) -> Result<(), Problem> {
        if self.pod_stream.is_none() {
            let selector = self.workload.selector_flag();
            self.pod_stream =
                Some(self.watch(&["pods", &selector, "--output-watch-events"], pod_sightings)?);
            // A new watch says nothing of the pods that went while none was open.
            if self.heard_from_pods
                && let Ok(present) = list_pods(self.kubectl, self.workload)
            {
                let mut missing: Vec<_> = self.pods.current.keys().cloned().collect();
                missing.retain(|uid| present.iter().all(|pod| pod.metadata.uid != *uid));
                missing
                    .into_iter()
                    .for_each(|uid| self.note(Sighting::Gone { uid }, Instant::now()));
            }
        }
        if self.event_stream.is_none() {
            let hooks = ["events", "--field-selector=reason=FailedPreStopHook"];
            self.event_stream = Some(self.watch(&hooks, hook_sightings)?);
        }
        Ok(())
    }

    fn watch<T: DeserializeOwned + 'static>(
        &self,
        what: &[&str],
        sightings: fn(T) -> Vec<Sighting>,
    ) -> Result<Stream, Problem> {
        let sender = self.sender.clone();
        self.kubectl.stream(
            &[&["get"], what, &["--watch", "--output=json"]].concat(),
            move |output| {
                let objects = serde_json::Deserializer::from_reader(output)
                    .into_iter()
                    .map_while(Result::ok);
                objects
                    .flat_map(sightings)
                    .for_each(|sighting| _ = sender.send((sighting, Instant::now())));
            },
        )
    }

    /// A pod without a hook can be gone before a log opens, so logs are opened ahead where possible.
    fn follow_logs(&mut self) -> Result<(), Problem> {
        self.logs.retain(|_, stream| {
            let Some(result) = stream.ended() else {
                return true;
            };
            if let Err(problem) = result {
                self.blind_spots
                    .entry("shutdown log lines")
                    .or_insert(problem);
            }
            false
        });
        for (uid, pod) in &self.pods.current {
            let is_old = if self.origin.is_some() {
                self.pods.old.contains_key(uid)
            } else {
                pod.is_running()
            };
            let is_deleted = pod.metadata.deletion_timestamp.is_some();
            if !is_old || !self.log_chances.insert((uid.clone(), is_deleted)) {
                continue;
            }
            for Container { name, .. } in pod.containers() {
                let key = (uid.clone(), name.clone());
                if !self.logs.contains_key(&key)
                    && (is_deleted || self.logs.len() < LOGS_OPENED_AHEAD)
                {
                    let args = [
                        "logs",
                        &pod.metadata.name,
                        "--container",
                        name,
                        "--follow",
                        "--since=5s",
                    ];
                    let (sender, source) = (self.sender.clone(), key.clone());
                    self.logs.insert(
                        key,
                        self.kubectl
                            .stream(&args, move |log| read_log(log, &source, &sender))?,
                    );
                }
            }
        }
        Ok(())
    }
}

fn take_ended(stream: &mut Option<Stream>) -> Option<Result<(), Problem>> {
    stream.as_mut()?.ended().inspect(|_| *stream = None)
}

fn pod_sightings(change: PodChange) -> Vec<Sighting> {
    let gone = (change.r#type == "DELETED").then(|| Sighting::Gone {
        uid: change.object.metadata.uid.clone(),
    });
    [Sighting::Changed(Box::new(change.object))]
        .into_iter()
        .chain(gone)
        .collect()
}

fn hook_sightings(
    Event {
        involved_object: source,
    }: Event,
) -> Vec<Sighting> {
    // The path reads `spec.containers{app}`.
    let container = source
        .field_path
        .split(['{', '}'])
        .nth(1)
        .unwrap_or_default()
        .to_owned();
    vec![Sighting::HookFailed {
        uid: source.uid,
        container,
    }]
}

/// Only the fact of a line is kept, so nothing that an app logs can reach the report.
fn read_log(
    mut log: impl BufRead,
    (uid, container): &(String, String),
    sender: &Sender<(Sighting, Instant)>,
) {
    let mut line = Vec::new();
    while log
        .by_ref()
        .take(MAX_LOG_LINE)
        .read_until(b'\n', &mut line)
        .is_ok_and(|length| length > 0)
    {
        if let Some(drain) = Drain::from_log(&String::from_utf8_lossy(&line)) {
            let sighting = Sighting::Logged {
                uid: uid.clone(),
                container: container.clone(),
                drain,
            };
            _ = sender.send((sighting, Instant::now()));
        }
        line.clear();
    }
}
