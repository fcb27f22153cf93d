//! What a script puts on the runtime classpath.

use std::ops::Range;

use super::Project;
use super::script::{PLUGINS, Script};
use crate::build::Dependency;
use crate::source::{Text, UNKNOWN};
use crate::syntax::tokens::{Kind, Token};

pub(super) const RUNTIME_CONFIGURATIONS: [&str; 6] = [
    "implementation",
    "api",
    "compile",
    "runtime",
    "runtimeOnly",
    "providedRuntime",
];

/// Names that stand for the whole runtime classpath.
const WHOLE_CLASSPATH: [&str; 4] = [
    "all",
    "configureEach",
    "runtimeClasspath",
    "productionRuntimeClasspath",
];

/// Parts of the names of configurations that never ship.
const TOOLING: [&str; 6] = [
    "test",
    "Test",
    "ompileOnly",
    "rocessor",
    "kapt",
    "developmentOnly",
];

/// Whether a statement in a `dependencies` block is read elsewhere, or adds nothing at run time.
fn is_plain(statement: &[Token]) -> bool {
    let is_library = |token: &Token| match token.kind {
        Kind::String => token.text.contains(':'),
        _ => ["libs", "project", "group"].contains(&token.text),
    };
    match statement {
        [name, ..] if RUNTIME_CONFIGURATIONS.contains(&name.text) => true,
        [name, ..] if TOOLING.iter().any(|part| name.text.contains(part)) => true,
        [name, ..] if ["def", "val", "constraints"].contains(&name.text) => true,
        [add, _, configuration, ..] if add.is("add") => configuration.kind == Kind::String,
        // A configuration of the build's own ships only through `extendsFrom`.
        [name, next, rest @ ..] if name.kind != Kind::Mark && !name.is("for") => {
            !next.is(".") && (is_library(next) || rest.first().is_some_and(is_library))
        }
        _ => false,
    }
}

impl Script<'_> {
    /// Whatever is not a plain declaration, such as a loop or a helper, may add anything.
    pub(super) fn check_dependencies(&self, index: usize, project: &mut Project) {
        let (tokens, list) = (&self.tokens, &self.tokens.list);
        let is_block = tokens.matches(index + 1, &["{"]);
        if !(is_block || tokens.matches(index + 1, &["."]))
            || self.applies(index, project) == Some(false)
            || self.path(index).contains(&"dependencyManagement")
        {
            return;
        }
        project.jvm.is_complete &=
            is_block && tokens.statements(index + 1).all(|own| is_plain(&list[own]));
    }

    /// `extendsFrom` or `exclude`, where it concerns the runtime classpath.
    pub(super) fn configuration(&self, index: usize, rest: Range<usize>, project: &mut Project) {
        let (list, path, applies) = (
            &self.tokens.list,
            self.path(index),
            self.applies(index, project),
        );
        let is_runtime =
            |name: &&str| RUNTIME_CONFIGURATIONS.contains(name) || WHOLE_CLASSPATH.contains(name);
        if applies == Some(false)
            || !path.contains(&"configurations")
            || !path.iter().any(is_runtime)
        {
            return;
        }
        let named = |key: &str| {
            let at = rest.clone().find(|&at| list[at].is(key))?;
            Some(
                list.get(at + 2)
                    .filter(|own| own.kind == Kind::String)
                    .map_or("", |own| own.text),
            )
        };
        let mut in_order = list[rest.clone()]
            .iter()
            .filter(|own| own.kind == Kind::String)
            .map(|own| own.text);
        let pattern = match [named("group"), named("module")] {
            [None, None] => [in_order.next().or(Some("")), in_order.next()],
            both => both,
        };
        let is_exclusion = list[index].is("exclude");
        project
            .exclusions
            .extend(is_exclusion.then(|| pattern.map(|part| part.unwrap_or("*").to_owned())));
        project.jvm.is_complete &= is_exclusion && applies.is_some();
    }

    pub(super) fn dependencies(&self, index: usize, rest: Range<usize>, project: &mut Project) {
        let list = &self.tokens.list;
        let end = rest
            .clone()
            .find(|&at| list[at].is("{"))
            .unwrap_or(rest.end);
        let mentions = |word: &str| list[rest.start..end].iter().any(|token| token.is(word));
        let strings = |range: Range<usize>| {
            range
                .filter(|&at| list[at].kind == Kind::String)
                .map(|at| self.interpolated(at, project))
                .collect::<Vec<_>>()
        };
        let (written, at) = (
            strings(rest.start..end),
            self.span(
                (rest.start + usize::from(self.tokens.matches(rest.start, &["("]))).min(end - 1),
            ),
        );
        let exclusions: Vec<String> = strings(end..rest.end).iter().map(Text::to_string).collect();

        let mut found = self.in_catalog(rest.start..end, project);
        match &written[..] {
            [group, name, version @ ..] if mentions("name") => {
                found.push((format!("{group}:{name}"), version.first().cloned()))
            }
            all => found.extend(all.iter().map(|text| match text.match_indices(':').nth(1) {
                Some((at, _)) if !mentions("project") => (
                    text[..at].into(),
                    Some(Text::new(&text[at + 1..], text.span)),
                ),
                _ => (text.to_string(), None),
            })),
        }
        let applies = self.applies(index, project);
        project.jvm.is_complete &= applies == Some(false)
            || (applies.is_some()
                && !found.is_empty()
                && found.iter().all(|(name, _)| !name.contains(UNKNOWN)));
        for (name, version) in found {
            let (group, artifact) = name.split_once(':').unwrap_or(("", &name));
            let sibling = mentions("project")
                .then(|| project.sibling(&name))
                .flatten();
            let dependency = Dependency {
                group: group.into(),
                artifact: artifact.into(),
                version,
                at,
                sibling,
                is_transitive: true,
                exclusions: exclusions.clone(),
            };
            if let Some((id, ..)) = PLUGINS.iter().find(|plugin| plugin.1 == artifact) {
                project.plugin_versions.extend(
                    dependency
                        .version
                        .map(|version| ((*id).to_owned(), version)),
                );
            } else if applies == Some(true) {
                let is_bom = list[index].is("mavenBom")
                    || mentions("platform")
                    || mentions("enforcedPlatform");
                if is_bom {
                    &mut project.jvm.boms
                } else {
                    &mut project.jvm.dependencies
                }
                .push(dependency);
            }
        }
    }
}
