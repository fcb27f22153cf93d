//! What the words of one file show: its imports, and whether it is worth parsing.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::runtime::source_code::matcher_of;
use crate::scan::{JAVASCRIPT, Language, TYPESCRIPT, Word, WordKind};
use crate::source::{FileId, Span, Store, Text};

pub(crate) const APOLLO_DRAIN_PLUGIN: &str = "ApolloServerPluginDrainHttpServer";

/// The function that makes a server for Apollo Server, and adds that plugin.
pub(crate) const APOLLO_STANDALONE: &str = "startStandaloneServer";

/// The words of the other ways to have Apollo Server drain.
pub(crate) const OTHER_APOLLO_DRAINS: [&str; 2] = ["drainServer", "fastifyApolloDrainPlugin"];

/// The words of code that sets a handler, or has a library set one.
const SIGNAL_WORDS: [&str; 12] = [
    "SIGTERM",
    "SIGINT",
    "SIGQUIT",
    "enableShutdownHooks",
    "@godaddy/terminus",
    "close-with-grace",
    "http-graceful-shutdown",
    "hapi-pulse",
    "fastify-graceful-shutdown",
    "ApolloServer",
    APOLLO_STANDALONE,
    APOLLO_DRAIN_PLUGIN,
];

/// The words of code that NestJS runs before it closes its port.
const LIFECYCLE_WORDS: [&str; 3] = [
    "onModuleDestroy",
    "beforeApplicationShutdown",
    "gracefulShutdownTimeoutMs",
];

/// The words of code that starts a server. hapi's `start` is too common a name to look for.
const SERVER_WORDS: [&str; 7] = [
    "Bun",
    "bun",
    "listen",
    "bindAsync",
    "NestFactory",
    "@hapi/hapi",
    "@hono/node-server",
];

/// The words that start an import, or the setting of a handler for any signal.
const LEADING_WORDS: [&str; 4] = ["from", "import", "require", "process"];

/// How many words an import or a topic may take after its first.
const TRAILING_WORD_COUNT: usize = 3;

/// Finds every place where an import or a topic may start.
static STARTS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let tables: [&[&str]; 5] = [
        &LEADING_WORDS,
        &SIGNAL_WORDS,
        &OTHER_APOLLO_DRAINS,
        &LIFECYCLE_WORDS,
        &SERVER_WORDS,
    ];
    matcher_of(&tables.concat())
});

/// Something that a file may deal with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Topic {
    Signals,
    Lifecycle,
    Server,
}

/// What the words of one file show, without a parse.
#[derive(Default)]
pub(super) struct Outline {
    /// The modules that it loads, as they are written.
    pub imports: Vec<Text>,
    /// The first import whose module is worked out at run time.
    pub computed_import: Option<Span>,
    /// The first word that suggests a handler.
    pub signal_word: Option<Span>,
    pub topics: Vec<Topic>,
}

/// The grammar for a file. Only `.ts` and the like are read without JSX.
pub(crate) fn language_of(store: &Store, file: FileId) -> &'static Language {
    if store.name(file).ends_with("ts") {
        &TYPESCRIPT
    } else {
        &JAVASCRIPT
    }
}

impl Outline {
    /// Reads the words of a file.
    pub(super) fn of(store: &Store, file: FileId) -> Self {
        let source = store.text(file);
        let starts: Vec<usize> = STARTS.find_iter(source).map(|at| at.start()).collect();
        let Some(&last_start) = starts.last() else {
            return Self::default();
        };
        let words = words_through(language_of(store, file), source, last_start);
        let span = |word: &Word| Span::new(file, word.range());

        let mut outline = Self::default();
        let mut imports_only_types = false;
        let mut rest = words.as_slice();
        while let [word, following @ ..] = rest {
            if is_name(word, &["import", "export"]) {
                imports_only_types = following.first().is_some_and(|next| next.text == "type");
            }
            match import_at(source, rest) {
                Some(Import::Of(_)) if imports_only_types && word.text == "from" => {}
                Some(Import::Of(module)) => {
                    outline.imports.push(Text::new(module.text, span(module)))
                }
                Some(Import::Computed) => {
                    outline.computed_import.get_or_insert(span(word));
                }
                None => {}
            }

            if starts.binary_search(&word.start).is_ok()
                && let Some(topic) = topic_at(rest)
            {
                outline.add_topic(topic, span(word));
            }
            rest = following;
        }
        outline
    }

    /// Notes that the word at `at` has a topic.
    fn add_topic(&mut self, topic: Topic, at: Span) {
        if self.topics.contains(&topic) {
            return;
        }
        self.topics.push(topic);
        if topic == Topic::Signals {
            self.signal_word = Some(at);
        }
    }
}

/// The words of a file up to an offset, and the few that follow. A search is many times faster than
/// the lexer, and in most files it finds nothing below the imports.
fn words_through<'a>(language: &Language, source: &'a str, offset: usize) -> Vec<Word<'a>> {
    let mut all = language.words(source);
    let mut words = Vec::new();
    for word in all.by_ref() {
        words.push(word);
        if word.start >= offset {
            break;
        }
    }
    words.extend(all.take(TRAILING_WORD_COUNT));
    words
}

/// What an import statement, or a call of `require` or `import`, names.
enum Import<'w, 'a> {
    Of(&'w Word<'a>),
    Computed,
}

/// The import that some words start with, if they do.
fn import_at<'w, 'a>(source: &str, words: &'w [Word<'a>]) -> Option<Import<'w, 'a>> {
    match words {
        [keyword, module, ..] if is_name(keyword, &["from", "import"]) && is_string(module) => {
            // Punctuation is no word, so this is what tells `from "a"` from `from: "a"`.
            let between = source.get(keyword.range().end..module.start)?;
            let is_import = matches!(between.trim(), "'" | "\"");
            is_import.then_some(Import::Of(module))
        }
        [function, open, module, close, ..]
            if is_name(function, &["require", "import"]) && open.text == "(" =>
        {
            let is_plain = is_string(module) && !module.text.contains("${") && close.text == ")";
            Some(if is_plain {
                Import::Of(module)
            } else {
                Import::Computed
            })
        }
        _ => None,
    }
}

/// The topic of the first of some words, if it has one.
fn topic_at(words: &[Word]) -> Option<Topic> {
    // The name of the signal may come from another file, as in `process.on(signal, stop)`.
    if let [process, method, _, event, ..] = words
        && is_name(process, &["process"])
        && is_name(method, &["on", "once", "addListener"])
        && (!is_string(event) || event.text.starts_with("SIG"))
    {
        return Some(Topic::Signals);
    }

    let word = words.first()?.text;
    if SIGNAL_WORDS.contains(&word) || OTHER_APOLLO_DRAINS.contains(&word) {
        Some(Topic::Signals)
    } else if LIFECYCLE_WORDS.contains(&word) {
        Some(Topic::Lifecycle)
    } else if SERVER_WORDS.contains(&word) {
        Some(Topic::Server)
    } else {
        None
    }
}

fn is_name(word: &Word, names: &[&str]) -> bool {
    word.kind == WordKind::Name && names.contains(&word.text)
}

fn is_string(word: &Word) -> bool {
    word.kind == WordKind::String
}
