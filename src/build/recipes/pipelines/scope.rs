//! The variables and the working directory that hold at one point of a pipeline.

use std::cell::Cell;
use std::rc::Rc;

use crate::build::recipes::documents;
use crate::shell::Environment;
use crate::source::{Span, Store, Text, UNKNOWN, paths};
use crate::syntax::words;
use crate::syntax::yaml::Node;

/// The keys under which GitHub, GitLab or Azure, and Cloud Build define variables.
const VARIABLE_KEYS: [&str; 3] = ["env", "variables", "substitutions"];

/// The dotted paths at which a job or a step sets its working directory.
const WORKING_DIRECTORY_KEYS: [&str; 3] =
    ["working-directory", "defaults.run.working-directory", "dir"];

/// The names under which GitHub and GitLab give the folder of the checkout.
const CHECKOUT_NAMES: [&str; 2] = ["github.workspace", "env.CI_PROJECT_DIR"];

/// Those under which they give the repository's name.
const REPOSITORY_NAMES: [&str; 2] = ["github.event.repository.name", "env.CI_PROJECT_NAME"];

/// Those under which they give a path that ends in the repository's name.
const REPOSITORY_PATHS: [&str; 3] = [
    "github.repository",
    "env.GITHUB_REPOSITORY",
    "env.CI_REGISTRY_IMAGE",
];

/// The longest value that is filled in, since variables can multiply each other.
const VALUE_LENGTH_LIMIT: usize = 500;

/// How deep calls of workflows and actions are followed. It also ends a cycle.
const CALL_DEPTH_LIMIT: usize = 3;

/// How many such calls are followed from one pipeline.
const CALL_LIMIT: usize = 512;

/// A name that `${{ }}` can refer to, such as `env.IMAGE` or `matrix.service`, and its value.
#[derive(Clone)]
pub(super) struct Binding {
    pub(super) name: String,
    pub(super) value: String,
}

/// What a step inherits from the jobs and the pipeline around it.
#[derive(Clone)]
pub(super) struct Scope<'a> {
    pub(super) store: &'a Store,
    /// The steps of the job.
    pub(super) steps: &'a [Node],
    /// The folder that the repository is checked out in.
    pub(super) checkout: &'a str,
    pub(super) working_directory: String,
    pub(super) is_in_matrix: bool,
    call_depth: usize,
    /// All the scopes of one pipeline share this count.
    calls_left: Rc<Cell<usize>>,
    /// Later bindings shadow earlier ones.
    bindings: Vec<Binding>,
}

impl<'a> Scope<'a> {
    /// Makes the outermost scope, which has only the CI systems' names for the checkout and for its
    /// repository.
    pub(super) fn new(store: &'a Store, checkout: &'a str) -> Self {
        let mut bindings = Vec::new();
        let mut bind = |names: &[&str], value: &str| {
            bindings.extend(names.iter().map(|&name| Binding {
                name: name.into(),
                value: value.into(),
            }));
        };

        bind(&CHECKOUT_NAMES, checkout);
        let repositories = store.repositories();
        if let Some(repository) = repositories.iter().find(|one| one.folder == checkout) {
            bind(&REPOSITORY_NAMES, &repository.name);
            bind(&REPOSITORY_PATHS, &format!("{UNKNOWN}/{}", repository.name));
        }

        Self {
            store,
            steps: &[],
            checkout,
            working_directory: checkout.into(),
            is_in_matrix: false,
            call_depth: 0,
            calls_left: Rc::new(Cell::new(CALL_LIMIT)),
            bindings,
        }
    }

    /// Makes the scope of one run of a matrix job.
    pub(super) fn with_matrix_row(&self, row: Vec<Binding>) -> Self {
        let mut scope = self.clone();
        scope.is_in_matrix = true;
        scope.bindings.extend(row);
        scope
    }

