//! Which profiles are active.

use crate::runtime::Evidence;
use crate::runtime::jvm::config::Config;
use crate::source::{Doubt, UNKNOWN};
use crate::syntax::outside_parentheses;

const PROFILE_LIMIT: usize = 64;
const EXPRESSION_LIMIT: usize = 500;

pub(super) struct Profiles {
    /// Later ones win.
    pub active: Vec<String>,
    /// Why any other profile may be active too.
    pub doubt: Option<Doubt>,
}

impl Profiles {
    pub fn decide(config: &Config, evidence: &Evidence) -> Self {
        let listed = |config: &Config, key: &str| {
            config.list(key).map(|(names, _)| names).unwrap_or_default()
        };
        // Every source adds its own includes.
        let includes = config.layers.iter().filter(|layer| {
            layer
                .properties
                .iter()
                .any(|own| own.name.starts_with("spring.profiles.include"))
        });
        let includes = includes.flat_map(|layer| {
            listed(
                &Config {
                    layers: vec![layer.clone()],
                    ..*config
                },
                "spring.profiles.include",
            )
        });
        let active = config.list("spring.profiles.active");
        let mut pending: Vec<String> = includes
            .chain(active.iter().flat_map(|(names, _)| names.clone()))
            .collect();
        if pending.is_empty() {
            pending = config
                .list("spring.profiles.default")
                .map_or(vec!["default".into()], |(names, _)| names);
        }
        pending.reverse();
        let mut profiles = Self {
            active: Vec::new(),
            doubt: None,
        };
        while let Some(name) = pending
            .pop()
            .filter(|_| profiles.active.len() < PROFILE_LIMIT)
        {
            if name.contains(UNKNOWN) {
                let at = active
                    .as_ref()
                    .map_or(evidence.files.image.base.name.span, |(_, setting)| {
                        setting.value.span
                    });
                profiles.doubt = Some(Doubt::new("a profile that these files do not name", at));
            } else if !profiles.active.contains(&name) {
                pending.extend(
                    listed(config, &format!("spring.profiles.group.{name}"))
                        .into_iter()
                        .rev(),
                );
                profiles.active.push(name);
            }
        }
        let in_code = evidence
            .code
            .mark(&["profile"])
            .map(|at| Doubt::new("a profile that the app's code chooses", at));
        profiles.doubt = profiles.doubt.or(in_code);
        if evidence.pod.is_none() {
            profiles.doubt = Some(Doubt::new(
                "the profile that it is run with",
                evidence.files.image.base.name.span,
            ));
        }
        profiles
    }

    /// An expression of names, `!`, `&`, `|` and parentheses. `None` if it depends on an unknown profile.
    pub fn satisfy(&self, expression: &str) -> Option<bool> {
        let expression = Some(expression.trim())
            .filter(|text| text.len() < EXPRESSION_LIMIT && !text.contains(UNKNOWN))?;
        for (operator, decisive) in [('|', true), ('&', false)] {
            let parts = outside_parentheses(expression, operator);
            if parts.len() > 1 {
                let values: Vec<_> = parts.iter().map(|part| self.satisfy(part)).collect();
                return if values.contains(&Some(decisive)) {
                    Some(decisive)
                } else {
                    (!values.contains(&None)).then_some(!decisive)
                };
            }
        }
        if let Some(negated) = expression.strip_prefix('!') {
            return self.satisfy(negated).map(|holds| !holds);
        }
        match expression
            .strip_prefix('(')
            .and_then(|inner| inner.strip_suffix(')'))
        {
            Some(inner) => self.satisfy(inner),
            None => Some(self.active.iter().any(|name| name == expression))
                .filter(|&holds| holds || self.doubt.is_none()),
        }
    }
}

pub(super) fn mixes_operators(expression: &str) -> bool {
    ['&', '|']
        .iter()
        .all(|&operator| outside_parentheses(expression, operator).len() > 1)
}
