//! One container of a pod spec, with its references to ConfigMaps followed.

use compact_str::CompactString;

use super::cluster::Placed;
use super::{Cluster, Object, PreStop, fields};
use crate::shell::Environment;
use crate::source::{Doubt, Span, Text, UNKNOWN, paths};
use crate::syntax::yaml::{Entry, Node, template};

const EXPANSION_LIMIT: usize = 1 << 16;

pub struct Container {
    pub name: CompactString,
    pub at: Span,
    pub node: Node,
    /// With `UNKNOWN` for the parts that a pipeline fills in.
    pub image: Text,
    pub command: Vec<Text>,
    pub args: Vec<Text>,
    pub environment: Environment,
    pub pre_stop: Option<PreStop>,
    pub probes: Vec<Probe>,
    pub mounts: Vec<Mount>,
    pub is_native_sidecar: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProbeKind {
    Liveness,
    Readiness,
    Startup,
}

pub struct Probe {
    pub kind: ProbeKind,
    pub request: Option<Request>,
    pub command: Vec<Text>,
    /// Its request names a port that the container does not declare.
    pub lacks_port: bool,
}

/// An HTTP request to the container itself.
#[derive(Clone, Debug)]
pub struct Request {
    pub path: Text,
    pub port: Option<i64>,
    pub port_at: Span,
}

pub struct Mount {
    pub path: String,
    pub at: Span,
    /// Absolute paths and their contents, or `None` if the volume's content is not in the files.
    pub files: Option<Vec<(String, Text)>>,
    /// Whether it is a ConfigMap or Secret.
    pub holds_config: bool,
    /// Such files get mode 0644, unless the volume says otherwise.
    pub has_default_mode: bool,
}

impl ProbeKind {
    pub const fn key(self) -> &'static str {
        match self {
            Self::Liveness => "livenessProbe",
            Self::Readiness => "readinessProbe",
            Self::Startup => "startupProbe",
        }
    }
}

impl Request {
    pub(super) fn read(action: &Node, container: &Node) -> Option<Self> {
        let port = &action["port"];
        let named = container["ports"]
            .items()
            .iter()
            .find(|own| own["name"].str().is_some_and(|name| port.is(name)));
        let path = action["path"]
            .text()
            .unwrap_or_else(|| Text::new("/", port.span));
        let path = Text::new(template::blank_placeholders(&path), path.span);
        let number = named
            .map_or(port, |named| &named["containerPort"])
            .str()
            .and_then(|number| number.parse().ok());
        action.is_map().then_some(Self {
            path,
            port: number,
            port_at: port.span,
        })
    }

    /// The kubelet looks a port's name up in this container alone.
    pub(super) fn is_undeclared(port: &Node, container: &Node) -> bool {
        let is_name = port
            .str()
            .is_some_and(|name| name.starts_with(|c: char| c.is_ascii_lowercase()));
        let may_match =
            |own: &Node| own["name"].str() == port.str() || fields::is_unfilled(&own["name"]);
        is_name
            && ![port, &container["ports"]]
                .into_iter()
                .any(fields::is_unfilled)
            && !container["ports"].items().iter().any(may_match)
    }
}

