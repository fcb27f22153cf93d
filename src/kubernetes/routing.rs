//! Finds what sends traffic to a workload: Services, and the routes and proxies in front of them.

use super::balancer::Balancer;
use super::cluster::{Cluster, Placed};
use super::references;
use crate::deploy::Object;
use crate::source::Span;
use crate::syntax::yaml::Node;

/// Envoy's retry conditions under which the app may already have acted on the request.
const UNSAFE_RETRY_CONDITIONS: [&str; 3] = ["5xx", "gateway-error", "reset"];

/// The ways by which requests reach one workload.
#[derive(Default)]
pub(crate) struct Traffic<'a> {
    /// The Services that select its pods, and the Flagger Canaries that stand for such a Service.
    pub services: Vec<&'a Object>,
    /// The Ingresses and routes that lead to those Services.
    pub routes: Vec<&'a Object>,
    /// The balancer that is slowest to stop routing to a pod, if any is recognised.
    pub balancer: Option<Balancer>,
    /// The settings by which a proxy repeats requests that are not idempotent.
    pub unsafe_retries: Vec<Span>,
}

impl<'a> Traffic<'a> {
    /// Describes the traffic to a workload whose pods are made from `template`.
    pub(super) fn describe(cluster: &Cluster<'a>, workload: Placed<'a>, template: &Node) -> Self {
        // A chart's test pod has the app's labels, but it runs once and serves nothing.
        let object = workload.object;
        if object.is_helm_hook_pod() {
            return Self::default();
        }

        let mut services = services_of(cluster, workload, &template["metadata"]["labels"]);
        // Flagger makes the Service for the workload that a Canary names.
        let referrers = cluster.referring_to(workload, object.name());
        services.extend(referrers.filter(|referrer| referrer.group() == "flagger.app"));

        let routes = routes_to(cluster, workload, &services);
        Self {
            balancer: Balancer::slowest(cluster, workload, &services, &routes),
            unsafe_retries: routes.iter().copied().flat_map(unsafe_retries).collect(),
            services,
            routes,
        }
    }

    /// Iterates over the Services that balance requests. A headless one only names the pods,
    /// unless there is a route, whose proxy does the balancing.
    pub(crate) fn balancing(&self) -> impl Iterator<Item = &'a Object> {
        let has_route = !self.routes.is_empty();
        let services = self.services.iter().copied();
        services.filter(move |service| has_route || !service.spec()["clusterIP"].is("None"))
    }
}

/// Finds the Services that select pods with these labels, in the order of their names.
fn services_of<'a>(cluster: &Cluster<'a>, workload: Placed<'a>, labels: &Node) -> Vec<&'a Object> {
    let mut services = cluster.services_selecting(workload, labels);
    services.sort_by_key(|service| service.name());

    // Of several copies of one Service, the nearest is the one that is deployed with this workload.
    services
        .chunk_by(|a, b| a.name() == b.name())
        .filter_map(|copies| {
            let nearest = cluster.nearest(workload, copies.iter().copied());
            nearest.first().copied()
        })
        .collect()
}

/// Finds the Ingresses and routes that have one of these Services as a backend.
fn routes_to<'a>(
    cluster: &Cluster<'a>,
    workload: Placed<'a>,
    services: &[&'a Object],
) -> Vec<&'a Object> {
    let mut routes = Vec::new();
    for name in services.iter().flat_map(|service| service.names()) {
        // A workload often has its Service's name, so its autoscaler is among the referrers.
        let referrers = cluster.referring_to(workload, name);
        routes.extend(referrers.filter(|referrer| references::backends(referrer).contains(&name)));
    }
    routes
}

/// Finds the settings by which ingress-nginx or Istio would repeat any request on this route.
fn unsafe_retries(route: &Object) -> Vec<Span> {
    let mut settings = Vec::new();

    let next_upstream = &route.annotations()["nginx.ingress.kubernetes.io/proxy-next-upstream"];
    if next_upstream.str().unwrap_or("").contains("non_idempotent") {
        settings.push(next_upstream.span);
    }

    for rule in route.spec()["http"].items() {
        if istio_rule_retries_unsafely(rule) {
            settings.push(rule["retries"]["retryOn"].span);
        }
    }
    settings
}

/// Whether a rule of a VirtualService repeats requests of any method that the app may have acted
/// on.
fn istio_rule_retries_unsafely(rule: &Node) -> bool {
    let retries = &rule["retries"];
    // A rule that picks its methods is trusted to pick idempotent ones.
    let mut matchers = rule["match"].items().iter();
    let picks_methods = matchers.any(|matcher| !matcher["method"].is_null());
    if picks_methods || retries["attempts"].is("0") {
        return false;
    }

    let mut conditions = retries["retryOn"].str().unwrap_or("").split(',');
    conditions.any(|condition| UNSAFE_RETRY_CONDITIONS.contains(&condition.trim()))
}
