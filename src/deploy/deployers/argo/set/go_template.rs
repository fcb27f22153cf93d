//! Runs Go templates within a budget, and with parameters of which some are unknown.
//!
//! A template is checked and changed before it runs. An action that prints something unknown is
//! replaced by [`UNKNOWN`], and a template that decides by something unknown is unknown as a whole.

use std::fmt;
use std::sync::Arc;

use gotmpl::parse::{
    self, ActionNode, BranchNode, CommandNode, Expr, ListNode, Parser, PipeNode, Pos, SmolStr,
    TextNode,
};
use gotmpl::{MissingKey, Template, TemplateError};

use super::budget::Budget;
use super::functions;
use crate::deploy::deployers::argo::gap::Gap;
use crate::deploy::deployers::argo::tree::first_unknown;
use crate::source::{Text, UNKNOWN};
use crate::syntax::yaml::{Node, Value};

/// The name of the tree that is run.
const MAIN: &str = "main";

/// The function that each loop is made to call, so that a loop that prints nothing has a cost too.
const CHARGE: &str = "charge for a round";

/// Runs the Go templates of one ApplicationSet.
pub(super) struct Engine {
    /// A template with the functions and options, and no text.
    blank: Template,
    budget: Budget,
}

/// Why a template is not run.
enum Refusal {
    /// It decides by something unknown.
    Unknown,
    /// It calls a named template, which could call itself without end.
    CallsTemplate,
}

impl Engine {
    /// Makes the engine for a set with these `goTemplateOptions`.
    pub(super) fn new(options: &Node, budget: &Budget) -> Self {
        let mut blank = functions::register(Template::new(""), budget);
        if options
            .items()
            .iter()
            .any(|option| option.is("missingkey=error"))
        {
            blank = blank.missing_key(MissingKey::Error);
        }

        let shared = budget.clone();
        let blank = blank.func(CHARGE, move |arguments| {
            // The argument is the template's text, whose length is the cost of one round.
            let cost = arguments.first().and_then(gotmpl::Value::len).unwrap_or(0);
            if !shared.try_spend(cost) {
                return Err(TemplateError::RangeIterLimit);
            }
            Ok(gotmpl::Value::String("".into()))
        });
        Self {
            blank,
            budget: budget.clone(),
        }
    }

    /// Fills in one string. `data` is what [`data_of`] makes of the parameters.
    pub(super) fn render(
        &self,
        text: &Text,
        parameters: &Node,
        data: &gotmpl::Value,
    ) -> Result<String, Gap> {
        let parsed = Parser::new(text, "{{", "}}").and_then(Parser::parse);
        let (mut tree, _definitions) = parsed.map_err(|error| gap_for(&error, text))?;

        let preparation = Preparation {
            parameters,
            source: text.as_str().into(),
        };
        match preparation.list(&mut tree, Dot::Parameters) {
            Ok(()) => {}
            Err(Refusal::Unknown) => return Ok(UNKNOWN.into()),
            Err(Refusal::CallsTemplate) => {
                return Err(Gap::unavailable(
                    text.span,
                    "named templates are not supported",
                ));
            }
        }

        let mut output = Output {
            text: String::new(),
            budget: &self.budget,
        };
        let template = self.blank.clone().add_parse_tree(MAIN, tree);
        let outcome = template.execute_template_fmt(&mut output, MAIN, data);

        // Spending nothing only checks the limit. If that stopped the template, it is the reason to
        // give, and not the error that it caused in the library.
        self.budget.spend(0, text.span)?;
        outcome.map_err(|error| gap_for(&error, text))?;
        Ok(output.text)
    }
}

/// Explains a failure. Only a missing key is surely one in Argo CD too.
fn gap_for(error: &TemplateError, text: &Text) -> Gap {
    match error {
        TemplateError::MissingKey { key } => {
            Gap::broken(text.span, format!("its generator gives no `{key}`"))
        }
        TemplateError::UndefinedFunction(name) => {
            let reason = format!("this use of the template function `{name}` is not supported");
            Gap::unavailable(text.span, reason)
        }
        // The library's own message may quote a parameter, which may be a secret.
        _ => Gap::unavailable(text.span, "this Go template could not be evaluated"),
    }
}

/// The parameters as a Go template sees them.
pub(super) fn data_of(node: &Node) -> gotmpl::Value {
    match &node.value {
        Value::Null => gotmpl::Value::Nil,
        Value::List(items) => gotmpl::Value::List(items.iter().map(data_of).collect()),
        Value::Map(entries) => {
            let entries = entries.iter();
            let pairs = entries.map(|entry| (entry.key.as_str().into(), data_of(&entry.value)));
            gotmpl::Value::Map(Arc::new(pairs.collect()))
        }
        Value::Scalar { text, .. } => {
            let fraction = node.plain().filter(|text| text.contains('.'));
            if let Some(boolean) = node.boolean() {
                gotmpl::Value::Bool(boolean)
            } else if let Some(integer) = node.integer() {
                gotmpl::Value::Int(integer)
            } else if let Some(number) = fraction.and_then(|text| text.parse().ok()) {
                gotmpl::Value::Float(number)
            } else {
                gotmpl::Value::String(text.as_str().into())
            }
        }
    }
}

