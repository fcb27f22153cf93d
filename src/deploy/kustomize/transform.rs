//! The built-in transformers, in Kustomize's order.

use super::transformers::add_by_field_specs;
use super::{Build, Kustomization};
use crate::deploy::Object;
use crate::source::Text;
use crate::syntax::image_name::ImageName;
use crate::syntax::yaml::Node;

/// The kinds whose pod template and selector Kustomize knows, beside Service.
const TEMPLATED_KINDS: [&str; 7] = [
    "Deployment",
    "ReplicaSet",
    "DaemonSet",
    "StatefulSet",
    "ReplicationController",
    "Job",
    "CronJob",
];

impl Build<'_, '_> {
    pub(super) fn transform(&mut self, own: &Kustomization, objects: &mut Vec<Object>) {
        let node = &own.node;
        self.patch(own, "patchesStrategicMerge", objects);
        self.patch(own, "patches", objects);
        for object in objects.iter_mut() {
            rename(object, node);
            for labels in node["labels"].items() {
                let [selectors, templates] = ["includeSelectors", "includeTemplates"]
                    .map(|key| labels[key].boolean() == Some(true));
                add_metadata(
                    object,
                    "labels",
                    &labels["pairs"],
                    selectors || templates,
                    selectors,
                );
            }
            add_metadata(object, "labels", &node["commonLabels"], true, true);
            add_metadata(
                object,
                "annotations",
                &node["commonAnnotations"],
                true,
                false,
            );
        }
        for labels in node["labels"].items() {
            add_by_field_specs(objects, &labels["pairs"], &labels["fields"]);
        }
        self.patch(own, "patchesJson6902", objects);
        for object in objects
            .iter_mut()
            .filter(|object| object.workload_kind().is_some())
        {
            let scales = !matches!(object.kind(), "Pod" | "Job" | "CronJob" | "DaemonSet");
            if let Some(wanted) = node["replicas"]
                .items()
                .iter()
                .rfind(|wanted| scales && object.names().any(|name| wanted["name"].is(name)))
            {
                *object
                    .node
                    .slot("spec", wanted.span)
                    .slot("replicas", wanted["count"].span) = wanted["count"].clone();
            }
            node["images"]
                .items()
                .iter()
                .for_each(|image| set_image(object, image));
        }
        self.replace(own, objects);
    }
}

fn rename(object: &mut Object, kustomization: &Node) {
    let (prefix, suffix) = (
        kustomization["namePrefix"].str().unwrap_or(""),
        kustomization["nameSuffix"].str().unwrap_or(""),
    );
    let namespace = &kustomization["namespace"];
    let at = object.at;
    let name = match object.kind() {
        "Namespace" => namespace.str().map(str::to_owned),
        _ => (!prefix.is_empty() || !suffix.is_empty())
            .then(|| [prefix, object.name(), suffix].concat()),
    };
    if let Some(name) = name {
        object.former_names.push(object.name().into());
        object.affixes = [prefix, &object.affixes, suffix].concat().into();
        *object.node.slot("metadata", at).slot("name", at) = Node::string(&Text::new(name, at));
    }
    if namespace.str().is_some_and(|name| !name.is_empty()) && object.kind() != "Namespace" {
        object
            .former_namespaces
            .push(object.namespace().unwrap_or("default").into());
        *object
            .node
            .slot("metadata", at)
            .slot("namespace", namespace.span) = namespace.clone();
    }
}

fn add_metadata(
    object: &mut Object,
    section: &str,
    pairs: &Node,
    templates: bool,
    selectors: bool,
) {
    if pairs.entries().is_empty() {
        return;
    }
    let mut places = vec![format!("metadata.{section}")];
    let kind = object
        .workload_kind()
        .filter(|kind| TEMPLATED_KINDS.contains(&kind.name));
    places.extend(
        kind.filter(|_| templates)
            .map(|kind| format!("{}.metadata.{section}", kind.template)),
    );
    places.extend(
        (selectors && object.kind() == "Service" && object.group().is_empty())
            .then(|| "spec.selector".into()),
    );
    for place in places {
        let target = place
            .split('.')
            .fold(&mut object.node, |node, key| node.slot(key, pairs.span));
        pairs
            .entries()
            .iter()
            .for_each(|pair| target.set(pair.clone()));
    }
}

fn set_image(object: &mut Object, wanted: &Node) {
    let Some(kind) = object.workload_kind() else {
        return;
    };
    let path = kind
        .template
        .split('.')
        .filter(|key| !key.is_empty())
        .chain(["spec"]);
    let Some(pod) = path
        .into_iter()
        .try_fold(&mut object.node, |node, key| node.get_mut(key))
    else {
        return;
    };
    let lists = pod
        .entries_mut()
        .iter_mut()
        .filter(|entry| matches!(entry.key.as_str(), "containers" | "initContainers"));
    for image in lists
        .flat_map(|entry| entry.value.items_mut())
        .filter_map(|container| container.get_mut("image"))
    {
        let old = ImageName::new(image.str().unwrap_or(""));
        if !wanted["name"].is(old.written) && !wanted["name"].is(image.str().unwrap_or("")) {
            continue;
        }
        let (tag, digest) = match (wanted["newTag"].str(), wanted["digest"].str()) {
            (None, None) => (old.tag, old.digest),
            new => new,
        };
        let mut name = wanted["newName"].str().unwrap_or(old.written).to_owned();
        name.extend(
            tag.into_iter()
                .flat_map(|tag| [":", tag])
                .chain(digest.into_iter().flat_map(|digest| ["@", digest])),
        );
        let at = [&wanted["newName"], &wanted["newTag"]]
            .into_iter()
            .find(|part| !part.is_null())
            .unwrap_or(image)
            .span;
        *image = Node::string(&Text::new(name, at));
    }
}
