//! Collects the config with which Spring refuses to start.

use std::cell::RefCell;
use std::collections::BTreeSet;

use crate::runtime::SettingFault;
use crate::runtime::jvm::spring::faults;
use crate::source::{Label, Span};

/// A mistake that stops Boot while it loads its config.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Refusal {
    DuplicateKey,
    JsonIsNoObject,
    LegacyProfilesKey,
    ProfileChoosesProfiles,
    MixedOperators,
}

/// The refusals of one app. Its files are loaded more than once, so each is kept only once.
#[derive(Default)]
pub(super) struct Refusals(RefCell<BTreeSet<(Span, Refusal)>>);

impl Refusals {
    pub(super) fn add(&self, at: Span, refusal: Refusal) {
        self.0.borrow_mut().insert((at, refusal));
    }

    pub(super) fn to_faults(&self) -> Vec<SettingFault> {
        let refusals = self.0.borrow();
        refusals
            .iter()
            .map(|&(at, refusal)| refusal.to_fault(at))
            .collect()
    }
}

impl Refusal {
    /// A clause that says what is wrong.
    pub(super) fn why(self) -> &'static str {
        match self {
            Self::DuplicateKey => "a key stands twice in one mapping of its config",
            Self::JsonIsNoObject => "SPRING_APPLICATION_JSON is not a JSON object",
            Self::LegacyProfilesKey => "Spring Boot 3 no longer accepts `spring.profiles`",
            Self::ProfileChoosesProfiles => "a profile's own config may not choose profiles",
            Self::MixedOperators => "a profile expression mixes `&` and `|`",
        }
    }

    fn advice(self) -> &'static str {
        match self {
            Self::DuplicateKey => "merge the two, so that the key is written once",
            Self::JsonIsNoObject => "write one object, such as `{\"server.port\": 8080}`",
            Self::LegacyProfilesKey => "write `spring.config.activate.on-profile`",
            Self::ProfileChoosesProfiles => {
                "move it to config that applies to every profile, or use `spring.profiles.group`"
            }
            Self::MixedOperators => "add parentheses, as in `(a & b) | c`",
        }
    }

    fn to_fault(self, at: Span) -> SettingFault {
        let labels = vec![Label::new(at, "Spring refuses this")];
        faults::does_not_start(self.why(), labels, self.advice())
    }
}
