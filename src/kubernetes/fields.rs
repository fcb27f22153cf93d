//! Shutdown fields that the API server drops or rejects.

use super::{Object, Role};
use crate::source::{Change, Span, Text};
use crate::syntax::yaml::{Entry, Node, template};

pub const GRACE: &str = "terminationGracePeriodSeconds";
const HANDLERS: [&str; 4] = ["exec", "httpGet", "sleep", "tcpSocket"];

/// Mappings whose keys are the user's own.
const FREE_FORM: [&str; 7] = [
    "metadata",
    "selector",
    "matchLabels",
    "nodeSelector",
    "status",
    "volumeAttributes",
    "triggers",
];

#[derive(Clone, Copy, PartialEq)]
enum Level {
    Pod,
    Container,
    /// An init container that is no sidecar.
    Init,
    Lifecycle,
    /// A liveness or startup probe, which may have a grace period of its own.
    KillingProbe,
    Other,
}

const FIELDS: [(&str, Level); 6] = [
    (GRACE, Level::Pod),
    ("lifecycle", Level::Container),
    ("preStop", Level::Lifecycle),
    ("readinessProbe", Level::Container),
    ("livenessProbe", Level::Container),
    ("startupProbe", Level::Container),
];

#[derive(Clone, Debug)]
pub struct Misplaced {
    /// The field that was meant.
    pub field: &'static str,
    pub at: Span,
    /// What is wrong, to follow the field's name.
    pub fault: String,
    pub advice: String,
    pub remedy: Option<Change>,
    pub value: Node,
}

/// A placeholder where a number or a block belongs.
pub fn is_unfilled(node: &Node) -> bool {
    let is_token = |text: &str| {
        text.contains(|c: char| c.is_ascii_uppercase())
            && !text.starts_with(|c: char| c.is_ascii_digit())
    };
    node.str().is_some_and(|text| {
        template::has_placeholder(text) || (node.plain().is_some() && is_token(text))
    })
}

/// YAML's `30.0` reaches the API server as 30.
pub(super) fn whole_number(node: &Node) -> Option<i64> {
    node.integer().or_else(|| {
        node.plain()?
            .parse::<f64>()
            .ok()
            .filter(|number| number.fract() == 0.0)
            .map(|number| number as i64)
    })
}

/// `containers`, where it is written anywhere but as a list in the pod spec.
pub(super) fn stray_containers(object: &Object, pod: &Node) -> Option<Span> {
    let containers = &pod["containers"];
    if containers.is_list() || is_unfilled(containers) || object.doubt.is_some() {
        return None;
    }
    [
        pod,
        object.pod_template()?,
        &object.pod_template()?["metadata"],
        object.spec(),
    ]
    .iter()
    .find_map(|node| node.key_span("containers"))
}

pub(super) fn misplaced(object: &Object, pod: &Node) -> Vec<Misplaced> {
    let mut search = Search {
        pod,
        container: None,
        knative: object
            .workload_kind()
            .is_some_and(|kind| kind.role == Role::Knative),
        found: Vec::new(),
    };
    search.visit(&object.node, Level::Other);
    // A CloneSet has a `lifecycle` of its own.
    let own = object
        .spec()
        .key_span("lifecycle")
        .filter(|_| object.group() == "apps.kruise.io");
    search.found.retain(|found| Some(found.at) != own);
    search.found
}

struct Search<'a> {
    pod: &'a Node,
    container: Option<&'a Node>,
    knative: bool,
    found: Vec<Misplaced>,
}

