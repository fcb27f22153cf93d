//! Whether Spring is sure to load a class: by an annotation, a scan of its package or a list.

use crate::runtime::jvm::code::annotations::{
    annotations_mention, has_non_singleton_scope, stereotype,
};
use crate::runtime::jvm::code::sources::{Sources, class_name};
use crate::scan::{Kind, Node, WordKind};
use crate::source::{FileId, Store};
use crate::syntax::contains;

/// Whether a class is annotated as a bean that always exists, or something that always applies
/// names it.
pub(super) fn is_surely_a_bean(class: Node, sources: Sources) -> bool {
    if stereotype(class).is_some() {
        // Such a bean is made only once something asks for it.
        return !annotations_mention(class, &["Lazy"]) && !has_non_singleton_scope(class);
    }
    is_used_in_its_file(class)
        || is_named_in_another_file(class, sources)
        || is_listed_for_spring(sources.store, class.span().file, class.name())
}

/// Whether the file of a class names it outside the class, or instantiates it anywhere.
fn is_used_in_its_file(class: Node) -> bool {
    class
        .file()
        .all(Kind::Name)
        .filter(|name| name.text() == class.name())
        .any(|name| !class.contains(name) || name.named_node().is(Kind::New))
}

/// Whether another file that has no conditions names a class.
fn is_named_in_another_file(class: Node, sources: Sources) -> bool {
    sources
        .files()
        .filter(|file| file.id != class.span().file)
        .map(|file| sources.store.text(file.id))
        .filter(|text| contains(text, class.name()))
        .any(|text| !contains(text, "@Conditional") && !contains(text, "@Profile"))
}

/// Whether `spring.factories` or a list of auto-configurations in a file's module names a class.
fn is_listed_for_spring(store: &Store, file: FileId, class: &str) -> bool {
    let module = store
        .path(file)
        .rsplit_once("/src/main/")
        .map_or("", |(module, _)| module);
    store
        .starting_with(&format!("{module}/src/main/resources/META-INF/spring"))
        .any(|list| contains(store.text(list), class))
}

/// The packages in which an app looks for beans. Any string in a file that starts a scan is taken
/// to name one, since those that do not will match no class.
pub(crate) fn scanned_packages(sources: Sources<'_>) -> Vec<&str> {
    let mut packages = Vec::new();
    for file in sources.files_without_libraries() {
        let text = sources.store.text(file.id);
        if !contains(text, "@SpringBootApplication") && !contains(text, "@ComponentScan") {
            continue;
        }

        let words = file.language(sources.store).words(text);
        let named = words
            .filter(|word| word.kind == WordKind::String)
            .map(|string| string.text.trim_end_matches(['*', '.']))
            .filter(|name| !name.is_empty());
        packages.extend(named);
        packages.push(package_of(text));
    }
    packages
}

/// Whether an app that scans these packages is sure to load a file of a library.
pub(crate) fn is_loaded(store: &Store, file: FileId, scanned: &[&str]) -> bool {
    let package = package_of(store.text(file));
    // A file whose package is not found gives no ground to say that a scan misses it.
    let is_scanned = scanned
        .iter()
        .any(|root| package.is_empty() || is_within(package, root));
    is_scanned || is_listed_for_spring(store, file, class_name(store, file))
}

fn is_within(package: &str, root: &str) -> bool {
    package
        .strip_prefix(root)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// The package that a file declares, or the empty string.
fn package_of(text: &str) -> &str {
    text.lines()
        .find_map(|line| line.strip_prefix("package ")?.split([';', ' ']).next())
        .unwrap_or_default()
}
