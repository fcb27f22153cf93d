//! Config files in their order: locations, profile variants, documents and imports.

use rustc_hash::FxHashMap;

use super::Release;
use super::locations::{EXTENSIONS, Family, Places};
use super::profiles::{Profiles, mixes_operators};
use crate::runtime::Evidence;
use crate::runtime::jvm::config::{Config, Kind, Layer};
use crate::source::{Doubt, Span, Text};
use crate::syntax::yaml::Entry;
use crate::syntax::{SyntaxError, settings};

const DEFAULT_LOCATIONS: [&str; 2] = [
    "optional:classpath:/;optional:classpath:/config/",
    "optional:file:./;optional:file:./config/;optional:file:./config/*/",
];
const FILE_LIMIT: usize = 200;

/// The profile that a file or document is for. Before Boot 2.4, this is also its priority.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum For {
    All,
    /// The one at this place among the active profiles.
    Active(usize),
    /// One that may be active.
    Possible,
}

/// A file that is being read.
#[derive(Clone, Copy)]
struct Origin<'o> {
    /// Its folder with its scheme, from which relative imports start.
    folder: &'o str,
    format: &'o str,
    kind: Kind,
    profile: For,
}

pub(super) struct Loader<'e, 'a> {
    evidence: &'e Evidence<'a>,
    release: &'e Release,
    /// Arguments, system properties and variables.
    outer: &'e Config<'a>,
    places: Places<'e, 'a>,
    /// Before Boot 2.4, profile files beat all plain files.
    pub is_legacy: bool,
    pub uses_bootstrap: bool,
    pub doubt: Option<Doubt>,
    parsed: FxHashMap<Span, Vec<Layer>>,
    loaded: Vec<Span>,
    /// Lowest priority first.
    layers: Vec<(For, Layer)>,
}

impl<'e, 'a> Loader<'e, 'a> {
    pub fn new(evidence: &'e Evidence<'a>, release: &'e Release, outer: &'e Config<'a>) -> Self {
        let classpath = &evidence.classpath;
        let is_legacy = release.is_before(&[2, 4])
            || (release.is_before(&[3]) && outer.is("spring.config.use-legacy-processing", true));
        let uses_bootstrap = classpath.has(&["spring-cloud*"])
            && (is_legacy
                || classpath.has(&["spring-cloud-starter-bootstrap"])
                || outer.is("spring.cloud.bootstrap.enabled", true));
        let (parsed, loaded, layers) = Default::default();
        Self {
            evidence,
            release,
            outer,
            places: Places::new(evidence),
            is_legacy,
            uses_bootstrap,
            doubt: None,
            parsed,
            loaded,
            layers,
        }
    }

    /// Highest priority first. With no `profiles`, only what applies before they are known.
    pub fn load(&mut self, profiles: Option<&Profiles>) -> Vec<Layer> {
        let defaults = || {
            DEFAULT_LOCATIONS
                .map(|group| Text::new(group, Span::NOWHERE))
                .to_vec()
        };
        for group in defaults()
            .into_iter()
            .filter(|_| self.uses_bootstrap)
            .collect::<Vec<_>>()
        {
            self.import(&[group], &["bootstrap".into()], "", profiles);
        }
        let (names, bootstrap) = (self.names(), self.layers.len());
        let groups = [
            locations(self.outer, "spring.config.location").unwrap_or_else(defaults),
            locations(self.outer, "spring.config.additional-location").unwrap_or_default(),
        ];
        groups
            .concat()
            .into_iter()
            .for_each(|group| self.import(&[group], &names, "", profiles));
        self.import(
            &locations(self.outer, "spring.config.import").unwrap_or_default(),
            &names,
            "",
            profiles,
        );
        if self.is_legacy {
            self.layers[bootstrap..].sort_by_key(|(profile, _)| *profile);
        }
        self.finish()
    }

    fn names(&self) -> Vec<String> {
        self.outer
            .list("spring.config.name")
            .map_or(vec!["application".into()], |(names, _)| names)
    }

    fn finish(&mut self) -> Vec<Layer> {
        self.loaded.clear();
        self.layers
            .drain(..)
            .rev()
            .map(|(_, layer)| layer)
            .collect()
    }

