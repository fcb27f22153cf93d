//! The inputs of `docker/build-push-action`, and of the many GitHub actions and reusable workflows
//! that are modelled on it. Azure's Docker task and Drone's plugins take much the same.

use super::scope::Scope;
use crate::build::recipes::documents;
use crate::build::recipes::recipe::{Author, DockerBuild, Recipe};
use crate::source::{Text, only_one, paths};
use crate::syntax::yaml::Node;

/// The inputs that name the image. `tags` is last, since some actions take bare tags there.
const IMAGE_KEYS: [&str; 7] = [
    "image",
    "imagename",
    "imagenames",
    "images",
    "repository",
    "repo",
    "tags",
];

/// The inputs that name the Dockerfile. A reusable workflow is free to spell its own in any way.
const DOCKERFILE_KEYS: [&str; 6] = [
    "file",
    "dockerfile",
    "dockerfilepath",
    "dockerfilename",
    "imagefile",
    "containerfile",
];

const CONTEXT_KEYS: [&str; 5] = [
    "context",
    "buildcontext",
    "contextpath",
    "dockercontext",
    "imagecontext",
];

const TARGET_KEYS: [&str; 3] = ["target", "buildtarget", "dockertarget"];

/// The action's name for the repository, which a folder in it follows.
const GIT_CONTEXT: &str = "{{defaultContext}}:";

/// Returns a recipe for each image that a step with these inputs, its `with`, builds.
pub(super) fn recipes(inputs: &Node, scope: &Scope) -> Vec<Recipe> {
    let inputs = Inputs::of(inputs, scope);
    let lists = match image_names(&inputs, scope) {
        Some(names) => vec![names],
        None => inputs.qualified_image_names().collect(),
    };
    let apps = apps_beside_dockerfile(&inputs);
    if lists.is_empty() && apps.is_empty() {
        return Vec::new();
    }
    let Some(build) = docker_build(&inputs, scope) else {
        return Vec::new();
    };

    let recipe = |image, author| Recipe::docker(image, build.clone(), author);
    let images = lists.iter().flat_map(images_in);
    let mut recipes = Vec::from_iter(images.map(|image| recipe(image, Author::Pipeline)));

    if recipes.iter().all(Recipe::has_computed_name) {
        // A name of one word, such as `server`, could stand for anybody's image.
        let names = apps.into_iter().chain(scope.filled(&inputs.node["target"]));
        let stand_ins = matrix_values(&inputs).chain(names.filter(|name| name.contains('-')));
        recipes.extend(stand_ins.map(|value| recipe(value, Author::MatrixRun)));
    }
    recipes
}

/// Yields what a run of a matrix passes to its build, as the `orders` of `APP=${{ matrix.app }}`.
fn matrix_values<'i>(inputs: &'i Inputs) -> impl Iterator<Item = Text> + 'i {
    let arguments = &inputs.node["build-args"];
    let lines = arguments.str().unwrap_or("").lines();
    lines
        .filter(|line| line.contains("matrix."))
        .filter_map(|line| documents::assignment(inputs.scope.fill(line).trim()))
        .map(|(_, value)| Text::new(value, arguments.span))
}

/// Returns the names that a run of a matrix passes to a build together with its own Dockerfile, under
/// whatever keys.
fn apps_beside_dockerfile(inputs: &Inputs) -> Vec<Text> {
    let entries = inputs.entries.iter();
    let from_matrix =
        entries.filter(|(_, value)| value.str().is_some_and(|text| text.contains("matrix.")));
    let (dockerfiles, others): (Vec<_>, Vec<_>) =
        from_matrix.partition(|(key, _)| DOCKERFILE_KEYS.contains(&key.as_str()));
    if dockerfiles.is_empty() {
        return Vec::new();
    }

    let values = others
        .iter()
        .filter_map(|(_, value)| inputs.scope.filled(value));
    values
        .filter(|value| !value.contains(['/', '=', '.']))
        .collect()
}

/// Splits a list of images that has commas or line breaks between them.
fn images_in(list: &Text) -> impl Iterator<Item = Text> {
    list.split([',', '\n'])
        // The metadata action also takes `name=IMAGE,enable=true`.
        .map(|name| name.trim().trim_start_matches("name="))
        .filter(|name| !name.is_empty() && !name.contains('='))
        .map(|name| Text::new(name, list.span))
}

