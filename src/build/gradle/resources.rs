//! Which folders Gradle packages as resources, and whether it rewrites their files on the way.

use super::project::Project;
use super::script::{Applies, Script};
use super::values;
use crate::build::jvm::ResourceFolder;
use crate::source::Text;

/// Reads `sourceSets.main.resources.srcDirs = […]` or one of its variants. `index` is the word
/// `srcDir`, `srcDirs` or `setSrcDirs`.
pub(super) fn read_folders(script: &Script, index: usize, project: &mut Project) {
    let qualifiers = script.qualifiers(index);
    let is_main_resources = qualifiers.contains(&"main") && qualifiers.contains(&"resources");
    let applies = script.applies(index, project);
    if !is_main_resources || applies == Applies::No {
        return;
    }

    let strings: Vec<usize> = script.strings(script.rest_of_statement(index)).collect();
    // With a variable in the path, `-P` on the command line may choose another folder.
    if strings.is_empty() || is_computed(script, index) {
        project.jvm.resources.push(ResourceFolder {
            path: Text::unknown(script.span(index)),
            is_certain: false,
        });
        return;
    }

    for string in strings {
        let path = values::interpolate(script, string, project);
        project.jvm.resources.push(ResourceFolder {
            path,
            is_certain: applies == Applies::Yes,
        });
    }
}

/// Whether the statement at `start` interpolates or concatenates. A `+=` only adds to the list.
fn is_computed(script: &Script, start: usize) -> bool {
    let tokens = &script.tokens;

    tokens.statement(start).any(|index| {
        let concatenates = tokens.is_at(index, "+") && !tokens.is_at(index + 1, "=");
        concatenates || script.text(index).contains('$')
    })
}

/// Reads the `expand(…)` with which `processResources` fills in `${name}`.
pub(super) fn read_expand(script: &Script, index: usize, project: &mut Project) {
    if script.applies(index, project) != Applies::No {
        project.jvm.fills_placeholders = true;
    }
}
