//! The version of Spring Boot that a Bazel workspace has locked. Its `BUILD` files are not read.

use super::jvm::{BOOT_GROUP, Dependency};
use crate::source::{FileId, FileKind, Span, Store, Text, paths};
use crate::syntax::contains;

/// The file in which `rules_jvm_external` locks one version of each library for all targets.
const LOCK_FILE: &str = "maven_install.json";
const BUILD_FILES: [&str; 2] = ["BUILD", "BUILD.bazel"];

/// How the lock file starts Boot's entry. The older format has the version right after that.
const OLDER_ENTRY: &str = "\"org.springframework.boot:spring-boot:";
const NEWER_ENTRY: &str = "\"org.springframework.boot:spring-boot\": {";

/// Whether any config file that is packaged anywhere may turn Boot's drain on or off.
struct SetsShutdown(bool);

/// Returns the Boot that the package in this folder is built with.
pub(super) fn locked_boot(store: &Store, folder: &str) -> Option<Dependency> {
    BUILD_FILES
        .iter()
        .find_map(|name| store.find_in(folder, name))?;
    let lock = paths::ancestors(folder).find_map(|above| store.find_in(above, LOCK_FILE))?;
    // The config of the package's libraries is not seen, and would beat the version's default.
    if store.index(sets_shutdown).0 {
        return None;
    }

    let version = boot_version(lock, store.text(lock))?;
    Some(Dependency {
        group: BOOT_GROUP.into(),
        artifact: "spring-boot".into(),
        at: version.span,
        version: Some(version),
        ..Dependency::default()
    })
}

fn boot_version(file: FileId, lock: &str) -> Option<Text> {
    let rest = match lock.split_once(NEWER_ENTRY) {
        Some((_, entry)) => entry.split_once("\"version\": \"")?.1,
        None => lock.split_once(OLDER_ENTRY)?.1,
    };
    let (version, _) = rest.split_once('"')?;
    let start = lock.len() - rest.len();
    Some(Text::new(
        version,
        Span::new(file, start..start + version.len()),
    ))
}

fn sets_shutdown(store: &Store) -> SetsShutdown {
    let is_config = |file: &FileId| {
        store.path(*file).contains("/src/main/resources/")
            && (store.is_yaml(*file)
                || store.kind(*file) == FileKind::AppConfig
                || store.name(*file).ends_with(".properties"))
    };
    let mut texts = store
        .starting_with("/")
        .filter(is_config)
        .map(|file| store.text(file));
    SetsShutdown(
        texts.any(|text| contains(text, "server.shutdown") || contains(text, " shutdown:")),
    )
}
