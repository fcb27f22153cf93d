//! One Application, whether it is written out or generated.

use super::tree::{self, stated};
use crate::deploy::Object;
use crate::source::{FileId, Span, Text, UNKNOWN};
use crate::syntax::yaml::{Node, template};

/// Stands in a name for the part that depends on a cluster which the files do not name.
const ANY_CLUSTER: &str = "any-cluster";

/// Stands in a value for such a part. Later stages know the form as a placeholder.
const CLUSTER_PLACEHOLDER: &str = "${CLUSTER}";

/// An Application of Argo CD.
pub(super) struct Application<'a> {
    /// Its `metadata` and `spec`. In a generated one, [`UNKNOWN`] stands for what comes from a
    /// cluster that the files do not name.
    pub node: Node,
    /// The Application or ApplicationSet that it comes from.
    pub object: &'a Object,
    pub assumption: Option<Assumption>,
}

/// What is assumed about the cluster of a generated Application, since the files do not show it.
#[derive(Clone, PartialEq)]
pub(super) enum Assumption {
    /// The cluster has this name, which is that of its Secret.
    ClusterName(Text),
    /// There is such a cluster, and the generator selects it.
    ClusterExists,
}

impl<'a> Application<'a> {
    pub(super) fn written_as(object: &'a Object) -> Self {
        Self {
            node: object.node.clone(),
            object,
            assumption: None,
        }
    }

    pub(super) fn name(&self) -> String {
        let name = self.node.at("metadata.name").str();
        with_any_cluster(name.unwrap_or(self.object.name()))
    }

    /// The file that it is written in, or the output of the chart that renders it.
    pub(super) fn file(&self) -> FileId {
        self.object.at.file
    }

    /// That file, and the overlays or values that have shaped it.
    pub(super) fn files(&self) -> Vec<FileId> {
        [&[self.file()], self.object.shaped_by.as_slice()].concat()
    }

    /// The namespace that it deploys to, if the files show it.
    pub(super) fn destination_namespace(&self) -> Option<String> {
        known(self.node.at("spec.destination.namespace"))
    }

    /// Its sources. With `sources`, Argo CD ignores `source`.
    pub(super) fn sources(&self) -> &[Node] {
        let spec = &self.node["spec"];
        if !spec["sources"].items().is_empty() {
            return spec["sources"].items();
        }

        // The hydrator renders its dry source just as Argo CD would, and commits the result.
        let single = [spec.at("sourceHydrator.drySource"), &spec["source"]];
        match single.into_iter().find(|source| source.is_map()) {
            Some(source) => std::slice::from_ref(source),
            None => &[],
        }
    }

    /// Fills in the variables of Argo CD's build environment, as in `$ARGOCD_APP_NAME`.
    pub(super) fn expand_variables(&self, source: &Node, text: &str) -> String {
        let mut expanded = String::new();
        let mut rest = text;

        while let Some((literal, after_dollar)) = rest.split_once('$') {
            expanded.push_str(literal);
            let (name, after_name) = split_variable(after_dollar);
            match name {
                "" | "$" => expanded.push('$'),
                name => expanded.push_str(&self.variable(source, name)),
            }
            rest = after_name;
        }
        expanded + rest
    }

    /// The value of a build variable, or a placeholder if only a running Argo CD knows it.
    fn variable(&self, source: &Node, name: &str) -> String {
        let field = match name {
            "ARGOCD_APP_NAME" => self.node.at("metadata.name"),
            "ARGOCD_APP_NAMESPACE" => self.node.at("spec.destination.namespace"),
            "ARGOCD_APP_PROJECT_NAME" => self.node.at("spec.project"),
            "ARGOCD_APP_SOURCE_PATH" => &source["path"],
            "ARGOCD_APP_SOURCE_TARGET_REVISION" => &source["targetRevision"],
            // Argo CD empties a variable that it does not define, but a pipeline may have filled it
            // in before. The repository's URL is left out too, because it may hold a password.
            _ => return format!("${{{name}}}"),
        };
        field.str().unwrap_or("").to_owned()
    }
}

/// Splits the text after a `$` into the name of a variable and what follows it. The escape `$$`
/// gives the name `$`.
fn split_variable(text: &str) -> (&str, &str) {
    if let Some(rest) = text.strip_prefix('$') {
        return ("$", rest);
    }
    if let Some(braced) = text.strip_prefix('{') {
        return braced.split_once('}').unwrap_or((braced, ""));
    }

    let rest =
        text.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric() || letter == '_');
    (text.strip_suffix(rest).unwrap_or(""), rest)
}

/// The text of a field that is set, unless a part of it is yet to be filled in.
pub(super) fn known(field: &Node) -> Option<String> {
    let text = stated(field)?;
    if template::has_placeholder(&text) {
        return None;
    }
    Some(text.to_string())
}

/// A name in which the unknown parts are spelt so that Helm accepts it.
pub(super) fn with_any_cluster(name: &str) -> String {
    name.replace(UNKNOWN, ANY_CLUSTER)
}

/// Spells the unknown parts of a tree as placeholders, and gives the place of the first.
pub(super) fn mark_unknown(node: &mut Node) -> Option<Span> {
    let at = tree::first_unknown(node)?;
    tree::rewrite_scalars(node, &|text| Some(with_placeholders(text)));
    Some(at)
}

/// A value in which the unknown parts are spelt as placeholders.
pub(super) fn with_placeholders(text: &str) -> String {
    text.replace(UNKNOWN, CLUSTER_PLACEHOLDER)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Locator;
    use crate::syntax::yaml;

    #[test]
    fn build_variables_are_filled_in_and_others_stay_placeholders() {
        let text = "{metadata: {name: shop}, spec: {destination: {namespace: eu}}}";
        let node = yaml::parse_first(text, &Locator::file(FileId::default())).unwrap();
        let object = Object::new(node);
        let written = "$ARGOCD_APP_NAME-${ARGOCD_APP_NAMESPACE}.$$a.$ARGOCD_APP_REVISION.é$";

        let expanded = Application::written_as(&object).expand_variables(&Node::default(), written);

        assert_eq!(expanded, "shop-eu.$a.${ARGOCD_APP_REVISION}.é$");
    }
}
