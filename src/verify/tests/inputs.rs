//! Tests of how the command line and the cluster's objects are read.

use serde_json::{Value, from_value, json};

use super::parse;
use crate::verify::client::Client;
use crate::verify::pod::{Container, Pod};
use crate::verify::problem::Problem;
use crate::verify::workload::Workload;

const URL: &str = "--url=http://127.0.0.1/";

/// Builds a client, which sends nothing by itself.
fn client_for(url: &str) -> Result<Client, Problem> {
    Client::new(&parse(&["deploy/a", "--url", url]).unwrap())
}

fn workload(object: Value) -> Workload {
    from_value(object).unwrap()
}

fn pod_of_replica_set(name: &str) -> Pod {
    let metadata = json!({
        "labels": {"pod-template-hash": "5d"},
        "ownerReferences": [{"kind": "ReplicaSet", "name": name}],
    });
    from_value(json!({"metadata": metadata})).unwrap()
}

/// A DaemonSet with two available pods, of which `updated` are up to date.
fn daemon_set(updated: u64) -> Workload {
    let status = json!({
        "desiredNumberScheduled": 2,
        "currentNumberScheduled": 2,
        "numberAvailable": 2,
        "updatedNumberScheduled": updated,
    });
    workload(json!({"status": status}))
}

fn can_roll_with(strategy: Value) -> bool {
    let workload = workload(json!({"spec": {"updateStrategy": strategy}}));
    workload.check_can_roll().is_ok()
}

fn sleep_of(hook: Value) -> Option<f64> {
    let container: Container = from_value(json!({"lifecycle": {"preStop": hook}})).unwrap();
    container.hook_sleep_seconds()
}

#[test]
fn workloads_are_named_as_kubectl_names_them() {
    for (text, kind) in [
        ("deploy/a", "Deployment"),
        ("StatefulSet.apps/a", "StatefulSet"),
        ("ds/a", "DaemonSet"),
    ] {
        let args = parse(&[text, URL]).unwrap();
        assert_eq!(args.kind(), kind);
        assert_eq!(args.name(), "a");
    }

    for text in ["orders", "job/a", "deploy/", "deploy/a b"] {
        assert!(parse(&[text, URL]).is_err(), "{text}");
    }
}

#[test]
fn an_option_with_an_invalid_value_is_refused() {
    for flag in [
        "--rate=0",
        "--rate=1001",
        "--rounds=21",
        "--timeout=3h",
        "--baseline=0s",
        "--max-requests=0",
        "--namespace=",
        "--expect-status=99",
        "--expect-status=2x0",
        "--expect-status=ok",
    ] {
        assert!(parse(&["deploy/a", URL, flag]).is_err(), "{flag}");
    }
}

#[test]
fn a_request_is_described_without_its_secrets() {
    let client = client_for("https://me:hunter2@127.0.0.1:8443/a?key=hunter2").unwrap();
    assert_eq!(client.describe(), "GET https://127.0.0.1:8443/a?...");
}

#[test]
fn a_url_needs_an_http_scheme_a_host_and_a_valid_port() {
    for url in [
        "http://localhost",
        "https://a:b@[::1]/",
        "http://[::1]:8080",
    ] {
        assert!(client_for(url).is_ok(), "{url}");
    }

    for url in [
        "localhost:80",
        "/a",
        "ftp://localhost",
        "http://:80",
        "http://localhost:80800",
    ] {
        assert!(client_for(url).is_err(), "{url}");
    }
}

#[test]
fn a_selector_keeps_its_expressions() {
    let selector = json!({
        "matchLabels": {"app": "shop"},
        "matchExpressions": [
            {"key": "tier", "operator": "NotIn", "values": ["a", "b"]},
            {"key": "live", "operator": "Exists"},
            {"key": "canary", "operator": "DoesNotExist"},
        ],
    });

    assert_eq!(
        workload(json!({"spec": {"selector": selector}})).selector_flag(),
        "--selector=app=shop,tier notin (a,b),live,!canary"
    );
}

#[test]
fn a_canary_with_the_same_labels_is_not_the_workloads_pod() {
    let shop = workload(json!({"kind": "Deployment", "metadata": {"name": "shop"}}));

    assert!(shop.owns(&pod_of_replica_set("shop-5d")));
    assert!(!shop.owns(&pod_of_replica_set("shop-canary-5d")));
}

#[test]
fn a_daemon_set_is_settled_once_every_node_has_an_updated_pod() {
    assert!(daemon_set(2).is_settled());
    assert!(!daemon_set(1).is_settled());
}

#[test]
fn a_strategy_that_leaves_old_pods_cannot_be_verified() {
    assert!(can_roll_with(json!({"rollingUpdate": {"partition": 0}})));
    assert!(!can_roll_with(json!({"rollingUpdate": {"partition": 1}})));
    assert!(!can_roll_with(json!({"type": "OnDelete"})));
}

#[test]
fn the_sleeps_of_a_hook_are_added_up() {
    let two_sleeps = ["sh", "-c", "/bin/sleep 0.5; sleep 1m"];

    assert_eq!(sleep_of(json!({"sleep": {"seconds": 7}})), Some(7.0));
    assert_eq!(
        sleep_of(json!({"exec": {"command": two_sleeps}})),
        Some(60.5)
    );
    assert_eq!(sleep_of(json!({"exec": {"command": ["/stop.sh"]}})), None);
}