impl<'a> Search<'a> {
    fn visit(&mut self, node: &'a Node, level: Level) {
        let level = if std::ptr::eq(node, self.pod) {
            Level::Pod
        } else {
            level
        };
        node.items()
            .iter()
            .for_each(|item| self.visit(item, Level::Other));
        for entry in node.entries().iter().filter(|entry| {
            !FREE_FORM.contains(&entry.key.as_str()) && !entry.key.starts_with("x-")
        }) {
            let field = FIELDS
                .iter()
                .find(|(name, _)| means(&entry.key, name))
                .filter(|_| !entry.value.is_null());
            if let Some(fault) =
                field.and_then(|&(name, home)| self.check(entry, node, name, home, level))
            {
                self.found.push(fault);
                continue;
            }
            match (level, entry.key.as_str()) {
                (Level::Lifecycle, handler) if HANDLERS.contains(&handler) => {
                    self.found.push(Misplaced {
                        field: "preStop",
                        at: entry.key.span,
                        fault: format!("has its `{handler}` beside it, where {DROPPED}"),
                        advice: "indent it under `preStop`".into(),
                        remedy: None,
                        value: entry.value.clone(),
                    })
                }
                (Level::Pod, list @ ("containers" | "initContainers")) => {
                    for container in entry.value.items() {
                        let runs_on =
                            list == "containers" || container["restartPolicy"].is("Always");
                        self.container = Some(container);
                        self.visit(
                            container,
                            if runs_on {
                                Level::Container
                            } else {
                                Level::Init
                            },
                        );
                    }
                    self.container = None;
                }
                (Level::Container, "lifecycle") => self.visit(&entry.value, Level::Lifecycle),
                (Level::Container, "livenessProbe" | "startupProbe") => {
                    self.visit(&entry.value, Level::KillingProbe)
                }
                _ => self.visit(&entry.value, Level::Other),
            }
        }
    }

    fn check(
        &self,
        entry: &Entry,
        parent: &Node,
        field: &'static str,
        home: Level,
        level: Level,
    ) -> Option<Misplaced> {
        let (at, fault, advice, remedy) = if self.knative && matches!(field, GRACE | "lifecycle") {
            (
                entry.key.span,
                "is not allowed by Knative".into(),
                "remove it: Knative drains by itself, for up to `timeoutSeconds`".into(),
                None,
            )
        } else if level == Level::Init && home == Level::Container {
            (
                entry.key.span,
                "is rejected on an init container".into(),
                "remove it, or make this a sidecar with `restartPolicy: Always`".into(),
                None,
            )
        } else if level != home && !(field == GRACE && level == Level::KillingProbe) {
            let (place, remedy) = self.proper_place(entry, field, home);
            (
                entry.key.span,
                format!("is at the wrong level, where {DROPPED}"),
                format!("move it {place}"),
                remedy,
            )
        } else if entry.key.as_str() != field {
            let remedy = parent[field]
                .is_null()
                .then(|| Change::set(entry.key.span, field));
            (
                entry.key.span,
                format!("is spelt `{}`, so {DROPPED}", entry.key),
                format!("spell it `{field}`"),
                remedy,
            )
        } else {
            match field {
                GRACE => whole_seconds(&entry.value)?,
                "preStop" => hook_fault(&entry.value)?,
                "lifecycle" if !entry.value.is_map() && !is_unfilled(&entry.value) => (
                    entry.key.span,
                    "is not a mapping, so the API server rejects it".into(),
                    "write `preStop:` under it, with no dash".into(),
                    None,
                ),
                _ => return None,
            }
        };
        Some(Misplaced {
            field,
            at,
            fault,
            advice,
            remedy,
            value: entry.value.clone(),
        })
    }

    fn proper_place(
        &self,
        entry: &Entry,
        field: &'static str,
        home: Level,
    ) -> (&'static str, Option<Change>) {
        let only = || {
            if let [only] = self.pod["containers"].items() {
                Some(only)
            } else {
                None
            }
        };
        let container = self.container.or_else(only);
        let beside = |node: &Node, key: &str, inside: Option<&'static str>| {
            let free = node.entry(inside.unwrap_or(field)).is_none();
            Some(Change::Move {
                key: entry.key.span,
                value: entry.value.span,
                as_key: field,
                beside: node.key_span(key).filter(|_| free)?,
                inside,
            })
        };
        match home {
            Level::Pod => (
                "to the pod spec, beside `containers`",
                beside(self.pod, "containers", None),
            ),
            Level::Lifecycle => (
                "under the container's `lifecycle`",
                container.and_then(|node| beside(node, "image", Some("lifecycle"))),
            ),
            _ => (
                "into the container, beside `image`",
                container.and_then(|node| beside(node, "image", None)),
            ),
        }
    }
}

const DROPPED: &str = "kubectl rejects it and Helm 3 silently drops it";

