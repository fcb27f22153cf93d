//! Fills parameters into the strings of a template, and gives each result a place in the files.

use std::sync::Arc;

use super::budget::{Budget, NODE_COST, cost_of};
use super::go_template::{self, Engine};
use super::parameters::{Flat, Form, Parameters};
use crate::deploy::deployers::argo::gap::Gap;
use crate::source::{Span, Store, Text, UNKNOWN};
use crate::syntax::yaml::{self, ABSENT, Node, Value};

/// Fills in the templates of one ApplicationSet.
pub(super) struct Filler<'a> {
    store: &'a Store,
    budget: Budget,
    /// It is there if the set has `goTemplate: true`.
    engine: Option<Engine>,
}

/// A filler with one set of parameters.
pub(super) struct Scope<'a> {
    filler: &'a Filler<'a>,
    parameters: &'a Parameters,
    flat: Flat,
    /// The parameters as Go templates take them.
    data: gotmpl::Value,
}

impl<'a> Filler<'a> {
    pub(super) fn new(store: &'a Store, spec: &Node) -> Self {
        let budget = Budget::default();
        let engine = match spec["goTemplate"].boolean() {
            Some(true) => Some(Engine::new(&spec["goTemplateOptions"], &budget)),
            _ => None,
        };
        Self {
            store,
            budget,
            engine,
        }
    }

    pub(super) fn form(&self) -> Form {
        match self.engine {
            Some(_) => Form::Go,
            None => Form::Flat,
        }
    }

    pub(super) fn budget(&self) -> &Budget {
        &self.budget
    }

    /// Prepares to fill in some parameters, for the work that is written at `at`.
    pub(super) fn with(&'a self, parameters: &'a Parameters, at: Span) -> Result<Scope<'a>, Gap> {
        self.budget.spend(cost_of(&parameters.tree), at)?;
        let data = match self.form() {
            Form::Go => go_template::data_of(&parameters.tree),
            Form::Flat => gotmpl::Value::Nil,
        };
        Ok(Scope {
            filler: self,
            parameters,
            flat: Flat::of(&parameters.tree),
            data,
        })
    }
}

impl Scope<'_> {
    /// Fills in each key and each string of a tree, each on its own.
    pub(super) fn tree(&self, template: &Node) -> Result<Node, Gap> {
        self.filler.budget.spend(NODE_COST, template.span)?;
        let mut filled = template.clone();

        match &mut filled.value {
            Value::Scalar { text, plain } if text.contains("{{") => {
                filled.span = self.origin(template);
                *text = self.string(&Text::new(text.clone(), template.span))?.into();
                // What is filled into a string stays a string, even if it spells a number.
                *plain = false;
            }
            Value::Null | Value::Scalar { .. } => {}
            Value::List(items) => {
                for item in Arc::make_mut(items) {
                    *item = self.tree(item)?;
                }
            }
            Value::Map(entries) => {
                for entry in Arc::make_mut(entries) {
                    entry.key.value = self.string(&entry.key)?.into();
                    entry.value = self.tree(&entry.value)?;
                }
            }
        }
        Ok(filled)
    }

    /// Fills in a string that holds YAML, and parses the result.
    pub(super) fn document(&self, template: &Text) -> Result<Node, Gap> {
        let filled = self.string(template)?;
        let locator = self.filler.store.locator(template);
        let parsed = yaml::parse_first(&filled, &locator);

        // An unknown part may stand for whole lines, which leaves no YAML, or a lone string.
        let is_collection = parsed.as_ref().is_ok_and(|root| root.str().is_none());
        if !is_collection && filled.contains(UNKNOWN) {
            let reason = "it depends on a cluster that the files do not name";
            return Err(Gap::unavailable(template.span, reason));
        }
        let mut root = parsed.map_err(|error| {
            let reason = format!("it is not YAML once it is filled in: {}", error.message);
            Gap::broken(template.span, reason)
        })?;

        // Offsets in the filled text are not those of the file, so the places are taken from the
        // unfilled text instead.
        if filled != template.as_str() {
            let unfilled = yaml::parse_templates(template, &locator).find_map(Result::ok);
            let unfilled = unfilled.unwrap_or_default().root;
            self.relocate(&mut root, &unfilled, template.span);
        }
        Ok(root)
    }

    /// Gives each node the place of its counterpart in the template, or else that of its parent.
    fn relocate(&self, node: &mut Node, template: &Node, parent: Span) {
        // Each branch of a condition may write the same key, and the template's tree has only one.
        let is_other_branch = template
            .str()
            .is_some_and(|written| !written.contains("{{") && !node.is(written));
        let span = if template.is_null() || is_other_branch {
            parent
        } else {
            self.origin(template)
        };
        node.span = span;

        match &mut node.value {
            Value::Null | Value::Scalar { .. } => {}
            Value::List(items) => {
                for (index, item) in Arc::make_mut(items).iter_mut().enumerate() {
                    self.relocate(item, template.items().get(index).unwrap_or(&ABSENT), span);
                }
            }
            Value::Map(entries) => {
                for entry in Arc::make_mut(entries) {
                    entry.key.span = template.key_span(&entry.key).unwrap_or(span);
                    self.relocate(&mut entry.value, &template[&entry.key], span);
                }
            }
        }
    }

    /// The place to edit to change a node: that of the parameter if the node is nothing but one,
    /// and else its own.
    fn origin(&self, template: &Node) -> Span {
        let Some(value) = template.str().and_then(|text| self.lone_parameter(text)) else {
            return template.span;
        };

        // A parameter that a generator works out, such as a folder's name, is written nowhere.
        let written = self.filler.store.slice(value.span);
        if written.trim_matches(['"', '\'']) == value.as_str() {
            value.span
        } else {
            template.span
        }
    }

    /// The value of the parameter, if a text is nothing but one, as `{{name}}` or `{{ .name }}` is.
    fn lone_parameter(&self, text: &str) -> Option<&Text> {
        let action = text.strip_prefix("{{")?.strip_suffix("}}")?;
        let name = action.trim_matches([' ', '-']);
        self.flat.get(name.trim_start_matches(['$', '.']))
    }

    /// Fills in one string, in the set's template language.
    fn string(&self, template: &Text) -> Result<String, Gap> {
        self.filler.budget.spend(template.len(), template.span)?;
        if !template.contains("{{") {
            return Ok(template.to_string());
        }

        match &self.filler.engine {
            Some(engine) => engine.render(template, &self.parameters.tree, &self.data),
            None => self.replace_names(template),
        }
    }

    /// Fills in the flat form, in which a name that is no parameter stays as it is written.
    fn replace_names(&self, template: &Text) -> Result<String, Gap> {
        let mut filled = String::new();
        let mut rest = template.as_str();

        while let Some((literal, after_opener)) = rest.split_once("{{")
            && let Some((name, after_closer)) = after_opener.split_once("}}")
        {
            filled.push_str(literal);
            match self.flat.get(name.trim()) {
                Some(value) => {
                    self.filler.budget.spend(value.len(), template.span)?;
                    filled.push_str(value);
                }
                None => filled.extend(["{{", name, "}}"]),
            }
            rest = after_closer;
        }
        Ok(filled + rest)
    }
}
