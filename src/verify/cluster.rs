//! Every kubectl command that `verify` runs. Only `restart` changes anything.

use serde::Deserialize;

use super::args::Args;
use super::kubectl::{Kubectl, Stream};
use super::pod::Pod;
use super::problem::Problem;
use super::sighting::{ContainerId, Reporter};
use super::workload::Workload;

/// The cluster in which the workload runs.
pub(super) struct Cluster {
    kubectl: Kubectl,
    /// The workload as kubectl names it.
    resource: String,
}

/// The answer to `kubectl get pods`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct PodList {
    items: Vec<Pod>,
}

impl Cluster {
    pub(super) fn new(args: &Args) -> Self {
        Self {
            kubectl: Kubectl::new(&args.context, args.namespace()),
            resource: args.resource(),
        }
    }

    /// Fetches the workload as it is now.
    pub(super) fn workload(&self) -> Result<Workload, Problem> {
        self.kubectl.get(&[&self.resource])
    }

    /// Fetches the pods that belong to the workload.
    pub(super) fn pods(&self, workload: &Workload) -> Result<Vec<Pod>, Problem> {
        let mut list: PodList = self.kubectl.get(&["pods", &workload.selector_flag()])?;
        list.items.retain(|pod| workload.owns(pod));
        Ok(list.items)
    }

    /// Fails if the cluster says that this context may not restart the workload.
    pub(super) fn check_may_restart(&self) -> Result<(), Problem> {
        let question = ["auth", "can-i", "patch", &self.resource];
        let answer = self.kubectl.call(&question)?;

        // Only a plain "no" counts, because some API proxies cannot answer the question at all.
        if answer.stdout.starts_with(b"no") {
            return Err(Problem::Forbidden(self.resource.clone()));
        }
        Ok(())
    }

    /// Starts a rollout that replaces every pod. It does not wait for the rollout.
    pub(super) fn restart(&self) -> Result<(), Problem> {
        let output = self.kubectl.call(&["rollout", "restart", &self.resource])?;
        output.outcome
    }

    /// Reports each pod that matches the workload's selector, and then every change to one.
    pub(super) fn watch_pods(
        &self,
        workload: &Workload,
        reporter: Reporter,
    ) -> Result<Stream, Problem> {
        let args = [
            "get",
            "pods",
            &workload.selector_flag(),
            "--output-watch-events",
            "--watch",
            "--output=json",
        ];
        self.kubectl
            .stream(&args, move |output| reporter.read_pod_changes(output))
    }

    /// Reports every preStop hook that fails in the namespace.
    pub(super) fn watch_hook_failures(&self, reporter: Reporter) -> Result<Stream, Problem> {
        let args = [
            "get",
            "events",
            "--field-selector=reason=FailedPreStopHook",
            "--watch",
            "--output=json",
        ];
        self.kubectl
            .stream(&args, move |output| reporter.read_hook_failures(output))
    }

    /// Reports what a container logs about its drain.
    pub(super) fn follow_log(
        &self,
        pod_name: &str,
        container: &ContainerId,
        reporter: Reporter,
    ) -> Result<Stream, Problem> {
        let args = [
            "logs",
            pod_name,
            "--container",
            &container.name,
            "--follow",
            // The drain may have begun while kubectl was starting.
            "--since=5s",
        ];
        let container = container.clone();
        self.kubectl
            .stream(&args, move |log| reporter.read_log(log, &container))
    }
}
