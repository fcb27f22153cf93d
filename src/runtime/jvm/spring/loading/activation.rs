//! Decides whether one document of a config file applies, by its `spring.config.activate` keys.

use super::refusals::Refusal;
use super::startup::Startup;
use crate::runtime::jvm::config::{Config, Key, Layer, List};
use crate::runtime::jvm::spring::keys;
use crate::runtime::jvm::spring::profiles::{Profiles, mixes_operators};
use crate::source::Span;
use crate::syntax::SyntaxError;

/// The key by which a document named its profiles before Boot 2.4.
const LEGACY_ON_PROFILE: &str = "spring.profiles";

const KEYS_THAT_CHOOSE_PROFILES: [&str; 3] = [
    "spring.profiles.active",
    "spring.profiles.include",
    "spring.profiles.default",
];

/// When a file or document applies. Under the legacy rules this is also its priority, lowest
/// first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Applies {
    Always,
    /// It is for the profile at this index among the active ones.
    ToActiveProfile(usize),
    /// It is for a profile that may or may not be active.
    Possibly,
}

/// The keys by which a document steers the loading: when it applies, and what it imports.
pub(super) struct Directives<'a> {
    startup: &'a Startup<'a>,
    document: Layer,
    /// The document above the overrides. Only its keys count, but their placeholders may use both.
    scope: Config<'a>,
}

impl<'a> Directives<'a> {
    /// Returns `None` for a document that has no such keys, as most have not.
    pub(super) fn of(document: &Layer, startup: &'a Startup<'a>) -> Option<Self> {
        if !document.has_name_under("spring.config.") && !document.has_name_under("spring.profiles")
        {
            return None;
        }

        let mut layers = vec![document.clone()];
        layers.extend_from_slice(&startup.overrides.layers);
        Some(Self {
            startup,
            document: document.clone(),
            scope: startup.overrides.with_layers(layers),
        })
    }

    /// Returns a list, if the document itself sets it.
    pub(super) fn list(&self, key: &str) -> Option<List> {
        if !self.document.holds(&Key::new(key)) {
            return None;
        }
        self.scope.list(key)
    }

    /// Says when the document applies, given when its `file` does, or `None` if it never does.
    /// While the `profiles` are not known yet, no document that names one applies.
    pub(super) fn applies(&self, file: Applies, profiles: Option<&Profiles>) -> Option<Applies> {
        // Boot 3 refuses the old key, whether or not the document would apply.
        if self.has_rules_of(&[3])
            && let Some(legacy) = self.list(LEGACY_ON_PROFILE)
        {
            self.refuse(&legacy, Refusal::LegacyProfilesKey, file);
        }
        if self.is_for_another_platform() {
            return None;
        }

        let applies = match self.profile_expressions() {
            Some(expressions) => self.applies_by_profile(&expressions, file, profiles)?,
            None => file,
        };

        // From Boot 2.4, a document that is for a profile may not choose profiles itself.
        if matches!(applies, Applies::ToActiveProfile(_))
            && self.has_rules_of(&[2, 4])
            && let Some(choice) = self.choice_of_profiles()
        {
            self.refuse(&choice, Refusal::ProfileChoosesProfiles, file);
        }
        Some(applies)
    }

    /// Decides for a document that applies if any of `expressions` holds.
    fn applies_by_profile(
        &self,
        expressions: &List,
        file: Applies,
        profiles: Option<&Profiles>,
    ) -> Option<Applies> {
        if expressions.items.iter().any(|item| mixes_operators(item)) {
            self.refuse(expressions, Refusal::MixedOperators, file);
        }

        let profiles = profiles?;
        match profiles.satisfy_any(&expressions.items) {
            Some(true) => {
                // An expression such as `!dev` names no active profile, and ranks with the first.
                let index = profiles
                    .active
                    .iter()
                    .position(|active| expressions.items.contains(active));
                Some(file.max(Applies::ToActiveProfile(index.unwrap_or(0))))
            }
            Some(false) => None,
            None => Some(Applies::Possibly),
        }
    }

    /// Returns the profiles to which the document is limited, by the keys that its Boot knows.
    fn profile_expressions(&self) -> Option<List> {
        if self.startup.release.is_before(&[2, 4]) {
            return self.list(LEGACY_ON_PROFILE);
        }
        self.list("spring.config.activate.on-profile")
            .or_else(|| self.list(LEGACY_ON_PROFILE))
    }

    /// Returns the first setting by which the document itself turns profiles on.
    fn choice_of_profiles(&self) -> Option<List> {
        KEYS_THAT_CHOOSE_PROFILES
            .iter()
            .find_map(|key| self.list(key))
    }

    /// Whether the document is limited to a cloud platform other than the app's, which is
    /// Kubernetes unless an override forces another.
    fn is_for_another_platform(&self) -> bool {
        let Some(wanted) = self.list("spring.config.activate.on-cloud-platform") else {
            return false;
        };

        let forced = self.startup.overrides.get(keys::CLOUD_PLATFORM);
        let platform = match &forced {
            Some(forced) => forced.value.as_str(),
            None => "kubernetes",
        };
        !wanted.setting.value.eq_ignore_ascii_case(platform)
    }

    /// Whether the app is sure to load config by the rules of this Boot version or a later one.
    fn has_rules_of(&self, version: &[u32]) -> bool {
        self.startup.release.is_at_least(version) && !self.startup.is_legacy
    }

    fn refuse(&self, list: &List, refusal: Refusal, file: Applies) {
        refuse_file(self.startup, list.setting.key.span, refusal, file);
    }
}

/// Notes a mistake with which Spring refuses a file. It proves that the app does not start only if
/// the file is sure to be read.
pub(super) fn refuse_file(startup: &Startup, at: Span, refusal: Refusal, file: Applies) {
    if file != Applies::Possibly {
        startup.refusals.add(at, refusal);
        return;
    }

    let why = format!(
        "Spring refuses it if its profile is active: {}",
        refusal.why()
    );
    let context = startup.evidence.context;
    context.malformed("this config", &SyntaxError::new(at, why));
}
