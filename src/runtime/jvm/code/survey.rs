//! Collects the facts of one source file, and parses it only if its clues call for that.

use std::cell::Cell;

use super::annotations::is_stereotype;
use super::clues::{self, Meaning, Sighting};
use super::facts::{Facts, MarkUse};
use super::mark::Mark;
use super::sources::{SourceFile, Sources};
use super::spring::ACCESS_METHODS;
use super::wait::{Moment, Wait};
use super::waits::Visit;
use super::{clients, hand_offs, hooks, servers, spring};
use crate::scan::{Kind, Language, Node, Tree, WordKind};
use crate::source::Span;
use crate::syntax::contains;

/// The ends of the security patterns that cover the liveness group.
const LIVENESS_PATTERNS: [&str; 4] = ["/actuator/**", "/health/**", "/health/*", "/liveness"];

/// The facts of a file with this text. Its calls are followed into the other `sources`.
pub(super) fn survey(sources: Sources, file: &SourceFile, text: &str) -> Facts {
    let language = file.language(sources.store);
    let sightings = clues::search(text, language);
    if sightings.is_empty() {
        return Facts::default();
    }

    let survey = Survey {
        sources,
        file,
        text,
        language,
        sightings,
    };
    match language.unbalanced_bracket(text) {
        Some(offset) => survey.half_typed_facts(offset),
        None => survey.facts(),
    }
}

/// A file that has clues.
struct Survey<'a> {
    sources: Sources<'a>,
    file: &'a SourceFile,
    text: &'a str,
    language: &'static Language,
    sightings: Vec<Sighting<'a>>,
}

impl<'a> Survey<'a> {
    fn tree(&self) -> &'a Tree {
        self.file.tree(self.sources.store)
    }

    fn has(&self, meaning: Meaning) -> bool {
        self.sightings
            .iter()
            .any(|sighting| sighting.meaning == meaning)
    }

    /// The facts of a file with an unbalanced bracket at this offset, as while it is being typed.
    /// Its tree cannot be trusted, so all that is recorded is that its shutdown code may take time.
    fn half_typed_facts(&self, bracket: usize) -> Facts {
        let mut facts = Facts::default();
        if self.has(Meaning::ShutdownCode) {
            let at = Span::new(self.file.id, bracket..bracket + 1);
            let wait = unreadable_wait("its source has unbalanced brackets", at);
            facts.waits.push(wait);
        }
        facts
    }

    fn facts(&self) -> Facts {
        let mut facts = Facts {
            marks: self.marks(),
            ..Facts::default()
        };
        if self.may_run_at_shutdown() {
            facts.waits = self.waits();
        }
        if self.has(Meaning::Indicator) {
            facts.mentions_indicators = true;
            facts.indicators = spring::indicators(self.tree().root(), self.text);
        }
        if self.has(Meaning::LivenessCheck) {
            let classes = self.tree().root().all(Kind::Type);
            facts.liveness_stores = classes
                .filter(|class| class.annotation("Liveness").is_some())
                .filter_map(|class| clients::client_in_class(class, self.text))
                .collect();
        }
        if self.has(Meaning::Server) {
            facts.servers = servers::servers(self.tree().root(), self.text);
        }
        if self.has(Meaning::JdkPool) && self.may_have_listener() {
            facts.hand_offs = hand_offs::hand_offs(self.tree().root());
        }
        if self.has(Meaning::Exclusion) {
            facts.excluded = spring::excluded_auto_configurations(self.tree().root());
        }
        if self.has(Meaning::HookSwitch) {
            facts.hook_switch = spring::hook_switch(self.tree().root());
        }
        facts
    }

    /// The marks that the file shows, each with its place.
    fn marks(&self) -> Vec<MarkUse> {
        let mut marks = Vec::new();
        for Sighting { name, meaning } in &self.sightings {
            let mark = match *meaning {
                Meaning::Mention(mark) => mark,
                Meaning::Use(usage, mark) => match self.tree().name_at(name.start) {
                    Some(node) if usage.describes(node) => mark,
                    _ => continue,
                },
                _ => continue,
            };
            let at = Span::new(self.file.id, name.range());
            marks.push(MarkUse { mark, at });
        }

        if self.has(Meaning::PermitAll)
            && let Some(at) = self.rule_that_opens_liveness()
        {
            let mark = Mark::ActuatorRule;
            marks.push(MarkUse { mark, at });
        }
        marks
    }

    /// The `permitAll` of the first security rule that covers the liveness group. That rule alone
    /// decides, so there is none if it demands a login.
    fn rule_that_opens_liveness(&self) -> Option<Span> {
        // This is set within `EndpointRequest.to(…)`.
        let mut lists_endpoints = false;
        let mut covers_liveness = false;

        for word in self.language.words(self.text) {
            match word.text {
                "permitAll" if covers_liveness => {
                    return Some(Span::new(self.file.id, word.range()));
                }
                method if ACCESS_METHODS.contains(&method) && covers_liveness => return None,
                method if ACCESS_METHODS.contains(&method) => lists_endpoints = false,
                "to" => lists_endpoints = true,
                "health" | "HealthEndpoint" => covers_liveness |= lists_endpoints,
                "toAnyEndpoint" => covers_liveness = true,
                text => covers_liveness |= LIVENESS_PATTERNS.iter().any(|end| text.ends_with(end)),
            }
        }
        None
    }

    fn may_have_listener(&self) -> bool {
        contains(self.text, "Listener") || contains(self.text, "@Incoming")
    }

    fn may_run_at_shutdown(&self) -> bool {
        self.has(Meaning::ShutdownCode)
            || self.has(Meaning::PossibleShutdownCode)
            || (self.has(Meaning::Closeable) && self.may_declare_bean())
    }

    /// Whether the file seems to have an annotation such as `@Component`, or its qualified form.
    /// This goes by the words alone, to spare a parse of each closeable class.
    fn may_declare_bean(&self) -> bool {
        self.language.words(self.text).any(|word| {
            let before = self.text.get(..word.start).unwrap_or_default();
            word.kind == WordKind::Name && before.ends_with(['@', '.']) && is_stereotype(word.text)
        })
    }

    fn waits(&self) -> Vec<Wait> {
        let root = self.tree().root();
        let steps = Cell::new(0);
        let visit = Visit::new(self.sources, Moment::Teardown, &steps);

        let mut waits = shutdown_waits(root, visit);
        // The file surely has shutdown code, so its waits may be in the part that was not parsed.
        if let Some(gap) = self.tree().first_gap()
            && waits.is_empty()
            && self.has(Meaning::ShutdownCode)
        {
            waits.push(unreadable_wait("its source could not be parsed", gap));
        }
        spring::apply_conditions(root, &mut waits);
        waits
    }
}

/// The waits of everything in a file that Spring or the JVM runs at shutdown.
fn shutdown_waits<'a>(root: Node<'a>, visit: Visit<'a>) -> Vec<Wait> {
    let mut waits = spring::callback_waits(root, visit);
    for call in root.calls() {
        if visit.is_spent() {
            break;
        }
        waits.extend(hooks::hook_waits(call, visit));
        waits.extend(spring::pool_waits(call, visit));
    }
    waits
}

/// Stands for shutdown code that cannot be read. It is placed at the earliest moment at which such
/// code can run, and counted once.
fn unreadable_wait(why: &'static str, at: Span) -> Wait {
    let moment = Moment::CloseListener {
        checks_context: true,
    };
    Wait::unknown(moment, why, at)
}