impl Container {
    pub(super) fn describe<'a>(
        cluster: &Cluster<'a>,
        owner: Placed<'a>,
        pod: &Node,
        node: &Node,
        native: bool,
        doubt: Option<&Doubt>,
    ) -> Self {
        let references = References { cluster, owner };
        let mut environment = references.environment(node);
        environment.unseen = environment.unseen.or(doubt.cloned());
        // If a pipeline fills in the image, it may fill in any `${NAME}`.
        environment.open = node["image"].str().is_some_and(|image| image.contains('$'));
        let words = |key: &str| {
            node[key]
                .texts()
                .iter()
                .map(|word| expand(word, &environment))
                .collect()
        };
        let probe = |kind: ProbeKind| {
            let probe = &node[kind.key()];
            let request = Request::read(&probe["httpGet"], node)
                .filter(|_| probe["httpGet"]["host"].is_null());
            let lacks_port =
                doubt.is_none() && Request::is_undeclared(&probe["httpGet"]["port"], node);
            (!probe.is_null()).then(|| Probe {
                kind,
                request,
                lacks_port,
                command: probe["exec"]["command"].texts(),
            })
        };
        let at = [&node["name"], &node["image"]]
            .into_iter()
            .find(|part| !part.is_null())
            .unwrap_or(node)
            .span;
        let image = node["image"]
            .text()
            .map(|image| Text::new(template::blank_placeholders(image.trim()), image.span));
        Self {
            name: node["name"].str().unwrap_or("user-container").into(),
            at,
            node: node.clone(),
            image: image.unwrap_or_else(|| Text::new(UNKNOWN.to_string(), at)),
            command: words("command"),
            args: words("args"),
            pre_stop: PreStop::read(node, doubt),
            probes: [
                ProbeKind::Liveness,
                ProbeKind::Readiness,
                ProbeKind::Startup,
            ]
            .into_iter()
            .filter_map(probe)
            .collect(),
            mounts: node["volumeMounts"]
                .items()
                .iter()
                .filter_map(|mount| references.mount(mount, pod))
                .collect(),
            is_native_sidecar: native,
            environment,
        }
    }

    pub fn probe(&self, kind: ProbeKind) -> Option<&Probe> {
        self.probes.iter().find(|probe| probe.kind == kind)
    }

    /// Whether it declares the port that a Service targets, by name or by number.
    pub fn declares_port(&self, target: &str) -> bool {
        self.node["ports"]
            .items()
            .iter()
            .any(|port| port["name"].is(target) || port["containerPort"].is(target))
    }

    /// The `command` key of an exec hook.
    pub fn hook_command(&self) -> Option<Span> {
        self.node.at("lifecycle.preStop.exec").key_span("command")
    }

    /// A key in the file that defines the container, beside which another can be added.
    pub fn key_for_additions(&self) -> Span {
        let keys = ["image", "name"]
            .into_iter()
            .filter_map(|key| self.node.key_span(key));
        keys.into_iter()
            .find(|key| key.file == self.at.file)
            .unwrap_or(self.at)
    }
}

/// The kubelet's `$(NAME)`. An unfilled `{{ }}` becomes unknown.
pub(super) fn expand(text: &Text, environment: &Environment) -> Text {
    let (mut expanded, mut rest) = (CompactString::default(), text.as_str());
    while let Some(at) = rest.find(['$', '{']) {
        expanded.push_str(&rest[..at]);
        let from = &rest[at..];
        let reference = from
            .strip_prefix("$(")
            .and_then(|inner| inner.split_once(')'));
        rest = if let Some(after) = from.strip_prefix("$$") {
            expanded.push('$');
            after
        } else if let Some((value, after)) =
            reference.and_then(|(name, after)| Some((environment.value(name)?, after)))
        {
            if expanded.len() > EXPANSION_LIMIT {
                expanded.push(UNKNOWN)
            } else {
                expanded.push_str(value)
            }
            after
        } else if let Some((_, after)) = from
            .strip_prefix("{{")
            .and_then(|inner| inner.split_once("}}"))
        {
            expanded.push(UNKNOWN);
            after
        } else {
            expanded.push_str(&from[..1]);
            &from[1..]
        };
    }
    let whole = text
        .strip_prefix("$(")
        .and_then(|name| environment.value(name.strip_suffix(')')?));
    Text::new(expanded + rest, whole.map_or(text.span, |value| value.span))
}

struct References<'c, 'a> {
    cluster: &'c Cluster<'a>,
    owner: Placed<'a>,
}

impl References<'_, '_> {
    /// The keys and values of a ConfigMap or Secret. A Secret's values are unknown, and so are
    /// those on which equally near namesakes differ.
    fn data(&self, kind: &str, name: &Node) -> Option<Vec<(Text, Text)>> {
        let found = self.cluster.find(self.owner, kind, name.str()?);
        let complete = !found.is_empty() && found.iter().all(|object| object.doubt.is_none());
        let agreed = |entry: &Entry| {
            let same = |object: &&Object| {
                found.len() == 1 || object.node["data"][&entry.key].str() == entry.value.str()
            };
            let value = entry.value.text().filter(|_| found.iter().all(same));
            (
                entry.key.clone(),
                value.unwrap_or_else(|| Text::new(UNKNOWN.to_string(), name.span)),
            )
        };
        complete.then(|| {
            found
                .iter()
                .flat_map(|object| object.node["data"].entries())
                .map(agreed)
                .collect()
        })
    }

