//! Replays what real Spring Boot did. `tests/spring/record.py` makes the recordings.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::project::{Project, findings, items, json_lines, repository, text};

/// The recorded scenario as a repository.
fn project(record: &Value, container: &Value) -> Project {
    let dependency = |coordinates: &Value| {
        let (group, artifact) = text(coordinates).split_once(':').unwrap();
        format!(
            "<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId></dependency>"
        )
    };
    let pom = format!(
        "<project><parent><groupId>org.springframework.boot</groupId><artifactId>spring-boot-starter-parent</artifactId>\
         <version>{}</version></parent><artifactId>app</artifactId><dependencies>{}</dependencies></project>",
        text(&record["boot"]),
        items(&record["dependencies"])
            .iter()
            .map(dependency)
            .collect::<String>(),
    );
    let mut project = Project::empty()
        .with("pom.xml", pom)
        .with("src/main/java/Main.java", "class Main {}");
    for (name, body) in record["resources"].as_object().unwrap() {
        project = project.with(&format!("src/main/resources/{name}"), text(body));
    }
    for source in items(&record["sources"]).iter().map(text) {
        let body = std::fs::read(repository().join("tests/spring/app").join(source)).unwrap();
        project = project.with(
            &format!("src/main/java/{}", source.rsplit('/').next().unwrap()),
            body,
        );
    }

    let files: BTreeMap<String, (&String, &Value)> = record["files"]
        .as_object()
        .unwrap()
        .iter()
        .enumerate()
        .map(|(index, file)| (format!("f{index}"), file))
        .collect();
    let mounts: Vec<Value> = files
        .iter()
        .map(|(key, (path, _))| json!({"name": "files", "mountPath": path, "subPath": key}))
        .collect();
    let data: BTreeMap<_, _> = files.iter().map(|(key, (_, body))| (key, body)).collect();
    let command = [
        &[json!("java")],
        items(&record["jvm_args"]),
        &[json!("-jar"), json!("/app.jar")],
        items(&record["args"]),
    ]
    .concat();
    let env: Vec<Value> = items(&record["env"])
        .iter()
        .map(|pair| json!({"name": pair[0], "value": pair[1]}))
        .collect();
    let mut spec = json!({"name": "app", "image": "app", "command": command, "env": env, "volumeMounts": mounts});
    spec.as_object_mut()
        .unwrap()
        .extend(container.as_object().unwrap().clone());
    let pod = json!({"terminationGracePeriodSeconds": 600, "containers": [spec], "volumes": [{"name": "files", "configMap": {"name": "files"}}]});
    let objects = json!({"apiVersion": "v1", "kind": "List", "items": [
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "app"}, "spec": pod},
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "files"}, "data": data},
    ]});
    project
        .with("Dockerfile", "FROM eclipse-temurin:17-jre\nWORKDIR /app\n")
        .with("pod.json", format!("{objects:#}"))
}

fn replay(kind: &str, least: usize, disagreement: impl Fn(&Value) -> Vec<String>) {
    let records = json_lines(&format!("tests/spring/recordings/{kind}.jsonl"));
    assert!(records.len() >= least);
    let all = records.iter().flat_map(|record| {
        disagreement(record)
            .into_iter()
            .map(|what| format!("{} on {}: {what}", record["id"], record["boot"]))
    });
    let all: Vec<String> = all.collect();
    assert!(
        all.is_empty(),
        "{} disagreements:\n{}",
        all.len(),
        all.join("\n")
    );
}

fn refuses_to_start(report: &Value) -> bool {
    items(&report["findings"]).iter().any(|own| {
        own["rule"] == "invalid-setting" || text(&own["message"]).contains("refuses to start")
    })
}

