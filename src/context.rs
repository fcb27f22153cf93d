//! What every stage is given: the files, the user's settings, and a place for complaints.

use std::sync::{Mutex, PoisonError};

use crate::source::{FileId, Locator, Span, Store, paths};
use crate::syntax::image_name::ImageName;
use crate::syntax::{SyntaxError, yaml};

/// What the user has told us that the repository does not. Paths are absolute.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The minor version of Kubernetes 1.x, if the user named one.
    pub kubernetes_minor: Option<u32>,
    pub cleanup_margin: f64,
    pub routing_lag: Option<f64>,
    pub links: Vec<LinkSetting>,
    pub images: Vec<ImageSetting>,
    pub charts: Vec<ChartSetting>,
    pub use_helm: bool,
}

#[derive(Clone, Debug)]
pub struct LinkSetting {
    pub image: String,
    pub dockerfile: Option<String>,
    pub module: Option<String>,
    pub at: Span,
}

#[derive(Clone, Debug)]
pub struct ImageSetting {
    pub name: String,
    pub like: Option<String>,
    pub drain_timeout: Option<f64>,
    pub at: Span,
}

#[derive(Clone, Debug, Default)]
pub struct ChartSetting {
    /// `None` for `--values` and `--set`, which apply to every chart.
    pub path: Option<String>,
    pub values: Vec<String>,
    pub set: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            kubernetes_minor: None,
            cleanup_margin: 5.0,
            routing_lag: None,
            links: Vec::new(),
            images: Vec::new(),
            charts: Vec::new(),
            use_helm: true,
        }
    }
}

/// Whether a pattern from the config matches an image, with or without its tag.
pub fn names_image(pattern: &str, image: &str) -> bool {
    [image, ImageName::new(image).written]
        .iter()
        .any(|name| paths::wildcard(pattern, name))
}

impl Settings {
    /// The preStop sleep action is on by default from Kubernetes 1.30.
    pub fn has_sleep_action(&self) -> bool {
        self.kubernetes_minor.is_none_or(|minor| minor >= 30)
    }

    pub fn allows_zero_sleep(&self) -> bool {
        self.kubernetes_minor.is_none_or(|minor| minor >= 33)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProblemKind {
    /// Malformed, or past a limit.
    Unreadable,
    /// A chart or overlay that could not be built.
    NotBuilt,
    /// Input that is not in the repository, or is only a template.
    Unavailable,
}

/// Input that could not be judged.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub at: Span,
    pub kind: ProblemKind,
    pub message: String,
    pub help: String,
}

pub struct Context<'a> {
    pub store: &'a Store,
    pub settings: &'a Settings,
    problems: Mutex<Vec<Problem>>,
}

impl<'a> Context<'a> {
    pub fn new(store: &'a Store, settings: &'a Settings) -> Self {
        Self {
            store,
            settings,
            problems: Mutex::default(),
        }
    }

    pub fn complain(
        &self,
        kind: ProblemKind,
        at: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        let problem = Problem {
            at,
            kind,
            message: message.into(),
            help: help.into(),
        };
        self.problems
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(problem);
    }

    /// Reports that `what`, such as "this Dockerfile", cannot be read.
    pub fn malformed(&self, what: &str, error: &SyntaxError) {
        let message = format!("{what} was not checked: {}", error.message);
        let help =
            "repair it, or list it under `exclude` in gracelint.toml if it is never deployed";
        self.complain(ProblemKind::Unreadable, error.at, message, help);
    }

    /// The text of a file that is our input. If there is none, that is reported.
    pub fn read(&self, file: FileId) -> Option<&'a str> {
        let why = match self.store.read(file) {
            Ok(text) if memchr::memchr(0, text.as_bytes()).is_none() => return Some(text),
            Ok(_) => "it is binary, encrypted, or UTF-16 without a byte order mark",
            Err(why) => why,
        };
        self.malformed("this file", &SyntaxError::new(Span::new(file, 0..0), why));
        None
    }

    /// The first document of a YAML file that is our input.
    pub fn read_yaml(&self, file: FileId) -> Option<yaml::Node> {
        let parsed = yaml::parse_first(self.read(file)?, &Locator::file(file));
        parsed
            .map_err(|error| self.malformed("this file", &error))
            .ok()
    }

    pub fn into_problems(self) -> Vec<Problem> {
        let mut problems = self
            .problems
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        problems.sort();
        problems.dedup();
        problems
    }
}
