//! Works out how many replicas a workload runs with, and whether an apply undoes its autoscaler.

use super::cluster::{Cluster, Placed};
use crate::deploy::kinds::Update;
use crate::deploy::{Object, VariantKind};
use crate::source::{FileId, Span, Store};
use crate::syntax::yaml::{self, Node};

/// The fields in which one kind of autoscaler has its bounds, and their defaults.
struct Bounds {
    minimum_key: &'static str,
    maximum_key: &'static str,
    default_minimum: i64,
    default_maximum: Option<i64>,
}

const HPA: Bounds = Bounds {
    minimum_key: "minReplicas",
    maximum_key: "maxReplicas",
    default_minimum: 1,
    default_maximum: None,
};

const KEDA: Bounds = Bounds {
    minimum_key: "minReplicaCount",
    maximum_key: "maxReplicaCount",
    default_minimum: 0,
    default_maximum: Some(100),
};

/// The field managers under which autoscalers write `replicas`.
const SCALING_MANAGERS: [&str; 2] = ["kube-controller-manager", "keda"];

/// The key in Argo CD's ConfigMap, less its ending, that ignores differences in all Applications.
const ARGO_IGNORE_PREFIX: &str = "resource.customizations.ignoreDifferences.";

/// A count of replicas that each apply writes over that of an autoscaler.
pub(crate) struct ReplicaReset {
    pub replicas: i64,
    pub at: Span,
    /// The autoscaler's bounds.
    pub minimum: i64,
    pub maximum: i64,
    /// The autoscaler's reference to the workload.
    pub scaled_at: Span,
}

/// A workload, and the autoscaler that targets it if there is one.
pub(super) struct Scaling<'a> {
    workload: Placed<'a>,
    autoscaler: Option<&'a Object>,
}

impl<'a> Scaling<'a> {
    pub(super) fn of(cluster: &Cluster<'a>, workload: Placed<'a>) -> Self {
        let object = workload.object;
        let referrers = object
            .names()
            .flat_map(|name| cluster.referring_to(workload, name));
        let autoscalers = referrers
            .filter(|referrer| scales(referrer, object))
            .filter(|autoscaler| cluster.may_mean(workload, autoscaler, object));
        Self {
            workload,
            autoscaler: cluster.nearest(workload, autoscalers).first().copied(),
        }
    }

    /// Returns the fewest replicas that it serves with, or `None` if the files do not settle that.
    /// An autoscaler overrides `replicas`, and an unset count is taken as 1.
    pub(super) fn fewest(&self) -> Option<i64> {
        match self.active_autoscaler() {
            Some(autoscaler) => self.count(&autoscaler.spec()[bounds_of(autoscaler).minimum_key]),
            None => self.stated(),
        }
    }

    /// Returns the fewest replicas that a rollout starts from. The apply that starts it also writes
    /// `replicas`, whatever an autoscaler had made of them.
    pub(super) fn fewest_in_rollout(&self) -> Option<i64> {
        let written = self.workload.object.spec()["replicas"].integer();
        Some(self.fewest()?.max(written.unwrap_or(0)))
    }

    /// Whether an autoscaler may run more replicas than [`Self::fewest`].
    pub(super) fn may_grow(&self) -> bool {
        let autoscaler = self.active_autoscaler();
        autoscaler.is_some_and(|autoscaler| maximum(autoscaler) != self.fewest())
    }

    /// An HPA leaves a workload with no replicas alone, while KEDA wakes it.
    fn active_autoscaler(&self) -> Option<&'a Object> {
        let is_paused = |autoscaler: &Object| {
            autoscaler.kind() == "HorizontalPodAutoscaler" && self.stated() == Some(0)
        };
        self.autoscaler.filter(|autoscaler| !is_paused(autoscaler))
    }

    /// Returns its own `replicas`. In a chart's defaults, 0 is mostly a switch that its users turn on.
    fn stated(&self) -> Option<i64> {
        match self.count(&self.workload.object.spec()["replicas"]) {
            Some(0) if self.workload.variant.has_only_defaults() => Some(1),
            count => count,
        }
    }

    fn count(&self, count: &Node) -> Option<i64> {
        if !count.is_null() {
            count.integer()
        } else if self.workload.object.doubt.is_some() {
            // Something that we do not see, such as an unfilled template action, may set the count.
            None
        } else {
            Some(1)
        }
    }

    /// Whether it is of a kind that has replicas, and always has exactly one.
    pub(super) fn has_one_replica(&self) -> bool {
        let update = self.workload.object.workload_kind().map(|kind| kind.update);
        let has_replicas = matches!(
            update,
            Some(Update::Surging(_) | Update::InTurn | Update::CloneSet)
        );
        has_replicas && !self.may_grow() && self.fewest() == Some(1)
    }

    /// Whether it has no replicas, and nothing that would add any.
    pub(super) fn is_at_zero(&self) -> bool {
        self.active_autoscaler().is_none() && self.fewest() == Some(0)
    }

    /// Finds a `replicas` that scales the workload down whenever it is applied under load.
    pub(super) fn reset(&self, store: &Store, argo: &ArgoDefaults) -> Option<ReplicaReset> {
        let autoscaler = self.active_autoscaler()?;
        let count = &self.workload.object.spec()["replicas"];
        let bounds = bounds_of(autoscaler);
        let reset = ReplicaReset {
            replicas: count.integer()?,
            at: count.span,
            minimum: match &autoscaler.spec()[bounds.minimum_key] {
                unset if unset.is_null() => bounds.default_minimum,
                stated => stated.integer()?,
            },
            maximum: maximum(autoscaler)?,
            scaled_at: autoscaler.spec()["scaleTargetRef"]["name"].span,
        };

        let can_scale_down = reset.replicas < reset.maximum && reset.minimum != reset.maximum;
        let is_harmful =
            can_scale_down && !self.is_left_alone_by_argo(argo) && !self.follows_the_cluster(store);
        is_harmful.then_some(reset)
    }

    /// Whether Argo CD deploys it, and is told that its `replicas` are not Argo CD's to keep.
    fn is_left_alone_by_argo(&self, argo: &ArgoDefaults) -> bool {
        let Placed {
            object, variant, ..
        } = self.workload;
        let is_about_workload = |item: &&Node| {
            let is_of_kind = item["kind"].is("*") || item["kind"].is(object.kind());
            is_of_kind && item["name"].str().is_none_or(|name| name == object.name())
        };

        let own_items = variant.ignored_differences().iter();
        own_items.filter(is_about_workload).any(ignores_replicas) || argo.covers(object)
    }

    /// Whether its chart reads the count from the cluster, or writes it only on the first install.
    /// Neither shows in what Helm renders without a cluster.
    fn follows_the_cluster(&self, store: &Store) -> bool {
        let Placed {
            object, variant, ..
        } = self.workload;
        let (VariantKind::Chart, Some(chart)) = (variant.kind, &variant.home) else {
            return false;
        };

        let quoted_kind = format!("\"{}\"", object.kind());
        let looks_count_up = |file: FileId| {
            let mut lines = store.text(file).lines();
            lines.any(|line| {
                line.contains("lookup")
                    && (line.contains(&quoted_kind) || line.contains("HorizontalPodAutoscaler"))
            })
        };

        let own_template = object.shaped_by.first().copied();
        let helpers = store
            .under(chart)
            .filter(|&file| store.name(file).starts_with('_'));
        own_template.is_some_and(|file| sets_count_on_install_only(store.text(file)))
            || own_template.into_iter().chain(helpers).any(looks_count_up)
    }
}