    fn environment(&self, container: &Node) -> Environment {
        let mut environment = Environment::default();
        for source in container["envFrom"].items() {
            let (kind, name) = kind_of(source, "configMapRef", "secretRef");
            let prefix = source["prefix"].str().unwrap_or("");
            match self.data(kind, &name["name"]) {
                Some(data) => data.into_iter().for_each(|(key, value)| {
                    environment.export(Text::new([prefix, &key].concat(), key.span), value)
                }),
                None => {
                    environment.unseen = Some(Doubt::new(
                        format!("a {kind} that is not in these files"),
                        name["name"].span,
                    ))
                }
            }
        }
        for variable in container["env"].items() {
            let Some(name) = variable["name"].text() else {
                continue;
            };
            let (kind, reference) =
                kind_of(&variable["valueFrom"], "configMapKeyRef", "secretKeyRef");
            let value = if variable["valueFrom"].is_null() {
                expand(
                    &variable["value"]
                        .text()
                        .unwrap_or_else(|| Text::new("", name.span)),
                    &environment,
                )
            } else {
                let data = self.data(kind, &reference["name"]);
                let entry = data
                    .iter()
                    .flatten()
                    .find(|(key, _)| reference["key"].is(key));
                if data.is_some()
                    && entry.is_none()
                    && reference["optional"].boolean() == Some(true)
                {
                    continue;
                }
                entry.map_or_else(
                    || Text::new(UNKNOWN.to_string(), name.span),
                    |(_, value)| value.clone(),
                )
            };
            environment.export(name, value);
        }
        environment
    }

    fn mount(&self, mount: &Node, pod: &Node) -> Option<Mount> {
        let path = paths::join("/", mount["mountPath"].str()?);
        let volume = pod["volumes"]
            .items()
            .iter()
            .find(|volume| volume["name"].str() == mount["name"].str());
        let sources = volume.map_or(&[][..], |volume| {
            match volume["projected"]["sources"].items() {
                [] => std::slice::from_ref(volume),
                projected => projected,
            }
        });
        let files_of = |source: &Node| {
            let (kind, reference) = kind_of(source, "configMap", "secret");
            let name = if reference["secretName"].is_null() {
                &reference["name"]
            } else {
                &reference["secretName"]
            };
            let items = reference["items"].items();
            let place = |(key, value): (Text, Text)| {
                let inner = if items.is_empty() {
                    key.as_str()
                } else {
                    items.iter().find(|item| item["key"].is(&key))?["path"].str()?
                };
                let inner = mount["subPath"]
                    .str()
                    .map_or(Some(inner), |part| paths::below(inner, part))?;
                Some((paths::join(&path, inner), value))
            };
            Some(
                self.data(kind, name)?
                    .into_iter()
                    .filter_map(place)
                    .collect::<Vec<_>>(),
            )
        };
        let files = sources
            .iter()
            .map(files_of)
            .collect::<Option<Vec<_>>>()
            .filter(|_| volume.is_some())
            .map(|all| all.concat());
        let holds_config = sources
            .iter()
            .any(|source| kind_of(source, "configMap", "secret").1.is_map());
        let sets_mode = |source: &Node| {
            let reference = kind_of(source, "configMap", "secret").1;
            !reference["defaultMode"].is_null()
                || reference["items"]
                    .items()
                    .iter()
                    .any(|item| !item["mode"].is_null())
        };
        let has_default_mode = holds_config
            && !sources.iter().any(sets_mode)
            && volume.is_some_and(|volume| volume["projected"]["defaultMode"].is_null());
        Some(Mount {
            at: mount["mountPath"].span,
            path,
            files,
            holds_config,
            has_default_mode,
        })
    }
}

fn kind_of<'a>(node: &'a Node, config_map: &str, secret: &str) -> (&'static str, &'a Node) {
    if node[secret].is_null() {
        ("ConfigMap", &node[config_map])
    } else {
        ("Secret", &node[secret])
    }
}
