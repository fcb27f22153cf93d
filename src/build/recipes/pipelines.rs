//! CI pipelines: GitHub workflows, with their matrices, and the script steps of other systems.

use super::declared::{documents, pairs};
use super::{Author, DockerBuild, Findings, Recipe, commands};
use crate::shell::Environment;
use crate::source::{FileId, Store, Text, UNKNOWN, paths};
use crate::syntax::words;
use crate::syntax::yaml::Node;

const MATRIX_LIMIT: usize = 256;

/// What a pipeline's path holds, and how many folders below the checkout it lies.
const PIPELINES: [(&str, usize); 7] = [
    ("/.github/workflows/", 2),
    ("/.circleci/", 1),
    ("/.gitlab-ci", 0),
    ("/azure-pipelines", 0),
    ("/bitbucket-pipelines", 0),
    ("/buildspec", 0),
    ("/cloudbuild", 0),
];

type Bindings = Vec<(String, String)>;

pub(super) fn read(store: &Store, file: FileId, found: &mut Findings) {
    let Some(&(_, depth)) = PIPELINES
        .iter()
        .find(|(mark, _)| store.path(file).contains(mark))
    else {
        return;
    };
    let checkout = paths::ancestors(store.folder(file))
        .nth(depth)
        .unwrap_or("/");
    for root in documents(store, file) {
        let scope = Scope {
            store,
            checkout,
            folder: checkout.into(),
            bindings: Vec::new(),
            root: &root,
            in_matrix: false,
        };
        scope.enter(&root, found);
    }
}

#[derive(Clone)]
struct Scope<'a> {
    store: &'a Store,
    root: &'a Node,
    checkout: &'a str,
    folder: String,
    /// `env.NAME` and `matrix.NAME`; the last one counts.
    bindings: Bindings,
    in_matrix: bool,
}