/// Whether the condition right above `replicas` in a template tells an install from an upgrade.
fn sets_count_on_install_only(template: &str) -> bool {
    let Some((before, _)) = template.split_once("replicas:") else {
        return false;
    };
    let Some((_, condition)) = before.rsplit_once("if ") else {
        return false;
    };
    condition.contains(".Release.IsInstall") || condition.contains(".Release.IsUpgrade")
}

fn bounds_of(autoscaler: &Object) -> &'static Bounds {
    match autoscaler.kind() {
        "ScaledObject" => &KEDA,
        _ => &HPA,
    }
}

fn maximum(autoscaler: &Object) -> Option<i64> {
    let bounds = bounds_of(autoscaler);
    match &autoscaler.spec()[bounds.maximum_key] {
        unset if unset.is_null() => bounds.default_maximum,
        stated => stated.integer(),
    }
}

/// Whether `autoscaler` has this workload as its `scaleTargetRef`.
fn scales(autoscaler: &Object, workload: &Object) -> bool {
    let target = &autoscaler.spec()["scaleTargetRef"];
    // KEDA lets the kind be left out.
    let kind = target["kind"].str().unwrap_or("Deployment");
    kind == workload.kind() && workload.names().any(|name| target["name"].is(name))
}

/// Whether an item of Argo CD's `ignoreDifferences` covers `spec.replicas`.
fn ignores_replicas(item: &Node) -> bool {
    let lists = |key: &str, wanted: &[&str]| {
        let mut listed = item[key].items().iter().filter_map(Node::str);
        listed.any(|entry| wanted.contains(&entry.trim()))
    };
    lists("jsonPointers", &["/spec/replicas"])
        || lists("jqPathExpressions", &[".spec.replicas"])
        || lists("managedFieldsManagers", &SCALING_MANAGERS)
}

/// The kinds whose `replicas` Argo CD ignores in all Applications, each as `GROUP_KIND` or `all`.
pub(super) struct ArgoDefaults<'a>(Vec<&'a str>);

impl<'a> ArgoDefaults<'a> {
    pub(super) fn find(store: &Store, cluster: &Cluster<'a>) -> Self {
        let mut kinds = Vec::new();
        for Placed { object, .. } in cluster.objects() {
            if object.kind() != "ConfigMap" || object.name() != "argocd-cm" {
                continue;
            }
            for entry in object.node["data"].entries() {
                if let Some(kind) = entry.key.as_str().strip_prefix(ARGO_IGNORE_PREFIX)
                    && let Some(text) = entry.value.text()
                    && ignores_replicas(
                        &yaml::parse_first(&text, &store.locator(&text)).unwrap_or_default(),
                    )
                {
                    kinds.push(kind);
                }
            }
        }
        Self(kinds)
    }

    fn covers(&self, workload: &Object) -> bool {
        let own_kind = format!("{}_{}", workload.group(), workload.kind());
        self.0
            .iter()
            .any(|kind| *kind == "all" || *kind == own_kind)
    }
}

#[cfg(test)]
mod tests {
    use super::sets_count_on_install_only;

    #[test]
    fn only_the_condition_above_the_count_matters() {
        let guarded = "{{- if .Release.IsInstall }}\n  replicas: 1\n{{- end }}";
        let other = "{{- if .Values.fixed }}\n  replicas: 1\n{{- end }}\n{{ .Release.IsInstall }}";
        assert!(sets_count_on_install_only(guarded));
        assert!(!sets_count_on_install_only(other));
    }
}
