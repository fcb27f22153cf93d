//! URLs that frameworks serve by convention. A probe or hook that calls one tells us what it does,
//! even where the app's source is not at hand.

/// Spring Boot's health endpoint, which checks every indicator that the app has.
const AGGREGATE_HEALTH: &str = "/actuator/health";
/// Spring Boot's shutdown endpoint.
const SHUTDOWN: &str = "/actuator/shutdown";
/// How the path of Spring Cloud's endpoint for the app's status in its registry ends: today, and
/// in the two earlier forms.
const REGISTRY_STATUS: [&str; 3] = [
    "/serviceregistry",
    "/service-registry",
    "/service-registry/instance-status",
];
/// The APIs of Eureka, Nacos and Consul.
const REGISTRY_APIS: [&str; 3] = ["/eureka/", "/nacos/", "/v1/agent/"];

/// The path that checks only the app itself, if `path` is one that checks all its dependencies.
pub(crate) fn liveness_path_for(path: &str) -> Option<String> {
    let aggregate = without_query(path);
    if !aggregate.ends_with(AGGREGATE_HEALTH) {
        return None;
    }
    Some(format!("{aggregate}/liveness"))
}

/// Whether a URL stops the app on POST, and refuses GET.
pub(crate) fn is_shutdown_endpoint(url: &str) -> bool {
    url.contains(SHUTDOWN)
}

/// Whether a URL is the app's own endpoint for its status in a registry, which changes on POST.
pub(crate) fn is_registry_status(url: &str) -> bool {
    // The host must not count, since a registry's server is often called `service-registry`.
    let path = path_of(url);
    REGISTRY_STATUS.iter().any(|ending| path.ends_with(ending))
}

/// The path of a URL, whose scheme may be left out.
fn path_of(url: &str) -> &str {
    let url = without_query(url);
    let address = url.split_once("://").map_or(url, |(_, address)| address);
    address.trim_start_matches(|character| character != '/')
}

/// Whether a URL belongs to a registry's own API.
pub(crate) fn is_registry_api(url: &str) -> bool {
    REGISTRY_APIS.iter().any(|path| url.contains(path))
}

/// A path without its query and its final slash.
pub(crate) fn without_query(path: &str) -> &str {
    let (path, _query) = path.split_once('?').unwrap_or((path, ""));
    path.trim_end_matches('/')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_its_path_makes_a_url_the_status_endpoint() {
        assert!(is_registry_status(
            "localhost:8080/actuator/serviceregistry"
        ));
        assert!(is_registry_status(
            "http://localhost/actuator/service-registry?status=DOWN"
        ));

        assert!(!is_registry_status(
            "http://service-registry:8761/eureka/apps/x"
        ));
        assert!(!is_registry_status("http://service-registry"));
    }
}
