//! One source file: its classes and methods.

use std::ops::Range;

use crate::source::{FileId, Span, Store};
use crate::syntax::tokens::{Kind, Token, Tokens};

/// Tokens that are searched for the start of a declaration.
const HEAD_LIMIT: usize = 200;

pub(super) const KEYWORDS: [&str; 9] = [
    "if",
    "for",
    "while",
    "switch",
    "when",
    "catch",
    "synchronized",
    "try",
    "return",
];
const CLASS_KEYWORDS: [&str; 5] = ["class", "object", "interface", "enum", "record"];

pub(super) struct File<'a> {
    pub store: &'a Store,
    /// All source files of the module and of the modules that it depends on.
    pub siblings: &'a [FileId],
    pub id: FileId,
    pub is_kotlin: bool,
    pub tokens: Tokens<'a>,
    /// In the order written. None are found where brackets do not balance.
    pub methods: Vec<Method>,
}

pub(super) struct Method {
    pub name: usize,
    /// Its annotations and modifiers.
    pub head: Range<usize>,
    pub parameters: Range<usize>,
    pub body: Range<usize>,
}

pub(super) struct Class {
    pub name: usize,
    /// From its annotations to its supertypes.
    pub head: Range<usize>,
    pub body: Range<usize>,
}

fn ends_member(token: &Token) -> bool {
    token.is("{") || token.is(";")
}

/// The class that a file is named after.
pub(super) fn class_name(store: &Store, file: FileId) -> &str {
    store.name(file).split('.').next().unwrap_or("")
}

impl<'a> File<'a> {
    pub fn new(store: &'a Store, siblings: &'a [FileId], id: FileId) -> Self {
        let (tokens, is_kotlin) = (Tokens::new(store.text(id)), store.name(id).ends_with(".kt"));
        let mut file = Self {
            store,
            siblings,
            id,
            is_kotlin,
            tokens,
            methods: Vec::new(),
        };
        if file.tokens.unbalanced.is_none() {
            file.methods = (1..file.tokens.list.len())
                .filter_map(|name| file.method(name))
                .collect();
        }
        file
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

    /// Whether it holds `@Profile`, `@Conditional` or one of their kin.
    pub fn is_optional(&self, range: &Range<usize>) -> bool {
        self.tokens.list[range.clone()]
            .iter()
            .any(|token| token.is("Profile") || token.text.starts_with("Conditional"))
    }

    /// The tokens after the imports.
    pub fn body(&self) -> Range<usize> {
        let last_import = self
            .tokens
            .list
            .iter()
            .rposition(|token| token.is("import") && token.within.is_none());
        last_import.map_or(0, |import| self.tokens.statement(import).end)..self.tokens.list.len()
    }

    /// What precedes a token in its declaration.
    pub fn head(&self, end: usize) -> Range<usize> {
        let list = &self.tokens.list;
        let before = self
            .tokens
            .before(end)
            .take(HEAD_LIMIT)
            .take_while(|&at| !ends_member(&list[at]));
        if !self.is_kotlin {
            return before.last().unwrap_or(end)..end;
        }
        // Nothing need end a member in Kotlin, so an earlier line counts only if it is all annotations.
        let (mut start, mut is_own_line) = (end, !list[end].starts_line);
        for at in before {
            let is_first = list[at].starts_line || at == 0 || ends_member(&list[at - 1]);
            if is_own_line || (is_first && list[at].is("@")) {
                start = at;
            } else if is_first
                || ["fun", "val", "var", "class", "="]
                    .iter()
                    .any(|word| list[at].is(word))
            {
                break;
            }
            is_own_line &= !is_first;
        }
        start..end
    }

    fn method(&self, name: usize) -> Option<Method> {
        let list = &self.tokens.list;
        let (open, before) = (
            list.get(name + 1).filter(|open| open.is("("))?,
            &list[name - 1],
        );
        let is_declared = match before.kind {
            Kind::Name if self.is_kotlin => before.is("fun"),
            Kind::Name => !before.is("new"),
            _ => (before.is(">") && !self.is_arrow(name.saturating_sub(2))) || before.is("]"),
        };
        if !is_declared || list[name].kind != Kind::Name || KEYWORDS.contains(&list[name].text) {
            return None;
        }
        // `throws` or a Kotlin return type may stand before the body.
        let start = (open.partner + 1..list.len().min(open.partner + 16))
            .find(|&at| list[at].kind != Kind::Name && !".,:<>?".contains(list[at].text))?;
        let body = match list[start].text {
            "{" => self.tokens.inside(start),
            "=" if self.is_kotlin => self.tokens.statement(start + 1),
            _ => return None,
        };
        Some(Method {
            name,
            head: self.head(name),
            parameters: self.tokens.inside(name + 1),
            body,
        })
    }

    pub fn is_arrow(&self, index: usize) -> bool {
        self.tokens.matches(index, &["-", ">"])
    }

    pub fn name(&self, method: &Method) -> &'a str {
        self.tokens.list[method.name].text
    }

    /// The methods that are declared among these tokens.
    pub fn methods_in(&self, range: &Range<usize>) -> &[Method] {
        let first_from = |index: usize| self.methods.partition_point(|method| method.name < index);
        &self.methods[first_from(range.start)..first_from(range.end)]
    }

    pub fn method_around(&self, index: usize) -> Option<&Method> {
        self.methods_in(&(0..index))
            .iter()
            .rev()
            .take(HEAD_LIMIT)
            .find(|method| index < method.body.end)
    }

