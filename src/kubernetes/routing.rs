//! What sends traffic to a workload: Services, and the balancers and proxies in front of them.

use super::cluster::{Key, Placed};
use super::{Cluster, Object};
use crate::source::Span;
use crate::syntax::yaml::{Entry, Node};

/// Something that keeps routing to a pod for a while after its deletion.
#[derive(Clone, Copy)]
pub struct Balancer {
    pub name: &'static str,
    pub lag: f64,
    pub at: Span,
}

const AWS: (&str, f64) = ("an AWS load balancer with IP targets", 10.0);
const GKE: (&str, f64) = ("a GKE network endpoint group", 60.0);
const AZURE: (&str, f64) = ("Azure Application Gateway", 90.0);

/// An annotation or `spec` key, what its value holds, and the balancer that this shows.
/// The lags are those that each vendor's guide to zero-downtime rollouts gives.
const BALANCER_MARKS: [(&str, &str, (&str, f64)); 10] = [
    ("alb.ingress.kubernetes.io/target-type", "ip", AWS),
    (
        "service.beta.kubernetes.io/aws-load-balancer-nlb-target-type",
        "ip",
        AWS,
    ),
    (
        "service.beta.kubernetes.io/aws-load-balancer-type",
        "nlb-ip",
        AWS,
    ),
    ("targetType", "ip", AWS),
    ("cloud.google.com/neg", "true", GKE),
    ("cloud.google.com/neg", "exposed_ports", GKE),
    ("gatewayClassName", "gke-l7", GKE),
    (
        "kubernetes.io/ingress.class",
        "azure/application-gateway",
        AZURE,
    ),
    ("ingressClassName", "azure-application-gateway", AZURE),
    ("ingressClassName", "azure/application-gateway", AZURE),
];

/// Envoy retry conditions under which the app may already have acted on the request.
const UNSAFE_RETRY_CONDITIONS: [&str; 3] = ["5xx", "gateway-error", "reset"];

#[derive(Default)]
pub struct Traffic<'a> {
    pub services: Vec<&'a Object>,
    /// Ingresses and routes that lead to those Services.
    pub routes: Vec<&'a Object>,
    /// The slowest one.
    pub balancer: Option<Balancer>,
    /// Settings by which a proxy repeats requests that are not idempotent.
    pub unsafe_retries: Vec<Span>,
}

impl<'a> Traffic<'a> {
    pub(super) fn describe(cluster: &Cluster<'a>, placed: Placed<'a>, template: &'a Node) -> Self {
        // A chart's test pod has the app's labels, and runs once.
        if placed.object.kind() == "Pod" && !placed.object.annotations()["helm.sh/hook"].is_null() {
            return Self::default();
        }
        let labels = &template["metadata"]["labels"];
        let selects = |service: &&Object| {
            selector(service)
                .iter()
                .all(|wanted| labels[&wanted.key].str() == wanted.value.str())
        };
        let by_label = |label: &'a Entry| {
            cluster.lookup(
                Key::Selects(placed.variant, &label.key, label.value.str().unwrap_or("")),
                placed,
            )
        };
        let mut services: Vec<_> = labels
            .entries()
            .iter()
            .flat_map(by_label)
            .filter(selects)
            .collect();
        // Of several copies of one Service, the nearest is the one that is deployed with this workload.
        services.sort_by_key(|service| service.name());
        let copies = services.chunk_by(|a, b| a.name() == b.name());
        let nearest = copies.filter_map(|copies| {
            cluster
                .nearest(placed, copies.iter().copied())
                .first()
                .copied()
        });
        // Flagger makes the Service for the workload that a Canary names.
        let name = placed.object.name();
        let canaries = cluster.lookup(Key::RefersTo(placed.variant, name), placed);
        let canaries =
            canaries.filter(|own| own.group() == "flagger.app" && referents(own).contains(&name));
        let services: Vec<_> = nearest.chain(canaries).collect();
        let leading_to = |name| {
            cluster
                .lookup(Key::RefersTo(placed.variant, name), placed)
                .filter(move |route| backends(route).contains(&name))
        };
        let routes: Vec<_> = services
            .iter()
            .flat_map(|service| service.names())
            .flat_map(leading_to)
            .collect();

