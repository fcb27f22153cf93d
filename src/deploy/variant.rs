//! The objects that are deployed together.

use std::fmt;

use super::Object;

/// The objects of one overlay, of one chart with its values, or of all the plain files.
pub struct Variant {
    pub kind: VariantKind,
    /// What reports and baselines call it. The plain files have no name.
    pub name: Option<String>,
    /// The folder of the overlay or chart.
    pub home: Option<String>,
    /// The same as [`Self::is_overlay`].
    pub is_overlay: bool,
    pub objects: Vec<Object>,
}

/// What a variant was made from. Variants are listed in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum VariantKind {
    Plain,
    Overlay,
    Chart,
    /// Piped objects, which join the plain files once everything is rendered.
    Stream,
}

impl Variant {
    /// Whether it is a Kustomize overlay. Overlays are alternatives to one another, while charts
    /// and plain files are applied side by side and can refer to each other's objects.
    pub fn is_overlay(&self) -> bool {
        self.kind == VariantKind::Overlay
    }
}

impl fmt::Display for VariantKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Plain => "plain",
            Self::Overlay => "overlay",
            Self::Chart => "chart",
            Self::Stream => "piped",
        })
    }
}
