//! Checks the keys that say what is left out: `exclude`, `[rules]` and `[[ignore]]`.

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use toml::Spanned;

use super::invalid::{Invalid, convert};
use super::{Config, IgnoreEntry, RuleLevel};
use crate::policy::ignores::ConfiguredIgnore;
use crate::policy::{Policy, RuleSetting};
use crate::rules::{Level, Rule};
use crate::source::{FileId, Span};

impl Config {
    /// The matcher for the paths that are never read. `folder` holds the config.
    pub(crate) fn excluded(&self, folder: &str) -> Result<Gitignore, Invalid> {
        compile_patterns(folder, &self.exclude)
    }

    /// The levels and ignores. `file` is the config itself, and `folder` holds it.
    pub(crate) fn policy(self, folder: &str, file: FileId) -> Result<Policy, Invalid> {
        let mut policy = Policy::default();
        for (id, level) in &self.rules {
            let rule = convert(id, Rule::named)?;
            policy.rule_settings.insert(rule.id, level.setting());
        }
        for entry in self.ignore {
            policy.ignores.push(entry.compile(folder, file)?);
        }
        Ok(policy)
    }
}

impl RuleLevel {
    fn setting(self) -> RuleSetting {
        match self {
            Self::Error => RuleSetting::Level(Level::Error),
            Self::Warning => RuleSetting::Level(Level::Warning),
            Self::Note => RuleSetting::Level(Level::Note),
            Self::Off => RuleSetting::Off,
        }
    }
}

impl IgnoreEntry {
    fn compile(self, folder: &str, file: FileId) -> Result<ConfiguredIgnore, Invalid> {
        let mut path = None;
        if let Some(written) = self.path {
            let compiled = compile_patterns(folder, [&written])?;
            path = Some((written.into_inner(), compiled));
        }

        Ok(ConfiguredIgnore {
            rule: convert(&self.rule, Rule::named)?,
            workload: self.workload,
            namespace: self.namespace,
            container: self.container,
            variant: self.variant,
            path,
            at: Span::new(file, self.rule.span()),
        })
    }
}

/// Compiles patterns as if they were the lines of a `.gitignore` in `folder`.
fn compile_patterns<'a>(
    folder: &str,
    patterns: impl IntoIterator<Item = &'a Spanned<String>>,
) -> Result<Gitignore, Invalid> {
    let mut builder = GitignoreBuilder::new(folder);
    for pattern in patterns {
        // Git matches nothing with a leading `./`, which is never what the user means.
        let line = pattern.get_ref().trim_start_matches("./");
        if let Err(error) = builder.add_line(None, line) {
            return Err(Invalid::at(pattern, error.to_string()));
        }
    }

    builder.build().map_err(|error| Invalid {
        range: 0..0,
        message: error.to_string(),
    })
}
