//! A container's preStop hook, as written.

use super::{Request, fields};
use crate::source::{Doubt, Span, Text, UNKNOWN};
use crate::syntax::yaml::{Entry, Node};

pub struct PreStop {
    /// The key of the handler, or of the hook if it has no single handler.
    pub at: Span,
    /// What follows that key.
    pub body: Span,
    pub handler: Handler,
}

pub enum Handler {
    /// `key` is that of `command`.
    Exec {
        argv: Vec<Text>,
        key: Span,
    },
    Sleep {
        seconds: f64,
        at: Span,
    },
    /// `node_host` is a `host` that names the node itself.
    Http {
        request: Option<Request>,
        node_host: Option<Span>,
    },
    /// An `httpGet` to a port name that the container does not declare.
    UnknownPort(Span),
    Tcp,
    /// The API server wants exactly one handler, and it has these.
    Count(Vec<Span>),
    /// Of the wrong shape or type, which `fields` reports.
    Misshapen,
    Unknown(Doubt),
}

impl PreStop {
    pub(super) fn read(container: &Node, doubt: Option<&Doubt>) -> Option<Self> {
        let lifecycle = &container["lifecycle"];
        let unfilled = |node: &Node| Self {
            at: node.span,
            body: node.span,
            handler: Handler::Unknown(Doubt::new("a placeholder", node.span)),
        };
        if let Some(node) = [lifecycle, &lifecycle["preStop"]]
            .into_iter()
            .find(|node| fields::is_unfilled(node))
        {
            return Some(unfilled(node));
        }
        let Some(at) = lifecycle.key_span("preStop") else {
            return doubt.map(|doubt| Self {
                at: doubt.at,
                body: doubt.at,
                handler: Handler::Unknown(doubt.clone()),
            });
        };
        let hook = &lifecycle["preStop"];
        if fields::hook_fault(hook).is_some() {
            return Some(Self {
                at,
                body: hook.span,
                handler: Handler::Misshapen,
            });
        }
        let handlers: Vec<&Entry> = hook
            .entries()
            .iter()
            .filter(|entry| !entry.value.is_null())
            .collect();
        let [Entry { key, value }] = handlers[..] else {
            return Some(Self {
                at,
                body: hook.span,
                handler: doubt.map_or(
                    Handler::Count(handlers.iter().map(|entry| entry.key.span).collect()),
                    |doubt| Handler::Unknown(doubt.clone()),
                ),
            });
        };
        let handler = match key.as_str() {
            "sleep" if fields::is_unfilled(&value["seconds"]) => {
                return Some(unfilled(&value["seconds"]));
            }
            "sleep" => {
                let at = if value["seconds"].is_null() {
                    key.span
                } else {
                    value["seconds"].span
                };
                Handler::Sleep {
                    seconds: fields::whole_number(&value["seconds"]).unwrap_or(0) as f64,
                    at,
                }
            }
            "exec" if fields::is_unfilled(&value["command"]) => {
                return Some(unfilled(&value["command"]));
            }
            "exec" => {
                let argv = value["command"]
                    .texts()
                    .into_iter()
                    .map(blank_actions)
                    .collect();
                Handler::Exec {
                    argv,
                    key: value.key_span("command").unwrap_or(key.span),
                }
            }
            "httpGet" if doubt.is_none() && Request::is_undeclared(&value["port"], container) => {
                Handler::UnknownPort(value["port"].span)
            }
            "httpGet" => {
                let host = &value["host"];
                let node_host =
                    matches!(host.str(), Some("localhost" | "127.0.0.1")).then_some(host.span);
                Handler::Http {
                    request: Request::read(value, container).filter(|_| host.is_null()),
                    node_host,
                }
            }
            _ => Handler::Tcp,
        };
        Some(Self {
            at: key.span,
            body: value.span,
            handler,
        })
    }
}

/// Hooks expand nothing, but a pipeline may still fill in `{{ }}`.
fn blank_actions(mut word: Text) -> Text {
    while let Some((start, length)) = word
        .find("{{")
        .and_then(|start| Some((start, word[start..].find("}}")?)))
    {
        word.value
            .replace_range(start..start + length + 2, &UNKNOWN.to_string());
    }
    word
}
