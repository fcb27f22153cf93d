//! What a JVM's command line and variables give its app.

use super::Evidence;
use crate::image::Program;
use crate::source::{Text, UNKNOWN};
use crate::syntax::words;
use crate::syntax::yaml::{Entry, Node};

const OPTIONS_WITH_VALUE: [&str; 9] = [
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--add-opens",
    "--add-exports",
    "--add-modules",
    "--add-reads",
];

#[derive(Default)]
pub struct CommandLine {
    /// Options for the JVM, lowest priority first.
    pub options: Vec<Text>,
    pub arguments: Vec<Text>,
    /// Whether we see the whole command, so that a variable which is not in it is not read.
    pub is_complete: bool,
}

impl CommandLine {
    pub fn read(evidence: &Evidence) -> Self {
        let variable = |name: &str| {
            evidence.environment().value(name).map(|value| words_of(evidence, value)).unwrap_or_default()
        };
        let argv = evidence.process().map_or(&[][..], |process| &process.argv[1..]);
        let (own, arguments, is_complete) = match evidence.process().map(|process| process.program()) {
            Some(Program::Jvm) => {
                let is_value =
                    |index: usize| index > 0 && OPTIONS_WITH_VALUE.contains(&argv[index - 1].as_str());
                let main = (0..argv.len())
                    .find(|&index| !argv[index].starts_with(['-', '@', UNKNOWN]) && !is_value(index));
                let (own, rest) = argv.split_at(main.unwrap_or(argv.len()));
                (own.to_vec(), rest.get(1..).unwrap_or(&[]).to_vec(), evidence.launch.unknown.is_none())
            }
            Some(Program::JvmScript) => (
                ["JAVA_OPTS", "JAVA_OPTS_APPEND", "CATALINA_OPTS"].map(variable).concat(),
                argv.to_vec(),
                false,
            ),
            // Whatever starts the JVM is likely to hand the pod's arguments on.
            _ => (
                Vec::new(),
                evidence.pod.map(|(_, _, container)| container.args.clone()).unwrap_or_default(),
                false,
            ),
        };
        let options =
            [variable("JAVA_TOOL_OPTIONS"), variable("JDK_JAVA_OPTIONS"), own, variable("_JAVA_OPTIONS")]
                .concat();
        Self { options, arguments, is_complete }
    }

    pub fn system_properties(&self) -> Vec<Entry> {
        let mut entries: Vec<Entry> = Vec::new();
        for entry in self.options.iter().filter_map(|option| assignment(option, "-D")) {
            entries.retain(|earlier| earlier.key.value != entry.key.value);
            entries.push(entry);
        }
        entries
    }
}

pub fn words_of(evidence: &Evidence, value: &Text) -> Vec<Text> {
    let locator = evidence.context.store.locator(value);
    words::unquoted(value).map(|(word, range)| Text::new(word, locator.span(range))).collect()
}

/// `-Dkey=value` or `--key=value`.
pub fn assignment(word: &Text, prefix: &str) -> Option<Entry> {
    let rest = word.strip_prefix(prefix)?;
    let (key, value) = rest.split_once('=').unwrap_or((rest, ""));
    Some(Entry { key: Text::new(key, word.span), value: Node::string(&Text::new(value, word.span)) })
}
