//! Proxies that a service mesh injects as ordinary containers.

use super::cluster::Placed;
use super::{Cluster, Object};
use crate::context::Context;
use crate::source::{Fact, Span, Store};
use crate::syntax::duration;
use crate::syntax::yaml::{self, Node};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MeshKind {
    Istio,
    Linkerd,
}

pub struct Mesh {
    pub kind: MeshKind,
    /// What asks for the injection.
    pub at: Span,
    /// False where a recent mesh would inject a native sidecar, which waits for the app.
    pub surely_classic: bool,
    /// From pod deletion until the proxy stops carrying the app's traffic.
    pub lifetime: Fact<f64>,
}

impl MeshKind {
    pub fn container_name(self) -> &'static str {
        match self {
            Self::Istio => "istio-proxy",
            Self::Linkerd => "linkerd-proxy",
        }
    }
}

impl Mesh {
    pub(super) fn describe<'a>(
        context: &Context,
        cluster: &Cluster<'a>,
        placed: Placed<'a>,
        template: &Node,
    ) -> Option<Self> {
        let namespaces = placed
            .object
            .namespace()
            .map(|name| cluster.find(placed, "Namespace", name))
            .unwrap_or_default();
        let around = namespaces
            .first()
            .map_or(&yaml::ABSENT, |namespace| &namespace.node["metadata"]);
        let pod = &template["metadata"];
        // The pod's own word beats its namespace's, unless that turns Istio off.
        let setting = |key: &str| {
            let mut places = [pod, around]
                .into_iter()
                .flat_map(|metadata| [&metadata["labels"][key], &metadata["annotations"][key]]);
            places.find(|value| !value.is_null())
        };
        let injected = |kind: MeshKind| {
            template["spec"]["containers"]
                .items()
                .iter()
                .any(|own| own["name"].is(kind.container_name()) && !is_plain_override(own))
        };
        if template["spec"]["hostNetwork"].boolean() == Some(true) {
            return None;
        }

        let own_config = embedded(context.store, &pod["annotations"]["proxy.istio.io/config"]);
        let istio = ["sidecar.istio.io/inject", "istio-injection", "istio.io/rev"]
            .into_iter()
            .find_map(setting)
            .filter(|_| !around["labels"]["istio-injection"].is("disabled"));
        let (kind, switch, native, lifetime) = if let Some(switch) =
            istio.filter(|value| !value.is("false") && !value.is("disabled"))
        {
            (
                MeshKind::Istio,
                switch,
                setting("sidecar.istio.io/nativeSidecar"),
                istio_lifetime(&own_config, &cluster.istio_defaults),
            )
        } else {
            let switch = setting("linkerd.io/inject")
                .filter(|value| value.is("enabled") || value.is("ingress"))?;
            let native = ["", ".beta", ".alpha"].iter().find_map(|stage| {
                setting(&format!(
                    "config{stage}.linkerd.io/proxy-enable-native-sidecar"
                ))
            });
            let wait = setting("config.alpha.linkerd.io/proxy-wait-before-exit-seconds");
            (
                MeshKind::Linkerd,
                switch,
                native,
                wait.map_or(Fact::default_of(0.0, "Linkerd", None), |wait| {
                    seconds(wait.str().and_then(duration::sleep), wait.span)
                }),
            )
        };
        // Istio goes native from Kubernetes 1.33, and neither mesh can before 1.29.
        let too_old = context
            .settings
            .kubernetes_minor
            .is_some_and(|minor| minor < if kind == MeshKind::Istio { 33 } else { 29 });
        let surely_classic = native.is_some()
            || too_old
            || (!lifetime.is_default() && (kind == MeshKind::Linkerd || own_config.is_map()));
        let is_native = native.is_some_and(|native| native.is("true"));
        (!is_native && !injected(kind)).then_some(Self {
            kind,
            at: switch.span,
            surely_classic,
            lifetime,
        })
    }
}

/// A container that only tunes the proxy that Istio will inject, and leaves its shutdown alone.
pub(super) fn is_plain_override(container: &Node) -> bool {
    container["image"].is("auto") && container["lifecycle"].is_null()
}

fn seconds(value: Option<f64>, at: Span) -> Fact<f64> {
    value.map_or(Fact::unknown("it is not a duration", Some(at)), |seconds| {
        Fact::stated(seconds, at)
    })
}

fn embedded(store: &Store, node: &Node) -> Node {
    node.text()
        .and_then(|text| yaml::parse_first(&text, &store.locator(&text)).ok())
        .unwrap_or_default()
}

/// The proxy config for the whole mesh, if this object sets one.
pub(super) fn istio_defaults(store: &Store, object: &Object) -> Option<Node> {
    let mesh = match (object.kind(), object.name()) {
        ("IstioOperator", _) => object.spec()["meshConfig"].clone(),
        ("ConfigMap", "istio") => embedded(store, &object.node["data"]["mesh"]),
        _ => return None,
    };
    Some(mesh["defaultConfig"].clone()).filter(Node::is_map)
}

fn istio_lifetime(own: &Node, mesh_wide: &Node) -> Fact<f64> {
    let setting = |path| {
        Some(own.at(path))
            .filter(|value| !value.is_null())
            .unwrap_or(mesh_wide.at(path))
    };
    let (drain, when_idle) = (
        setting("terminationDrainDuration"),
        setting("proxyMetadata.EXIT_ON_ZERO_ACTIVE_CONNECTIONS"),
    );
    if when_idle.is("true") {
        Fact::unknown(
            "it exits when its last connection closes",
            Some(when_idle.span),
        )
    } else if drain.is_null() {
        Fact::default_of(5.0, "Istio", None)
    } else {
        seconds(drain.str().and_then(duration::go), drain.span)
    }
}
