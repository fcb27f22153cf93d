//! Reads which Services, workloads and pod labels a single object refers to.

use crate::deploy::Object;
use crate::syntax::yaml::{Entry, Node};

/// Returns the labels by which a Service selects its pods. Any other object selects none.
pub(super) fn selector(object: &Object) -> &[Entry] {
    // Knative has a kind named Service too, and an ExternalName Service is only a DNS alias.
    let is_core_service = object.kind() == "Service" && object.group().is_empty();
    if !is_core_service || object.spec()["type"].is("ExternalName") {
        return &[];
    }

    object.spec()["selector"].entries()
}

/// Returns the names of the Services or of the workload that an object refers to.
pub(super) fn referents(object: &Object) -> Vec<&str> {
    let target = match object.kind() {
        "HorizontalPodAutoscaler" | "ScaledObject" => &object.spec()["scaleTargetRef"],
        "Canary" => &object.spec()["targetRef"],
        _ => return backends(object),
    };
    Vec::from_iter(target["name"].str())
}

/// Returns the names of the Services that an Ingress or another kind of route sends requests to.
pub(super) fn backends(route: &Object) -> Vec<&str> {
    let spec = route.spec();
    let hosts = match route.kind() {
        "Ingress" => ingress_backends(spec),
        "HTTPRoute" | "GRPCRoute" => gateway_route_backends(spec),
        "VirtualService" => virtual_service_backends(spec),
        "TargetGroupBinding" => vec![&spec["serviceRef"]["name"]],
        _ => return Vec::new(),
    };

    // Istio takes a whole host name, as in `orders.shop.svc.cluster.local`.
    hosts
        .into_iter()
        .filter_map(|host| host.str()?.split('.').next())
        .collect()
}

/// Returns the Service names in an Ingress. `backend` and `serviceName` are how `v1beta1` spelt
/// `defaultBackend` and `service.name`.
fn ingress_backends(spec: &Node) -> Vec<&Node> {
    let rules = spec["rules"].items().iter();
    rules
        .flat_map(|rule| rule["http"]["paths"].items())
        .map(|path| &path["backend"])
        .chain([&spec["defaultBackend"], &spec["backend"]])
        .flat_map(|backend| [&backend["service"]["name"], &backend["serviceName"]])
        .collect()
}

fn gateway_route_backends(spec: &Node) -> Vec<&Node> {
    let rules = spec["rules"].items().iter();
    rules
        .flat_map(|rule| rule["backendRefs"].items())
        .map(|backend| &backend["name"])
        .collect()
}

fn virtual_service_backends(spec: &Node) -> Vec<&Node> {
    let rules = spec["http"].items().iter();
    rules
        .flat_map(|rule| rule["route"].items())
        .map(|route| &route["destination"]["host"])
        .collect()
}
