//! Reads the settings that shape the actuator's URLs, and remembers which ones it read.

use crate::runtime::endpoints::bare;
use crate::runtime::jvm::config::Setting;
use crate::runtime::jvm::spring::boot::Boot;
use crate::source::{Label, UNKNOWN};

/// A reader of config that keeps a label for each setting that it finds, so that a finding about
/// a URL can show the lines behind it.
pub(super) struct UrlSettings<'a> {
    pub boot: &'a Boot<'a>,
    labels: Vec<Label>,
    /// Whether the files show everything that the URLs depend on so far.
    are_known: bool,
}

impl<'a> UrlSettings<'a> {
    pub(super) fn new(boot: &'a Boot<'a>) -> Self {
        Self {
            boot,
            labels: Vec::new(),
            are_known: true,
        }
    }

    /// Records that the URLs depend on something that the files do not show.
    pub(super) fn give_up(&mut self) {
        self.are_known = false;
    }

    pub(super) fn are_known(&self) -> bool {
        self.are_known
    }

    /// Returns the labels of the settings that were read, in order.
    pub(super) fn into_labels(self) -> Vec<Label> {
        self.labels
    }

    /// Returns those labels only if the files show everything that the URLs depend on.
    pub(super) fn finish(self) -> Option<Vec<Label>> {
        if !self.are_known {
            return None;
        }
        Some(self.labels)
    }

    /// Records that the URLs depend on `key`, whose value is read elsewhere.
    pub(super) fn cite(&mut self, key: &str) {
        if let Some(setting) = self.boot.config.get(key) {
            self.record(&setting);
        }
    }

    /// Returns the value of `key`, if it is set.
    pub(super) fn text(&mut self, key: &str) -> Option<String> {
        let setting = self.boot.config.get(key)?;
        self.record(&setting);
        Some(setting.value.value.into())
    }

    /// Returns the items of a list, and none if it is not set.
    pub(super) fn items(&mut self, key: &str) -> Vec<String> {
        let Some(list) = self.boot.config.list(key) else {
            return Vec::new();
        };
        self.record(&list.setting);
        list.items
    }

    /// Returns a prefix of paths, as [`Self::path`] does. It is empty unless it is set.
    pub(super) fn prefix(&mut self, key: &str) -> String {
        self.path(key, "")
    }

    /// Returns a part of a path, with a slash at its start and none at its end, or else nothing.
    pub(super) fn path(&mut self, key: &str, default: &str) -> String {
        let stated = self.text(key);
        // Where the value is unknown, the usual URL is the only one that we can speak of.
        let path = match &stated {
            Some(stated) if !stated.contains(UNKNOWN) => stated.trim(),
            _ => default,
        };
        bare(path).trim_end_matches('/').into()
    }

    fn record(&mut self, setting: &Setting) {
        self.are_known &= setting.is_known();
        let label = Label::new(setting.value.span, setting.key.to_string());
        self.labels.push(label);
    }
}
