//! URLs that frameworks serve by convention. A probe or hook that calls one tells us what it does,
//! even where the app's source is not at hand.

/// Spring Boot's health endpoint, which checks every indicator that the app has.
const AGGREGATE_HEALTH: &str = "/actuator/health";
/// Spring Boot's shutdown endpoint.
const SHUTDOWN: &str = "/actuator/shutdown";
/// Spring Cloud's endpoint for the app's own status in its registry, in both of its spellings.
const REGISTRY_STATUS: [&str; 2] = ["serviceregistry", "service-registry"];
/// The APIs of Eureka, Nacos and Consul.
const REGISTRY_APIS: [&str; 3] = ["/eureka/", "/nacos/", "/v1/agent/"];

/// The path that checks only the app itself, if `path` is one that checks all its dependencies.
pub fn liveness_path_for(path: &str) -> Option<String> {
    let aggregate = without_query(path);
    if !aggregate.ends_with(AGGREGATE_HEALTH) {
        return None;
    }
    Some(format!("{aggregate}/liveness"))
}

/// Whether a URL stops the app on POST, and refuses GET.
pub fn is_shutdown_endpoint(url: &str) -> bool {
    url.contains(SHUTDOWN)
}

/// Whether a URL is the app's own endpoint for its status in a registry, which changes on POST.
pub fn is_registry_status(url: &str) -> bool {
    REGISTRY_STATUS.iter().any(|name| url.contains(name))
}

/// Whether a URL belongs to a registry's own API.
pub fn is_registry_api(url: &str) -> bool {
    REGISTRY_APIS.iter().any(|path| url.contains(path))
}

/// A path without its query and its final slash.
pub fn without_query(path: &str) -> &str {
    let (path, _query) = path.split_once('?').unwrap_or((path, ""));
    path.trim_end_matches('/')
}
