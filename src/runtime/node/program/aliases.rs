//! The names that `tsconfig.json` gives to a project's own folders, such as `@/`.

use crate::scan::{JAVASCRIPT, Word, WordKind};
use crate::source::{Store, paths};

/// Reading all of these in every folder above a file stands in for following `extends`.
const CONFIG_FILES: [&str; 3] = ["tsconfig.json", "tsconfig.base.json", "jsconfig.json"];

/// One entry of `paths`. Either side may end in `*`.
struct Alias {
    pattern: String,
    /// An absolute path.
    target: String,
}

/// The aliases that hold in a package, innermost first.
pub(super) struct Aliases(Vec<Alias>);

impl Aliases {
    /// Reads the config files in a folder and in all above it.
    pub(super) fn around(store: &Store, folder: &str) -> Self {
        let mut aliases = Vec::new();
        for folder in paths::ancestors(folder) {
            for file in CONFIG_FILES
                .iter()
                .filter_map(|name| store.find_in(folder, name))
            {
                aliases.extend(read(store.text(file), folder));
            }
            // SvelteKit has this one in a config that its build writes.
            if store.find_in(folder, "svelte.config.js").is_some() {
                aliases.push(Alias {
                    pattern: "$lib/*".to_owned(),
                    target: paths::join(folder, "src/lib/*"),
                });
            }
        }
        Self(aliases)
    }

    /// The paths that an imported name may stand for.
    pub(super) fn expand(&self, module: &str) -> impl Iterator<Item = String> {
        self.0
            .iter()
            .filter_map(move |alias| match alias.pattern.strip_suffix('*') {
                Some(prefix) => Some(alias.target.replace('*', module.strip_prefix(prefix)?)),
                None => (alias.pattern == module).then(|| alias.target.clone()),
            })
    }
}

/// Reads `baseUrl` and `paths`. The file may have comments, so it is read as words and not as JSON.
fn read(text: &str, folder: &str) -> Vec<Alias> {
    let words: Vec<Word> = JAVASCRIPT.words(text).collect();
    let after = |key: &'static str| {
        words
            .iter()
            .skip_while(move |word| word.text != key)
            .skip(1)
    };

    let base_url = after("baseUrl")
        .next()
        .map(|word| paths::join(folder, word.text));
    let entries: Vec<&Word> = after("paths").take_while(|word| word.text != "}").collect();

    let mut aliases = Vec::new();
    for entry in entries.windows(3) {
        if let [pattern, open, target] = entry
            && open.text == "["
            && target.kind == WordKind::String
        {
            aliases.push(Alias {
                pattern: pattern.text.to_owned(),
                target: paths::join(base_url.as_deref().unwrap_or(folder), target.text),
            });
        }
    }
    aliases.extend(base_url.map(|base_url| Alias {
        pattern: "*".to_owned(),
        target: paths::join(&base_url, "*"),
    }));
    aliases
}
