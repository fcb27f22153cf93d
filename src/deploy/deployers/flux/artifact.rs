//! Traces a folder of an ExternalArtifact back to the source from which an ArtifactGenerator has
//! copied it. That is how Flux splits one repository into several artifacts.

use super::objects::{Index, Rendered};
use super::repository::Repository;
use crate::context::ProblemKind;
use crate::deploy::inventory::{Inventory, Located};
use crate::source::{Text, paths};
use crate::syntax::yaml::Node;

/// The folder that was copied.
struct Original<'a> {
    /// The generator's reference to the source.
    source: &'a Node,
    /// The path from the top of that source.
    path: String,
}

/// Finds a folder of the artifact that `reference` names. If that fails, it is reported.
pub(super) fn locate<'a>(
    inventory: &Inventory,
    index: &Index<'a>,
    referrer: Rendered<'a>,
    reference: &'a Node,
    path: &Text,
) -> Option<Located> {
    let name = reference["name"].str()?;
    if let Some(generator) = index.source(referrer, reference)
        && let Some(original) = original_of(generator.object.spec(), name, path)
    {
        let repository = Repository::referred_to(index, generator, original.source);
        return repository.locate(inventory, generator, &Text::new(original.path, path.span));
    }

    inventory.context.complain(
        ProblemKind::Unavailable,
        reference["name"].span,
        "this artifact was not checked: the files do not show it to be a copy of one folder",
        "render what is deployed from it, and pipe the result into `gracelint - .`",
    );
    None
}

/// Where a folder of an artifact comes from, if one copy of a whole folder gives all of it.
/// `generator` is the `spec` of an ArtifactGenerator.
fn original_of<'a>(generator: &'a Node, artifact_name: &str, path: &str) -> Option<Original<'a>> {
    let mut artifacts = generator["artifacts"].items().iter();
    let artifact = artifacts.find(|artifact| artifact["name"].is(artifact_name))?;
    let folder = paths::join("/", path);

    let mut contributing = Vec::new();
    for copy in artifact["copy"].items() {
        let target = paths::join("/", copy["to"].str()?.strip_prefix("@artifact")?);
        if paths::is_within(&folder, &target) || paths::is_within(&target, &folder) {
            contributing.push((copy["from"].str()?, target));
        }
    }
    let [(from, target)] = contributing.as_slice() else {
        return None;
    };

    // A copy of a whole folder is written `@ALIAS/FOLDER/**`.
    let (alias, copied) = from
        .strip_prefix('@')?
        .strip_suffix("**")?
        .split_once('/')?;
    let mut sources = generator["sources"].items().iter();
    Some(Original {
        source: sources.find(|source| source["alias"].is(alias))?,
        path: format!("./{copied}{}", paths::below(&folder, target)?),
    })
}
