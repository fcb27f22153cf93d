//! Questions that are too rare to ask of every file. Each searches the source when it is asked.

use super::Code;
use super::file::{File, class_name};
use crate::source::{FileId, Span, Store};
use crate::syntax::contains;
use crate::syntax::tokens::{Kind, Tokens};

/// A `@Bean` method.
pub struct Bean<'a> {
    pub class: &'a str,
    pub at: Span,
    /// Whether it may be absent, or not stand in for Boot's own.
    pub is_optional: bool,
}

/// Letters and digits, in lower case.
pub fn squashed(text: &str) -> String {
    text.chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|c| c.to_ascii_lowercase())
        .collect()
}

/// Whether `spring.factories` or a list of auto-configurations in a file's module names a class.
pub(super) fn is_listed_for_spring(store: &Store, file: FileId, class: &str) -> bool {
    let module = store
        .path(file)
        .rsplit_once("/src/main/")
        .map_or("", |(module, _)| module);
    let mut lists = store.starting_with(&format!("{module}/src/main/resources/META-INF/spring"));
    lists.any(|list| contains(store.text(list), class))
}

fn package(text: &str) -> Option<&str> {
    text.lines()
        .find_map(|line| line.strip_prefix("package ")?.split([';', ' ']).next())
}

impl Code {
    fn files_with<'a>(
        &'a self,
        store: &'a Store,
        has: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = File<'a>> {
        let files = self
            .files
            .iter()
            .filter(move |&&file| has(store.text(file)));
        files.map(move |&file| File::new(store, &self.files, file))
    }

    /// The beans that are made with a name in which one of these words occurs.
    pub fn beans<'a>(&'a self, store: &'a Store, words: &[&str]) -> Vec<Bean<'a>> {
        let has_word = |text: &str| words.iter().any(|word| contains(text, word));
        let mut beans = Vec::new();
        for file in self.files_with(store, |text| contains(text, "@Bean") && has_word(text)) {
            for method in file
                .methods
                .iter()
                .filter(|method| file.bean(method).is_some())
            {
                let tokens = &file.tokens.list[method.name - 1..method.body.end];
                if tokens
                    .iter()
                    .any(|token| token.kind == Kind::Name && has_word(token.text))
                {
                    let is_optional = file.is_optional(&method.head)
                        || file.mentions(&method.head, &["defaultCandidate", "autowireCandidate"])
                        || file
                            .class_around(method.name)
                            .is_some_and(|class| file.is_optional(&class.head));
                    let at = file.span(method.name..method.name + 1);
                    beans.push(Bean {
                        class: file.result(method),
                        at,
                        is_optional,
                    });
                }
            }
        }
        beans
    }

    /// Whether the app itself may read a config key: by its name, or by a prefix and a field.
    pub fn reads_key(&self, store: &Store, key: &str) -> bool {
        let key = squashed(key);
        let reads = |file: File| {
            let (list, body) = (&file.tokens.list, file.body());
            let strings = list
                .iter()
                .filter(|token| token.kind == Kind::String)
                .map(|token| squashed(token.text));
            let binds = file.mentions(
                &body,
                &["ConfigurationProperties", "ConditionalOnProperty", "Binder"],
            );
            // The fields of a `@Bean` are in another file.
            let has_field = |rest: &str| {
                let mut names = list[body.clone()].iter().map(|token| squashed(token.text));
                names.any(|name| name == "bean" || (name.len() > 2 && rest.starts_with(&name)))
            };
            let prefixes = strings
                .clone()
                .filter(|text| binds && text.len() > 2 && key.starts_with(text));
            strings.clone().any(|text| text.contains(&key))
                || prefixes
                    .max_by_key(String::len)
                    .is_some_and(|prefix| has_field(&key[prefix.len()..]))
        };
        let words = ["${", "Propert", "getenv", "Binder"];
        self.files_with(store, |text| words.iter().any(|word| contains(text, word)))
            .any(reads)
    }

    /// The packages in which an app looks for beans.
    pub(super) fn scanned_packages<'a>(store: &'a Store, files: &[FileId]) -> Vec<&'a str> {
        let scans = |text: &&str| {
            contains(text, "@SpringBootApplication") || contains(text, "@ComponentScan")
        };
        let packages = |text: &'a str| {
            let strings = Tokens::new(text)
                .list
                .into_iter()
                .filter(|token| token.kind == Kind::String);
            let named = strings
                .map(|token| token.text.trim_end_matches(['*', '.']))
                .filter(|name| !name.is_empty());
            named.chain([package(text).unwrap_or("")])
        };
        files
            .iter()
            .map(|&file| store.text(file))
            .filter(scans)
            .flat_map(packages)
            .collect()
    }

    /// Whether an app that scans these packages is sure to load a file of a library.
    pub(super) fn is_loaded(store: &Store, file: FileId, scanned: &[&str]) -> bool {
        let own = format!("{}.", package(store.text(file)).unwrap_or(""));
        scanned
            .iter()
            .any(|root| own == "." || own.starts_with(&format!("{root}.")))
            || is_listed_for_spring(store, file, class_name(store, file))
    }
}
