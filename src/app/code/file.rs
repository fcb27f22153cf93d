//! One source file: its methods, and what it declares.

use std::ops::Range;

use super::{Code, DEREGISTRATIONS, MARKS, Moment, OwnIndicator, Wait, WaitKind};
use crate::source::{Fact, FileId, Span, Store};
use crate::syntax::tokens::{Kind, Tokens};

/// Parts of type names that mean a client of something shared.
const STORE_CLIENTS: [(&str, &str); 9] = [
    ("Jdbc", "the database"),
    ("DataSource", "the database"),
    ("EntityManager", "the database"),
    ("Repository", "the database"),
    ("Mongo", "MongoDB"),
    ("Redis", "Redis"),
    ("Dynamo", "DynamoDB"),
    ("Kafka", "Kafka"),
    ("Rabbit", "RabbitMQ"),
];

const KEYWORDS: [&str; 9] =
    ["if", "for", "while", "switch", "when", "catch", "synchronized", "try", "return"];

pub(super) struct File<'a> {
    pub store: &'a Store,
    /// All source files of the module.
    pub siblings: &'a [FileId],
    pub id: FileId,
    pub tokens: Tokens<'a>,
}

pub(super) struct Method {
    pub name: usize,
    /// Its annotations and modifiers.
    pub head: Range<usize>,
    pub parameters: Range<usize>,
    pub body: Range<usize>,
}

impl<'a> File<'a> {
    pub fn new(store: &'a Store, siblings: &'a [FileId], id: FileId) -> Self {
        Self { store, siblings, id, tokens: Tokens::new(store.text(id)) }
    }

    /// The file of a class in the same module.
    pub fn sibling(&self, class: &str) -> Option<Self> {
        let id = self
            .siblings
            .iter()
            .find(|&&file| file != self.id && self.store.name(file).split('.').next() == Some(class))?;
        Some(Self::new(self.store, self.siblings, *id))
    }

    /// The source of what a receiver is declared as, or of the class that it names.
    pub fn class_of(&self, receiver: &str) -> Option<Self> {
        let list = &self.tokens.list;
        let is_type = |at: &usize| {
            list.get(*at)
                .is_some_and(|token| token.kind == Kind::Name && token.text.starts_with(char::is_uppercase))
        };
        let declared = |at: usize| {
            Some(if self.tokens.matches(at + 1, &[":"]) { at + 2 } else { at.checked_sub(1)? })
                .filter(is_type)
        };
        let class = self.tokens.find(receiver).find_map(declared).map_or(receiver, |at| list[at].text);
        let file = self.sibling(&format!("{class}Impl")).or_else(|| self.sibling(class))?;
        file.tokens.unbalanced.is_none().then_some(file)
    }

    pub fn span(&self, tokens: Range<usize>) -> Span {
        Span::new(
            self.id,
            self.tokens.list[tokens.start].range.start..self.tokens.list[tokens.end - 1].range.end,
        )
    }

    pub fn mentions(&self, range: &Range<usize>, names: &[&str]) -> bool {
        self.tokens.list[range.clone()]
            .iter()
            .any(|token| token.kind == Kind::Name && names.contains(&token.text))
    }

    /// The tokens after the imports.
    fn body(&self) -> Range<usize> {
        let last_import =
            self.tokens.list.iter().rposition(|token| token.is("import") && token.within.is_none());
        last_import.map_or(0, |import| self.tokens.statement(import).end)..self.tokens.list.len()
    }

