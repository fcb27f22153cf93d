//! Tells whether an object of a kind that is not modelled runs something.
//!
//! There are too many such kinds to list, so the test is one of shape: its `spec` names an image or
//! a chart. What is listed is the much smaller set of API groups that merely mention them.

use super::Object;
use crate::syntax::contains;
use crate::syntax::yaml::{Entry, Node};

/// What a custom resource has its operator start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Payload {
    Image,
    Chart,
    /// A pod template where none is expected, which suggests a misspelt kind or `apiVersion`.
    PodTemplate,
}

/// The API groups, each with its subgroups, whose objects mention images or charts but start no
/// workload of the user's.
const MENTION_ONLY_GROUPS: &[&str] = &[
    // Kubernetes itself, whose workloads are modelled, and definitions of other kinds.
    "k8s.io",
    "apiextensions.crossplane.io",
    "operators.coreos.com",
    "backstage.io",
    // The deployers follow these, and report what they cannot.
    "argoproj.io",
    "fluxcd.io",
    // Policies.
    "kyverno.io",
    "gatekeeper.sh",
    "kubewarden.io",
    "sigstore.dev",
    "open-cluster-management.io",
    // Builds, pipelines and tests.
    "tekton.dev",
    "appstudio.redhat.com",
    "build.openshift.io",
    "shipwright.io",
    "kpack.io",
    "jenkins-x.io",
    "actions.summerwind.dev",
    "actions.github.com",
    "kuttl.dev",
    "testkube.io",
    "k6.io",
    "chaos-mesh.org",
    "litmuschaos.io",
    "troubleshoot.sh",
    // Image automation.
    "image.openshift.io",
    "kargo.akuity.io",
    "kpt.dev",
    // Clusters and machines, whose images are disks.
    "cluster.x-k8s.io",
    "kind.x-k8s.io",
    "machine.openshift.io",
    "kubevirt.io",
    "upbound.io",
    // Settings of the proxies that a mesh injects.
    "istio.io",
];

/// The keys under which a custom resource names the image that it runs.
const IMAGE_KEYS: [&str; 4] = ["image", "imageName", "containerImage", "dockerImage"];

/// The keys of an image or a chart that is given in parts, as in `image: {repository: .., tag: ..}`.
const REFERENCE_PARTS: [&str; 5] = ["repository", "name", "tag", "registry", "uri"];

/// One of these is part of each key that [`payload_of_entry`] looks for.
const TELLING_WORDS: [&str; 4] = ["image", "Image", "containers", "chart"];

/// What an object runs, if it is not a modelled workload and yet runs something.
pub(crate) fn payload(object: &Object) -> Option<Payload> {
    if object.workload_kind().is_some() {
        return None;
    }

    let has_pod_template = if only_mentions_images(object.group()) {
        // Deeper down, a pod template is a policy's pattern or a deployer's patch.
        is_controller_spec(object.spec())
            || is_controller_spec(object.spec().at("jobTemplate.spec"))
    } else if let Some(payload) = payload_within(object.spec()) {
        return Some(payload);
    } else {
        holds_pod_template(&object.node)
    };
    has_pod_template.then_some(Payload::PodTemplate)
}

/// Whether there is a pod template at any depth. The parser limits that depth.
pub(super) fn holds_pod_template(node: &Node) -> bool {
    let values = node.entries().iter().map(|entry| &entry.value);
    is_controller_spec(node) || values.chain(node.items()).any(holds_pod_template)
}

fn is_controller_spec(node: &Node) -> bool {
    node.at("template.spec.containers").is_list()
}

/// Whether the text of an object in this API group could have a [`payload`].
pub(super) fn may_have_payload(group: &str, text: &str) -> bool {
    if only_mentions_images(group) {
        // A CustomResourceDefinition has these words too, and is costly to parse.
        return group != "apiextensions.k8s.io"
            && contains(text, "containers")
            && contains(text, "template");
    }
    TELLING_WORDS.iter().any(|word| contains(text, word))
}

