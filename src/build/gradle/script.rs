//! One Gradle script: its variables, plugins, dependencies and image settings.

use std::ops::Range;

use super::Project;
use crate::build::{Dependency, Jvm, Plugin};
use crate::source::{FileId, Span, Store, Text, UNKNOWN, paths};
use crate::syntax::tokens::{Kind, Tokens};
use crate::syntax::yaml::{Node, Value};

const RUNTIME_CONFIGURATIONS: [&str; 6] =
    ["implementation", "api", "compile", "runtime", "runtimeOnly", "providedRuntime"];

/// The artifact that brings a plugin onto the build's classpath, and the block that configures it.
const PLUGINS: [(&str, &str, &str); 2] = [
    (Jvm::BOOT_PLUGINS[1], "spring-boot-gradle-plugin", "bootBuildImage"),
    (Jvm::JIB_PLUGINS[1], "jib-gradle-plugin", "jib"),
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
    tokens: Tokens<'a>,
}

impl<'a> Script<'a> {
    pub fn new(store: &'a Store, file: FileId, audience: Audience) -> Self {
        Self { file, audience, tokens: Tokens::new(store.text(file)) }
    }

    pub fn apply(&self, project: &mut Project) {
        for (index, token) in
            self.tokens.list.iter().enumerate().filter(|(_, token)| token.kind != Kind::Mark)
        {
            let rest = || index + 1..self.tokens.statement(index).end;
            match token.text {
                "id" | "alias" | "plugin"
                    if !self.tokens.matches(index + 1, &["="]) || token.is("plugin") =>
                {
                    self.plugin(index, rest(), project)
                }
                "from" if self.starts_with_apply(index) && self.applies(index, project) == Some(true) => {
                    self.include(rest(), project)
                }
                "classpath" | "mavenBom" => self.dependencies(index, rest(), project),
                name if RUNTIME_CONFIGURATIONS.contains(&name)
                    && self.headers(index).any(|header| header == "dependencies") =>
                {
                    self.dependencies(index, rest(), project);
                }
                name if let Some((id, ..)) =
                    PLUGINS.iter().find(|plugin| plugin.2.eq_ignore_ascii_case(name)) =>
                {
                    self.image_settings(index, id, project);
                }
                _ => self.variable(index, project),
            }
        }
    }

    fn span(&self, index: usize) -> Span {
        Span::new(self.file, self.tokens.list[index].range.clone())
    }

    fn starts_with_apply(&self, index: usize) -> bool {
        (1..=2).any(|back| index >= back && self.tokens.list[index - back].is("apply"))
    }

    /// The name before each block around a token.
    fn headers(&self, index: usize) -> impl Iterator<Item = &str> {
        self.tokens.enclosing(index).filter(|&open| open > 0 && self.tokens.list[open].is("{")).map(|open| {
            let before = self.tokens.list[open - 1].partner;
            if self.tokens.list[before].is("(") {
                self.tokens.list[before.saturating_sub(1)].text
            } else {
                self.tokens.list[before].text
            }
        })
    }

    /// Whether a declaration is for this project. `None` if that depends on something.
    fn applies(&self, index: usize, project: &Project) -> Option<bool> {
        let under = |names: &[&str]| self.headers(index).any(|header| names.contains(&header));
        if self.audience == Audience::Nobody || under(&["buildscript", "pluginManagement", "constraints"]) {
            return Some(false);
        }
        if under(&["project"]) {
            let names_it = |open: usize| {
                open >= 2
                    && self.tokens.list[open - 2].text.rsplit(':').next() == Some(paths::name(project.folder))
            };
            return Some(self.tokens.enclosing(index).any(names_it));
        }
        let for_it = under(&["allprojects"])
            || under(&["subprojects", "configure"]) == (self.audience == Audience::Below);
        if for_it && under(&["if", "else", "configure"]) { None } else { Some(for_it) }
    }

