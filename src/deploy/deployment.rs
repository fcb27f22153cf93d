//! The one record to which every way of deploying something is reduced.

use super::{Object, Variant, VariantKind};
use crate::source::{Doubt, FileId, Span, Store, Text};
use crate::syntax::yaml::Node;

/// The statement that a source is deployed with certain values. Rendering it gives one variant.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Deployment {
    pub source: Source,
    /// The name of its variant. Baselines are keyed by it, so it must not change between releases.
    /// The loose files and streams have none.
    pub name: Option<String>,
    /// What is put over a chart's own values, lowest priority first.
    pub values: Vec<Layer>,
    /// The line that says that it is deployed, at which a failure to render it is reported.
    pub declared_at: Option<Span>,
    /// Helm's name for the release. Without one, the chart's name is used.
    pub release_name: Option<String>,
    /// Helm's `--namespace`, and the namespace of the objects that name none.
    pub namespace: Option<String>,
    /// The version of Kubernetes that the deployer tells Helm, in place of the cluster's.
    pub kube_version: Option<String>,
    /// The API versions that the deployer tells Helm.
    pub api_versions: Vec<String>,
    /// Whether `values` replace the chart's `values.yaml`, as Flux's `valuesFiles` do.
    pub ignores_chart_values: bool,
    /// Fields of a kustomization, in its own spelling, that are written into that of the source
    /// before it is built. A folder of manifests is built as if it had one.
    pub edit: Option<Inline>,
    /// What is done to the rendered objects, in order.
    pub after: Vec<PostRender>,
    /// Values that cannot be seen, such as those in a Secret. Each object inherits this doubt.
    pub doubt: Option<Doubt>,
    /// The files that declare it, so that naming one of them selects its workloads.
    pub shaped_by: Vec<FileId>,
    /// The list of fields that Argo CD leaves as they are in the cluster.
    pub ignored_differences: Option<Inline>,
    /// The render keys of the later sources of its Application. Where one of them makes the same
    /// object, Argo CD applies only the last.
    pub overridden_by: Vec<Deployment>,
    pub basis: Basis,
    /// With [`Basis::Optional`], the templates that it is to turn on.
    pub optional_templates: Vec<FileId>,
}

/// Why a chart is taken to be deployed with certain values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Basis {
    /// Something states it, or there are no other values. It is a fault if it does not render.
    Stated,
    /// Something states it, but its values are partly unseen or rest on a guess. If it does not
    /// render, the real values may well do.
    Partial,
    /// The names of files suggest it. It need not render, as long as other values do.
    Convention,
    /// It counts only if the chart renders with none of the values that convention suggests.
    Fallback,
    /// It turns on the workloads that other values leave off, and only those count. It need not
    /// render.
    Optional,
}

impl Deployment {
    /// A source that is deployed as it stands, under no name.
    pub(super) fn of(source: Source) -> Self {
        Self {
            source,
            name: None,
            values: Vec::new(),
            declared_at: None,
            release_name: None,
            namespace: None,
            kube_version: None,
            api_versions: Vec::new(),
            ignores_chart_values: false,
            edit: None,
            after: Vec::new(),
            doubt: None,
            shaped_by: Vec::new(),
            ignored_differences: None,
            overridden_by: Vec::new(),
            basis: Basis::Stated,
            optional_templates: Vec::new(),
        }
    }

    /// The variant that holds the objects which it has rendered.
    pub(super) fn variant(&self, store: &Store, objects: Vec<Object>) -> Variant {
        let home = match self.source {
            Source::Kustomization(file) | Source::Chart(file) => Some(store.folder(file).into()),
            Source::PlainFiles(_) | Source::Folder { .. } | Source::Stream(_) => None,
        };
        Variant {
            kind: self.source.kind(),
            name: self.name.clone(),
            home,
            is_declared: false,
            is_published: false,
            environments: Vec::new(),
            deployment: self.clone(),
            kubernetes_minor: None,
            objects,
        }
    }

    /// The deployment without what only says who declares it. Equal render keys give equal objects.
    pub(super) fn render_key(&self) -> Self {
        Self {
            name: None,
            declared_at: None,
            shaped_by: Vec::new(),
            ignored_differences: None,
            overridden_by: Vec::new(),
            ..self.clone()
        }
    }

    /// The values files among its layers, lowest priority first.
    pub(super) fn values_files(&self) -> impl DoubleEndedIterator<Item = FileId> {
        self.values.iter().filter_map(|layer| match layer {
            Layer::File(file) => Some(*file),
            Layer::Inline(_) | Layer::Set(_) | Layer::Parameter { .. } => None,
        })
    }

    /// The `KEY=VALUE` assignments among its layers, lowest priority first.
    pub(super) fn assignments(&self) -> impl Iterator<Item = &str> {
        self.values.iter().filter_map(|layer| match layer {
            Layer::File(_) | Layer::Inline(_) | Layer::Parameter { .. } => None,
            Layer::Set(assignment) => Some(assignment.as_str()),
        })
    }
}

/// What the objects of a deployment are made from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Source {
    /// Manifests that are applied as they are written.
    PlainFiles(Vec<FileId>),
    /// Manifests that a deployer names, which are a variant of their own. A kustomization among
    /// them stands for all that it builds.
    Folder { files: Vec<FileId> },
    /// The kustomization in this file.
    Kustomization(FileId),
    /// The chart with this `Chart.yaml`.
    Chart(FileId),
    /// Objects that another tool has rendered, such as those on standard input.
    Stream(FileId),
}

impl Source {
    pub(super) fn kind(&self) -> VariantKind {
        match self {
            Self::PlainFiles(_) => VariantKind::Plain,
            Self::Folder { .. } | Self::Kustomization(_) => VariantKind::Overlay,
            Self::Chart(_) => VariantKind::Chart,
            Self::Stream(_) => VariantKind::Stream,
        }
    }
}

/// One layer of a chart's values. It has no `Debug`, because an assignment may hold a secret.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Layer {
    File(FileId),
    /// A map of values that is written in the object or file that declares the deployment.
    Inline(Inline),
    /// `KEY=VALUE`, as `--set` takes it. Helm puts all of these over all files and inline maps.
    Set(String),
    /// One `--set` or `--set-string` that a file states. It has the priority of a [`Self::Set`].
    Parameter {
        key: String,
        value: Text,
        is_string: bool,
    },
}

/// YAML that a deployer takes from its own input. Two are equal if they have the same content and
/// are written in the same place.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Inline(pub Node);

/// One change to the objects that a source has rendered.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum PostRender {
    /// A kustomization, such as one with `patches` and `images`, whose resources are the objects.
    Kustomize(Inline),
    /// Flux's `postBuild`: the variables by name, and the reason why there may be more of them.
    Substitute(Vec<(String, Text)>, Option<Doubt>),
}

/// What a deployer says about one source.
#[expect(
    clippy::large_enum_variant,
    reason = "nearly all are of the large variant, so a box would save nothing"
)]
pub(super) enum Declaration {
    Deployed(Deployment),
    /// The source is deployed in a way that cannot be followed, and the deployer has reported that.
    /// Guessing at it instead would judge something that nobody runs.
    NotFollowed(Source),
}
