//! Whether an app's web server serves anything but the actuator.

use crate::runtime::Evidence;

/// What shows in the code that it answers requests over HTTP.
const HANDLER_WORDS: [&str; 12] = [
    "@Controller",
    "@RestController",
    "RequestMapping",
    "RouterFunction",
    "coRouter",
    "router {",
    "ws.rs.Path",
    "ws.rs.*",
    "HttpServlet ",
    "ServletRegistrationBean",
    "WebSocket",
    "@ServerEndpoint",
];

/// Libraries that answer requests with no such word in the app's code.
const SERVING_ARTIFACTS: [&str; 12] = [
    "*authorization-server",
    "*config-server",
    "*data-rest*",
    "*eureka-server",
    "*graphql*",
    "*web-services",
    "*webservices",
    "camel-*",
    "cxf-*",
    "hapi-fhir-*",
    "spring-cloud-*gateway*",
    "vaadin*",
];

/// Whether the app has a handler of requests, or its source is not here to show that it has none.
pub(super) fn may_handle_requests(evidence: &Evidence) -> bool {
    evidence.code.is_empty()
        || evidence.classpath.has(&SERVING_ARTIFACTS)
        || evidence
            .code
            .mentions(evidence.context.store, &HANDLER_WORDS)
}
