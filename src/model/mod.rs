//! Everything that rules may read: each container with its image, launch chain, app and budget.

mod budget;
mod hook;
mod proxy;

pub use budget::Budget;
pub use hook::{Hook, HookFault};
pub use proxy::Proxy;

use rustc_hash::FxHashMap;

use crate::build::Modules;
use crate::context::{Context, Settings};
use crate::image::launch::{Launch, Process};
use crate::image::{Base, Files, Image, public};
use crate::kubernetes::{Cluster, Container, GRACE, Probe, ProbeKind, Request, Role, Workload};
use crate::link::{Link, Source};
use crate::runtime::jvm::code::Code;
use crate::runtime::{Answer, App, Evidence, Health, Tier};
use crate::source::{Fact, Span, Text, UNKNOWN};
use crate::syntax::words;

/// The lag that is assumed where no balancer is recognised.
const USUAL_ROUTING_LAG: f64 = 5.0;
/// The cluster autoscaler's `--max-graceful-termination-sec`, by default.
const AUTOSCALER_LIMIT: f64 = 600.0;

/// An image as it runs, in a pod or on its own.
pub struct ImageModel<'a> {
    pub image: Image,
    pub launch: Launch,
    pub app: Option<App>,
    pub code: &'a Code,
}

pub struct ContainerModel<'a> {
    pub container: &'a Container,
    pub link: Option<&'a Link<'a>>,
    pub running: ImageModel<'a>,
    pub hook: Hook,
    pub budget: Budget,
    pub proxy: Option<Proxy>,
    /// The Service that sends it requests.
    pub served_by: Option<Span>,
    /// Whether its image has a `sleep` program, if known.
    pub has_sleep: Option<bool>,
    /// The request that each probe makes, unless the app has a handler of its own for it.
    pub probe_requests: Vec<(&'a Probe, Request)>,
}

pub struct Pod<'a> {
    pub workload: &'a Workload<'a>,
    pub members: Vec<ContainerModel<'a>>,
    pub settings: &'a Settings,
}

/// What all the models of one run are made from.
pub struct Modeller<'a> {
    pub context: &'a Context<'a>,
    pub cluster: &'a Cluster<'a>,
    pub modules: &'a Modules<'a>,
    /// By module folder.
    pub code: FxHashMap<&'a str, Code>,
    pub no_code: Code,
}

impl<'a> Modeller<'a> {
    /// With no `seat`, the image runs on its own.
    pub fn running(
        &'a self,
        source: Option<&Source<'a>>,
        seat: Option<(&'a Workload<'a>, &'a Container)>,
    ) -> ImageModel<'a> {
        let (context, module, container) = (
            self.context,
            source.and_then(|source| source.module),
            seat.map(|(_, container)| container),
        );
        let unbuilt = || {
            let nameless = || {
                Text::new(
                    UNKNOWN.to_string(),
                    module.map_or(Span::NOWHERE, |module| Span::new(module.file, 0..0)),
                )
            };
            Image::of(Base::new(
                container.map_or_else(nameless, |container| container.image.clone()),
                context.settings,
            ))
        };
        let image = source
            .and_then(|source| source.image(context))
            .unwrap_or_else(unbuilt);
        let files = Files {
            store: context.store,
            image: &image,
            mounts: container.map_or(&[], |container| &container.mounts),
        };
        let launch = Launch::new(
            files,
            container,
            seat.is_some_and(|(workload, _)| workload.shares_processes()),
        );
        let code = module
            .and_then(|module| self.code.get(module.folder))
            .unwrap_or(&self.no_code);
        let classpath = module
            .map(|module| self.modules.classpath(module))
            .unwrap_or_default();
        let pod = seat.map(|(workload, container)| (self.cluster, workload, container));
        let app = App::describe(&Evidence {
            context,
            module,
            classpath,
            code,
            files,
            launch: &launch,
            pod,
        });
        ImageModel {
            image,
            launch,
            app,
            code,
        }
    }

