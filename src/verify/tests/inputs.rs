use serde_json::{Value, from_value, json};

use super::parse;
use crate::verify::client::Client;
use crate::verify::objects::{Container, Pod, Workload};

const URL: &str = "--url=http://127.0.0.1/";

#[test]
fn workloads_are_named_as_kubectl_names_them() {
    for (text, kind) in [
        ("deploy/a", "Deployment"),
        ("StatefulSet.apps/a", "StatefulSet"),
        ("ds/a", "DaemonSet"),
    ] {
        let args = parse(&[text, URL]).unwrap();
        assert_eq!((args.kind(), args.name()), (kind, "a"));
    }
    for text in ["orders", "job/a", "deploy/", "deploy/a b"] {
        assert!(parse(&[text, URL]).is_err(), "{text}");
    }
}

#[test]
fn counts_and_durations_are_bounded() {
    let flags = "--rate=0 --rate=1001 --rounds=21 --timeout=3h --baseline=0s --max-requests=0 --namespace= \
                 --expect-status=99 --expect-status=2x0 --expect-status=ok";
    for flag in flags.split(' ') {
        assert!(parse(&["deploy/a", URL, flag]).is_err(), "{flag}");
    }
}

#[test]
fn a_request_is_described_without_its_secrets() {
    let args = parse(&[
        "deploy/a",
        "--url=https://me:hunter2@127.0.0.1:8443/a?key=hunter2",
    ])
    .unwrap();
    assert_eq!(
        Client::new(&args).unwrap().describe(),
        "GET https://127.0.0.1:8443/a?..."
    );
}

#[test]
fn an_address_must_be_whole() {
    let accepts = |url| Client::new(&parse(&["deploy/a", "--url", url]).unwrap()).is_ok();
    assert!(
        [
            "http://localhost",
            "https://a:b@[::1]/",
            "http://[::1]:8080"
        ]
        .into_iter()
        .all(accepts)
    );
    assert!(
        ![
            "localhost:80",
            "/a",
            "ftp://localhost",
            "http://:80",
            "http://localhost:80800"
        ]
        .into_iter()
        .any(accepts)
    );
}

#[test]
fn a_selector_keeps_its_expressions() {
    let expressions = json!([
        {"key": "tier", "operator": "NotIn", "values": ["a", "b"]},
        {"key": "live", "operator": "Exists"},
        {"key": "canary", "operator": "DoesNotExist"},
    ]);
    let selector = json!({"matchLabels": {"app": "shop"}, "matchExpressions": expressions});
    let workload: Workload = from_value(json!({"spec": {"selector": selector}})).unwrap();
    assert_eq!(
        workload.selector_flag(),
        "--selector=app=shop,tier notin (a,b),live,!canary"
    );
}

#[test]
fn a_canary_with_the_same_labels_is_not_the_workloads_pod() {
    let workload: Workload =
        from_value(json!({"kind": "Deployment", "metadata": {"name": "shop"}})).unwrap();
    let owns = |name| {
        let owners = json!([{"kind": "ReplicaSet", "name": name}]);
        let pod =
            json!({"metadata": {"labels": {"pod-template-hash": "5d"}, "ownerReferences": owners}});
        workload.owns(&from_value::<Pod>(pod).unwrap())
    };
    assert_eq!([owns("shop-5d"), owns("shop-canary-5d")], [true, false]);
}

#[test]
fn a_daemon_set_is_settled_by_its_own_counts() {
    let settled = |updated: u64| {
        let status = json!({
            "desiredNumberScheduled": 2, "currentNumberScheduled": 2,
            "numberAvailable": 2, "updatedNumberScheduled": updated,
        });
        from_value::<Workload>(json!({"status": status}))
            .unwrap()
            .is_settled()
    };
    assert_eq!([settled(2), settled(1)], [true, false]);
}

#[test]
fn a_strategy_that_leaves_old_pods_cannot_be_verified() {
    let can_roll = |strategy: Value| {
        from_value::<Workload>(json!({"spec": {"updateStrategy": strategy}}))
            .unwrap()
            .check_can_roll()
            .is_ok()
    };
    assert!(can_roll(json!({"rollingUpdate": {"partition": 0}})));
    assert!(!can_roll(json!({"rollingUpdate": {"partition": 1}})));
    assert!(!can_roll(json!({"type": "OnDelete"})));
}

#[test]
fn a_hooks_sleeps_are_added_up() {
    let sleep = |hook: Value| {
        from_value::<Container>(json!({"lifecycle": {"preStop": hook}}))
            .unwrap()
            .hook_sleep()
    };
    assert_eq!(sleep(json!({"sleep": {"seconds": 7}})), Some(7.0));
    assert_eq!(
        sleep(json!({"exec": {"command": ["sh", "-c", "/bin/sleep 0.5; sleep 1m"]}})),
        Some(60.5)
    );
    assert_eq!(sleep(json!({"exec": {"command": ["/stop.sh"]}})), None);
}
