//! Config files: locations, profile variants, documents and imports.

use rustc_hash::FxHashMap;

use super::Release;
use super::profiles::Profiles;
use crate::app::Evidence;
use crate::app::config::{Config, Kind, Layer};
use crate::image::Layer as ImageLayer;
use crate::shell::Machine;
use crate::source::{Doubt, FileId, Span, Text, UNKNOWN, paths};
use crate::syntax::yaml::{Entry, Node};
use crate::syntax::{SyntaxError, settings};

/// At one location, lowest priority first.
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "properties"];
const DEFAULT_LOCATIONS: [&str; 2] = [
    "optional:classpath:/;optional:classpath:/config/",
    "optional:file:./;optional:file:./config/;optional:file:./config/*/",
];
const FILE_LIMIT: usize = 200;

/// Files that share a stem: `application.yml`, `application-prod.yml`.
struct Family {
    kind: Kind,
    /// Its path without profile and extension. On the classpath, from `src/main/resources`.
    stem: String,
    /// The one extension that is meant, with the format that it is read in.
    only: Option<(String, String)>,
}

pub(super) struct Loader<'e, 'a> {
    evidence: &'e Evidence<'a>,
    release: &'e Release,
    outer: &'e Config<'a>,
    /// Before Boot 2.4, profile files beat all plain files.
    pub is_legacy: bool,
    pub uses_bootstrap: bool,
    pub doubt: Option<Doubt>,
    /// The config files in the jar, by their path on the classpath.
    packaged: Vec<(&'a str, FileId)>,
    has_external: bool,
    parsed: FxHashMap<Span, Vec<Layer>>,
    loaded: Vec<Span>,
    /// Lowest priority first, each with the place of its profile among the active ones.
    layers: Vec<(Option<usize>, Layer)>,
}

impl<'e, 'a> Loader<'e, 'a> {
    pub fn new(evidence: &'e Evidence<'a>, release: &'e Release, outer: &'e Config<'a>) -> Self {
        let store = evidence.context.store;
        let resources = evidence
            .classpath
            .modules
            .iter()
            .flat_map(|module| store.listing(&format!("{}/src/main/resources", module.folder)));
        let packaged = resources
            .filter(|(path, _)| EXTENSIONS.iter().any(|extension| path.ends_with(extension)))
            .collect();
        let copies_more =
            |layer: &ImageLayer| matches!(layer, ImageLayer::Copy { from, .. } if !from.ends_with(".jar"));
        let has_external =
            !evidence.files.mounts.is_empty() || evidence.files.image.layers.iter().any(copies_more);
        let is_legacy = release.is_before(&[2, 4])
            || (release.is_before(&[3]) && outer.is("spring.config.use-legacy-processing", true));
        let has_cloud = evidence.classpath.has(&["spring-cloud*"]);
        let uses_bootstrap = has_cloud
            && (is_legacy
                || evidence.classpath.has(&["spring-cloud-starter-bootstrap"])
                || outer.is("spring.cloud.bootstrap.enabled", true));
        let (parsed, loaded, layers) = Default::default();
        Self {
            evidence,
            release,
            outer,
            is_legacy,
            uses_bootstrap,
            doubt: None,
            packaged,
            has_external,
            parsed,
            loaded,
            layers,
        }
    }

    /// Highest priority first. With no `profiles`, only what applies before they are known.
    pub fn load(&mut self, profiles: Option<&Profiles>) -> Vec<Layer> {
        let listed = |key| {
            self.outer.list(key).map(|(items, setting)| {
                items.into_iter().map(|item| Text::new(item, setting.value.span)).collect::<Vec<_>>()
            })
        };
        let defaults = || DEFAULT_LOCATIONS.map(|group| Text::new(group, Span::NOWHERE)).to_vec();
        let groups = [
            listed("spring.config.location").unwrap_or_else(defaults),
            listed("spring.config.additional-location").unwrap_or_default(),
            listed("spring.config.import").unwrap_or_default(),
        ];
        if self.uses_bootstrap {
            defaults().iter().for_each(|group| self.group(group, &["bootstrap".into()], "", profiles));
        }
        let (names, bootstrap) = (self.names(), self.layers.len());
        groups.concat().iter().for_each(|group| self.group(group, &names, "", profiles));
        if self.is_legacy {
            self.layers[bootstrap..].sort_by_key(|(profile, _)| *profile);
        }
        self.finish()
    }

    fn names(&self) -> Vec<String> {
        self.outer.list("spring.config.name").map_or(vec!["application".into()], |(names, _)| names)
    }

