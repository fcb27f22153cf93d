//! What a script puts on the runtime classpath.

use std::ops::Range;

use super::Project;
use super::script::{PLUGINS, Script};
use crate::build::Dependency;
use crate::source::Text;
use crate::syntax::tokens::Kind;

pub(super) const RUNTIME_CONFIGURATIONS: [&str; 6] =
    ["implementation", "api", "compile", "runtime", "runtimeOnly", "providedRuntime"];

impl Script<'_> {
    pub(super) fn dependencies(&self, index: usize, rest: Range<usize>, project: &mut Project) {
        let list = &self.tokens.list;
        let end = rest.clone().find(|&at| list[at].is("{")).unwrap_or(rest.end);
        let mentions = |word: &str| list[rest.start..end].iter().any(|token| token.is(word));
        let strings = |range: Range<usize>| {
            range
                .filter(|&at| list[at].kind == Kind::String)
                .map(|at| self.interpolated(at, project))
                .collect::<Vec<_>>()
        };
        let (written, at) = (
            strings(rest.start..end),
            self.span((rest.start + usize::from(self.tokens.matches(rest.start, &["("]))).min(end - 1)),
        );
        let exclusions: Vec<String> = strings(end..rest.end).iter().map(Text::to_string).collect();

        let mut found = self.in_catalog(rest.start..end, project);
        match &written[..] {
            [group, name, version @ ..] if mentions("name") => {
                found.push((format!("{group}:{name}"), version.first().cloned()))
            }
            all => found.extend(all.iter().map(|text| match text.match_indices(':').nth(1) {
                Some((at, _)) if !mentions("project") => {
                    (text[..at].into(), Some(Text::new(&text[at + 1..], text.span)))
                }
                _ => (text.to_string(), None),
            })),
        }
        let applies = self.applies(index, project);
        project.jvm.is_complete &= applies == Some(false) || (applies.is_some() && !found.is_empty());
        for (name, version) in found {
            let (group, artifact) = name.split_once(':').unwrap_or(("", &name));
            let sibling = mentions("project").then(|| project.sibling(&name)).flatten();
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
                project.plugin_versions.extend(dependency.version.map(|version| ((*id).to_owned(), version)));
            } else if applies == Some(true) {
                let is_bom =
                    list[index].is("mavenBom") || mentions("platform") || mentions("enforcedPlatform");
                if is_bom { &mut project.jvm.boms } else { &mut project.jvm.dependencies }.push(dependency);
            }
        }
    }
}
