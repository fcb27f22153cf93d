//! Recognises cloud load balancers that send requests straight to pods, and are slow to stop.

use super::cluster::{Cluster, Placed};
use crate::deploy::Object;
use crate::source::Span;

/// A load balancer that keeps routing to a pod for a while after its deletion.
#[derive(Clone, Copy)]
pub(crate) struct Balancer {
    /// A noun phrase that names the product.
    pub name: &'static str,
    /// The seconds for which it keeps routing.
    pub lag: f64,
    /// The setting that shows it to be in use.
    pub at: Span,
}

/// A kind of load balancer, and the settings that show it to be in use.
struct Product {
    name: &'static str,
    /// The seconds that the vendor's guide to rollouts without downtime gives.
    lag: f64,
    marks: &'static [Mark],
}

/// An annotation or a key of `spec`, and a text that its value contains.
struct Mark {
    key: &'static str,
    contains: &'static str,
}

const AWS: Product = Product {
    name: "an AWS load balancer with IP targets",
    lag: 10.0,
    marks: &[
        Mark {
            key: "alb.ingress.kubernetes.io/target-type",
            contains: "ip",
        },
        Mark {
            key: "service.beta.kubernetes.io/aws-load-balancer-nlb-target-type",
            contains: "ip",
        },
        Mark {
            key: "service.beta.kubernetes.io/aws-load-balancer-type",
            contains: "nlb-ip",
        },
        Mark {
            key: "targetType",
            contains: "ip",
        },
    ],
};

const GKE: Product = Product {
    name: "a GKE network endpoint group",
    lag: 60.0,
    marks: &[
        Mark {
            key: "cloud.google.com/neg",
            contains: "true",
        },
        Mark {
            key: "cloud.google.com/neg",
            contains: "exposed_ports",
        },
        Mark {
            key: "gatewayClassName",
            contains: "gke-l7",
        },
    ],
};

const AZURE: Product = Product {
    name: "Azure Application Gateway",
    lag: 90.0,
    marks: &[
        Mark {
            key: "kubernetes.io/ingress.class",
            contains: "azure/application-gateway",
        },
        Mark {
            key: "ingressClassName",
            contains: "azure-application-gateway",
        },
        Mark {
            key: "ingressClassName",
            contains: "azure/application-gateway",
        },
    ],
};

const PRODUCTS: [Product; 3] = [AWS, GKE, AZURE];

impl Balancer {
    /// Finds the slowest balancer that a workload's Services, its routes or their Gateways show.
    pub(super) fn slowest<'a>(
        cluster: &Cluster<'a>,
        workload: Placed<'a>,
        services: &[&'a Object],
        routes: &[&'a Object],
    ) -> Option<Self> {
        let gateways = routes
            .iter()
            .flat_map(|route| gateways_of(cluster, workload, route));
        let objects = services.iter().chain(routes).copied().chain(gateways);
        let mut slowest = objects
            .filter_map(Self::shown_by)
            .max_by(|a, b| a.lag.total_cmp(&b.lag))?;

        // On GKE the time for draining connections comes on top of the lag.
        if slowest.name == GKE.name {
            slowest.lag += services
                .iter()
                .filter_map(|service| gke_draining_seconds(cluster, workload, service))
                .fold(0.0, f64::max);
        }
        Some(slowest)
    }

    /// Returns the first product of which an object carries a mark.
    fn shown_by(object: &Object) -> Option<Self> {
        PRODUCTS.iter().find_map(|product| {
            let at = product.marks.iter().find_map(|mark| mark.find_in(object))?;
            Some(Self {
                name: product.name,
                lag: product.lag,
                at,
            })
        })
    }
}

impl Mark {
    fn find_in(&self, object: &Object) -> Option<Span> {
        [&object.annotations()[self.key], &object.spec()[self.key]]
            .into_iter()
            .find(|value| value.str().is_some_and(|text| text.contains(self.contains)))
            .map(|value| value.span)
    }
}

/// Finds the Gateways that a route attaches to, which are often in another namespace.
fn gateways_of<'a>(cluster: &Cluster<'a>, workload: Placed<'a>, route: &Object) -> Vec<&'a Object> {
    let mut gateways = Vec::new();
    for parent in route.spec()["parentRefs"].items() {
        let name = parent["name"].str().unwrap_or("");
        gateways.extend(match parent["namespace"].str() {
            Some(namespace) => cluster.find_in_namespace(workload, "Gateway", name, namespace),
            None => cluster.find(workload, "Gateway", name),
        });
    }
    gateways
}

/// Reads the timeout for draining connections from the BackendConfig that a Service names.
fn gke_draining_seconds<'a>(
    cluster: &Cluster<'a>,
    workload: Placed<'a>,
    service: &Object,
) -> Option<f64> {
    // The annotation is JSON, as in `{"ports": {"80": "name"}}`. Trying each quoted part as a name
    // covers all of its forms.
    let annotation = service.annotations()["cloud.google.com/backend-config"].str()?;
    let seconds = annotation
        .split('"')
        .flat_map(|name| cluster.find(workload, "BackendConfig", name))
        .find_map(|config| config.spec()["connectionDraining"]["drainingTimeoutSec"].integer())?;
    Some(seconds as f64)
}
