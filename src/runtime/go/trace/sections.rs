//! Cuts a Go file at its declarations, so that each is parsed only if the walk gets to it.
//!
//! The walk mostly needs one function of a long file, and generated files have thousands.

use std::sync::{Arc, OnceLock};

use crate::scan::{GO, Tree, WordKind};
use crate::source::{Span, Store};

/// The sections of one file, in order. The first starts with the file.
struct Sections(Vec<Section>);

struct Section {
    start: usize,
    tree: OnceLock<Arc<Tree>>,
}

/// The tree of the declaration in which a line starts. It is parsed once in a run.
pub(super) fn tree_around(store: &Store, line: Span) -> Option<Arc<Tree>> {
    let text = store.text(line.file);
    let Sections(sections) = &*store.derived(line.file, Sections::of);

    let next = sections.partition_point(|section| section.start <= line.range().start);
    let section = sections.get(next.checked_sub(1)?)?;
    let end = sections.get(next).map_or(text.len(), |next| next.start);
    let source = text.get(section.start..end)?;

    let tree = section.tree.get_or_init(|| {
        tracing::debug!(
            "parsed {} at line {}",
            store.display(store.path(line.file)),
            store.line_of(line)
        );
        Arc::new(Tree::parse_section(line.file, section.start, source, &GO))
    });
    Some(Arc::clone(tree))
}

impl Sections {
    fn of(text: &str) -> Self {
        let sections = starts_in(text).into_iter().map(|start| Section {
            start,
            tree: OnceLock::new(),
        });
        Self(sections.collect())
    }
}

/// The start of a file, and that of each line which opens a declaration outside all brackets. A
/// file whose brackets do not pair up is not cut.
fn starts_in(text: &str) -> Vec<usize> {
    let mut starts = vec![0];
    let mut depth = 0_isize;
    for word in GO.words(text) {
        match (word.kind, word.text) {
            (WordKind::Open, _) => depth += 1,
            (WordKind::Close, _) => depth -= 1,
            (WordKind::Name, "func" | "type" | "var" | "const") if depth == 0 => {
                let before = text.get(..word.start).unwrap_or_default();
                // After `=`, a `func` is the value of the variable above it.
                if before.ends_with('\n') && !before.trim_end().ends_with(['=', ',']) {
                    starts.push(word.start);
                }
            }
            _ => {}
        }
    }
    if depth == 0 { starts } else { vec![0] }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_cut_only_between_declarations() {
        let parts = [
            "package a\n",
            "var b = `\nfunc c() {`\n/*\nfunc d() {}\n*/\n",
            "func e() {\nvar f int\n}\r\n",
            "var g =\nfunc() {}\n",
            "type h func()\n",
        ];
        let text = parts.concat();
        let expected: Vec<_> = parts.iter().filter_map(|part| text.find(part)).collect();

        assert_eq!(starts_in(&text), expected);
        assert_eq!(starts_in("package a\nfunc b() {}\nfunc c() {"), [0]);
    }

    #[test]
    fn a_section_has_the_offsets_of_its_file() {
        let text = "package a\nfunc b() {}\nfunc c() { d() }\n";
        let store = Store::of(&[("/a.go", text)]);
        let file = store.find("/a.go").unwrap();
        let start = text.find("func c").unwrap();

        let tree = tree_around(&store, Span::new(file, start..text.len())).unwrap();
        let functions: Vec<_> = tree.root().children().collect();

        assert_eq!(functions.len(), 1);
        assert_eq!(functions[0].text(), "func c() { d() }");
        assert_eq!(store.slice(functions[0].span()), "func c() { d() }");
    }
}
