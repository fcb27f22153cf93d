use super::{Check, Finding, Level, rule};
use crate::kubernetes::{MeshKind, Role};
use crate::model::{ContainerModel, Pod};
use crate::runtime::Tier;
use crate::source::{Label, Seconds};

rule!("sidecar-exits-first", Warning, Check::Workload(check));

fn check(pod: &Pod) -> Vec<Finding> {
    let apps = pod
        .members
        .iter()
        .filter(|member| member.proxy.is_none() && !member.container.is_native_sidecar);
    let Some(app) = apps
        .rev()
        .max_by(|a, b| need(a).total_cmp(&need(b)))
        .filter(|_| pod.workload.kind.role != Role::Knative)
    else {
        return Vec::new();
    };
    let finding = |level, what: &str, lifetime: f64, labels: Vec<Label>, help: String| {
        // An app whose drain we do not know needs the proxy for at least a moment.
        let is_early = lifetime < need(app)
            || (lifetime == 0.0 && app.budget.is_open_ended() && pod.serves(app));
        let stops = if lifetime == 0.0 {
            "at once".into()
        } else {
            format!("after {}", Seconds(lifetime))
        };
        let still = if need(app) > 0.0 {
            format!("for up to {}", Seconds(need(app)))
        } else {
            "while it drains".into()
        };
        let labels = labels
            .into_iter()
            .chain(
                app.budget
                    .counted(Tier::Drain)
                    .into_iter()
                    .flat_map(|step| step.labels()),
            )
            .collect();
        let finding = Finding::labelled(
            level,
            labels,
            format!("loses its {what} {stops} when its pod is deleted, but needs it {still}"),
        );
        finding
            .filter(|_| is_early)
            .map(|finding| finding.help(help))
    };
    let enough = if need(app) > 0.0 {
        need(app).ceil()
    } else {
        pod.workload.grace.value().unwrap_or(30.0)
    };

    let own = pod.members.iter().filter_map(|member| {
        let proxy = member.proxy.as_ref()?;
        let labels = [
            vec![Label::new(proxy.at, "stopped in parallel with the app")],
            proxy.delay.labels("its delay"),
        ]
        .concat();
        let flag = proxy
            .option
            .map(|option| format!("; or pass `{option}={enough}s`"))
            .unwrap_or_default();
        finding(
            Level::Warning,
            proxy.what,
            proxy.lifetime?,
            labels,
            format!("move it to `initContainers` with `restartPolicy: Always`{flag}"),
        )
    });
    let injected = pod.workload.mesh.as_ref().and_then(|mesh| {
        let (what, native, delay) = match mesh.kind {
            MeshKind::Istio => (
                "Istio proxy",
                "sidecar.istio.io/nativeSidecar",
                format!("proxy.istio.io/config: '{{terminationDrainDuration: {enough}s}}'"),
            ),
            MeshKind::Linkerd => (
                "Linkerd proxy",
                "config.linkerd.io/proxy-enable-native-sidecar",
                format!("config.alpha.linkerd.io/proxy-wait-before-exit-seconds: \"{enough}\""),
            ),
        };
        let labels = [
            vec![Label::new(mesh.at, "injects the proxy")],
            mesh.lifetime.labels("how long it stays"),
        ]
        .concat();
        let level = if mesh.surely_classic {
            Level::Warning
        } else {
            Level::Note
        };
        let mut finding = finding(
            level,
            what,
            mesh.lifetime.value()?,
            labels,
            format!("annotate the pod with `{native}: \"true\"`, or with `{delay}`"),
        )?;
        finding.message += if mesh.surely_classic {
            ""
        } else {
            ", unless the mesh is recent enough to inject a native sidecar"
        };
        Some(finding)
    });
    own.chain(injected).collect()
}

fn need(member: &ContainerModel) -> f64 {
    member.budget.total(Tier::Drain)
}