    pub fn pod(&'a self, workload: &'a Workload<'a>, links: &'a [Option<Link<'a>>]) -> Pod<'a> {
        let member = |(container, link): (&'a Container, &'a Option<Link<'a>>)| {
            let running = self.running(
                link.as_ref().map(|link| &link.source),
                Some((workload, container)),
            );
            let (store, app) = (self.context.store, running.app.as_ref());
            let files = Files {
                store,
                image: &running.image,
                mounts: &container.mounts,
            };
            let hook = Hook::new(self.context, files, container, app, running.code);
            let is_own = |request: &Request| {
                let is_unserved = app.is_some_and(|app| {
                    matches!(
                        app.endpoints.answer(request.port, &request.path),
                        Answer::NotServed { .. }
                    )
                });
                is_unserved
                    && running
                        .code
                        .route(
                            store,
                            request.path.trim_start_matches(
                                app.map_or("", |app| &app.endpoints.context_path),
                            ),
                        )
                        .is_some()
            };
            let requests = container.probes.iter().filter_map(|probe| {
                Some((
                    probe,
                    probe
                        .request
                        .clone()
                        .or_else(|| request_in(&probe.command))?,
                ))
            });
            ContainerModel {
                container,
                link: link.as_ref(),
                budget: Budget::new(&hook, &running.launch, app),
                proxy: Proxy::describe(container, &hook),
                served_by: served_by(workload, container),
                has_sleep: files.has("sleep", "/"),
                probe_requests: requests.filter(|(_, request)| !is_own(request)).collect(),
                hook,
                running,
            }
        };
        Pod {
            workload,
            members: workload.containers.iter().zip(links).map(member).collect(),
            settings: self.context.settings,
        }
    }
}

/// A Service's port goes to the container that declares it, and else to the first that is no helper.
fn served_by(workload: &Workload, container: &Container) -> Option<Span> {
    let is_app = |own: &&Container| {
        !own.is_native_sidecar && (workload.containers.len() == 1 || !public::is_helper(&own.image))
    };
    let reaches = |target: &str| {
        let declaring = workload
            .containers
            .iter()
            .find(|own| own.declares_port(target));
        declaring
            .or_else(|| workload.containers.iter().find(is_app))
            .filter(is_app)
            .is_some_and(|own| std::ptr::eq(own, container))
    };
    workload
        .traffic
        .balancing()
        .find(|service| service.target_ports().any(reaches))
        .map(|service| service.at)
}

/// The local URL that an exec probe fetches. Without `-f`, curl succeeds on any status.
fn request_in(command: &[Text]) -> Option<Request> {
    let all: Vec<(String, Span)> = command
        .iter()
        .flat_map(|text| words::unquoted(text).map(|(word, _)| (word, text.span)))
        .collect();
    let checks_status = all.iter().any(|(word, _)| {
        word.ends_with("wget")
            || word == "grep"
            || word.starts_with("--fail")
            || (word.starts_with('-') && !word.starts_with("--") && word.contains('f'))
    });
    all.iter().filter(|_| checks_status).find_map(|(word, at)| {
        let (host, path) = word.rsplit("://").next()?.split_once('/')?;
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        let path = Text::new(format!("/{}", path.trim_end_matches(';')), *at);
        (matches!(name, "localhost" | "127.0.0.1" | "0.0.0.0") && !path.contains('$')).then(|| {
            Request {
                path,
                port: port.parse().ok(),
                port_at: *at,
            }
        })
    })
}

impl ImageModel<'_> {
    pub fn is_jvm(&self) -> bool {
        self.app.as_ref().is_some_and(|app| app.is_jvm)
            || self.launch.app.as_ref().is_some_and(Process::is_jvm)
    }
}

impl ContainerModel<'_> {
    /// The liveness probe, if it calls a health URL that we know.
    pub fn liveness(&self) -> Option<(&Probe, &Request, &Health)> {
        let (probe, request) = self
            .probe_requests
            .iter()
            .find(|(probe, _)| probe.kind == ProbeKind::Liveness)?;
        let Answer::Health(health) = self
            .running
            .app
            .as_ref()?
            .endpoints
            .answer(request.port, &request.path)
        else {
            return None;
        };
        Some((*probe, request, health)).filter(|_| self.has_source())
    }

    pub fn has_source(&self) -> bool {
        self.link.is_some_and(|link| link.source.module.is_some())
    }

