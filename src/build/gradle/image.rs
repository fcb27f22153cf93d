//! The settings of the plugins that build images.

use std::ops::Range;

use super::Project;
use super::script::Script;
use crate::syntax::yaml::Node;

impl Script<'_> {
    /// `jib { … }`, `jib.to.image = …` and `tasks.named("bootBuildImage") { … }`.
    pub(super) fn image_settings(&self, index: usize, id: &str, project: &mut Project) {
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
        let next = (index + 1..list.len())
            .find(|&at| !list[at].is(")") && !list[at].is(">") && !list[at].is("("));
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
        self.tokens
            .statements(open)
            .for_each(|statement| self.setting(statement, into, project));
    }

    fn setting(&self, range: Range<usize>, into: &mut Node, project: &Project) {
        let Some([name, next, ..]) = self.tokens.list.get(range.clone()) else {
            return;
        };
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
            _ => {
                *slot = self.value(
                    range.start + 1 + usize::from(next.is("="))..range.end,
                    project,
                )
            }
        }
    }
}
