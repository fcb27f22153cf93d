//! The source files that an app is built from. Each is parsed when first needed, and only once.

use std::sync::{Arc, OnceLock};

use crate::build::Module;
use crate::scan::{JAVA, KOTLIN, Language, Tree};
use crate::source::{FileId, FileKind, Store};

/// The files of one module. All apps that depend on the module share them, and so their trees.
pub(super) type ModuleFiles = Arc<[SourceFile]>;

/// A Java or Kotlin file.
pub(super) struct SourceFile {
    pub id: FileId,
    tree: OnceLock<Box<Tree>>,
}

/// Lists the source that a module ships, which leaves out its tests.
pub(super) fn list_files(store: &Store, module: &Module) -> ModuleFiles {
    store
        .under(&format!("{}/src/main", module.folder))
        .filter(|&id| store.kind(id) == FileKind::JvmSource)
        .map(SourceFile::new)
        .collect()
}

impl SourceFile {
    pub(super) fn new(id: FileId) -> Self {
        Self {
            id,
            tree: OnceLock::new(),
        }
    }

    pub(super) fn language(&self, store: &Store) -> &'static Language {
        if store.name(self.id).ends_with(".kt") {
            &KOTLIN
        } else {
            &JAVA
        }
    }

    /// The parsed file. Parsing is slow, so a caller first checks that the text can matter.
    pub(super) fn tree(&self, store: &Store) -> &Tree {
        self.tree.get_or_init(|| {
            let tree = Tree::parse(self.id, store.text(self.id), self.language(store));
            let extent = tree.first_gap().map_or("", |_| " in part");
            tracing::debug!("parsed {}{extent}", store.display(store.path(self.id)));
            Box::new(tree)
        })
    }

    #[cfg(test)]
    pub(super) fn is_parsed(&self) -> bool {
        self.tree.get().is_some()
    }
}

/// The source of a module, followed by that of the modules that it depends on.
#[derive(Clone, Copy)]
pub(super) struct Sources<'a> {
    pub store: &'a Store,
    pub modules: &'a [ModuleFiles],
}

impl<'a> Sources<'a> {
    /// The files of all the modules.
    pub(super) fn files(self) -> impl Iterator<Item = &'a SourceFile> {
        self.modules.iter().flat_map(|files| files.iter())
    }

    /// The files of the first module alone.
    pub(super) fn files_without_libraries(self) -> &'a [SourceFile] {
        self.modules.first().map_or(&[], |files| files)
    }

    /// The file that is named after a class.
    pub(super) fn file_of_class(self, class: &str) -> Option<&'a SourceFile> {
        self.files()
            .find(|file| class_name(self.store, file.id) == class)
    }
}

/// The class that a file is named after.
pub(super) fn class_name(store: &Store, file: FileId) -> &str {
    let name = store.name(file);
    name.split_once('.').map_or(name, |(class, _)| class)
}
