//! The effective pom, as far as the repository shows it.

use compact_str::CompactString;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Dependency, Jvm, Module, Plugin, ResourceFolder};
use crate::context::Context;
use crate::source::{FileId, FileKind, Span, Text, UNKNOWN, paths};
use crate::syntax::xml::{self, children};
use crate::syntax::yaml::{Entry, Node, Value};

const CHAIN_LIMIT: usize = 32;

/// Plugins that say something about the app or its image.
const PLUGINS: [&str; 4] = [
    "spring-boot-maven-plugin",
    "jib-maven-plugin",
    "docker-maven-plugin",
    "dockerfile-maven-plugin",
];

struct Pom<'a> {
    file: FileId,
    folder: &'a str,
    root: Node,
}

struct Poms<'p, 'a> {
    by_artifact: FxHashMap<&'p str, Vec<&'p Pom<'a>>>,
}

pub(super) fn modules<'a>(context: &Context<'a>) -> Vec<Module<'a>> {
    let store = context.store;
    let read = |file: FileId| {
        let root = context.read(file).and_then(|text| {
            xml::parse(text, file)
                .map_err(|error| context.malformed("this pom", &error))
                .ok()
        });
        Pom {
            file,
            folder: store.folder(file),
            root: root.unwrap_or_default(),
        }
    };
    let files = store
        .of_kind(FileKind::Pom)
        .filter(|&file| !store.path(file).contains("/src/main/resources/"));
    let all: Vec<Pom> = files
        .collect::<Vec<_>>()
        .into_par_iter()
        .map(read)
        .collect();
    let mut poms = Poms {
        by_artifact: FxHashMap::default(),
    };
    all.iter().for_each(|pom| {
        poms.by_artifact
            .entry(pom.root["artifactId"].str().unwrap_or(""))
            .or_default()
            .push(pom)
    });
    all.par_iter()
        .map(|pom| Module {
            folder: pom.folder,
            file: pom.file,
            jvm: Some(poms.effective(pom, 0)),
        })
        .collect()
}

impl<'p, 'a> Poms<'p, 'a> {
    /// The nearest pom with these coordinates.
    fn find(&self, from: &Pom, group: &str, artifact: &str) -> Option<&'p Pom<'a>> {
        let group_of = |pom: &'p Pom| {
            pom.root["groupId"]
                .str()
                .or(pom.root["parent"]["groupId"].str())
                .unwrap_or("")
        };
        let namesakes = self
            .by_artifact
            .get(artifact)?
            .iter()
            .copied()
            .filter(|pom| pom.file != from.file);
        let same = namesakes.filter(|pom| {
            group_of(pom) == group || group_of(pom).contains('$') || group.contains(['$', UNKNOWN])
        });
        same.max_by_key(|pom| {
            (
                paths::shared_depth(pom.folder, from.folder),
                std::cmp::Reverse(pom.folder.len()),
            )
        })
    }

    fn effective(&self, pom: &'p Pom<'a>, depth: usize) -> Jvm {
        let parent = |pom: &&'p Pom| {
            self.find(
                pom,
                pom.root["parent"]["groupId"].str()?,
                pom.root["parent"]["artifactId"].str()?,
            )
        };
        let chain: Vec<&Pom> = std::iter::successors(Some(pom), parent)
            .take(CHAIN_LIMIT)
            .collect();
        let profiles = || chain.iter().flat_map(|pom| children(&pom.root["profiles"]));
        let is_active = |profile: &&Node| profile["activation"]["activeByDefault"].is("true");
        // Nearest first. A pom's active profiles beat the pom itself.
        let sections: Vec<&Node> = chain
            .iter()
            .flat_map(|pom| {
                children(&pom.root["profiles"])
                    .filter(is_active)
                    .chain([&pom.root])
            })
            .collect();

        let mut jvm = Jvm {
            properties: properties(&chain, &sections),
            ..Jvm::default()
        };
        let differs = |entry: &&Entry| {
            jvm.properties.get(entry.key.as_str()).map(Text::as_str) != entry.value.str()
        };
        let optional = profiles()
            .filter(|profile| !is_active(profile))
            .flat_map(|profile| profile["properties"].entries());
        jvm.contested = optional
            .filter(differs)
            .map(|entry| entry.key.value.clone())
            .collect();
        jvm.artifact = pom.root["artifactId"].str().unwrap_or("").into();
        jvm.is_aggregate = pom.root["packaging"].is("pom");
        let outside = chain
            .last()
            .map(|top| &top.root["parent"])
            .filter(|parent| parent.is_map())
            .map(|parent| jvm.dependency(parent));
        let optional_dependencies =
            profiles().any(|profile| !is_active(&profile) && profile["dependencies"].is_map());
        jvm.is_complete = pom.root.is_map()
            && !optional_dependencies
            && outside
                .as_ref()
                .is_none_or(|parent| parent.group == "org.springframework.boot");
        jvm.boms.extend(outside);

        for node in sections
            .iter()
            .flat_map(|section| children(&section["dependencyManagement"]["dependencies"]))
        {
            let (managed, imported) = (jvm.dependency(node), node["scope"].is("import"));
            match self
                .find(pom, &managed.group, &managed.artifact)
                .filter(|_| imported && depth < 3)
            {
                Some(bom) => jvm.boms.extend(self.effective(bom, depth + 1).boms),
                None if imported || managed.artifact.contains("starter") => jvm.boms.push(managed),
                None => {}
            }
        }
        for node in sections
            .iter()
            .flat_map(|section| children(&section["dependencies"]))
            .filter(|node| !node["scope"].is("test"))
        {
            let mut dependency = jvm.dependency(node);
            dependency.sibling = self
                .find(pom, &dependency.group, &dependency.artifact)
                .map(|sibling| sibling.folder.into());
            jvm.dependencies.push(dependency);
        }
        // An image is often built under a profile that only the pipeline turns on.
        let builds = || {
            sections
                .iter()
                .copied()
                .chain(profiles())
                .map(|section| &section["build"])
        };
        let used = || builds().flat_map(|build| children(&build["plugins"]));
        for name in PLUGINS {
            let managed =
                builds().flat_map(|build| children(&build["pluginManagement"]["plugins"]));
            let nodes: Vec<&Node> = used()
                .chain(managed)
                .filter(|node| node["artifactId"].is(name))
                .collect();
            if used().any(|node| node["artifactId"].is(name)) {
                jvm.plugins.push(jvm.plugin_from(name, &nodes));
            }
        }
        jvm.read_resources(&chain);
        jvm
    }
}

