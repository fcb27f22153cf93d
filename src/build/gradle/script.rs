//! One Gradle script: whom each statement is for, its plugins, and the scripts that it pulls in.

use std::ops::Range;

use super::Project;
use super::dependencies::RUNTIME_CONFIGURATIONS;
use crate::build::{Jvm, Plugin, ResourceFolder};
use crate::source::{FileId, Span, Store, Text, UNKNOWN, paths};
use crate::syntax::tokens::{Kind, Tokens};
use crate::syntax::yaml::Node;

/// The artifact that brings a plugin onto the build's classpath, and the block that configures it.
pub(super) const PLUGINS: [(&str, &str, &str); 2] = [
    (
        Jvm::BOOT_PLUGINS[1],
        "spring-boot-gradle-plugin",
        "bootBuildImage",
    ),
    (Jvm::JIB_PLUGINS[1], "jib-gradle-plugin", "jib"),
];

/// How the ids of plugins start that add no starter. Any other may be a company's own conventions.
const PUBLIC_PLUGINS: [&str; 16] = [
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

/// Whom a script's top level is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    Own,
    /// A parent's script: only its `subprojects` and `allprojects` blocks count.
    Below,
    /// It gives versions and variables only.
    Nobody,
}

pub struct Script<'a> {
    file: FileId,
    audience: Audience,
    pub(super) tokens: Tokens<'a>,
}

impl<'a> Script<'a> {
    pub fn new(store: &'a Store, file: FileId, audience: Audience) -> Self {
        Self {
            file,
            audience,
            tokens: Tokens::new(store.text(file)),
        }
    }

    pub fn apply(&self, project: &mut Project) {
        for (index, token) in self
            .tokens
            .list
            .iter()
            .enumerate()
            .filter(|(_, token)| token.kind != Kind::Mark)
        {
            let rest = || index + 1..self.tokens.statement(index).end;
            match token.text {
                "id" | "alias" | "plugin"
                    if !self.tokens.matches(index + 1, &["="]) || token.is("plugin") =>
                {
                    self.plugin(index, rest(), project)
                }
                "from"
                    if self.starts_with_apply(index)
                        && self.applies(index, project) == Some(true) =>
                {
                    self.include(rest(), project)
                }
                "dependencies" if token.kind == Kind::Name => {
                    self.check_dependencies(index, project)
                }
                "extendsFrom" | "exclude" => self.configuration(index, rest(), project),
                "srcDir" | "srcDirs" | "setSrcDirs" => {
                    self.resource_folders(index, rest(), project)
                }
                "expand" => {
                    project.jvm.fills_placeholders |= self.applies(index, project) != Some(false)
                }
                "classpath" | "mavenBom" => self.dependencies(index, rest(), project),
                name if RUNTIME_CONFIGURATIONS.contains(&name)
                    && self.headers(index).any(|header| header == "dependencies") =>
                {
                    self.dependencies(index, rest(), project);
                }
                name if let Some((id, ..)) = PLUGINS
                    .iter()
                    .find(|plugin| plugin.2.eq_ignore_ascii_case(name)) =>
                {
                    self.image_settings(index, id, project);
                }
                _ => self.variable(index, project),
            }
        }
    }

    pub(super) fn span(&self, index: usize) -> Span {
        Span::new(self.file, self.tokens.list[index].range.clone())
    }

    fn starts_with_apply(&self, index: usize) -> bool {
        (1..=2).any(|back| index >= back && self.tokens.list[index - back].is("apply"))
    }

    /// The name before each block around a token.
    pub(super) fn headers(&self, index: usize) -> impl Iterator<Item = &str> {
        self.tokens
            .enclosing(index)
            .filter(|&open| open > 0 && self.tokens.list[open].is("{"))
            .map(|open| {
                let before = self.tokens.list[open - 1].partner;
                if self.tokens.list[before].is("(") {
                    self.tokens.list[before.saturating_sub(1)].text
                } else {
                    self.tokens.list[before].text
                }
            })
    }

    /// The names that lead to a token, as in `a { b.c("d").token }`.
    pub(super) fn path(&self, index: usize) -> Vec<&str> {
        let list = &self.tokens.list;
        let chain = |end: usize| {
            let mut next = end;
            let is_linked = |&at: &usize| {
                let later = &list[std::mem::replace(&mut next, at)];
                list[at].is(".") || (later.kind == Kind::Mark && ".([{".contains(later.text))
            };
            self.tokens
                .before(end)
                .take(16)
                .take_while(is_linked)
                .last()
                .unwrap_or(end)..end
        };
        std::iter::once(index)
            .chain(self.tokens.enclosing(index))
            .flat_map(chain)
            .map(|at| list[at].text)
            .collect()
    }

