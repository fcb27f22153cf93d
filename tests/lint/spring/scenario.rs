//! Turns a recorded scenario into a repository, and runs gracelint on it.

use serde_json::{Map, Value, json};

use crate::recordings::write_files;
use crate::support::project::{Project, read_repository_file};
use crate::support::report::{has_rule, items, text};

/// This is long enough for every scenario, so that no finding is about the budget.
const GRACE_SECONDS: u32 = 600;

/// Returns gracelint's report on the scenario.
pub(super) fn report(record: &Value) -> Value {
    project(record, container(record)).json(".")
}

/// Returns gracelint's report on the scenario, with a liveness probe that asks for a recorded URL.
pub(super) fn report_with_probe(record: &Value, url: &Value) -> Value {
    let mut container = container(record);
    container["livenessProbe"] = json!({"httpGet": {"path": url["path"], "port": url["port"]}});
    project(record, container).json(".")
}

/// Says whether gracelint expects Spring to refuse a setting, or a whole config file.
pub(super) fn predicts_failed_start(report: &Value) -> bool {
    has_rule(report, "invalid-setting") || has_rule(report, "unreadable-input")
}

fn project(record: &Value, container: Value) -> Project {
    let project = Project::empty()
        .with("Dockerfile", "FROM eclipse-temurin:17-jre\nWORKDIR /app\n")
        .with("pod.json", format!("{:#}", manifests(record, container)))
        .with("pom.xml", pom(record))
        .with("src/main/java/Main.java", "class Main {}");

    write_files(&project, "src/main/resources", &record["resources"]);
    for source in items(&record["sources"]).iter().map(text) {
        let code = read_repository_file(&format!("tests/spring/app/{source}"));
        let file_name = source.rsplit('/').next().unwrap();
        project.write(&format!("src/main/java/{file_name}"), code);
    }
    project
}

fn pom(record: &Value) -> String {
    let mut dependencies = String::new();
    for coordinates in items(&record["dependencies"]) {
        let (group, artifact) = text(coordinates).split_once(':').unwrap();
        dependencies += &format!(
            "<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId></dependency>"
        );
    }

    let version = text(&record["boot"]);
    format!(
        "<project>\
           <parent>\
             <groupId>org.springframework.boot</groupId>\
             <artifactId>spring-boot-starter-parent</artifactId>\
             <version>{version}</version>\
           </parent>\
           <artifactId>app</artifactId>\
           <dependencies>{dependencies}</dependencies>\
         </project>"
    )
}

/// Returns a container with the scenario's command line and environment.
fn container(record: &Value) -> Value {
    let mut command = vec!["java"];
    command.extend(items(&record["jvm_args"]).iter().map(text));
    command.extend(["-jar", "/app.jar"]);
    command.extend(items(&record["args"]).iter().map(text));

    let variables: Vec<Value> = items(&record["env"])
        .iter()
        .map(|pair| json!({"name": pair[0], "value": pair[1]}))
        .collect();

    json!({"name": "app", "image": "app", "command": command, "env": variables})
}

/// Returns a pod with this container, and a ConfigMap that mounts the files outside the jar.
fn manifests(record: &Value, mut container: Value) -> Value {
    let mut data = Map::new();
    let mut mounts = Vec::new();
    for (index, (path, body)) in record["files"].as_object().unwrap().iter().enumerate() {
        let key = format!("f{index}");
        mounts.push(json!({"name": "files", "mountPath": path, "subPath": key}));
        data.insert(key, body.clone());
    }
    container["volumeMounts"] = mounts.into();

    let pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "app"},
        "spec": {
            "terminationGracePeriodSeconds": GRACE_SECONDS,
            "containers": [container],
            "volumes": [{"name": "files", "configMap": {"name": "files"}}],
        },
    });
    let config_map = json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "files"},
        "data": data,
    });
    json!({"apiVersion": "v1", "kind": "List", "items": [pod, config_map]})
}