pub(super) fn only_mentions_images(group: &str) -> bool {
    MENTION_ONLY_GROUPS.iter().any(|listed| {
        let subgroup = group.strip_suffix(listed);
        subgroup.is_some_and(|subgroup| subgroup.is_empty() || subgroup.ends_with('.'))
    })
}

/// The first payload at any depth. The parser limits that depth.
fn payload_within(node: &Node) -> Option<Payload> {
    let in_entries = node.entries().iter().find_map(payload_of_entry);
    in_entries.or_else(|| node.items().iter().find_map(payload_within))
}

fn payload_of_entry(entry: &Entry) -> Option<Payload> {
    let key = entry.key.as_str();
    let value = &entry.value;

    // An operator often fills in the image itself, and lets the user set the rest of a container.
    let lists_containers = key == "containers" && value.items().iter().any(Node::is_map);
    if lists_containers || (IMAGE_KEYS.contains(&key) && is_reference(value)) {
        return Some(Payload::Image);
    }
    if key == "chart" && is_reference(value) {
        return Some(Payload::Chart);
    }

    // A label such as `chart: orders-1.2.0` only says where the object came from.
    let holds_labels = key == "labels" || key.ends_with("Labels") || key == "selector";
    if holds_labels || key == "annotations" {
        return None;
    }
    payload_within(value)
}

/// Whether a value names an image or a chart, whole or in parts.
fn is_reference(value: &Node) -> bool {
    match value.str() {
        // `image: true` is a switch, and names nothing.
        Some(text) => !text.is_empty() && value.boolean().is_none() && !is_picture(text),
        None => REFERENCE_PARTS
            .iter()
            .any(|part| value[part].str().is_some()),
    }
}

/// Whether a text is the address of a logo or the like, which portals also call `image`.
fn is_picture(text: &str) -> bool {
    let extension = text.rsplit('.').next();
    text.starts_with("data:") || matches!(extension, Some("png" | "svg" | "jpg" | "jpeg" | "gif"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{FileId, Locator};
    use crate::syntax::yaml;

    fn payload_of(group: &str, spec: &str) -> Option<Payload> {
        let text = format!("apiVersion: {group}/v1\nkind: Thing\nspec: {spec}\n");
        let node = yaml::parse_first(&text, &Locator::file(FileId::default())).unwrap();

        let found = payload(&Object::new(node));
        assert!(found.is_none() || may_have_payload(group, &text));
        found
    }

    #[test]
    fn an_image_or_a_container_at_any_depth_is_a_payload() {
        for spec in [
            "{image: shop/orders:1}",
            "{deployments: [{podSpec: {image: orders}}]}",
            "{image: {repository: orders, tag: '1'}}",
            "{dockerImage: orders}",
            "{podTemplate: {spec: {containers: [{name: app}]}}}",
        ] {
            let found = payload_of("example.com", spec);
            assert_eq!(found, Some(Payload::Image), "{spec}");
        }
    }

    #[test]
    fn a_chart_is_a_payload() {
        let found = payload_of("helm.cattle.io", "{chart: orders}");
        assert_eq!(found, Some(Payload::Chart));
    }

    #[test]
    fn labels_pictures_and_switches_are_not() {
        for spec in [
            "{selector: {matchLabels: {chart: orders-1.2.0}}}",
            "{image: https://example.com/logo.png}",
            "{image: true, containers: [app]}",
            "{image: {pullPolicy: Always}}",
        ] {
            assert_eq!(payload_of("example.com", spec), None, "{spec}");
        }
    }

    #[test]
    fn a_listed_group_covers_its_subgroups_and_no_look_alike() {
        let spec = "{image: orders}";
        assert_eq!(payload_of("tekton.dev", spec), None);
        assert_eq!(payload_of("triggers.tekton.dev", spec), None);
        assert!(payload_of("leaderworkerset.x-k8s.io", spec).is_some());
    }
}