    /// `x = "1"`, `set("x", "1")` and `extra["x"] = "1"`.
    fn variable(&self, index: usize, project: &mut Project) {
        let (tokens, name) = (&self.tokens, self.tokens.list[index].text);
        let start = match () {
            () if tokens.matches(index + 1, &["="]) => index + 2,
            () if tokens.matches(index + 1, &["]", "="]) => index + 3,
            () if index >= 2 && tokens.matches(index - 2, &["set", "("]) => index + 2,
            () => return,
        };
        let is_setting = self.headers(index).any(|header| {
            !matches!(header, "ext" | "buildscript" | "allprojects" | "subprojects" | "pluginManagement")
        });
        let Some(value) = self
            .value(tokens.statement(start), project)
            .text()
            .filter(|value| value.is_known() && !is_setting)
        else {
            return;
        };
        if name != "name" {
            project.jvm.properties.insert(name.into(), value);
        } else if index >= 2 && tokens.matches(index - 2, &["rootProject"]) && project.root == project.folder
        {
            project.name(&value);
        }
    }

    fn lookup(name: &str, project: &Project) -> Option<Text> {
        let name = name.trim_end_matches(".get()").trim_end_matches(".get");
        let from_catalog =
            name.strip_prefix("libs.versions.").and_then(|alias| project.catalog.version(alias));
        let last = name.trim_end_matches([')', ']', '"', '\'']).rsplit(['.', '"', '\'']).next()?;
        let is_ours = !name.contains("getenv")
            && (last != "name" || matches!(name, "name" | "project.name") || project.root == project.folder);
        from_catalog.or_else(|| project.jvm.properties.get(last).filter(|_| is_ours).cloned())
    }

    fn interpolated(&self, index: usize, project: &Project) -> Text {
        let (mut filled, mut rest) = (Text::new("", self.span(index)), self.tokens.list[index].text);
        while let Some((before, after)) = rest.split_once('$') {
            let bare = || {
                after.split_at(
                    after.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').unwrap_or(after.len()),
                )
            };
            let (name, after) =
                after.strip_prefix('{').and_then(|inner| inner.split_once('}')).unwrap_or_else(bare);
            let value = Self::lookup(name, project).filter(|value| value.len() < 500);
            filled
                .value
                .extend([before, value.as_ref().map_or(UNKNOWN.encode_utf8(&mut [0; 4]), Text::as_str)]);
            filled.span = value.filter(|_| after.is_empty()).map_or(filled.span, |value| value.span);
            rest = after;
        }
        filled.value.push_str(rest);
        filled
    }

    /// A string, a list or a map. What cannot be worked out is `UNKNOWN`.
    fn value(&self, range: Range<usize>, project: &Project) -> Node {
        let list = &self.tokens.list;
        let Some(first) = list.get(range.start).filter(|_| !range.is_empty()) else { return Node::default() };
        let open =
            range.start + usize::from(["listOf", "mapOf", "mutableListOf", "file"].contains(&first.text));
        if list.get(open).is_some_and(|token| token.is("[") || token.is("(")) {
            let mut node = Node { span: self.span(open), value: Value::Null };
            for item in self.tokens.arguments(open) {
                if item.len() > 2 && [":", "to"].iter().any(|mark| list[item.start + 1].is(mark)) {
                    *node.slot(list[item.start].text, self.span(item.start)) =
                        self.value(item.start + 2..item.end, project);
                } else {
                    node.items_mut().push(self.value(item, project));
                }
            }
            return if open == range.start && first.is("(") && node.items().len() == 1 {
                node.items()[0].clone()
            } else {
                node
            };
        }
        let (mut text, mut start) = (Text::new("", self.span(range.start)), range.start);
        for end in range
            .clone()
            .filter(|&index| list[index].is("+") && list[index].within == first.within)
            .chain([range.end])
        {
            let term = match &list[start..end] {
                [only] if only.kind == Kind::String => Some(self.interpolated(start, project)),
                path => Self::lookup(
                    &path
                        .iter()
                        .map(|token| {
                            if token.kind == Kind::String {
                                format!("'{}'", token.text)
                            } else {
                                token.text.into()
                            }
                        })
                        .collect::<String>(),
                    project,
                ),
            };
            text.span =
                term.as_ref().filter(|_| end - start == range.len()).map_or(text.span, |term| term.span);
            text.value.push_str(term.as_ref().map_or(UNKNOWN.encode_utf8(&mut [0; 4]), Text::as_str));
            start = (end + 1).min(range.end);
        }
        Node::string(&text)
    }