/// Returns the list of the images, if one of the usual inputs has it.
fn image_names(inputs: &Inputs, scope: &Scope) -> Option<Text> {
    let names = inputs.first(&IMAGE_KEYS)?;

    // With `tags: ${{ steps.meta.outputs.tags }}`, an earlier step has the names.
    if !names.contains('/')
        && let Some(tags) = inputs.node["tags"].str()
        && tags.contains("steps.")
        && let Some(images) = metadata_images(scope.steps, tags)
    {
        return scope.filled(images).or(Some(names));
    }
    Some(names)
}

/// Returns the `images` of the `docker/metadata-action` step that `tags` refers to, among the steps
/// of the same job.
fn metadata_images<'a>(steps: &'a [Node], tags: &str) -> Option<&'a Node> {
    let named = steps.iter().filter(|step| refers_to_step(tags, step));
    let images = named.map(|step| &step["with"]["images"]);
    only_one(images.filter(|images| !images.is_null()))
}

/// Whether an expression such as `${{ steps.meta.outputs.tags }}` reads an output of this step.
fn refers_to_step(expression: &str, step: &Node) -> bool {
    step["id"]
        .str()
        .is_some_and(|id| expression.contains(&format!("steps.{id}.")))
}

/// Reads what the step builds, if it is a build and its Dockerfile exists.
fn docker_build(inputs: &Inputs, scope: &Scope) -> Option<DockerBuild> {
    let context = inputs.path(&CONTEXT_KEYS);
    let mut dockerfile = inputs.path(&DOCKERFILE_KEYS);
    // With a folder of the Git repository as its context, a build sees nothing outside that folder.
    let written_context = inputs.node["context"].str().unwrap_or("");
    if written_context.starts_with(GIT_CONTEXT)
        && let Some(context) = &context
    {
        let file = inputs.first(&DOCKERFILE_KEYS);
        dockerfile = file.map(|file| paths::join(context, &file));
    }

    // Actions that scan or deploy an image name it too, but take none of these inputs.
    if context.is_none() && dockerfile.is_none() && inputs.node["push"].is_null() {
        return None;
    }

    let context = context.unwrap_or_else(|| scope.checkout.to_owned());
    let arguments = scope
        .filled(&inputs.node["build-args"])
        .unwrap_or_default()
        .lines()
        .filter_map(|line| documents::assignment(line.trim()))
        .collect();

    Some(DockerBuild {
        arguments,
        target: inputs.first(&TARGET_KEYS).map(|target| target.to_string()),
        ..DockerBuild::find(scope.store, context, dockerfile)?
    })
}

/// The inputs of one step. Case, `-` and `_` make no difference to their keys.
struct Inputs<'a> {
    node: &'a Node,
    scope: &'a Scope<'a>,
    /// Each key in lower case and without punctuation, and its value.
    entries: Vec<(String, &'a Node)>,
}

impl<'a> Inputs<'a> {
    fn of(node: &'a Node, scope: &'a Scope<'a>) -> Self {
        let plain = |key: &str| key.replace(['-', '_'], "").to_ascii_lowercase();
        let entries = node.entries().iter();
        Self {
            node,
            scope,
            entries: Vec::from_iter(entries.map(|entry| (plain(&entry.key), &entry.value))),
        }
    }

    /// Returns the first of these inputs that is given.
    fn first(&self, keys: &[&str]) -> Option<Text> {
        keys.iter().find_map(|wanted| {
            let (_, value) = self.entries.iter().find(|(key, _)| key == wanted)?;
            self.scope.filled(value)
        })
    }

    /// Returns the first of these inputs as an absolute path.
    fn path(&self, keys: &[&str]) -> Option<String> {
        let path = self.first(keys)?;
        let path = path.trim_start_matches(GIT_CONTEXT);
        Some(paths::join(self.scope.checkout, path))
    }

    /// Yields the inputs such as `ghcr-image-name`, of which a workflow has one for each registry.
    fn qualified_image_names(&self) -> impl Iterator<Item = Text> {
        self.entries
            .iter()
            .filter(|(key, _)| key.ends_with("imagename") && !key.contains("base"))
            .filter_map(|(_, value)| self.scope.filled(value))
    }
}