    /// A ConfigMap that Spring Cloud Kubernetes reads through the API.
    pub fn config_map(&mut self, name: &str, profiles: &Profiles) -> Option<Vec<Layer>> {
        let (cluster, workload, _) = self.evidence.pod?;
        let data = cluster
            .find(workload.placed, "ConfigMap", name)
            .first()?
            .node["data"]
            .entries();
        let is_file = |entry: &&Entry| {
            entry
                .key
                .rsplit_once('.')
                .is_some_and(|(_, extension)| extension != "xml" && EXTENSIONS.contains(&extension))
        };
        let (files, plain): (Vec<&Entry>, _) = data.iter().partition(is_file);
        for (file, (stem, format)) in files
            .iter()
            .filter_map(|file| Some((file, file.key.rsplit_once('.')?)))
        {
            let is_for_a_profile = profiles
                .active
                .iter()
                .any(|profile| stem.ends_with(&format!("-{profile}")));
            if files.len() == 1 || stem == "application" || stem == name || is_for_a_profile {
                self.file(
                    &file.value.text()?,
                    Origin {
                        folder: "",
                        format,
                        kind: Kind::External,
                        profile: For::All,
                    },
                    Some(profiles),
                );
            }
        }
        self.layers.push((
            For::All,
            Layer::new(Kind::External, plain.into_iter().cloned()),
        ));
        Some(self.finish())
    }

    /// First the plain files of all the groups, then each group's profile files. A group's locations are joined by `;`.
    fn import(
        &mut self,
        groups: &[Text],
        names: &[String],
        beside: &str,
        profiles: Option<&Profiles>,
    ) {
        let mut all = Vec::new();
        for group in groups {
            let mut families = Vec::new();
            for location in group.split(';').map(str::trim) {
                if location.contains("configserver:")
                    && self.outer.is("spring.cloud.config.enabled", false)
                {
                    continue;
                }
                if let Some(variable) = location
                    .trim_start_matches("optional:")
                    .strip_prefix("env:")
                {
                    self.variable(variable, profiles);
                    continue;
                }
                let resolved = self.places.resolve(location, group.span, names, beside);
                self.doubt = self.doubt.take().or(resolved.doubt);
                self.layers
                    .extend(resolved.layer.map(|layer| (For::All, layer)));
                // Spring takes the folder from the location's text, so with no slash there is none.
                let has_folder = location.contains('/')
                    || (!beside.is_empty()
                        && !location.trim_start_matches("optional:").contains(':'));
                resolved
                    .families
                    .iter()
                    .for_each(|family| self.family(family, "", For::All, has_folder, profiles));
                families.extend(
                    resolved
                        .families
                        .into_iter()
                        .map(|family| (family, has_folder)),
                );
            }
            all.push(families);
        }
        let Some(known) = profiles else { return };
        for families in &all {
            let others = families
                .iter()
                .filter(|_| known.doubt.is_some())
                .flat_map(|(family, _)| self.places.profiles_of(family));
            let others = others
                .filter(|name| !known.active.iter().any(|active| active == name))
                .map(|name| (name, For::Possible));
            let variants: Vec<_> = others
                .chain(
                    known
                        .active
                        .iter()
                        .enumerate()
                        .map(|(place, name)| (name.as_str(), For::Active(place))),
                )
                .collect();
            for (name, profile) in variants {
                families.iter().for_each(|(family, has_folder)| {
                    self.family(family, &format!("-{name}"), profile, *has_folder, profiles)
                });
            }
        }
    }

    /// `env:NAME`, or `env:NAME[.yaml]`: a whole config file in a variable.
    fn variable(&mut self, name: &str, profiles: Option<&Profiles>) {
        let (name, format) = name
            .trim_end_matches(']')
            .split_once("[.")
            .unwrap_or((name, "properties"));
        if let Some(text) = self.evidence.environment().value(name) {
            self.file(
                text,
                Origin {
                    folder: "",
                    format,
                    kind: Kind::External,
                    profile: For::All,
                },
                profiles,
            );
        }
    }

    fn family(
        &mut self,
        family: &Family,
        suffix: &str,
        profile: For,
        has_folder: bool,
        profiles: Option<&Profiles>,
    ) {
        for ((ending, format), stem) in family
            .endings
            .iter()
            .flat_map(|ending| family.stems.iter().map(move |stem| (ending, stem)))
        {
            if let Some(text) = self
                .places
                .read(family.kind, &[stem, suffix, ending].concat())
            {
                let scheme = if family.kind == Kind::Packaged {
                    "classpath:/"
                } else {
                    "file:"
                };
                let folder = if has_folder {
                    [
                        scheme,
                        &stem[..stem.rfind('/').map_or(0, |slash| slash + 1)],
                    ]
                    .concat()
                } else {
                    String::new()
                };
                self.file(
                    &text,
                    Origin {
                        folder: &folder,
                        format,
                        kind: family.kind,
                        profile,
                    },
                    profiles,
                );
            }
        }
    }

