//! The plugins that a Gradle script applies, and the further scripts that it pulls in.

use std::ops::Range;

use super::catalog::Coordinates;
use super::project::{Project, Role};
use super::script::{Applies, Script};
use super::values;
use crate::build::jvm::Plugin;
use crate::build::tokens::Kind;
use crate::source::UNKNOWN;
use crate::syntax::yaml::Node;

/// How the ids of well-known plugins start. None of them adds a starter to the classpath.
const PUBLIC_PLUGIN_PREFIXES: [&str; 16] = [
    "org.springframework.",
    "io.spring.",
    "org.springdoc.",
    "org.jetbrains.",
    "org.graalvm.",
    "org.flywaydb.",
    "org.hibernate.",
    "org.openapi.",
    "org.sonarqube",
    "org.asciidoctor.",
    "org.jlleitschuh.",
    "io.freefair.",
    "com.google.",
    "com.github.",
    "com.diffplug.",
    "com.gorylenko.",
];

/// Reads `id("x") version "1"` or `alias(libs.plugins.x)` in a `plugins` block, or
/// `apply plugin: "x"`. `index` is the word `id`, `alias` or `plugin`.
pub(super) fn read_request(script: &Script, index: usize, project: &mut Project) {
    if !script.follows_apply(index) && script.block_names(index).next() != Some("plugins") {
        return;
    }

    let request = script.rest_of_statement(index);
    let from_catalog = values::catalog_entries(script, request.clone(), project).pop();
    let Some(Coordinates { name: id, version }) =
        from_catalog.or_else(|| written_plugin(script, request.clone(), project))
    else {
        return;
    };

    // A root script often says `apply false`, just to fix the version for its modules.
    if let Some(version) = version {
        project.declare_plugin_version(&id, version);
    }
    // The only `false` that a request can hold is that of `apply false`.
    let has_apply_false = script.tokens.find_in(request.clone(), "false").is_some();
    let is_applied_already = project.jvm.plugin(&[&id]).is_some();
    if has_apply_false || is_applied_already || script.applies(index, project) == Applies::No {
        return;
    }

    if let Some(file) = project.convention_plugin(&id) {
        project.push_script(file, Role::Direct);
    } else if may_add_dependencies(&id) {
        project.mark_incomplete();
    }
    project.jvm.plugins.push(Plugin {
        name: id.into(),
        // `Project::finish` sets it, since any script may declare it.
        version: None,
        at: script.span(index).to(script.span(request.end - 1)),
        settings: Node::default(),
    });
}

/// Reads the id and version from a request that spells them out: `("x") version "1" apply false`.
fn written_plugin(
    script: &Script,
    request: Range<usize>,
    project: &Project,
) -> Option<Coordinates> {
    let tokens = &script.tokens;
    let id = tokens
        .slice(request.clone())
        .iter()
        .find(|token| matches!(token.kind, Kind::String | Kind::Name))?;

    let version = tokens
        .find_in(request.clone(), "version")
        .and_then(|keyword| {
            let end = tokens
                .find_in(request.clone(), "apply")
                .unwrap_or(request.end);
            values::evaluate(script, keyword + 1..end, project).text()
        });

    Some(Coordinates {
        name: id.text.to_owned(),
        version,
    })
}

/// Whether a plugin from outside the repository may be a company's conventions, which often add
/// starters. Gradle's core plugins have no dot in their ids.
fn may_add_dependencies(id: &str) -> bool {
    let is_public = PUBLIC_PLUGIN_PREFIXES
        .iter()
        .any(|prefix| id.starts_with(prefix));
    id.contains('.') && !is_public
}

/// Reads `apply from: "path"`. `index` is the word `from`.
pub(super) fn read_apply_from(script: &Script, index: usize, project: &mut Project) {
    let last_string = script.strings(script.rest_of_statement(index)).next_back();
    let written = last_string
        .map(|string| values::interpolate(script, string, project))
        .unwrap_or_default();

    // A path often starts with `$rootDir/` or `$projectDir/`, so both folders are tried.
    let path = written.trim_start_matches([UNKNOWN, '/']);
    let file = [project.folder, project.root]
        .iter()
        .find_map(|folder| project.store.find_in(folder, path));

    match file {
        Some(file) => project.push_script(file, Role::Direct),
        None => project.mark_incomplete(),
    }
}
