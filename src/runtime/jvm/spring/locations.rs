//! What a config location such as `optional:file:./config/*/` stands for.

use crate::image::Layer as ImageLayer;
use crate::runtime::Evidence;
use crate::runtime::jvm::config::{Kind, Layer};
use crate::shell::Machine;
use crate::source::{Doubt, FileId, Span, Text, UNKNOWN, paths};
use crate::syntax::yaml::{Entry, Node};

/// At one location, lowest priority first.
pub(super) const EXTENSIONS: [&str; 4] = ["yaml", "yml", "xml", "properties"];

/// Files that differ only in profile and extension, such as `application.yml` and `application-prod.yml`.
pub(super) struct Family {
    pub kind: Kind,
    /// Paths without profile and extension: several for a wildcard. On the classpath they start at its root.
    pub stems: Vec<String>,
    /// Each ending that is tried, with the format that it is read in.
    pub endings: Vec<(String, String)>,
}

#[derive(Default)]
pub(super) struct Resolved {
    pub families: Vec<Family>,
    /// A config tree; or config that must exist, that we cannot see, and that could override any value.
    pub layer: Option<Layer>,
    /// Config that only may exist.
    pub doubt: Option<Doubt>,
}

/// The places where an app's config files can be.
pub(super) struct Places<'e, 'a> {
    evidence: &'e Evidence<'a>,
    /// The config files in the jar, by their path on the classpath.
    packaged: Vec<(&'a str, FileId)>,
    has_external: bool,
}

impl Resolved {
    fn unseen(what: &'static str, at: Span, is_optional: bool) -> Self {
        let doubt = Doubt::new(what, at);
        match is_optional {
            true => Self {
                doubt: Some(doubt),
                ..Self::default()
            },
            false => Self {
                layer: Some(Layer::opaque(doubt)),
                ..Self::default()
            },
        }
    }
}

impl<'e, 'a> Places<'e, 'a> {
    pub fn new(evidence: &'e Evidence<'a>) -> Self {
        let (store, files) = (evidence.context.store, evidence.files);
        let folders = evidence
            .classpath
            .modules
            .iter()
            .flat_map(|module| module.resource_folders());
        let packaged = folders
            .flat_map(|folder| store.listing(&folder))
            .filter(|(path, _)| EXTENSIONS.iter().any(|extension| path.ends_with(extension)))
            // Most XML is something else.
            .filter(|(path, _)| {
                !path.ends_with(".xml") || paths::name(path).starts_with("application")
            })
            .collect();
        let copies_more = |layer: &ImageLayer| matches!(layer, ImageLayer::Copy { from, .. } if !from.ends_with(".jar"));
        Self {
            evidence,
            packaged,
            has_external: !files.mounts.is_empty() || files.image.layers.iter().any(copies_more),
        }
    }

    /// A file that cannot be read is one `UNKNOWN`.
    pub fn read(&self, kind: Kind, path: &str) -> Option<Text> {
        let context = self.evidence.context;
        if kind != Kind::Packaged {
            return self.evidence.files.read(path);
        }
        let file = self.packaged.iter().find(|(own, _)| *own == path)?.1;
        Some(context.read(file).map_or(
            Text::new(UNKNOWN.to_string(), Span::new(file, 0..0)),
            |_| context.store.whole(file),
        ))
    }

    fn mounted(&self) -> impl Iterator<Item = &'a (String, Text)> + use<'a> {
        self.evidence
            .files
            .mounts
            .iter()
            .flat_map(|mount| mount.files.iter().flatten())
    }

    /// The profiles for which a family has a file.
    pub fn profiles_of(&self, family: &Family) -> Vec<&'a str> {
        let all = self
            .packaged
            .iter()
            .map(|(path, _)| *path)
            .chain(self.mounted().map(|(path, _)| path.as_str()));
        all.filter_map(|path| {
            family.stems.iter().find_map(|stem| {
                Some(
                    path.strip_prefix(stem)?
                        .strip_prefix('-')?
                        .rsplit_once('.')?
                        .0,
                )
            })
        })
        .collect()
    }

