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
    fn to_fault(self, at: Span) -> SettingFault {
        let (why, advice) = match self {
            Self::DuplicateKey => (
                "a key stands twice in one mapping of its config",
                "merge the two, so that the key is written once",
            ),
            Self::JsonIsNoObject => (
                "SPRING_APPLICATION_JSON is not a JSON object",
                "write one object, such as `{\"server.shutdown\": \"graceful\"}`",
            ),
            Self::LegacyProfilesKey => (
                "Spring Boot 3 no longer accepts `spring.profiles`",
                "write `spring.config.activate.on-profile`",
            ),
            Self::ProfileChoosesProfiles => (
                "a profile's own config may not choose profiles",
                "move it to config that applies to every profile, or use `spring.profiles.group`",
            ),
            Self::MixedOperators => (
                "a profile expression mixes `&` and `|`",
                "add parentheses, as in `(a & b) | c`",
            ),
        };
        faults::does_not_start(why, vec![Label::new(at, "Spring refuses this")], advice)
    }
}
