//! What a runtime may look at.

use std::sync::Arc;

use super::jvm::code::Code;
use crate::build::{Classpath, Module};
use crate::context::Context;
use crate::image::Files;
use crate::image::hook::{self, Event};
use crate::image::launch::{Launch, Process};
use crate::kubernetes::{Cluster, Container, Handler, Probe, Workload};
use crate::shell::{Environment, Machine};
use crate::source::{Text, TypedMemo, paths};

/// The files and settings around one process: its image, its module and its pod.
pub(crate) struct Evidence<'a> {
    pub context: &'a Context<'a>,
    /// The module that the image is built from, if it was found.
    pub module: Option<&'a Module<'a>>,
    pub classpath: Classpath<'a>,
    /// The module's code, if that is written for the JVM.
    pub code: &'a Arc<Code>,
    /// What the runtimes have worked out so far in this run, for any workload.
    pub memo: &'a TypedMemo,
    pub files: Files<'a>,
    pub launch: &'a Launch,
    /// `None` for an app that no workload runs.
    pub pod: Option<Deployed<'a>>,
}

/// Where an app is deployed.
#[derive(Clone, Copy)]
pub(crate) struct Deployed<'a> {
    pub cluster: &'a Cluster<'a>,
    pub workload: &'a Workload<'a>,
    pub container: &'a Container,
}

impl Evidence<'_> {
    /// The app's own process, at the end of the launch chain.
    pub(super) fn process(&self) -> Option<&Process> {
        self.launch.app.as_ref()
    }

    /// The container that runs the app, if a workload does.
    pub(super) fn container(&self) -> Option<&Container> {
        self.pod.map(|pod| pod.container)
    }

    /// Whether a Service is known to send requests to the app's pod.
    pub(super) fn is_sent_requests(&self) -> bool {
        self.pod
            .is_some_and(|pod| pod.workload.receives_traffic() == Some(true))
    }

    /// The handler of that container's preStop hook.
    pub(super) fn hook_handler(&self) -> Option<&Handler> {
        Some(&self.container()?.pre_stop.as_ref()?.handler)
    }

    /// What happens in that hook. It is empty unless the hook runs a command.
    pub(super) fn hook_events(&self) -> Vec<Event> {
        match (self.container(), self.hook_handler()) {
            (Some(container), Some(Handler::Exec { argv, .. })) => {
                Event::flatten(hook::trace(self.files, container, argv))
            }
            _ => Vec::new(),
        }
    }

    /// The probes of that container.
    pub(super) fn probes(&self) -> &[Probe] {
        self.container().map_or(&[], |container| &container.probes)
    }

    /// The app's variables, or those of the first process if the chain cannot be followed.
    pub(super) fn environment(&self) -> &Environment {
        match self.process() {
            Some(process) => &process.environment,
            None => &self.launch.environment,
        }
    }

    /// The app's working directory, or the image's if the chain cannot be followed.
    pub(super) fn directory(&self) -> &str {
        match self.process() {
            Some(process) => &process.directory,
            None => &self.files.image.directory,
        }
    }

    /// Reads a file of the container. A relative path starts at the app's working directory.
    pub(super) fn read(&self, path: &str) -> Option<Text> {
        self.files.read(&paths::join(self.directory(), path))
    }
}
