//! What is known of a Boot app once its config is loaded. The later stages only read it.

use super::keys;
use super::loading::Loaded;
use super::profiles::Profiles;
use super::release::Release;
use super::stack::{Starters, Web};
use crate::runtime::Evidence;
use crate::runtime::jvm::command_line::CommandLine;
use crate::runtime::jvm::config::Config;
use crate::source::{Doubt, Fact};

const DEFAULT_PORT: i64 = 8080;

/// A Boot app with its effective config.
pub(super) struct Boot<'a> {
    pub evidence: &'a Evidence<'a>,
    pub release: Release,
    pub config: Config<'a>,
    pub profiles: Profiles,
    pub command_line: CommandLine,
    /// Config that we cannot see, and that could override any default.
    pub doubt: Option<Doubt>,
    pub starters: Starters,
    pub web: Web,
}

impl<'a> Boot<'a> {
    pub(super) fn new(evidence: &'a Evidence<'a>, release: Release, loaded: Loaded<'a>) -> Self {
        let starters = Starters::of(&evidence.classpath);
        let web = Web::of(evidence, &loaded.config, starters);

        Self {
            evidence,
            release,
            config: loaded.config,
            profiles: loaded.profiles,
            command_line: loaded.command_line,
            doubt: loaded.doubt,
            starters,
            web,
        }
    }

    /// Returns the port that takes traffic, or `None` if it is set to a value that we cannot see.
    pub(super) fn port(&self) -> Option<i64> {
        match self.config.fact(keys::SERVER_PORT, parse_port) {
            Some(stated) => stated.value(),
            None => Some(DEFAULT_PORT),
        }
    }

    /// Returns the management server's port, if it is known and is not the app's.
    pub(super) fn management_port(&self) -> Option<Fact<i64>> {
        let stated = self.config.fact(keys::MANAGEMENT_PORT, parse_port)?;
        if Some(stated.value()?) == self.port() {
            return None;
        }
        Some(stated)
    }
}

fn parse_port(text: &str) -> Option<i64> {
    text.trim().parse().ok()
}