    /// What a `libs.` accessor in these tokens names.
    fn in_catalog(&self, range: Range<usize>, project: &Project) -> Vec<(String, Option<Text>)> {
        let path = self.tokens.list[range].iter().skip_while(|token| !token.is("libs")).skip(2);
        let path: String = path
            .take_while(|token| token.kind == Kind::Name || token.is("."))
            .take_while(|token| !token.is("apply"))
            .map(|token| token.text)
            .collect();
        project.catalog.resolve(path.trim_end_matches(".get"))
    }

    fn plugin(&self, index: usize, rest: Range<usize>, project: &mut Project) {
        let list = &self.tokens.list;
        if !self.starts_with_apply(index) && self.headers(index).next() != Some("plugins") {
            return;
        }
        let after = |word: &str| rest.clone().find(|&at| list[at].is(word));
        let written = || {
            let name =
                list[rest.clone()].iter().find(|token| matches!(token.kind, Kind::String | Kind::Name))?;
            let version = after("version").and_then(|at| {
                self.value(at + 1..after("apply").unwrap_or(rest.end).max(at + 1), project).text()
            });
            Some((name.text.to_owned(), version))
        };
        let Some((id, version)) = self.in_catalog(rest.clone(), project).pop().or_else(written) else {
            return;
        };
        project.plugin_versions.extend(version.map(|version| (id.clone(), version)));
        if after("false").is_some()
            || self.applies(index, project) == Some(false)
            || project.jvm.plugin(&[&id]).is_some()
        {
            return;
        }
        project.pending.extend(project.convention(&id).map(|file| (file, Audience::Own)));
        project.jvm.plugins.push(Plugin {
            name: id.into(),
            version: None,
            at: self.span(index).to(self.span(rest.end - 1)),
            settings: Node::default(),
        });
    }

    fn include(&self, rest: Range<usize>, project: &mut Project) {
        let path = rest
            .rev()
            .find(|&at| self.tokens.list[at].kind == Kind::String)
            .map(|at| self.interpolated(at, project));
        let path = path.as_ref().map_or("", |path| path.trim_start_matches([UNKNOWN, '/']));
        match [project.folder, project.root].iter().find_map(|folder| project.store.find_in(folder, path)) {
            Some(file) => project.pending.push((file, Audience::Own)),
            None => project.jvm.is_complete = false,
        }
    }

    fn dependencies(&self, index: usize, rest: Range<usize>, project: &mut Project) {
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

    /// `jib { … }`, `jib.to.image = …` and `tasks.named("bootBuildImage") { … }`.
    fn image_settings(&self, index: usize, id: &str, project: &mut Project) {
        let list = &self.tokens.list;
        let Some(position) = project
            .jvm
            .plugins
            .iter()
            .position(|plugin| plugin.name == id)
            .filter(|_| self.applies(index, project) != Some(false))
        else {
            return;
        };
        let mut settings = project.jvm.plugins[position].settings.clone();
        let next =
            (index + 1..list.len()).find(|&at| !list[at].is(")") && !list[at].is(">") && !list[at].is("("));
        match next {
            Some(open) if list[open].is("{") => self.block(open, &mut settings, project),
            Some(dot) if list[dot].is(".") => {
                self.setting(self.tokens.statement(dot + 1), &mut settings, project)
            }
            _ => {}
        }
        project.jvm.plugins[position].settings = settings;
    }

    fn block(&self, open: usize, into: &mut Node, project: &Project) {
        let Range { mut start, end } = self.tokens.inside(open);
        while start < end {
            let statement = self.tokens.statement(start);
            start = statement.end.max(start + 1);
            self.setting(statement, into, project);
        }
    }

    fn setting(&self, range: Range<usize>, into: &mut Node, project: &Project) {
        let Some([name, next, ..]) = self.tokens.list.get(range.clone()) else { return };
        if name.is("set") || name.is("configure") {
            return if next.is("{") {
                self.block(range.start + 1, into, project)
            } else {
                *into = self.value(range.start + 1..range.end, project)
            };
        }
        let slot = into.slot(name.text, self.span(range.start));
        match next.text {
            "." if range.len() < 200 => self.setting(range.start + 2..range.end, slot, project),
            "{" => self.block(range.start + 1, slot, project),
            _ => *slot = self.value(range.start + 1 + usize::from(next.is("="))..range.end, project),
        }
    }
}