fn properties(chain: &[&Pom], sections: &[&Node]) -> FxHashMap<CompactString, Text> {
    let mut properties = FxHashMap::default();
    let (own, here) = (&chain[0].root, Span::new(chain[0].file, 0..0));
    let inherited = |key: &str| own[key].text().or_else(|| own["parent"][key].text());
    let built_in = [
        ("project.artifactId", own["artifactId"].text()),
        (
            "project.name",
            own["name"].text().or_else(|| own["artifactId"].text()),
        ),
        ("project.groupId", inherited("groupId")),
        ("project.version", inherited("version")),
        ("project.parent.version", own["parent"]["version"].text()),
        ("project.basedir", Some(Text::new(chain[0].folder, here))),
        ("project.build.finalName", own["build"]["finalName"].text()),
        (
            "maven.multiModuleProjectDirectory",
            chain.last().map(|top| Text::new(top.folder, here)),
        ),
    ];
    let written = sections
        .iter()
        .flat_map(|section| section["properties"].entries())
        .map(|entry| (entry.key.as_str(), entry.value.text()));
    for (name, value) in built_in
        .into_iter()
        .chain(written)
        .filter_map(|(name, value)| Some((name, value?)))
    {
        properties.entry(name.into()).or_insert(value);
    }
    properties
}

impl Jvm {
    fn property(&self, name: &str) -> Option<&Text> {
        self.properties
            .get(name)
            .or_else(|| self.properties.get(format!("project.{name}").as_str()))
    }

    /// Fills in `${name}`. A value that is one property is located where that is defined.
    pub fn interpolate(&self, text: &Text) -> Text {
        let mut filled = text.clone();
        for _ in 0..CHAIN_LIMIT {
            let Some((start, length)) = filled
                .find("${")
                .and_then(|start| Some((start, filled[start..].find('}')?)))
            else {
                return filled;
            };
            let name = &filled[start + 2..start + length];
            let value = self.property(name);
            filled.span = value
                .filter(|_| length + 1 == filled.len())
                .map_or(filled.span, |value| value.span);
            filled.value.replace_range(
                start..=start + length,
                value.map_or(UNKNOWN.encode_utf8(&mut [0; 4]), Text::as_str),
            );
        }
        Text::new(UNKNOWN.to_string(), text.span)
    }

    /// What the build puts in a resource for this property, if it has one of that name.
    pub fn filter(&self, name: &str) -> Option<Text> {
        let value = self.property(name)?;
        let is_contested = self
            .contested
            .iter()
            .any(|own| own == name || value.contains(&format!("${{{own}}}")));
        Some(if is_contested {
            Text::new(UNKNOWN.to_string(), value.span)
        } else {
            self.interpolate(value)
        })
    }