#[test]
fn settings_bind_as_they_did() {
    replay("binding", 300, |record| {
        let (report, seen) = (project(record, &json!({})).json("."), &record["observed"]);
        let own = &report["workloads"][0]["containers"][0];
        let agrees = if seen["started"] == true {
            let is_near = |ours: f64| {
                (ours - seen["timeout_seconds"].as_f64().unwrap().max(0.0)).abs() < 1e-6
            };
            !refuses_to_start(&report)
                && own["graceful"] == seen["graceful"]
                && own["drain_timeout_seconds"].as_f64().is_some_and(is_near)
        } else {
            // A file or variable that is missing here might be there in the real pod, so that is unknown, not an error.
            let is_missing = ["NotFound", "NEVER_SET", "Circular"]
                .iter()
                .any(|cause| text(&seen["failure"]).contains(cause));
            refuses_to_start(&report)
                || (is_missing && text(&own["caveats"][0]).starts_with("How it drains is unknown"))
        };
        let ours = format!(
            "graceful {}, {}s, {:?}",
            own["graceful"],
            own["drain_timeout_seconds"],
            findings(&report)
        );
        (!agrees)
            .then(|| format!("Spring {seen}, we {ours}"))
            .into_iter()
            .collect()
    });
}

#[test]
fn health_urls_answer_as_they_did() {
    replay("health", 60, |record| {
        let (report, seen) = (project(record, &json!({})).json("."), &record["observed"]);
        let exposes_shutdown = findings(&report)
            .iter()
            .any(|own| own.ends_with("shutdown-endpoint-exposed"));
        let mut wrong = Vec::new();
        if refuses_to_start(&report) == (seen["started"] == true)
            || (seen["started"] == true && exposes_shutdown == seen["shutdown_endpoint"].is_null())
        {
            wrong.push(format!(
                "Spring {} {}, we {:?}",
                seen["failure"],
                seen["shutdown_endpoint"],
                findings(&report)
            ));
        }
        for url in items(&seen["urls"]) {
            let report = project(
                record,
                &json!({"livenessProbe": {"httpGet": {"path": url["path"], "port": url["port"]}}}),
            )
            .json(".");
            let (ours, indicators) = (
                findings(&report),
                &report["workloads"][0]["containers"][0]["liveness_indicators"],
            );
            let has = |rule: &str| ours.iter().any(|own| *own == format!("error {rule}"));
            // A path that is no actuator's usual one may be the app's own, so it need not be flagged.
            let agrees = match url["status"].as_u64().unwrap() {
                200 | 500 | 503 => {
                    !has("probe-not-served")
                        && has("liveness-shared-dependency") == (url["status"] != 200)
                        && *indicators == url["indicators"]
                }
                _ => {
                    indicators.is_null()
                        && (has("probe-not-served")
                            || !text(&url["path"]).contains("/actuator/health"))
                }
            };
            wrong.extend((!agrees).then(|| format!("Spring {url}, we {indicators} {ours:?}")));
        }
        wrong
    });
}

#[test]
fn measured_shutdowns_lie_between_the_certain_and_the_worst_case() {
    replay("shutdown", 100, |record| {
        let report = project(record, &json!({})).json(".");
        let (own, seconds) = (
            &report["workloads"][0]["containers"][0],
            record["observed"]["seconds"].as_f64().unwrap(),
        );
        let is_stuck = |load: &str| items(&record["load"]).contains(&json!(load));
        // Tomcat's own waits for a request that outlasts the drain, and the JVM's exit.
        let overhead = if is_stuck("uninterruptible-request") {
            7.0
        } else if is_stuck("request") && text(&record["boot"]).starts_with("2.") {
            2.0
        } else {
            0.0
        } + 0.8;
        let (least, most) = (
            own["certain_seconds"].as_f64().unwrap(),
            own["worst_case_seconds"].as_f64().unwrap_or(f64::INFINITY),
        );
        let is_idle = items(&record["load"]).is_empty();
        let agrees = least <= seconds && seconds <= if is_idle { least } else { most } + overhead;
        (!agrees)
            .then(|| {
                format!(
                    "took {seconds}s with {}, we say {least}s to {most}s",
                    record["load"]
                )
            })
            .into_iter()
            .collect()
    });
}