    pub fn is_data_store(&self) -> bool {
        public::is_data_store(&self.container.image)
            || public::is_data_store(&self.running.image.base.name)
    }
}

impl Pod<'_> {
    /// Whether a member answers requests that a Service balances over the pods.
    pub fn serves(&self, member: &ContainerModel) -> bool {
        self.workload.kind.role == Role::LongRunning
            && member.served_by.is_some()
            && !member.is_data_store()
    }

    /// The reverse proxy in the same pod that goes on handing requests to this server during its own delay.
    pub fn delayed_front(&self, member: &ContainerModel) -> Option<Span> {
        let is_server =
            member.running.app.is_some() && !member.container.node["ports"].items().is_empty();
        let is_front = |own: &&ContainerModel| {
            self.serves(own)
                && public::is_reverse_proxy(&own.container.image)
                && own.budget.delay().is_some_and(|delay| delay > 0.0)
        };
        let front = self
            .members
            .iter()
            .filter(|_| is_server && !member.container.is_native_sidecar)
            .find(is_front)?;
        Some(front.container.image.span)
    }

    /// How long requests may still arrive after deletion.
    pub fn routing_lag(&self) -> f64 {
        self.settings
            .routing_lag
            .or(self.workload.traffic.balancer.map(|balancer| balancer.lag))
            .unwrap_or(USUAL_ROUTING_LAG)
    }

    /// The usual lag is a typical one, so the delay for it gets some slack.
    pub fn suggested_delay(&self) -> u64 {
        let is_usual =
            self.settings.routing_lag.is_none() && self.workload.traffic.balancer.is_none();
        (self.routing_lag() * if is_usual { 2.0 } else { 1.0 }).ceil() as u64
    }

    /// The longest that the pod's node waits when it is taken away.
    pub fn node_limit(&self) -> f64 {
        self.workload
            .node_limit
            .map_or(AUTOSCALER_LIMIT, |(limit, _)| limit)
    }

    pub fn headroom(&self, member: &ContainerModel) -> Headroom {
        let workload = self.workload;
        let slot = match (&workload.grace, workload.pod_spec_key()) {
            (Fact::Stated { at, .. }, _) => Ok(GraceSlot::Value(*at)),
            _ if workload.misplaced.iter().any(|own| own.field == GRACE) => {
                Err("the grace period is misplaced, which has to be repaired first")
            }
            _ if workload.template["spec"].entry(GRACE).is_some() => {
                Err("the grace period has a key, but no number to change")
            }
            (Fact::Default { .. }, Some(key)) => Ok(GraceSlot::Beside(key)),
            _ => Err("the grace period is not in these files"),
        };
        Headroom {
            key: if workload.kind.role == Role::Knative {
                "timeoutSeconds"
            } else {
                GRACE
            },
            grace: workload.grace.value(),
            needed: member.budget.total(Tier::Configured) + self.settings.cleanup_margin,
            is_open_ended: member.budget.is_open_ended(),
            node_limit: self.node_limit(),
            slot,
        }
    }
}

/// How a container's budget stands to the grace period, and where that is set.
#[derive(Clone)]
pub struct Headroom {
    pub key: &'static str,
    grace: Option<f64>,
    needed: f64,
    is_open_ended: bool,
    node_limit: f64,
    pub slot: Result<GraceSlot, &'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum GraceSlot {
    Value(Span),
    /// It is not set, and would go beside this key.
    Beside(Span),
}

impl Headroom {
    /// The grace period to set once `added` seconds join the budget, unless the present one is enough.
    /// An app whose needs we do not know keeps all the time that it has now.
    pub fn raise_for(&self, added: f64) -> Option<u64> {
        let kept = self
            .grace
            .filter(|_| self.is_open_ended && added > 0.0)
            .map_or(0.0, |grace| grace + added);
        let needed = (self.needed + added).max(kept).ceil();
        self.grace
            .is_none_or(|grace| needed > grace)
            .then_some(needed as u64)
    }

    /// Whether the node honours the present grace period, and would not honour this one.
    pub fn outgrows_node(&self, seconds: u64) -> bool {
        seconds as f64 > self.node_limit && self.grace.is_some_and(|grace| grace <= self.node_limit)
    }
}
