//! What a Gradle script puts on the runtime classpath.

use std::ops::Range;

use super::catalog::Coordinates;
use super::project::Project;
use super::script::{Applies, Script};
use super::{configurations, image, values};
use crate::build::jvm::Dependency;
use crate::build::tokens::{Kind, Token};
use crate::source::{Span, Text, UNKNOWN};

/// Marks the project as incomplete if the `dependencies` block at `index` holds anything that we
/// cannot follow, such as a loop or a helper function.
pub(super) fn check_block(script: &Script, index: usize, project: &mut Project) {
    let tokens = &script.tokens;
    let is_block = tokens.is_at(index + 1, "{");
    let is_method_call = tokens.is_at(index + 1, ".");
    if !is_block && !is_method_call {
        return;
    }

    let only_manages_versions = script.qualifiers(index).contains(&"dependencyManagement");
    if only_manages_versions || script.applies(index, project) == Applies::No {
        return;
    }

    let mut statements = tokens.statements(index + 1);
    // A call such as `dependencies.add(…)` is not read, so it may add anything.
    if is_method_call || !statements.all(|statement| is_understood(tokens.slice(statement))) {
        project.mark_incomplete();
    }
}

/// Whether a statement in a `dependencies` block is one that [`read`] gets to see, or else adds
/// nothing at run time.
fn is_understood(statement: &[Token]) -> bool {
    match statement {
        [first, ..] if configurations::RUNTIME.contains(&first.text) => true,
        [first, ..] if configurations::is_tooling(first.text) => true,
        [first, ..] if matches!(first.text, "def" | "val" | "constraints") => true,
        // `add("implementation", …)` is read by way of its string.
        [first, _, configuration, ..] if first.is("add") => configuration.kind == Kind::String,
        // `custom("group:artifact")` fills a configuration that the build made up. That ships only
        // through an `extendsFrom`, which is noticed where it stands.
        [first, second, rest @ ..] if first.kind != Kind::Mark && !first.is("for") => {
            !second.is(".") && (starts_library(second) || rest.first().is_some_and(starts_library))
        }
        _ => false,
    }
}

/// Whether a token starts one of the notations for a dependency.
fn starts_library(token: &Token) -> bool {
    match token.kind {
        Kind::String => token.text.contains(':'),
        _ => matches!(token.text, "libs" | "project" | "group") || token.text.ends_with("Libs"),
    }
}

/// Reads a declaration such as `implementation("group:artifact:1.0") { exclude(…) }`. `index` is
/// its first word: a runtime configuration, `classpath` or `mavenBom`.
pub(super) fn read(script: &Script, index: usize, project: &mut Project) {
    let declaration = Declaration::at(script, index);
    let libraries = declaration.libraries(project);
    let exclusions = declaration.exclusions(project);
    let applies = script.applies(index, project);

    let has_unknown_name = libraries
        .iter()
        .any(|library| library.name.contains(UNKNOWN));
    // A declaration whose library cannot be named, or that may not apply, leaves the classpath in
    // doubt.
    let is_in_doubt = match applies {
        Applies::Yes => libraries.is_empty() || has_unknown_name,
        Applies::Maybe => true,
        Applies::No => false,
    };
    if is_in_doubt {
        project.mark_incomplete();
    }

    for library in libraries {
        let dependency = declaration.dependency(library, &exclusions, project);

        // Older builds give a plugin's version by putting its jar on the build's classpath.
        if let Some(plugin) = image::plugin_in_artifact(&dependency.artifact) {
            if let Some(version) = dependency.version {
                project.declare_plugin_version(plugin.id, version);
            }
            continue;
        }

        if applies != Applies::Yes {
            continue;
        }
        if declaration.is_bom() {
            project.jvm.boms.push(dependency);
        } else {
            project.jvm.dependencies.push(dependency);
        }
    }
}

