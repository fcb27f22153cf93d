//! What a JVM's command line and variables give its app.

use crate::build::Module;
use crate::image::Program;
use crate::runtime::Evidence;
use crate::shell::Machine;
use crate::source::{Doubt, FileKind, Text, UNKNOWN, paths};
use crate::syntax::yaml::{Entry, Node};
use crate::syntax::{lines, range_of, words};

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

const SETTING_MARKS: [&str; 4] = ["spring.", "spring-boot.run.", "server.", "management."];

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
            evidence
                .environment()
                .value(name)
                .map(|value| words_of(evidence, value))
                .unwrap_or_default()
        };
        let argv = evidence
            .process()
            .map_or(&[][..], |process| &process.argv[1..]);
        let (own, arguments, is_complete) = match program(evidence) {
            Some(Program::Jvm) => {
                let argv = with_option_files(evidence, argv);
                let (own, rest) = argv.split_at(main_of(&argv).unwrap_or(argv.len()));
                (
                    own.to_vec(),
                    rest.get(1..).unwrap_or(&[]).to_vec(),
                    evidence.launch.unknown.is_none(),
                )
            }
            Some(Program::JvmScript) => (
                ["JAVA_OPTS", "JAVA_OPTS_APPEND", "CATALINA_OPTS"]
                    .map(variable)
                    .concat(),
                argv.to_vec(),
                false,
            ),
            // Whatever starts the JVM is likely to hand the pod's arguments on.
            _ => (
                Vec::new(),
                evidence
                    .pod
                    .map(|(_, _, container)| container.args.clone())
                    .unwrap_or_default(),
                false,
            ),
        };
        let options = [
            variable("JAVA_TOOL_OPTIONS"),
            with_option_files(evidence, &variable("JDK_JAVA_OPTIONS")),
            own,
            variable("_JAVA_OPTIONS"),
        ]
        .concat();
        Self {
            options,
            arguments,
            is_complete,
        }
    }

    pub fn unseen(&self, evidence: &Evidence) -> Option<Doubt> {
        let (environment, program) = (evidence.environment(), program(evidence));
        let option = self
            .options
            .iter()
            .find(|option| option.chars().eq([UNKNOWN]));
        let option = option.filter(|_| evidence.pod.is_some() && !environment.open);
        let for_build_tool = evidence
            .process()
            .filter(|_| program == Some(Program::BuildTool))
            .map(|process| &process.argv);
        let for_script = environment
            .value("JAVA_OPTS")
            .filter(|_| matches!(program, None | Some(Program::Unknown)));
        let mut offered = for_build_tool.into_iter().flatten().chain(for_script);
        let setting = offered.find(|text| SETTING_MARKS.iter().any(|mark| text.contains(mark)));
        let option =
            option.map(|option| Doubt::new("JVM options that are not in these files", option.span));
        option
            .or(setting
                .map(|text| Doubt::new("an option that the launcher may pass on", text.span)))
    }

    pub fn system_properties(&self) -> Vec<Entry> {
        let mut entries: Vec<Entry> = Vec::new();
        for entry in self
            .options
            .iter()
            .filter_map(|option| assignment(option, "-D"))
        {
            entries.retain(|earlier| earlier.key.value != entry.key.value);
            entries.push(entry);
        }
        entries
    }
}

/// The `bin/NAME` of a Gradle module is the start script that Gradle writes.
fn program(evidence: &Evidence) -> Option<Program> {
    let process = evidence.process()?;
    let is_gradle = |module: &Module| evidence.context.store.kind(module.file) == FileKind::Gradle;
    let is_generated = process.program() == Program::Unknown
        && paths::name(paths::parent(&process.argv[0])) == "bin"
        && evidence.module.is_some_and(is_gradle);
    Some(if is_generated {
        Program::JvmScript
    } else {
        process.program()
    })
}

/// Where the jar or the main class is.
fn main_of(argv: &[Text]) -> Option<usize> {
    (0..argv.len())
        .find(|&index| !argv[index].starts_with(['-', '@', UNKNOWN]) && !is_value(argv, index))
}

fn is_value(argv: &[Text], index: usize) -> bool {
    index > 0 && OPTIONS_WITH_VALUE.contains(&argv[index - 1].as_str())
}

/// Puts the words of each `@file` before the main class in its place, or an `UNKNOWN` if it is not here.
fn with_option_files(evidence: &Evidence, argv: &[Text]) -> Vec<Text> {
    let main = main_of(argv).unwrap_or(argv.len());
    let expand = |(index, word): (usize, &Text)| {
        let path = word
            .strip_prefix('@')
            .or_else(|| word.strip_prefix("-XX:VMOptionsFile="));
        // Jib's file holds only the main class.
        let Some(path) =
            path.filter(|path| index < main && !is_value(argv, index) && !path.contains("jib-"))
        else {
            return vec![word.clone()];
        };
        let Some(file) = evidence
            .files
            .read(&paths::join(evidence.directory(), path))
        else {
            return vec![Text::new(UNKNOWN.to_string(), word.span)];
        };
        let locator = evidence.context.store.locator(&file);
        let uncommented = lines(&file)
            .map(|(_, line)| line)
            .filter(|line| !line.trim_start().starts_with('#'));
        uncommented
            .flat_map(|line| words_of(evidence, &locator.text(&file, range_of(line, &file))))
            .collect()
    };
    argv.iter().enumerate().flat_map(expand).collect()
}

pub fn words_of(evidence: &Evidence, value: &Text) -> Vec<Text> {
    let locator = evidence.context.store.locator(value);
    words::unquoted(value)
        .map(|(word, range)| Text::new(word, locator.span(range)))
        .collect()
}

/// `-Dkey=value` or `--key=value`.
pub fn assignment(word: &Text, prefix: &str) -> Option<Entry> {
    let rest = word.strip_prefix(prefix)?;
    let (key, value) = rest.split_once('=').unwrap_or((rest, ""));
    Some(Entry {
        key: Text::new(key, word.span),
        value: Node::string(&Text::new(value, word.span)),
    })
}
