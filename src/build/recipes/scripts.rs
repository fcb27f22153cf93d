//! Finds the commands that shell scripts, Makefiles and Jenkinsfiles run to build images.

use super::commands::Command;
use super::recipe::{Author, FileRecipes};
use crate::shell::{self, Call, Environment, Machine, State};
use crate::source::{FileId, Span, Store, Text, paths};
use crate::syntax::yaml::template;
use crate::syntax::{contains, lines};

/// A text without any of these builds no image, and is not evaluated.
const BUILD_MARKERS: [&str; 16] = [
    "jib.from.image",
    "build-image.",
    "bootBuildImage",
    "docker build",
    "docker image build",
    "buildx build",
    "docker tag",
    "podman build",
    "buildah b",
    "nerdctl build",
    "acr build",
    "pack build",
    "kaniko/executor",
    "-Dimage=",
    "imageName=",
    "ContainerRepository=",
];

/// Words that start the shell command in a line of a Makefile or Jenkinsfile. What comes before,
/// such as `@` or `sh "`, is that file's own syntax.
const COMMAND_STARTS: [&str; 7] = ["cd ", "docker", "dotnet", "podman", "pack ", "./", "mvn"];

/// How many folders, from the script's upwards, are tried as its working directory.
const WORKING_DIRECTORY_LIMIT: usize = 4;

/// How many of a file's variables are read. Each is tried on every build command.
const VARIABLE_LIMIT: usize = 500;

/// The length at which a command is expanded no further, since variables can multiply each other.
const COMMAND_LENGTH_LIMIT: usize = 4096;

/// Whether a text is worth evaluating. This is a quick test that errs towards yes.
pub(super) fn may_build_images(text: &str) -> bool {
    BUILD_MARKERS.iter().any(|marker| contains(text, marker))
}

/// Reads the recipes of a shell script, a Makefile or a Jenkinsfile.
pub(super) fn read(store: &Store, file: FileId) -> FileRecipes {
    let mut found = FileRecipes::default();
    let text = store.text(file);
    if !may_build_images(text) {
        return found;
    }

    // Of the three, only a shell script has an extension.
    let scripts = if store.name(file).contains('.') {
        vec![store.whole(file)]
    } else {
        embedded_commands(text, file)
    };

    // Only the right working directory finds a Dockerfile.
    for folder in working_directories(store, file) {
        found = FileRecipes::default();
        for script in &scripts {
            run(
                store,
                script,
                Environment::default(),
                folder,
                Author::Script,
                &mut found,
            );
        }
        if !found.recipes.is_empty() {
            break;
        }
    }

    found
}

/// Yields the folders that a script may be run from: its own, and then those above it.
pub(super) fn working_directories(store: &Store, file: FileId) -> impl Iterator<Item = &str> {
    paths::ancestors(store.folder(file))
        .take_while(|folder| store.is_inside_roots(folder))
        .take(WORKING_DIRECTORY_LIMIT)
}

/// Reads each command of shell code that is run in `folder`.
pub(super) fn run(
    store: &Store,
    script: &Text,
    environment: Environment,
    folder: &str,
    author: Author,
    found: &mut FileRecipes,
) {
    for call in calls(store, script, environment, folder) {
        if call.program() == "echo" {
            continue;
        }
        let command = Command {
            argv: &call.argv,
            folder: &call.state.directory,
            author,
        };
        command.read(store, found);
    }
}

/// Evaluates shell code in `folder`, without executing anything.
pub(super) fn calls(
    store: &Store,
    script: &Text,
    mut environment: Environment,
    folder: &str,
) -> Vec<Call> {
    // Whoever runs the script may set further variables, and often passes the tag as `$1`.
    environment.open = true;
    let arguments = [
        Text::new(store.path(script.span.file), script.span),
        Text::unknown(script.span),
    ];

    let state = State::new(environment, folder, &arguments);
    shell::evaluate(store, &Repository(store), script, state).calls
}

/// Lets the shell evaluator read the repository's files, such as a script that is sourced.
struct Repository<'a>(&'a Store);

impl Machine for Repository<'_> {
    fn read(&self, path: &str) -> Option<Text> {
        self.0.find(path).map(|file| self.0.whole(file))
    }

    fn traces_echo(&self) -> bool {
        true
    }
}

/// A variable of a Makefile or Jenkinsfile.
struct Assignment<'a> {
    name: &'a str,
    value: &'a str,
}

impl<'a> Assignment<'a> {
    /// Reads a line such as `NAME := value`, `NAME ?= value` or `def name = "value"`.
    fn parse(line: &'a str) -> Option<Self> {
        let (target, value) = line.split_once('=')?;
        let name = target
            .trim_end_matches([':', '?', ' '])
            .rsplit([' ', '\t'])
            .next()?;

        Some(Self {
            name,
            value: value.trim().trim_matches(['"', '\'']),
        })
    }
}

/// Turns each line of a Makefile or Jenkinsfile that builds an image into a shell script.
fn embedded_commands(text: &str, file: FileId) -> Vec<Text> {
    // Two spaces stand for the two bytes of a line continuation, so that offsets stay valid.
    let text = text.replace("\\\n", "  ");
    let variables: Vec<Assignment> = text
        .lines()
        .filter_map(Assignment::parse)
        .take(VARIABLE_LIMIT)
        .collect();

    let mut commands = Vec::new();
    for (line_start, line) in lines(&text) {
        let is_comment = line.trim_start().starts_with(['#', '/']);
        if is_comment || !may_build_images(line) {
            continue;
        }

        let column = COMMAND_STARTS
            .iter()
            .filter_map(|word| line.find(word))
            .min();
        let range = line_start + column.unwrap_or(0)..line_start + line.len();
        let written = text.get(range.clone()).unwrap_or_default();
        let preceding = text.get(..range.start).unwrap_or_default();

        let mut command = expand(without_groovy_ending(written), &variables);
        if let Some(folder) = enclosing_dir_step(preceding) {
            command = format!("cd {folder}; {command}");
        }
        // Any variable that is left comes from the environment or from a function of Make, and
        // would mean something else to the shell. So it is marked as unknown.
        commands.push(Text::new(
            template::blank_placeholders(&command),
            Span::new(file, range),
        ));
    }
    commands
}

/// Cuts off the quote that ends Jenkins' `sh "…"`, and any braces that close on the same line.
fn without_groovy_ending(command: &str) -> &str {
    let before_brace = command
        .split_once("\" }")
        .map_or(command, |(before, _)| before);
    before_brace.trim_end_matches(['"', '\'', ' '])
}

/// Fills in `$(NAME)` and `${NAME}`. Later variables go first, since they refer to earlier ones.
fn expand(command: &str, variables: &[Assignment]) -> String {
    let mut expanded = command.to_owned();

    for Assignment { name, value } in variables.iter().rev() {
        if expanded.len() >= COMMAND_LENGTH_LIMIT {
            break;
        }
        expanded = expanded
            .replace(&format!("$({name})"), value)
            .replace(&format!("${{{name}}}"), value);
    }

    expanded
}

/// Returns the argument of Jenkins' last `dir("x") { … }` in a text, if that block is still open.
fn enclosing_dir_step(preceding: &str) -> Option<&str> {
    let (_, step) = preceding.rsplit_once("dir(")?;
    let is_open = step.matches('{').count() > step.matches('}').count();
    if !is_open {
        return None;
    }

    let (folder, _) = step.split_once(')')?;
    Some(folder)
}