    fn finish(&mut self) -> Vec<Layer> {
        self.loaded.clear();
        self.layers.drain(..).rev().map(|(_, layer)| layer).collect()
    }

    /// A ConfigMap that Spring Cloud Kubernetes reads through the API.
    pub fn config_map(&mut self, name: &str, profiles: &Profiles) -> Option<Vec<Layer>> {
        let (cluster, workload, _) = self.evidence.pod?;
        let data = cluster.find(workload.placed, "ConfigMap", name).first()?.node["data"].entries();
        let (files, plain): (Vec<&Entry>, _) = data.iter().partition(|entry| {
            EXTENSIONS.iter().any(|extension| entry.key.ends_with(&format!(".{extension}")))
        });
        let wanted = |key: &str| {
            files.len() == 1
                || key.split('.').next().is_some_and(|stem| {
                    stem == "application"
                        || stem == name
                        || profiles.active.iter().any(|profile| stem.ends_with(&format!("-{profile}")))
                })
        };
        for file in files.iter().filter(|file| wanted(&file.key)) {
            self.file(&file.key, &file.value.text()?, Kind::External, None, Some(profiles));
        }
        self.layers.push((None, Layer::new(Kind::External, plain.into_iter().cloned())));
        Some(self.finish())
    }

    /// Locations joined by `;`: first all their plain files, then each profile's.
    fn group(&mut self, group: &Text, names: &[String], relative_to: &str, profiles: Option<&Profiles>) {
        let families: Vec<Family> = group
            .split(';')
            .flat_map(|location| self.location(location.trim(), group.span, names, relative_to))
            .collect();
        let mut variants: Vec<(Option<usize>, String)> = vec![(None, String::new())];
        if let Some(profiles) = profiles {
            if profiles.doubt.is_some() {
                variants.extend(
                    self.other_profiles(&families, profiles)
                        .into_iter()
                        .map(|name| (Some(usize::MAX), format!("-{name}"))),
                );
            }
            variants.extend(
                profiles.active.iter().enumerate().map(|(place, name)| (Some(place), format!("-{name}"))),
            );
        }
        for (place, suffix) in variants {
            for family in &families {
                let own = family.only.iter().map(|(extension, format)| (extension.clone(), format.as_str()));
                let usual = EXTENSIONS
                    .iter()
                    .filter(|_| family.only.is_none())
                    .map(|extension| (format!(".{extension}"), *extension));
                for (extension, format) in own.chain(usual) {
                    let path = [&family.stem, suffix.as_str(), &extension].concat();
                    if let Some(text) = self.read(family.kind, &path) {
                        let prefix = if family.kind == Kind::Packaged { "classpath:" } else { "file:" };
                        self.file(&format!("{prefix}{path}.{format}"), &text, family.kind, place, profiles);
                    }
                }
            }
        }
    }

    fn mounted(&self) -> impl Iterator<Item = &'a (String, Text)> + use<'a> {
        self.evidence.files.mounts.iter().flat_map(|mount| mount.files.iter().flatten())
    }

    /// The profiles that have a file and are not known to be active.
    fn other_profiles(&self, families: &[Family], profiles: &Profiles) -> Vec<String> {
        let paths =
            self.packaged.iter().map(|(path, _)| *path).chain(self.mounted().map(|(path, _)| path.as_str()));
        let names = paths.filter_map(|path| {
            families.iter().find_map(|family| {
                Some(path.strip_prefix(&family.stem)?.strip_prefix('-')?.rsplit_once('.')?.0)
            })
        });
        names.filter(|name| !profiles.active.iter().any(|active| active == name)).map(str::to_owned).collect()
    }

    fn read(&self, kind: Kind, path: &str) -> Option<Text> {
        let context = self.evidence.context;
        if kind != Kind::Packaged {
            return self.evidence.files.read(path);
        }
        let file = self.packaged.iter().find(|(own, _)| *own == path)?.1;
        Some(
            context
                .read(file)
                .map_or(Text::new(UNKNOWN.to_string(), Span::new(file, 0..0)), |_| context.store.whole(file)),
        )
    }

