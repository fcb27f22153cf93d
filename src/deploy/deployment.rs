//! The one record to which every way of deploying something is reduced.

use super::{Object, Variant, VariantKind};
use crate::source::{FileId, Span, Store};

/// The statement that a source is deployed with certain values. Rendering it gives one variant.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Deployment {
    pub source: Source,
    /// The name of its variant. Baselines are keyed by it, so it must not change between releases.
    /// Plain files and streams have none.
    pub name: Option<String>,
    /// What is put over a chart's own values, lowest priority first.
    pub values: Vec<Layer>,
    /// The line that says that it is deployed, at which a failure to render it is reported.
    pub declared_at: Option<Span>,
}

impl Deployment {
    /// A source that is deployed as it stands, under no name.
    pub fn of(source: Source) -> Self {
        Self {
            source,
            name: None,
            values: Vec::new(),
            declared_at: None,
        }
    }

    /// The variant that holds the objects which it has rendered.
    pub fn variant(&self, store: &Store, objects: Vec<Object>) -> Variant {
        let home = match self.source {
            Source::Kustomization(file) | Source::Chart(file) => Some(store.folder(file).into()),
            Source::PlainFiles(_) | Source::Stream(_) => None,
        };
        Variant {
            kind: self.source.kind(),
            name: self.name.clone(),
            home,
            is_overlay: self.source.kind() == VariantKind::Overlay,
            objects,
        }
    }

    /// The values files among its layers, lowest priority first.
    pub fn values_files(&self) -> impl DoubleEndedIterator<Item = FileId> {
        self.values.iter().filter_map(|layer| match layer {
            Layer::File(file) => Some(*file),
            Layer::Set(_) => None,
        })
    }

    /// The `KEY=VALUE` assignments among its layers, lowest priority first.
    pub fn assignments(&self) -> impl Iterator<Item = &str> {
        self.values.iter().filter_map(|layer| match layer {
            Layer::File(_) => None,
            Layer::Set(assignment) => Some(assignment.as_str()),
        })
    }
}

/// What the objects of a deployment are made from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Source {
    /// Manifests that are applied as they are written.
    PlainFiles(Vec<FileId>),
    /// The kustomization in this file.
    Kustomization(FileId),
    /// The chart with this `Chart.yaml`.
    Chart(FileId),
    /// Objects that another tool has rendered, such as those on standard input.
    Stream(FileId),
}

impl Source {
    pub fn kind(&self) -> VariantKind {
        match self {
            Self::PlainFiles(_) => VariantKind::Plain,
            Self::Kustomization(_) => VariantKind::Overlay,
            Self::Chart(_) => VariantKind::Chart,
            Self::Stream(_) => VariantKind::Stream,
        }
    }
}

/// One layer of a chart's values. It has no `Debug`, because an assignment may hold a secret.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Layer {
    File(FileId),
    /// `KEY=VALUE`, as `--set` takes it. Helm puts all of these over all files.
    Set(String),
}

/// What a deployer says about one source.
pub(super) enum Declaration {
    Deployed(Deployment),
    /// The source is deployed in a way that cannot be followed, and the deployer has reported that.
    /// Guessing at it instead would judge something that nobody runs.
    NotFollowed(Source),
}

impl Declaration {
    pub fn source(&self) -> &Source {
        match self {
            Self::Deployed(deployment) => &deployment.source,
            Self::NotFollowed(source) => source,
        }
    }
}