/// Whether a key is this field in some spelling.
fn means(key: &Text, field: &str) -> bool {
    let bare = |text: &str| text.replace(['-', '_'], "").to_ascii_lowercase();
    let plausible = key
        .as_bytes()
        .get(..2)
        .is_some_and(|start| start.eq_ignore_ascii_case(&field.as_bytes()[..2]));
    if !plausible || key.len() + 8 < field.len() || key.as_str() == field {
        return plausible && key.as_str() == field;
    }
    let (key, field) = (bare(key), bare(field));
    key == field || (field.len() > 20 && key.starts_with("terminat") && key.contains("grace"))
}

type Fault = (Span, String, String, Option<Change>);

fn whole_seconds(value: &Node) -> Option<Fault> {
    if value.is_null() || whole_number(value).is_some() || is_unfilled(value) {
        return None;
    }
    let seconds = value
        .str()
        .and_then(crate::syntax::duration::sleep)
        .filter(|seconds| seconds.is_finite())
        .map(f64::ceil);
    let advice = seconds.map_or("write whole seconds".into(), |seconds| {
        format!("write {seconds}, with no quotes and no unit")
    });
    let fault = "is not given as a whole number, so the API server rejects it".into();
    Some((
        value.span,
        fault,
        advice,
        seconds.map(|seconds| Change::replace(value.span, seconds.to_string())),
    ))
}

pub(super) fn hook_fault(hook: &Node) -> Option<Fault> {
    let rejected = |at, what: &str, advice: &str, remedy| {
        Some((
            at,
            format!("{what}, so the API server rejects it"),
            advice.into(),
            remedy,
        ))
    };
    if is_unfilled(hook) {
        return None;
    }
    if !hook.is_map() {
        return rejected(
            hook.span.before(),
            "is not a mapping",
            "write one handler under it: `sleep`, `exec` or `httpGet`",
            None,
        );
    }
    if let Some(entry) = hook
        .entries()
        .iter()
        .find(|entry| !HANDLERS.contains(&entry.key.as_str()) && entry.key.as_str() != GRACE)
    {
        let meant = HANDLERS
            .iter()
            .find(|handler| handler.eq_ignore_ascii_case(&entry.key));
        let advice = meant.map_or(
            "nest it under a handler, as in `exec: {command: [...]}`".into(),
            |meant| format!("spell it `{meant}`"),
        );
        return rejected(
            entry.key.span,
            &format!("has no field `{}`", entry.key),
            &advice,
            meant.map(|meant| Change::set(entry.key.span, *meant)),
        );
    }
    let (sleep, command) = (&hook["sleep"], &hook["exec"]["command"]);
    if sleep.str().is_some() {
        let remedy = sleep
            .integer()
            .map(|seconds| Change::replace(sleep.span, format!("{{seconds: {seconds}}}")));
        return rejected(
            sleep.span,
            "has a `sleep` that is not a mapping",
            "write `sleep: {seconds: N}`",
            remedy,
        );
    }
    if let Some(entry) = sleep
        .entries()
        .iter()
        .find(|entry| entry.key.as_str() != "seconds")
    {
        return rejected(
            entry.key.span,
            &format!("has a `sleep` with no field `{}`", entry.key),
            "write `sleep: {seconds: N}`",
            None,
        );
    }
    if let Some(at) = hook
        .key_span("exec")
        .filter(|_| !command.is_list() && !is_unfilled(command))
    {
        let at = if command.str().is_some() {
            command.span
        } else {
            at
        };
        return rejected(
            at,
            "has no `command` list",
            "write a list, as in `command: [\"sleep\", \"10\"]`",
            None,
        );
    }
    let is_number = |word: &&Node| {
        word.plain().is_some_and(|text| {
            text.starts_with(|c: char| c.is_ascii_digit() || c == '-')
                && text.parse::<f64>().is_ok()
        })
    };
    if let Some(number) = command.items().iter().find(is_number) {
        let quoted = format!("\"{}\"", number.str().unwrap_or(""));
        return rejected(
            number.span,
            "has a number in its `command`",
            &format!("quote it: {quoted}"),
            Some(Change::replace(number.span, &quoted)),
        );
    }
    whole_seconds(&sleep["seconds"])
}