    /// Makes the scope of a workflow or an action that is called from this one, within the limits.
    pub(super) fn of_callee(&self, inputs: Vec<Binding>) -> Option<Self> {
        if self.call_depth == CALL_DEPTH_LIMIT {
            return None;
        }
        self.calls_left.set(self.calls_left.get().checked_sub(1)?);

        let mut scope = self.clone();
        scope.call_depth += 1;
        scope.working_directory = self.checkout.into();
        let is_inherited = |name: &str| name.starts_with("env.") || name.starts_with("github.");
        scope.bindings.retain(|binding| is_inherited(&binding.name));
        scope.bind(inputs);
        Some(scope)
    }

    pub(super) fn bind(&mut self, bindings: Vec<Binding>) {
        self.bindings.extend(bindings);
    }

    /// Yields the name of each environment variable.
    pub(super) fn variable_names(&self) -> impl Iterator<Item = &str> {
        let names = self.bindings.iter().map(|binding| &binding.name);
        names.filter_map(|name| name.strip_prefix("env."))
    }

    /// Makes the scope inside a node, with the variables and the working directory that it sets.
    pub(super) fn enter(&self, node: &'a Node) -> Self {
        let mut scope = self.clone();
        if node["steps"].is_list() {
            scope.steps = node["steps"].items();
        }

        for key in VARIABLE_KEYS {
            for (name, value) in documents::variables(&node[key]) {
                let value = scope.fill(&value);
                scope.bindings.push(Binding {
                    name: format!("env.{name}"),
                    value,
                });
            }
        }

        let folder = WORKING_DIRECTORY_KEYS
            .iter()
            .find_map(|path| scope.filled(node.at(path)));
        // CircleCI spells it from the home folder, in which the checkout lies: `~/shop/web`.
        let from_home = || {
            let path = node["working_directory"].str()?.strip_prefix("~/")?;
            Some(Text::new(path.split_once('/')?.1, node.span))
        };
        if let Some(folder) = folder.or_else(from_home) {
            scope.working_directory = paths::join(self.checkout, &folder);
        }

        scope
    }

    /// Fills in each `${{ }}`. One that cannot be evaluated becomes [`UNKNOWN`].
    pub(super) fn fill(&self, text: &str) -> String {
        let mut filled = String::new();
        let mut rest = text;

        while let Some((before, opened)) = rest.split_once("${{")
            && let Some((expression, after)) = opened.split_once("}}")
        {
            filled.push_str(before);
            match self.evaluate(expression) {
                Some(value) => filled.push_str(value),
                None => filled.push(UNKNOWN),
            }
            rest = after;
        }

        filled + rest
    }

    /// Returns the text of a scalar, with each `${{ }}` filled in. One that is empty counts as not
    /// given.
    pub(super) fn filled(&self, scalar: &Node) -> Option<Text> {
        let text = self.fill(scalar.str()?);
        (!text.is_empty()).then(|| Text::new(text, scalar.span))
    }

    /// Evaluates a name, or alternatives such as `matrix.file || 'Dockerfile'`.
    fn evaluate<'e>(&'e self, expression: &'e str) -> Option<&'e str> {
        for operand in expression.split("||").map(str::trim) {
            let value = match operand.split('\'').collect::<Vec<_>>()[..] {
                ["", literal, ""] => literal,
                _ => self.look_up(operand)?,
            };
            if !value.is_empty() {
                return Some(value);
            }
        }
        Some("")
    }

    /// Returns the value of the innermost binding of a name, among those short enough to fill in.
    fn look_up(&self, name: &str) -> Option<&str> {
        let binding = self
            .bindings
            .iter()
            .rfind(|binding| binding.name == name && binding.value.len() < VALUE_LENGTH_LIMIT)?;
        Some(&binding.value)
    }

    /// Returns the variables that the script at `at` starts with.
    pub(super) fn environment(&self, at: Span) -> Environment {
        let mut environment = Environment::default();
        // The CI system sets many more, so a variable that is not listed is unknown, and not empty.
        environment.open = true;

        for binding in &self.bindings {
            if let Some(name) = binding.name.strip_prefix("env.") {
                // A value may refer to earlier variables as `$NAME`.
                let value = words::expand(&binding.value, &|other: &str| environment.lookup(other));
                environment.export(Text::new(name, at), Text::new(value, at));
            }
        }

        environment
    }
}