    fn location(&mut self, location: &str, at: Span, names: &[String], relative_to: &str) -> Vec<Family> {
        let (is_optional, location) =
            location.strip_prefix("optional:").map_or((false, location), |rest| (true, rest));
        let is_relative = !location.contains(':') && !location.starts_with('/') && !relative_to.is_empty();
        let location = if is_relative { format!("{relative_to}/{location}") } else { location.into() };
        let (scheme, path) = location.split_once(':').unwrap_or(("file", &location));
        let (kind, full) = match scheme {
            _ if location.contains(UNKNOWN) && matches!(scheme, "file" | "classpath" | "configtree") => {
                return self.unseen("a config location that these files do not name", at, is_optional);
            }
            "classpath" | "classpath*" => (Kind::Packaged, paths::join("/", path)[1..].to_owned()),
            "file" | "configtree" => (Kind::External, paths::join(self.evidence.directory(), path)),
            // Spring Cloud Kubernetes is read apart.
            "kubernetes" => return Vec::new(),
            _ if self.outer.is("spring.cloud.config.enabled", false) && scheme == "configserver" => {
                return Vec::new();
            }
            _ => {
                return self.unseen(
                    if scheme == "configserver" { "a config server" } else { "imported remote config" },
                    at,
                    true,
                );
            }
        };
        let folder = full.split('*').next().unwrap_or("");
        let overlaps = |path: &str| {
            paths::is_within(folder, path)
                || (at != Span::NOWHERE || paths::name(folder) == "config") && paths::is_within(path, folder)
        };
        if let Some(mount) = self.evidence.files.mounts.iter().find(|mount| {
            kind == Kind::External
                && mount.files.is_none()
                && (mount.holds_config || at != Span::NOWHERE)
                && overlaps(&mount.path)
        }) {
            self.unseen("a mounted volume that is not in these files", mount.at, true);
        }
        if scheme == "configtree" {
            let in_tree = |(path, text): &(String, Text)| {
                let key = paths::below(path, folder)?
                    .splitn(1 + usize::from(full.contains('*')), '/')
                    .last()?
                    .replace('/', ".");
                let value = text.strip_suffix('\n').filter(|line| !line.contains('\n')).unwrap_or(text);
                Some(Entry {
                    key: Text::new(key, text.span),
                    value: Node::string(&Text::new(value, text.span)),
                })
            };
            self.layers.push((None, Layer::new(Kind::External, self.mounted().filter_map(in_tree))));
            return Vec::new();
        }
        if kind == Kind::External && !self.has_external && is_optional {
            return Vec::new();
        }
        if path.ends_with('/') || path.is_empty() {
            let mut folders: Vec<&str> = vec![&full];
            if full.ends_with('*') {
                folders = self
                    .mounted()
                    .map(|(path, _)| paths::parent(path))
                    .filter(|own| paths::parent(own) == paths::parent(&full))
                    .collect();
                folders.sort_unstable();
            }
            let stem = |folder: &str, name: &str| {
                if folder.is_empty() {
                    name.to_owned()
                } else {
                    format!("{}/{name}", folder.trim_end_matches('/'))
                }
            };
            let is_missing = !is_optional
                && kind == Kind::External
                && !self.mounted().any(|(path, _)| paths::is_within(path, folder));
            let families: Vec<_> = folders
                .iter()
                .flat_map(|folder| {
                    names.iter().map(|name| Family { kind, stem: stem(folder, name), only: None })
                })
                .collect();
            let exists = |family: &Family| {
                EXTENSIONS
                    .iter()
                    .any(|extension| self.read(kind, &format!("{}.{extension}", family.stem)).is_some())
            };
            return if is_missing && !families.iter().any(exists) {
                self.unseen("a config folder that is not in these files", at, false)
            } else {
                families
            };
        }
        let (file, hint) = full
            .split_once("[.")
            .map_or((full.as_str(), None), |(file, hint)| (file, Some(hint.trim_end_matches(']'))));
        let (stem, extension) =
            file.split_at(file.rfind('.').filter(|_| hint.is_none()).unwrap_or(file.len()));
        if !is_optional && self.read(kind, file).is_none() {
            return self.unseen("an import that is not in these files", at, false);
        }
        vec![Family {
            kind,
            stem: stem.into(),
            only: Some((extension.into(), hint.unwrap_or(extension.trim_start_matches('.')).into())),
        }]
    }

    /// Config that must exist could override any value; config that only may puts the defaults in doubt.
    fn unseen(&mut self, what: &'static str, at: Span, is_optional: bool) -> Vec<Family> {
        if is_optional {
            self.doubt = Some(Doubt::new(what, at));
        } else {
            self.layers.push((None, Layer::opaque(Doubt::new(what, at))));
        }
        Vec::new()
    }