        let gateway = |parent: &Node| match (
            parent["name"].str().unwrap_or(""),
            parent["namespace"].str(),
        ) {
            (name, Some(namespace)) => {
                cluster.find_in_namespace(placed, "Gateway", name, namespace)
            }
            (name, None) => cluster.find(placed, "Gateway", name),
        };
        let gateways: Vec<_> = routes
            .iter()
            .flat_map(|route| route.spec()["parentRefs"].items())
            .flat_map(gateway)
            .collect();
        let marked = services
            .iter()
            .chain(&routes)
            .chain(&gateways)
            .filter_map(|object| balancer(object));
        let mut balancer = marked.max_by(|a, b| a.lag.total_cmp(&b.lag));
        if let Some(balancer) = balancer.as_mut().filter(|balancer| balancer.name == GKE.0) {
            balancer.lag += services
                .iter()
                .filter_map(|service| gke_drain(cluster, placed, service))
                .fold(0.0, f64::max);
        }
        let unsafe_retries = routes
            .iter()
            .flat_map(|route| unsafe_retries(route))
            .collect();
        Self {
            services,
            routes,
            balancer,
            unsafe_retries,
        }
    }

    /// The Services that balance requests. A headless one only names the pods.
    pub fn balancing(&self) -> impl Iterator<Item = &'a Object> {
        self.services
            .iter()
            .copied()
            .filter(|service| !service.spec()["clusterIP"].is("None") || !self.routes.is_empty())
    }
}

pub(super) fn selector(object: &Object) -> &[Entry] {
    let selects = object.kind() == "Service"
        && object.group().is_empty()
        && !object.spec()["type"].is("ExternalName");
    if selects {
        object.spec()["selector"].entries()
    } else {
        &[]
    }
}

/// The names of the Services or the workload that an object refers to.
pub(super) fn referents(object: &Object) -> Vec<&str> {
    match object.kind() {
        "HorizontalPodAutoscaler" | "ScaledObject" => object.spec()["scaleTargetRef"]["name"]
            .str()
            .into_iter()
            .collect(),
        "Canary" => object.spec()["targetRef"]["name"]
            .str()
            .into_iter()
            .collect(),
        _ => backends(object),
    }
}

fn backends(route: &Object) -> Vec<&str> {
    let spec = route.spec();
    let rules = spec["rules"].items().iter();
    let names: Vec<&Node> = match route.kind() {
        "Ingress" => {
            let paths = rules
                .flat_map(|rule| rule["http"]["paths"].items())
                .map(|path| &path["backend"]);
            let all = paths.chain([&spec["defaultBackend"], &spec["backend"]]);
            all.flat_map(|backend| [&backend["service"]["name"], &backend["serviceName"]])
                .collect()
        }
        "HTTPRoute" | "GRPCRoute" => rules
            .flat_map(|rule| rule["backendRefs"].items())
            .map(|backend| &backend["name"])
            .collect(),
        "VirtualService" => spec["http"]
            .items()
            .iter()
            .flat_map(|rule| rule["route"].items())
            .map(|to| &to["destination"]["host"])
            .collect(),
        "TargetGroupBinding" => vec![&spec["serviceRef"]["name"]],
        _ => return Vec::new(),
    };
    names
        .into_iter()
        .filter_map(|name| name.str()?.split('.').next())
        .collect()
}

fn balancer(object: &Object) -> Option<Balancer> {
    BALANCER_MARKS
        .iter()
        .find_map(|&(key, holds, (name, lag))| {
            let mut values = [&object.annotations()[key], &object.spec()[key]].into_iter();
            values
                .find(|value| value.str().is_some_and(|text| text.contains(holds)))
                .map(|value| Balancer {
                    name,
                    lag,
                    at: value.span,
                })
        })
}

/// GKE's own drain timeout comes on top of its lag.
fn gke_drain<'a>(cluster: &Cluster<'a>, placed: Placed<'a>, service: &Object) -> Option<f64> {
    let names = service.annotations()["cloud.google.com/backend-config"]
        .str()?
        .split('"');
    let mut configs = names.flat_map(|name| cluster.find(placed, "BackendConfig", name));
    configs
        .find_map(|config| config.spec()["connectionDraining"]["drainingTimeoutSec"].integer())
        .map(|seconds| seconds as f64)
}

fn unsafe_retries(route: &Object) -> Vec<Span> {
    let nginx = &route.annotations()["nginx.ingress.kubernetes.io/proxy-next-upstream"];
    let nginx = nginx
        .str()
        .filter(|conditions| conditions.contains("non_idempotent"))
        .map(|_| nginx.span);
    let is_unsafe = |rule: &&Node| {
        let conditions = rule["retries"]["retryOn"].str().unwrap_or("").split(',');
        let any_method = rule["match"]
            .items()
            .iter()
            .all(|request| request["method"].is_null());
        any_method
            && !rule["retries"]["attempts"].is("0")
            && conditions
                .into_iter()
                .any(|on| UNSAFE_RETRY_CONDITIONS.contains(&on.trim()))
    };
    nginx
        .into_iter()
        .chain(
            route.spec()["http"]
                .items()
                .iter()
                .filter(is_unsafe)
                .map(|rule| rule["retries"]["retryOn"].span),
        )
        .collect()
}