    /// Where the name of each parameter is.
    pub fn parameters(&self, method: &Method) -> Vec<usize> {
        let (list, mut generics) = (&self.tokens.list, 0);
        let is_name = |&at: &usize| {
            generics += i32::from(list[at].is("<")) - i32::from(list[at].is(">"));
            let is_last =
                || generics == 0 && (list[at + 1].is(",") || at + 1 == method.parameters.end);
            list[at].within == Some(method.name + 1)
                && if self.is_kotlin {
                    list[at + 1].is(":")
                } else {
                    is_last()
                }
        };
        method.parameters.clone().filter(is_name).collect()
    }

    /// The type that a method returns. Where Kotlin infers it, the first name of the body.
    pub fn result(&self, method: &Method) -> &'a str {
        let after = method.parameters.end + 2;
        self.tokens
            .list
            .get(if self.is_kotlin {
                after
            } else {
                method.name - 1
            })
            .map_or("", |own| own.text)
    }

    /// The type that a variable is declared with.
    pub fn type_of(&self, variable: &str) -> Option<&'a str> {
        let list = &self.tokens.list;
        let declared = |at: usize| {
            let type_ = match at.checked_sub(1)? {
                _ if self.is_kotlin => {
                    Some(at + 2).filter(|_| self.tokens.matches(at + 1, &[":"]))?
                }
                last if list[last].is(">") => {
                    let mut depth = 0;
                    (1..at).rev().take(HEAD_LIMIT).find(|&mark| {
                        depth += i32::from(list[mark].is(">")) - i32::from(list[mark].is("<"));
                        depth == 0
                    })? - 1
                }
                last => last,
            };
            list.get(type_).filter(|token| {
                token.kind == Kind::Name && token.text.starts_with(char::is_uppercase)
            })
        };
        self.tokens
            .find(variable)
            .find_map(declared)
            .map(|token| token.text)
    }

    /// The named class whose body this brace opens.
    fn class(&self, open: usize) -> Option<Class> {
        let list = &self.tokens.list;
        let keyword = self
            .tokens
            .before(open)
            .take(HEAD_LIMIT)
            .take_while(|&at| !ends_member(&list[at]) && !list[at].is("fun"))
            .find(|&at| {
                CLASS_KEYWORDS.iter().any(|word| list[at].is(word))
                    && list[at + 1].kind == Kind::Name
            })?;
        Some(Class {
            name: keyword + 1,
            head: self.head(keyword).start..open,
            body: self.tokens.inside(open),
        })
    }

    pub fn class_around(&self, index: usize) -> Option<Class> {
        self.tokens
            .enclosing(index)
            .filter(|&open| self.tokens.list[open].is("{"))
            .find_map(|open| self.class(open))
    }

    /// The body of a class that is declared in this file.
    pub fn class_named(&self, name: &str) -> Option<Range<usize>> {
        let list = &self.tokens.list;
        let at = self
            .tokens
            .find(name)
            .find(|&at| at > 0 && CLASS_KEYWORDS.contains(&list[at - 1].text))?;
        let open = (at..list.len())
            .find(|&open| list[open].is("{") && list[open].within == list[at].within)?;
        self.class(open)
            .filter(|class| class.name == at)
            .map(|class| class.body)
    }

    /// Whether the class of a method, named or not, has one of these supertypes.
    pub fn implements(&self, method: &Method, types: &[&str]) -> bool {
        self.tokens.list[method.name].within.is_some_and(|open| {
            self.mentions(
                &self
                    .class(open)
                    .map_or_else(|| self.head(open), |class| class.head),
                types,
            )
        })
    }

    /// The tokens of an annotation's attribute, given where the annotation's name is.
    pub fn attribute(&self, annotation: usize, names: &[&str]) -> Option<Range<usize>> {
        let all = self
            .tokens
            .matches(annotation + 1, &["("])
            .then(|| self.tokens.arguments(annotation + 1))?;
        all.into_iter()
            .find_map(|own| match self.tokens.matches(own.start + 1, &["="]) {
                true => names
                    .contains(&self.tokens.list[own.start].text)
                    .then_some(own.start + 2..own.end),
                false => names.contains(&"value").then_some(own),
            })
    }

    /// The first string of such an attribute.
    pub fn text_of(&self, annotation: usize, names: &[&str]) -> Option<&'a str> {
        let value = &self.tokens.list[self.attribute(annotation, names)?];
        value
            .iter()
            .find(|token| token.kind == Kind::String)
            .map(|token| token.text)
    }

    /// Where a method's `@Bean` is.
    pub fn bean(&self, method: &Method) -> Option<usize> {
        method
            .head
            .clone()
            .find(|&at| self.tokens.list[at].is("Bean"))
    }

    /// Where the annotation is that makes a class a bean.
    pub fn stereotype(&self, class: &Class) -> Option<usize> {
        const ENDINGS: [&str; 10] = [
            "Component",
            "Service",
            "Repository",
            "Controller",
            "Advice",
            "Configuration",
            "Application",
            "Named",
            "Singleton",
            "Scoped",
        ];
        let list = &self.tokens.list;
        (class.head.start..class.name).find(|&at| {
            list[at].within == list[class.name].within
                && ENDINGS.iter().any(|end| list[at].text.ends_with(end))
        })
    }
}