/// The text that a template has printed.
struct Output<'a> {
    text: String,
    budget: &'a Budget,
}

impl fmt::Write for Output<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if !self.budget.try_spend(text.len()) {
            return Err(fmt::Error);
        }
        self.text.push_str(text);
        Ok(())
    }
}

/// What `.` stands for.
#[derive(Clone, Copy, PartialEq)]
enum Dot {
    Parameters,
    /// The value of a `range` or a `with`, which has been found to be known.
    Known,
}

/// The changes that are made to one template before it runs.
struct Preparation<'a> {
    parameters: &'a Node,
    /// The text of the template, whose length is what a round of a loop costs.
    source: Arc<str>,
}

impl Preparation<'_> {
    /// Prepares each node of a list.
    fn list(&self, list: &mut ListNode, dot: Dot) -> Result<(), Refusal> {
        list.nodes
            .iter_mut()
            .try_for_each(|node| self.node(node, dot))
    }

    /// Blanks a node that prints something unknown, and makes a loop pay for each round.
    fn node(&self, node: &mut parse::Node, dot: Dot) -> Result<(), Refusal> {
        match node {
            parse::Node::Action(action) if self.reads_unknown(&action.pipe, dot) => {
                // Variables are not tracked, so none may be set to something unknown.
                if !action.pipe.decl.is_empty() {
                    return Err(Refusal::Unknown);
                }
                *node = parse::Node::Text(TextNode {
                    pos: action.pos,
                    text: String::from(UNKNOWN).into(),
                });
            }
            parse::Node::List(list) => self.list(list, dot)?,
            parse::Node::If(branch) => self.branch(branch, dot, dot)?,
            parse::Node::With(branch) => self.branch(branch, dot, Dot::Known)?,
            parse::Node::Range(branch) => {
                self.branch(branch, dot, Dot::Known)?;
                branch.body.nodes.insert(0, self.charge(branch.pos));
            }
            parse::Node::Template(_) => return Err(Refusal::CallsTemplate),
            _ => {}
        }
        Ok(())
    }

    /// Prepares an `if`, a `with` or a `range`. The last two change `.` in their body, but not in
    /// their `else`.
    fn branch(&self, branch: &mut BranchNode, dot: Dot, dot_in_body: Dot) -> Result<(), Refusal> {
        if self.reads_unknown(&branch.pipe, dot) {
            return Err(Refusal::Unknown);
        }
        self.list(&mut branch.body, dot_in_body)?;
        match &mut branch.else_body {
            Some(else_body) => self.list(else_body, dot),
            None => Ok(()),
        }
    }

    /// The action that calls [`CHARGE`].
    fn charge(&self, pos: Pos) -> parse::Node {
        let args = vec![
            Expr::Identifier(pos, CHARGE.into()),
            Expr::String(pos, Arc::clone(&self.source)),
        ];
        let pipe = PipeNode {
            pos,
            decl: Vec::new(),
            commands: vec![CommandNode { pos, args }],
            is_assign: false,
        };
        parse::Node::Action(ActionNode { pos, pipe })
    }

    fn reads_unknown(&self, pipe: &PipeNode, dot: Dot) -> bool {
        let mut arguments = pipe.commands.iter().flat_map(|command| &command.args);
        arguments.any(|argument| self.is_unknown(argument, dot))
    }

    /// Variables other than `$` are known, since a template that sets one otherwise is refused.
    fn is_unknown(&self, expression: &Expr, dot: Dot) -> bool {
        match expression {
            Expr::Dot(_) => dot == Dot::Parameters && self.is_unknown_at(&[]),
            Expr::Field(_, path) => dot == Dot::Parameters && self.is_unknown_at(path),
            Expr::Variable(_, name, path) => name == "$" && self.is_unknown_at(path),
            Expr::Pipe(_, pipe) => self.reads_unknown(pipe, dot),
            Expr::Chain(_, inner, _) => self.is_unknown(inner, dot),
            _ => false,
        }
    }

    /// Whether any part of the parameter at this path is unknown.
    fn is_unknown_at(&self, path: &[SmolStr]) -> bool {
        let mut node = self.parameters;
        for key in path {
            let Some(entry) = node.entry(key) else {
                // An unknown key says that the map may have more keys than we see.
                return node.entries().iter().any(|entry| !entry.key.is_known());
            };
            node = &entry.value;
        }
        first_unknown(node).is_some()
    }
}
