//! Finds the source of built output whose place a project's config sets: that of TypeScript, Nx or Angular.

use super::source_file::module_at;
use crate::build::npm::Package;
use crate::scan::JAVASCRIPT;
use crate::source::{FileId, Store, only_one, paths};

/// The config files of the compiler. One for the build comes before the general one.
const COMPILER_CONFIGS: [&str; 5] = [
    "tsconfig.build.json",
    "tsconfig.prod.json",
    "tsconfig.server.json",
    "tsconfig.json",
    "tsconfig.base.json",
];

/// The source of the output at a path of the checkout.
pub(crate) fn source_by_layout(store: &Store, path: &str) -> Option<FileId> {
    let root = store.folder(Package::files_around(store, path).next()?);
    if let Some(server) = by_angular_config(store, root, path) {
        return Some(server);
    }

    let mut configs = COMPILER_CONFIGS
        .iter()
        .filter_map(|name| store.find_in(root, name));
    configs
        .find_map(|config| by_compiler_config(store, config, path))
        .or_else(|| by_nx_project(store, root, path))
}

/// Maps a path below a config's `outDir` to the same path below its `rootDir`.
fn by_compiler_config(store: &Store, config: FileId, path: &str) -> Option<FileId> {
    let root = store.folder(config);
    // The file may have comments, so it is read as words and not as JSON.
    let folder = |key: &str| {
        let mut words = JAVASCRIPT.words(store.text(config));
        words.find(|word| word.text == key)?;
        Some(paths::join(root, words.next()?.text))
    };

    let inside = paths::below(path, &folder("outDir")?)?;
    let sources = match folder("rootDir") {
        Some(stated) => vec![stated],
        None => vec![paths::join(root, "src"), root.to_owned()],
    };
    sources
        .iter()
        .find_map(|source| module_at(store, &paths::join(source, inside)))
}

/// Maps `dist/apps/api`, or the `main.js` in it, to `apps/api/src/main.ts`. An image often leaves out
/// the `dist`.
fn by_nx_project(store: &Store, root: &str, path: &str) -> Option<FileId> {
    let inside = paths::below(path, root)?;
    let inside = inside.strip_prefix("dist/").unwrap_or(inside);
    let project = inside.trim_end_matches(".js").trim_end_matches("/main");

    let output = format!("dist/{project}");
    let project = paths::join(root, project);
    let own_config = store.find_in(&project, "project.json");
    if own_config.is_none() && store.find_in(root, "nx.json").is_none() {
        return None;
    }

    // A project beside it may build into that folder, as an API does that also serves the pages.
    let beside = paths::join(&project, "..");
    let configs = store
        .under(&beside)
        .filter(|&file| store.name(file) == "project.json");
    if let Some(main) = only_one(configs.filter_map(|config| nx_main(store.text(config), &output)))
    {
        return store.find(&paths::join(root, &main));
    }

    own_config?;
    module_at(store, &format!("{project}/src/main.js"))
}

/// The entry file that an Nx project builds into a folder, if it builds into that one.
fn nx_main(config: &str, output: &str) -> Option<String> {
    let config: serde_json::Value = serde_json::from_str(config).ok()?;
    let options = config.pointer("/targets/build/options")?;
    if options.get("outputPath")? != output {
        return None;
    }
    Some(options.get("main")?.as_str()?.to_owned())
}

/// Maps the server that Angular builds for rendering to the `ssr.entry` of its only project. Before
/// Angular 17 that was a `main.js`, from a `server.ts` at the top.
fn by_angular_config(store: &Store, root: &str, path: &str) -> Option<FileId> {
    let config = store.find_in(root, "angular.json")?;
    if path.ends_with("/server/main.js") {
        return store.find_in(root, "server.ts");
    }
    path.strip_suffix("/server/server.mjs")?;

    let words: Vec<&str> = (JAVASCRIPT.words(store.text(config)))
        .map(|word| word.text)
        .collect();
    let mut entries: Vec<&str> = (words.windows(4))
        .filter_map(|words| match words {
            ["ssr", "{", "entry", entry] => Some(*entry),
            _ => None,
        })
        .collect();
    entries.dedup();
    store.find(&paths::join(root, only_one(entries)?))
}