    fn documents(&mut self, name: &str, text: &Text, kind: Kind) -> Vec<Layer> {
        let context = self.evidence.context;
        let parse = || {
            let parsed = settings::parse(name, text, &context.store.locator(text))
                .map_err(|error| context.malformed("this config", &error));
            let Some(parsed) = parsed.ok().filter(|_| text.is_known()) else {
                return vec![Layer::opaque(Doubt::new(
                    "a config file that cannot be read",
                    text.span.before(),
                ))];
            };
            if let Some(key) = &parsed.duplicate_key {
                context.malformed(
                    "this config",
                    &SyntaxError::new(
                        key.span,
                        format!("Spring refuses to start with the key `{key}` twice in one mapping"),
                    ),
                );
            }
            parsed
                .documents
                .into_iter()
                .filter(|entries| !entries.is_empty())
                .map(|entries| Layer::new(kind, entries))
                .collect()
        };
        self.parsed.entry(text.span).or_insert_with(parse).clone()
    }

    /// `place` is that of the file's profile, or `usize::MAX` if the profile only may be active.
    fn file(
        &mut self,
        name: &str,
        text: &Text,
        kind: Kind,
        place: Option<usize>,
        profiles: Option<&Profiles>,
    ) {
        if self.loaded.contains(&text.span) || self.loaded.len() > FILE_LIMIT {
            return;
        }
        self.loaded.push(text.span);
        for mut layer in self.documents(name, text, kind) {
            let has = |start: &str| layer.properties.iter().any(|own| own.name.starts_with(start));
            if !has("spring.config.") && !has("spring.profiles") && place != Some(usize::MAX) {
                self.layers.push((place, layer));
                continue;
            }
            let alone = Config { layers: vec![layer.clone()], ..*self.outer };
            let own = |key: &str| alone.list(key).filter(|_| layer.doubt.is_none());
            let old_selector = own("spring.profiles");
            let selector = own("spring.config.activate.on-profile")
                .filter(|_| !self.release.is_before(&[2, 4]))
                .or(old_selector.clone());
            let verdicts: Vec<_> = selector
                .iter()
                .flat_map(|(any_of, _)| any_of)
                .map(|expression| profiles.map_or(Some(false), |all| all.satisfy(expression)))
                .collect();
            let platform = own("spring.config.activate.on-cloud-platform")
                .is_none_or(|(names, _)| names.iter().any(|name| name.eq_ignore_ascii_case("kubernetes")));
            if let Some((_, setting)) =
                old_selector.filter(|_| self.release.since(&[3]) == Some(true) && !name.contains("bootstrap"))
            {
                self.refuse(
                    &setting.key,
                    "`spring.profiles` is gone; write `spring.config.activate.on-profile`",
                );
            }
            if !platform || (!verdicts.is_empty() && verdicts.iter().all(|verdict| *verdict == Some(false))) {
                continue;
            }
            if place == Some(usize::MAX) || (!verdicts.is_empty() && !verdicts.contains(&Some(true))) {
                layer.doubt = profiles.and_then(|profiles| profiles.doubt.clone());
            } else if (place.is_some() || selector.is_some())
                && self.release.since(&[2, 4]) == Some(true)
                && !self.is_legacy
                && !name.contains("bootstrap")
            {
                let chooses = ["active", "include", "default"]
                    .iter()
                    .find_map(|key| own(&format!("spring.profiles.{key}")));
                chooses.into_iter().for_each(|(_, setting)| {
                    self.refuse(&setting.key, "a profile's own config may not choose profiles")
                });
            }
            let in_scope = Config {
                layers: [self.outer.layers.clone(), vec![Layer { doubt: None, ..layer.clone() }]].concat(),
                ..*self.outer
            };
            let imports = alone.list("spring.config.import").and_then(|_| {
                Config { layers: in_scope.layers.iter().rev().cloned().collect(), ..in_scope }
                    .list("spring.config.import")
            });
            let by_selector = || {
                profiles?
                    .active
                    .iter()
                    .position(|active| selector.iter().any(|(names, _)| names.contains(active)))
            };
            let is_sure = layer.doubt.is_none();
            self.layers.push((place.or_else(by_selector), layer));
            for (import, setting) in imports
                .iter()
                .filter(|_| is_sure && !self.release.is_before(&[2, 4]))
                .flat_map(|(all, setting)| all.iter().map(move |import| (import, setting)))
            {
                let folder = name.rsplit_once('/').map_or("classpath:", |(folder, _)| folder);
                self.group(&Text::new(import.as_str(), setting.value.span), &self.names(), folder, profiles);
            }
        }
    }

    fn refuse(&self, key: &Text, why: &str) {
        self.evidence.context.malformed(
            "this config",
            &SyntaxError::new(key.span, format!("Spring refuses to start with it: {why}")),
        );
    }
}