    fn read_resources(&mut self, chain: &[&Pom]) {
        let of = |section: &'_ Node| {
            children(&section["build"]["resources"])
                .cloned()
                .collect::<Vec<_>>()
        };
        // The nearest list replaces those of the parents.
        let own = chain
            .iter()
            .map(|pom| of(&pom.root))
            .find(|list| !list.is_empty())
            .unwrap_or_default();
        let optional: Vec<Node> = chain
            .iter()
            .flat_map(|pom| children(&pom.root["profiles"]))
            .flat_map(of)
            .collect();
        for (resource, is_own) in own
            .iter()
            .map(|own| (own, true))
            .chain(optional.iter().map(|own| (own, false)))
        {
            let Some(written) = resource["directory"].text() else {
                continue;
            };
            let path = written
                .trim_start_matches("${project.basedir}/")
                .trim_start_matches("${basedir}/");
            // A profile or the command line may give a property another value.
            let path = path
                .split_once("${")
                .map_or(path.into(), |(known, _)| format!("{known}{UNKNOWN}"));
            let is_certain = is_own && !path.contains(UNKNOWN) && resource["targetPath"].is_null();
            self.resources.push(ResourceFolder {
                path: Text::new(path, written.span),
                is_certain,
            });
        }
        // Boot's parent leaves `${}` to Spring, unless it is told otherwise.
        let has_boot_parent = chain
            .iter()
            .any(|pom| pom.root["parent"]["artifactId"].is("spring-boot-starter-parent"));
        let plugins = chain.iter().flat_map(|pom| {
            children(&pom.root["build"]["plugins"])
                .chain(children(&pom.root["build"]["pluginManagement"]["plugins"]))
        });
        self.fills_placeholders = match has_boot_parent {
            true => {
                self.properties
                    .get("resource.delimiter")
                    .is_some_and(|own| own.contains('$'))
                    || plugins.map(|plugin| &plugin["configuration"]).any(|own| {
                        own["useDefaultDelimiters"].is("true")
                            || children(&own["delimiters"])
                                .any(|own| own.str().is_some_and(|own| own.contains('$')))
                    })
            }
            false => own
                .iter()
                .chain(&optional)
                .any(|resource| resource["filtering"].is("true")),
        };
    }

    fn filled(&self, node: &Node) -> Option<Text> {
        node.text().map(|text| self.interpolate(&text))
    }

    fn dependency(&self, node: &Node) -> Dependency {
        let [group, artifact] =
            ["groupId", "artifactId"].map(|key| self.filled(&node[key]).unwrap_or_default().value);
        Dependency {
            group,
            artifact,
            version: self.filled(&node["version"]),
            at: node["artifactId"].span,
            sibling: None,
            is_transitive: !node["optional"].is("true") && !node["scope"].is("provided"),
            exclusions: children(&node["exclusions"])
                .filter_map(|excluded| excluded["artifactId"].str().map(str::to_owned))
                .collect(),
        }
    }

    /// `nodes` are its declarations, nearest first.
    fn plugin_from(&self, name: &str, nodes: &[&Node]) -> Plugin {
        let mut settings = Node::default();
        for node in nodes {
            let executions =
                children(&node["executions"]).map(|execution| &execution["configuration"]);
            std::iter::once(&node["configuration"])
                .chain(executions)
                .for_each(|configuration| self.inherit(&mut settings, configuration));
        }
        let version = nodes.iter().find_map(|node| self.filled(&node["version"]));
        Plugin {
            name: name.into(),
            version,
            at: nodes[0]["artifactId"].span,
            settings,
        }
    }

    /// Adds what `own` does not set itself. Repeated elements become a list.
    fn inherit(&self, own: &mut Node, from: &Node) {
        match from.entries() {
            [] if own.is_null() => {
                *own = self
                    .filled(from)
                    .filter(|text| !text.is_empty())
                    .as_ref()
                    .map(Node::string)
                    .unwrap_or_default()
            }
            [first, second, ..] if first.key.value == second.key.value && own.is_null() => {
                let item = |node| {
                    let mut item = Node::default();
                    self.inherit(&mut item, node);
                    item
                };
                *own = Node {
                    span: from.span,
                    value: Value::List(children(from).map(item).collect::<Vec<_>>().into()),
                };
            }
            entries if own.is_null() || own.is_map() => entries
                .iter()
                .for_each(|entry| self.inherit(own.slot(&entry.key, entry.key.span), &entry.value)),
            _ => {}
        }
    }
}