    /// Whether a declaration is for this project. `None` if that depends on something.
    pub(super) fn applies(&self, index: usize, project: &Project) -> Option<bool> {
        let under = |names: &[&str]| self.headers(index).any(|header| names.contains(&header));
        if self.audience == Audience::Nobody
            || under(&["buildscript", "pluginManagement", "constraints", "suites"])
        {
            return Some(false);
        }
        if under(&["project"]) {
            let names_it = |open: usize| {
                open >= 2
                    && self.tokens.list[open - 2].text.rsplit(':').next()
                        == Some(paths::name(project.folder))
            };
            return Some(self.tokens.enclosing(index).any(names_it));
        }
        let for_it = under(&["allprojects"])
            || under(&["subprojects", "configure"]) == (self.audience == Audience::Below);
        if for_it && under(&["if", "else", "configure"]) {
            None
        } else {
            Some(for_it)
        }
    }

    fn plugin(&self, index: usize, rest: Range<usize>, project: &mut Project) {
        let list = &self.tokens.list;
        if !self.starts_with_apply(index) && self.headers(index).next() != Some("plugins") {
            return;
        }
        let after = |word: &str| rest.clone().find(|&at| list[at].is(word));
        let written = || {
            let name = list[rest.clone()]
                .iter()
                .find(|token| matches!(token.kind, Kind::String | Kind::Name))?;
            let version = after("version").and_then(|at| {
                self.value(
                    at + 1..after("apply").unwrap_or(rest.end).max(at + 1),
                    project,
                )
                .text()
            });
            Some((name.text.to_owned(), version))
        };
        let Some((id, version)) = self
            .in_catalog(rest.clone(), project)
            .pop()
            .or_else(written)
        else {
            return;
        };
        project
            .plugin_versions
            .extend(version.map(|version| (id.clone(), version)));
        if after("false").is_some()
            || self.applies(index, project) == Some(false)
            || project.jvm.plugin(&[&id]).is_some()
        {
            return;
        }
        match project.convention(&id) {
            Some(file) => project.pending.push((file, Audience::Own)),
            None => {
                project.jvm.is_complete &=
                    !id.contains('.') || PUBLIC_PLUGINS.iter().any(|own| id.starts_with(own))
            }
        }
        project.jvm.plugins.push(Plugin {
            name: id.into(),
            version: None,
            at: self.span(index).to(self.span(rest.end - 1)),
            settings: Node::default(),
        });
    }

    /// `sourceSets.main.resources.srcDirs = […]` and its variants.
    fn resource_folders(&self, index: usize, rest: Range<usize>, project: &mut Project) {
        let (path, applies) = (self.path(index), self.applies(index, project));
        if applies == Some(false) || !["main", "resources"].iter().all(|name| path.contains(name)) {
            return;
        }
        let list = &self.tokens.list;
        let mut folders: Vec<Text> = rest
            .filter(|&at| list[at].kind == Kind::String)
            .map(|at| self.interpolated(at, project))
            .collect();
        // With a variable in it, `-P` may choose another folder.
        let is_literal = !folders.is_empty()
            && self.tokens.statement(index).all(|at| {
                !list[at].text.contains('$')
                    && (!list[at].is("+") || self.tokens.matches(at + 1, &["="]))
            });
        if !is_literal {
            folders = vec![Text::new(UNKNOWN.to_string(), self.span(index))];
        }
        let is_certain = is_literal && applies.is_some();
        project.jvm.resources.extend(
            folders
                .into_iter()
                .map(|path| ResourceFolder { path, is_certain }),
        );
    }

    fn include(&self, rest: Range<usize>, project: &mut Project) {
        let path = rest
            .rev()
            .find(|&at| self.tokens.list[at].kind == Kind::String)
            .map(|at| self.interpolated(at, project));
        let path = path
            .as_ref()
            .map_or("", |path| path.trim_start_matches([UNKNOWN, '/']));
        match [project.folder, project.root]
            .iter()
            .find_map(|folder| project.store.find_in(folder, path))
        {
            Some(file) => project.pending.push((file, Audience::Own)),
            None => project.jvm.is_complete = false,
        }
    }
}