impl Scope<'_> {
    /// Fills in `${{ }}`.
    fn fill(&self, text: &str) -> String {
        let (mut filled, mut rest) = (String::new(), text);
        while let Some((before, (name, after))) = rest
            .split_once("${{")
            .and_then(|(before, inner)| Some((before, inner.split_once("}}")?)))
        {
            let value = self
                .bindings
                .iter()
                .rfind(|(own, value)| own == name.trim() && value.len() < 500)
                .map(|(_, value)| value.as_str());
            filled.extend([before, value.unwrap_or(UNKNOWN.encode_utf8(&mut [0; 4]))]);
            rest = after;
        }
        filled + rest
    }

    fn filled(&self, node: &Node) -> Option<Text> {
        node.str().map(|text| Text::new(self.fill(text), node.span))
    }

    fn enter(&self, node: &Node, found: &mut Findings) {
        let matrix = &node["strategy"]["matrix"];
        let rows = if matrix.is_map() && !self.in_matrix {
            combinations(matrix)
        } else {
            vec![Vec::new()]
        };
        for row in rows {
            let mut scope = Self {
                in_matrix: self.in_matrix || matrix.is_map(),
                ..self.clone()
            };
            scope.bindings.extend(row);
            scope.bindings.extend(
                [
                    ("github.workspace", self.checkout),
                    ("env.CI_PROJECT_DIR", self.checkout),
                ]
                .into_iter()
                .filter(|_| self.bindings.is_empty())
                .map(|(a, b)| (a.into(), b.into())),
            );
            for (name, value) in ["env", "variables", "substitutions"]
                .iter()
                .flat_map(|key| pairs(&node[key]))
            {
                scope
                    .bindings
                    .push((format!("env.{name}"), scope.fill(&value)));
            }
            let folder = [
                &node["working-directory"],
                node.at("defaults.run.working-directory"),
                &node["dir"],
            ]
            .iter()
            .find_map(|path| scope.filled(path));
            scope.folder =
                folder.map_or(scope.folder, |folder| paths::join(self.checkout, &folder));
            scope.step(node, found);
            let children = node
                .items()
                .iter()
                .chain(node.entries().iter().map(|entry| &entry.value));
            children
                .filter(|child| child.is_map() || child.is_list())
                .for_each(|child| scope.enter(child, found));
        }
    }

    fn step(&self, node: &Node, found: &mut Findings) {
        self.action(&node["with"], found);
        if node["name"]
            .str()
            .is_some_and(|name| name.ends_with("docker"))
        {
            let argv: Vec<Text> = node["args"]
                .texts()
                .iter()
                .map(|word| {
                    Text::new(
                        crate::syntax::yaml::template::blank_placeholders(word),
                        word.span,
                    )
                })
                .collect();
            commands::command(self.store, &argv, &self.folder, Author::Pipeline, found);
        }
        for script in ["run", "script", "command", "commands"]
            .iter()
            .map(|key| &node[key])
        {
            let lines: Vec<_> = script
                .items()
                .iter()
                .chain([script])
                .filter_map(|line| Some(self.fill(line.str()?)))
                .collect();
            let script = Text::new(lines.join("\n"), script.span);
            if commands::builds_images(&script) {
                let mut environment = Environment::default();
                environment.open = true;
                for (name, value) in self
                    .bindings
                    .iter()
                    .filter_map(|(name, value)| Some((name.strip_prefix("env.")?, value)))
                {
                    let value = words::expand(value, &|name: &str| environment.lookup(name));
                    environment.export(Text::new(name, script.span), Text::new(value, script.span));
                }
                commands::run(
                    self.store,
                    &script,
                    environment,
                    &self.folder,
                    Author::Pipeline,
                    found,
                );
            }
        }
    }

    /// The inputs of `docker/build-push-action`, and of the many actions and workflows modelled on it.
    fn action(&self, inputs: &Node, found: &mut Findings) {
        let first = |keys: &[&str]| keys.iter().find_map(|key| self.filled(&inputs[key]));
        let Some(mut names) = first(&[
            "image",
            "image-name",
            "image-names",
            "image_name",
            "images",
            "tags",
        ]) else {
            return;
        };
        if inputs["tags"]
            .str()
            .is_some_and(|tags| tags.contains("steps."))
            && !names.contains('/')
        {
            names = metadata_images(self.root, inputs["tags"].str().unwrap_or(""))
                .and_then(|images| self.filled(images))
                .unwrap_or(names);
        }
        let path = |keys: &[&str]| {
            first(keys).map(|path| {
                paths::join(
                    self.checkout,
                    path.trim_start_matches("{{defaultContext}}:"),
                )
            })
        };
        let (context, dockerfile) = (path(&["context"]), path(&["file", "dockerfile"]));
        let is_build = context.is_some() || dockerfile.is_some() || !inputs["push"].is_null();
        let Some(mut build) = DockerBuild::find(
            self.store,
            context.unwrap_or(self.checkout.into()),
            dockerfile,
        )
        .filter(|_| is_build) else {
            return;
        };
        let arguments = first(&["build-args"]).unwrap_or_default();
        build.arguments = arguments
            .lines()
            .filter_map(|line| line.trim().split_once('='))
            .map(|(name, value)| (name.into(), value.into()))
            .collect();
        build.target = first(&["target"]).map(|target| target.to_string());
        let images = names
            .split([',', '\n'])
            .map(str::trim)
            .filter(|name| !name.is_empty());
        found.recipes.extend(images.map(|name| {
            Recipe::docker(Text::new(name, names.span), build.clone(), Author::Pipeline)
        }));
    }
}

/// The images of the `docker/metadata-action` step that `tags` refers to, if just one has that id.
fn metadata_images<'a>(root: &'a Node, tags: &str) -> Option<&'a Node> {
    let steps = root["jobs"]
        .entries()
        .iter()
        .flat_map(|job| job.value["steps"].items());
    let mut images = steps
        .filter(|step| {
            step["id"]
                .str()
                .is_some_and(|id| tags.contains(&format!("steps.{id}.")))
        })
        .map(|step| &step["with"]["images"])
        .filter(|images| !images.is_null());
    images.next().filter(|_| images.next().is_none())
}

fn combinations(matrix: &Node) -> Vec<Bindings> {
    let fields = |prefix: &str, node: &Node| -> Bindings {
        let inner = pairs(node)
            .into_iter()
            .map(|(name, value)| (format!("{prefix}.{name}"), value));
        inner
            .chain(node.str().map(|value| (prefix.into(), value.into())))
            .collect()
    };
    let mut rows = vec![Vec::new()];
    for axis in matrix
        .entries()
        .iter()
        .filter(|axis| axis.value.is_list() && !matches!(axis.key.as_str(), "include" | "exclude"))
    {
        let extended = |row: &Bindings| {
            axis.value
                .items()
                .iter()
                .map(|value| [row.clone(), fields(&format!("matrix.{}", axis.key), value)].concat())
                .collect::<Vec<_>>()
        };
        rows = rows.iter().flat_map(extended).take(MATRIX_LIMIT).collect();
    }
    rows.extend(
        matrix["include"]
            .items()
            .iter()
            .take(MATRIX_LIMIT)
            .map(|row| fields("matrix", row)),
    );
    rows
}
