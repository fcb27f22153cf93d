//! The plugins of hapi and Fastify that set a handler, and drain the server that registers them.

use super::flow::Flow;
use super::signal_names::{Signals, TERM_AND_INT, strings_in};
use super::tracer::Tracer;
use crate::runtime::node::code::{Code, LimitOption, Setting, Value, property};
use crate::runtime::node::program::Topic;
use crate::scan::{Kind, Node, Role};

/// One such plugin.
struct Plugin {
    /// Its `library` is the plugin's package.
    limit: LimitOption,
    /// The option with the function that it awaits before it closes the server.
    hook: Option<&'static str>,
}

static PLUGINS: [Plugin; 2] = [
    Plugin {
        limit: LimitOption {
            library: "hapi-pulse",
            key: "timeout",
            default_seconds: 5.0,
        },
        hook: Some("preServerStop"),
    },
    Plugin {
        limit: LimitOption {
            library: "fastify-graceful-shutdown",
            key: "timeout",
            default_seconds: 10.0,
        },
        hook: None,
    },
];

/// A plugin at the place where the app registers it.
#[derive(Clone, Copy)]
pub(super) struct Registered<'a> {
    plugin: &'static Plugin,
    /// The `register` call, or the object that holds the plugin and its options.
    pub node: Node<'a>,
    options: Option<Node<'a>>,
}

impl<'a> Registered<'a> {
    /// The package of the plugin.
    pub(super) fn package(self) -> &'static str {
        self.plugin.limit.library
    }

    /// The signals for which the plugin sets its handler.
    pub(super) fn signals(self, code: &Code<'a>) -> Signals<'a> {
        Signals::from(match code.option(self.options, "signals") {
            Setting::Given(list) => strings_in(code, list),
            Setting::Absent => Some(TERM_AND_INT.into()),
            Setting::Unknown => None,
        })
    }
}

/// Finds each `register(plugin, options)` and `{ plugin, options }` of these plugins.
pub(super) fn find<'a>(code: &Code<'a>) -> Vec<Registered<'a>> {
    if !PLUGINS
        .iter()
        .any(|plugin| code.program.loads(plugin.limit.library))
    {
        return Vec::new();
    }
    let nodes = code.files_about(Topic::Signals).flat_map(Node::walk);
    nodes.filter_map(|node| registered_by(code, node)).collect()
}

/// The plugin that a node registers, if it does.
fn registered_by<'a>(code: &Code<'a>, node: Node<'a>) -> Option<Registered<'a>> {
    let (written, options) = match node.kind() {
        Kind::Object => (property(node, "plugin")?, property(node, "options")),
        Kind::Call if node.name() == "register" && node.part(Role::Receiver).is_some() => {
            (node.arguments().next()?, node.arguments().nth(1))
        }
        _ => return None,
    };
    let Value::Foreign(foreign) = code.value(written) else {
        return None;
    };
    let plugin = PLUGINS
        .iter()
        .find(|plugin| plugin.limit.library == foreign.package)?;
    Some(Registered {
        plugin,
        node,
        options,
    })
}

impl<'a> Tracer<'_, 'a> {
    /// Follows the handler that a plugin has set.
    pub(super) fn run_plugin(&mut self, registered: Registered<'a>, mut flow: Flow) {
        let Registered {
            plugin,
            node,
            options,
        } = registered;
        if let Some(hook) = plugin.hook
            && let Setting::Given(function) = self.code.option(options, hook)
        {
            let finished = self.run_callback(self.code.value(function), function.span(), &flow);
            flow.wait_for(finished);
        }

        let limit = self.code.limit(&plugin.limit, options, node.span());
        self.close_within(limit, node.span(), &flow);
    }
}