    /// `at` is `NOWHERE` for a default location. `beside` is the folder of the file that imports it, with its scheme.
    pub fn resolve(&self, location: &str, at: Span, names: &[String], beside: &str) -> Resolved {
        let (is_optional, location) = location
            .strip_prefix("optional:")
            .map_or((false, location), |rest| (true, rest));
        let is_relative = !location.contains(':') && !location.starts_with('/');
        let location = if is_relative {
            [beside, location].concat()
        } else {
            location.into()
        };
        let (scheme, path) = location.split_once(':').unwrap_or(("file", &location));
        let (kind, full) = match scheme {
            "file" | "classpath" | "configtree" if path.contains(UNKNOWN) => {
                return Resolved::unseen(
                    "a config location that is not in these files",
                    at,
                    is_optional,
                );
            }
            "classpath" | "classpath*" => (Kind::Packaged, paths::join("/", path)[1..].to_owned()),
            "file" if is_optional && !self.has_external => return Resolved::default(),
            "file" | "configtree" => (Kind::External, paths::join(self.evidence.directory(), path)),
            // Spring Cloud Kubernetes is read apart.
            "kubernetes" => return Resolved::default(),
            "configserver" => return Resolved::unseen("a config server", at, true),
            _ => return Resolved::unseen("imported remote config", at, true),
        };
        let folder = full.split('*').next().unwrap_or("");
        let mut resolved = if scheme == "configtree" {
            Resolved {
                layer: Some(self.tree(folder, full.contains('*'))),
                ..Resolved::default()
            }
        } else if path.ends_with('/') || path.is_empty() {
            self.folder(kind, &full, names, (!is_optional).then_some(at))
        } else {
            self.file(kind, &full, (!is_optional).then_some(at))
        };
        let is_named = at != Span::NOWHERE;
        let overlaps = |mount: &str| {
            paths::is_within(folder, mount)
                || ((is_named || paths::name(folder.trim_end_matches('/')) == "config")
                    && paths::is_within(mount, folder))
        };
        let mut mounts = self
            .evidence
            .files
            .mounts
            .iter()
            .filter(|mount| kind == Kind::External && mount.files.is_none());
        let opaque = mounts.find(|mount| (mount.holds_config || is_named) && overlaps(&mount.path));
        resolved.doubt =
            opaque.map(|mount| Doubt::new("a mounted volume that is not in these files", mount.at));
        resolved
    }

    fn tree(&self, folder: &str, is_wildcard: bool) -> Layer {
        let entry = |(path, text): &(String, Text)| {
            let key = paths::below(path, folder)?
                .splitn(1 + usize::from(is_wildcard), '/')
                .last()?
                .replace('/', ".");
            let value = text
                .strip_suffix('\n')
                .filter(|line| !line.contains('\n'))
                .unwrap_or(text);
            Some(Entry {
                key: Text::new(key, text.span),
                value: Node::string(&Text::new(value, text.span)),
            })
        };
        Layer::new(Kind::Tree, self.mounted().filter_map(entry))
    }

    fn folder(
        &self,
        kind: Kind,
        path: &str,
        names: &[String],
        required_at: Option<Span>,
    ) -> Resolved {
        let mut folders = vec![path];
        if path.ends_with('*') {
            folders = self
                .mounted()
                .map(|(file, _)| paths::parent(file))
                .filter(|own| paths::parent(own) == paths::parent(path))
                .collect();
            folders.sort_unstable();
        }
        let family = |name: &String| Family {
            kind,
            stems: folders
                .iter()
                .map(|folder| {
                    if folder.is_empty() {
                        name.clone()
                    } else {
                        [folder.trim_end_matches('/'), "/", name].concat()
                    }
                })
                .collect(),
            endings: EXTENSIONS
                .iter()
                .filter(|extension| {
                    kind != Kind::Packaged
                        || self
                            .packaged
                            .iter()
                            .any(|(path, _)| path.ends_with(*extension))
                })
                .map(|extension| (format!(".{extension}"), (*extension).into()))
                .collect(),
        };
        let families: Vec<Family> = names.iter().map(family).collect();
        let has_file = |stem: &String| {
            EXTENSIONS
                .iter()
                .any(|extension| self.read(kind, &format!("{stem}.{extension}")).is_some())
        };
        let exists = || {
            kind == Kind::Packaged
                || self
                    .mounted()
                    .any(|(file, _)| paths::is_within(file, path.trim_end_matches('*')))
                || families
                    .iter()
                    .flat_map(|family| &family.stems)
                    .any(has_file)
        };
        match required_at.filter(|_| !exists()) {
            Some(at) => Resolved::unseen("a config folder that is not in these files", at, false),
            None => Resolved {
                families,
                ..Resolved::default()
            },
        }
    }

    /// A path with its extension, or with a hint as in `/etc/config[.yaml]`.
    fn file(&self, kind: Kind, path: &str, required_at: Option<Span>) -> Resolved {
        let (file, hint) = path.split_once("[.").map_or((path, None), |(file, hint)| {
            (file, Some(hint.trim_end_matches(']')))
        });
        if let Some(at) = required_at.filter(|_| self.read(kind, file).is_none()) {
            return Resolved::unseen("an import that is not in these files", at, false);
        }
        let (stem, ending) = file.split_at(
            file.rfind('.')
                .filter(|_| hint.is_none())
                .unwrap_or(file.len()),
        );
        let endings = vec![(
            ending.into(),
            hint.unwrap_or(ending.trim_start_matches('.')).into(),
        )];
        Resolved {
            families: vec![Family {
                kind,
                stems: vec![stem.into()],
                endings,
            }],
            ..Resolved::default()
        }
    }
}
