//! What an image holds, and how it starts its app.

mod almost_json;
mod base;
mod builders;
mod dockerfile;
mod files;
pub mod launch;
mod programs;
pub mod public;

pub use almost_json::AlmostJson;
pub use base::Base;
pub use files::{Files, Layer};
pub use programs::{Program, drains_on};

use crate::shell::Environment;
use crate::source::{Fact, Label, Text};

#[derive(Clone)]
pub struct Image {
    pub base: Base,
    /// Why it has this base, if the base is not named where `base` points.
    pub base_reason: Option<Label>,
    /// `None` where it is inherited from a base that we do not know.
    pub entrypoint: Option<Vec<Text>>,
    pub command: Option<Vec<Text>>,
    /// An ENTRYPOINT or CMD that was meant as JSON and is not.
    pub almost_json: Vec<AlmostJson>,
    pub environment: Environment,
    pub directory: String,
    /// Without `SIG`.
    pub stop_signal: Fact<String>,
    pub exposes_port: bool,
    pub layers: Vec<Layer>,
    /// Whether all that was added to the base is in `layers`.
    pub is_fully_known: bool,
}

impl Image {
    /// A base image as it is.
    pub fn of(base: Base) -> Self {
        let stop_signal = match base.stop_signal() {
            Some(signal) => {
                Fact::default_of(signal.into(), base.name.to_string(), Some(base.name.span))
            }
            None => Fact::unknown("the base image is not known", Some(base.name.span)),
        };
        let mut environment = Environment::default();
        environment.open = !base.is_known();
        Self {
            entrypoint: base.entrypoint(),
            command: base.command(),
            base,
            base_reason: None,
            almost_json: Vec::new(),
            environment,
            directory: "/".into(),
            stop_signal,
            exposes_port: false,
            layers: Vec::new(),
            is_fully_known: false,
        }
    }

    /// The lines that decide the base, the first one saying `what`.
    pub fn base_labels(&self, what: String) -> Vec<Label> {
        std::iter::once(Label::new(self.base.name.span, what))
            .chain(self.base_reason.clone())
            .collect()
    }
}