/// The parts of one dependency declaration.
struct Declaration<'s> {
    script: &'s Script<'s>,
    /// The index of its first word.
    keyword: usize,
    /// The tokens that name the libraries.
    arguments: Range<usize>,
    /// The tokens of the block that follows them. It is empty if there is none.
    block: Range<usize>,
}

impl<'s> Declaration<'s> {
    /// Splits the statement that starts at `keyword` into its arguments and its block.
    fn at(script: &'s Script<'s>, keyword: usize) -> Self {
        let rest = script.rest_of_statement(keyword);
        let block_start = script.tokens.find_in(rest.clone(), "{").unwrap_or(rest.end);

        Self {
            script,
            keyword,
            arguments: rest.start..block_start,
            block: block_start..rest.end,
        }
    }

    /// Whether a name, such as `project` or `platform`, stands among the arguments.
    fn mentions(&self, word: &str) -> bool {
        self.script
            .tokens
            .find_in(self.arguments.clone(), word)
            .is_some()
    }

    /// Whether the declaration imports versions, and adds no library.
    fn is_bom(&self) -> bool {
        self.script.tokens.is_at(self.keyword, "mavenBom")
            || self.mentions("platform")
            || self.mentions("enforcedPlatform")
    }

    /// Returns the place of the first argument.
    fn span(&self) -> Span {
        let mut first = self.arguments.start;
        if self.script.tokens.is_at(first, "(") {
            first += 1;
        }
        self.script.span(first.min(self.arguments.end - 1))
    }

    /// Yields the string literals among some tokens, with their variables filled in.
    fn strings(&self, range: Range<usize>, project: &Project) -> impl Iterator<Item = Text> {
        self.script
            .strings(range)
            .map(move |string| values::interpolate(self.script, string, project))
    }

    /// Returns the libraries, or the paths of the sibling projects, that the arguments name.
    fn libraries(&self, project: &Project) -> Vec<Coordinates> {
        let mut libraries = values::catalog_entries(self.script, self.arguments.clone(), project);
        let strings: Vec<Text> = self.strings(self.arguments.clone(), project).collect();

        match strings.as_slice() {
            // The notation is `group: "g", name: "a", version: "1"`.
            [group, artifact, version @ ..] if self.mentions("name") => {
                libraries.push(Coordinates {
                    name: format!("{group}:{artifact}"),
                    version: version.first().cloned(),
                });
            }
            // The colons of `project(":libs:common")` set off no version.
            paths if self.mentions("project") => {
                libraries.extend(paths.iter().map(|path| Coordinates::without_version(path)));
            }
            notations => libraries.extend(notations.iter().map(split_off_version)),
        }

        libraries
    }

    /// Takes each string in the block for an excluded artifact. A group among them does no harm,
    /// since it equals no artifact's name.
    fn exclusions(&self, project: &Project) -> Vec<String> {
        self.strings(self.block.clone(), project)
            .map(|excluded| excluded.to_string())
            .collect()
    }

    /// Makes the dependency on one of the declaration's libraries or sibling projects.
    fn dependency(
        &self,
        library: Coordinates,
        exclusions: &[String],
        project: &Project,
    ) -> Dependency {
        let (group, artifact) = library.name.split_once(':').unwrap_or(("", &library.name));
        let sibling = if self.mentions("project") {
            project.sibling_folder(&library.name)
        } else {
            None
        };

        Dependency {
            group: group.into(),
            artifact: artifact.into(),
            version: library.version,
            at: self.span(),
            sibling,
            // At run time, even an `implementation` dependency reaches the modules that use this
            // one.
            is_transitive: true,
            exclusions: exclusions.to_vec(),
        }
    }
}

/// Reads `group:artifact:version` or `group:artifact`.
fn split_off_version(notation: &Text) -> Coordinates {
    if let Some((group, rest)) = notation.split_once(':')
        && let Some((artifact, version)) = rest.split_once(':')
    {
        return Coordinates {
            name: format!("{group}:{artifact}"),
            version: Some(Text::new(version, notation.span)),
        };
    }
    Coordinates::without_version(notation)
}