    pub fn methods(&self) -> Vec<Method> {
        let list = &self.tokens.list;
        let method = |name: usize| {
            let is_declared = list[name].kind == Kind::Name
                && !KEYWORDS.contains(&list[name].text)
                && (list[name - 1].kind == Kind::Name || list[name - 1].is(">") || list[name - 1].is("]"));
            let close = list
                .get(name + 1)
                .filter(|open| {
                    open.is("(") && is_declared && !list[name - 1].is("new") && !list[name - 1].is("class")
                })?
                .partner;
            // `throws` or a Kotlin return type may stand before the body.
            let start = (close + 1..list.len().min(close + 16))
                .find(|&at| list[at].kind != Kind::Name && !".,:<>?".contains(list[at].text))?;
            let body = match list[start].text {
                "{" => self.tokens.inside(start),
                "=" if list[name - 1].is("fun") => self.tokens.statement(start + 1),
                _ => return None,
            };
            let ends_member = |at: &usize| {
                ["{", "}", ";"].iter().any(|mark| list[*at].is(mark))
                    && list[*at].within.is_none_or(|open| !list[open].is("("))
            };
            let head =
                (0..name).rev().take(200).find(ends_member).map_or(name.saturating_sub(200), |end| end + 1);
            Some(Method { name, head: head..name, parameters: self.tokens.inside(name + 1), body })
        };
        (1..list.len()).filter_map(method).collect()
    }

    pub fn scan(&self) -> Code {
        let (list, body) = (&self.tokens.list, self.body());
        let mut code = Code::default();
        let uses = |names: &[&str]| self.mentions(&body, names);
        if let Some(offset) = self.tokens.unbalanced {
            let at = Span::new(self.id, offset..offset + 1);
            let seconds = Fact::unknown("its source has unbalanced brackets", Some(at));
            let runs_at_shutdown = uses(&["PreDestroy", "ContextClosedEvent", "addShutdownHook"]);
            code.waits.extend(runs_at_shutdown.then_some(Wait {
                moment: Moment::CloseListener { checks_context: true },
                kind: WaitKind::Limited,
                is_unconditional: false,
                seconds,
                at,
            }));
            return code;
        }
        for index in body.clone().filter(|&index| list[index].kind == Kind::Name) {
            let name = list[index].text;
            code.marks.extend(
                MARKS
                    .iter()
                    .chain(&DEREGISTRATIONS)
                    .find(|mark| **mark == name)
                    .map(|mark| (*mark, self.span(index..index + 1))),
            );
            code.mentions_indicators |=
                name.contains("HealthIndicator") || name.contains("HealthContributor");
            if name.ends_with("AutoConfiguration")
                && self
                    .tokens
                    .enclosing(index)
                    .any(|open| self.mentions(&(open..index), &["exclude"]) && list[open].is("("))
            {
                code.excluded.push(name.into());
            }
        }
        let methods = self.methods();
        code.waits = self.shutdown_waits(&methods, &body);
        code.indicators.extend(self.indicator(&methods, &body));
        code
    }

    /// A class that implements a health indicator.
    fn indicator(&self, methods: &[Method], body: &Range<usize>) -> Option<OwnIndicator> {
        let list = &self.tokens.list;
        methods.iter().find(|method| matches!(list[method.name].text, "health" | "doHealthCheck"))?;
        let class = body.clone().find(|&at| list[at].is("class") && !list[at.saturating_sub(1)].is("."))?;
        let header = class + 2..(class + 2..list.len()).find(|&at| list[at].is("{"))?;
        list[header].iter().find(|token| token.text.ends_with("HealthIndicator"))?;
        let bean = body
            .clone()
            .take_while(|&at| at < class)
            .find(|&at| self.tokens.matches(at, &["Component", "("]))
            .map(|at| list[at + 2].text);
        let name = bean.unwrap_or(list[class + 1].text).trim_end_matches("HealthIndicator");
        let id = name.chars().take(1).flat_map(char::to_lowercase).chain(name.chars().skip(1)).collect();
        let client = |at: usize| {
            let is_type = list[at].kind == Kind::Name
                && list[at].text != list[class + 1].text
                && list[at].text.starts_with(char::is_uppercase);
            STORE_CLIENTS
                .iter()
                .find(|(part, _)| is_type && list[at].text.contains(part))
                .map(|(_, what)| (*what, self.span(at..at + 1)))
        };
        Some(OwnIndicator { id, store: (class + 2..body.end).find_map(client) })
    }
}