    fn file(&mut self, text: &Text, origin: Origin, profiles: Option<&Profiles>) {
        if self.loaded.contains(&text.span) || self.loaded.len() > FILE_LIMIT {
            return;
        }
        self.loaded.push(text.span);
        let context = self.evidence.context;
        let parse = || {
            let parsed = settings::parse(origin.format, text, &context.store.locator(text));
            let Some(parsed) = parsed
                .map_err(|error| context.malformed("this config", &error))
                .ok()
                .filter(|_| text.is_known())
            else {
                return vec![Layer::opaque(Doubt::new(
                    "a config file that cannot be read",
                    text.span.before(),
                ))];
            };
            parsed
                .duplicate_key
                .iter()
                .for_each(|key| refuse(self.evidence, key, "this key stands twice in one mapping"));
            parsed
                .documents
                .into_iter()
                .filter(|entries| !entries.is_empty())
                .map(|entries| Layer::new(origin.kind, entries))
                .collect()
        };
        for layer in self.parsed.entry(text.span).or_insert_with(parse).clone() {
            self.document(layer, origin, profiles);
        }
    }

    fn document(&mut self, mut layer: Layer, origin: Origin, profiles: Option<&Profiles>) {
        let is_plain = !layer.properties.iter().any(|own| {
            own.name.starts_with("spring.config.") || own.name.starts_with("spring.profiles")
        });
        // Its own keys decide, while their placeholders may use the outer sources.
        let scope = (!is_plain).then(|| Config {
            layers: [vec![layer.clone()], self.outer.layers.clone()].concat(),
            ..*self.outer
        });
        let Some(profile) = scope.as_ref().map_or(Some(origin.profile), |scope| {
            self.activation(scope, origin.profile, profiles)
        }) else {
            return;
        };
        if profile == For::Possible {
            layer.doubt = layer.doubt.or_else(|| profiles?.doubt.clone());
        }
        self.layers.push((profile, layer));
        let scope = scope.filter(|scope| {
            scope.top_has("spring.config.import")
                && profile != For::Possible
                && !self.release.is_before(&[2, 4])
        });
        if let Some(imports) = scope.and_then(|scope| locations(&scope, "spring.config.import")) {
            self.import(&imports, &self.names(), origin.folder, profiles);
        }
    }

    /// `None` for a document that does not apply.
    fn activation(&self, scope: &Config, file: For, profiles: Option<&Profiles>) -> Option<For> {
        let own = |key: &str| scope.top_has(key).then(|| scope.list(key)).flatten();
        let is_strict = |since: &[u32]| self.release.since(since) == Some(true) && !self.is_legacy;
        if let Some((_, old)) = own("spring.profiles").filter(|_| is_strict(&[3])) {
            refuse(
                self.evidence,
                &old.key,
                "`spring.profiles` is gone; write `spring.config.activate.on-profile`",
            );
        }
        let platform = || {
            self.outer
                .get("spring.main.cloud-platform")
                .map_or("kubernetes".into(), |forced| forced.value.value)
        };
        if own("spring.config.activate.on-cloud-platform")
            .is_some_and(|(_, wanted)| !wanted.value.eq_ignore_ascii_case(&platform()))
        {
            return None;
        }
        let selector = own("spring.config.activate.on-profile")
            .filter(|_| !self.release.is_before(&[2, 4]))
            .or_else(|| own("spring.profiles"));
        let mut profile = file;
        if let Some((any_of, setting)) = &selector {
            if any_of.iter().any(|expression| mixes_operators(expression)) {
                refuse(
                    self.evidence,
                    &setting.key,
                    "mixing `&` and `|` needs parentheses",
                );
            }
            let verdicts: Vec<_> = any_of
                .iter()
                .map(|expression| profiles.map_or(Some(false), |all| all.satisfy(expression)))
                .collect();
            let place = profiles
                .and_then(|all| all.active.iter().position(|active| any_of.contains(active)));
            profile = match () {
                () if verdicts.contains(&Some(true)) => file.max(For::Active(place.unwrap_or(0))),
                () if verdicts.contains(&None) => For::Possible,
                () => return None,
            };
        }
        let chooser = ["active", "include", "default"]
            .iter()
            .find_map(|key| own(&format!("spring.profiles.{key}")));
        if let Some((_, setting)) =
            chooser.filter(|_| matches!(profile, For::Active(_)) && is_strict(&[2, 4]))
        {
            refuse(
                self.evidence,
                &setting.key,
                "a profile's own config may not choose profiles",
            );
        }
        Some(profile)
    }
}

fn locations(config: &Config, key: &str) -> Option<Vec<Text>> {
    config.list(key).map(|(items, setting)| {
        items
            .into_iter()
            .map(|item| Text::new(item, setting.value.span))
            .collect()
    })
}

pub(super) fn refuse(evidence: &Evidence, key: &Text, why: &str) {
    evidence.context.malformed(
        "this config",
        &SyntaxError::new(key.span, format!("Spring refuses to start with it: {why}")),
    );
}
