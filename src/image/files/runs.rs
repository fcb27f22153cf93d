//! Guesses what the RUN instructions of a build do to the file system, from the words in them.

use crate::image::Layer;
use crate::shell::Invocation;
use crate::source::paths;

const PACKAGE_MANAGERS: [&str; 11] = [
    "apt", "apt-get", "aptitude", "apk", "yum", "dnf", "microdnf", "tdnf", "zypper", "dpkg", "rpm",
];

/// The programs after which a folder may hold files that the command does not name.
const FILE_CREATORS: [&str; 11] = [
    "cp", "ln", "install", "rsync", "find", "tar", "unzip", "git", "mv", "java", "make",
];

/// The marks of a command that installs system tools into a folder other than `/`.
const ROOT_BUILDER_MARKS: [&str; 6] = [
    "installroot",
    "--root",
    "debootstrap",
    "chisel",
    "dpkg -x",
    "busybox",
];

/// The marks of a command that removes CRs: a tool for that, or a CR as `sed` and `tr` spell it.
const LINE_END_CONVERTER_MARKS: [&str; 7] = [
    "dos2unix", "fromdos", "\\r", "\\x0d", "\\x0D", "\\015", "^M",
];

/// The RUN instructions of one stage.
#[derive(Clone, Copy)]
pub(super) struct Runs<'a> {
    layers: &'a [Layer],
}

impl<'a> Runs<'a> {
    pub(super) fn among(layers: &'a [Layer]) -> Self {
        Self { layers }
    }

    /// Whether any of them holds a file name, as a word or as a part of a path.
    pub(super) fn mention(self, name: &str) -> bool {
        self.texts().any(|text| mentions(text, name))
    }

    /// Whether any of them names a file, and redirects some output.
    pub(super) fn may_write(self, name: &str) -> bool {
        self.texts()
            .any(|text| mentions(text, name) && text.contains('>'))
    }

    /// Whether any of them may write an `exec` into a script, whose text then misleads.
    pub(super) fn may_add_exec(self, name: &str) -> bool {
        let mut commands = self.texts().flat_map(|text| text.split("&&"));
        commands
            .any(|text| text.contains("sed -i") && text.contains("exec") && mentions(text, name))
    }

    /// Whether they run this package manager and no other, which shows the base's distribution.
    pub(super) fn install_only_with(self, manager: &str) -> bool {
        let mut managers = self
            .programs()
            .filter(|program| PACKAGE_MANAGERS.contains(program))
            .peekable();
        managers.peek().is_some() && managers.all(|program| program == manager)
    }

    /// Whether any of them runs a package manager, which may add any system tool.
    pub(super) fn install_packages(self) -> bool {
        self.programs()
            .any(|program| PACKAGE_MANAGERS.contains(&paths::name(program)))
    }

    /// Whether any of them runs a script or a shell, which may do anything.
    pub(super) fn call_a_script(self) -> bool {
        self.programs().any(|program| {
            program.contains('/')
                || program.ends_with(".sh")
                || Invocation::SHELLS.contains(&program)
        })
    }

    /// Whether any of them copies, unpacks or builds files without having to name each.
    pub(super) fn create_unnamed_files(self) -> bool {
        self.programs()
            .any(|program| FILE_CREATORS.contains(&program))
    }

    /// Whether any of them may point `/bin/sh` at another shell.
    pub(super) fn replace_sh(self) -> bool {
        self.texts().any(|text| {
            let links_sh = text.contains("ln ") && text.contains("bin/sh");
            links_sh || text.contains("dpkg-reconfigure dash")
        })
    }

    /// Whether any of them may turn CRLF into LF. A `sed -i` of a script may do so in many ways.
    pub(super) fn convert_line_ends(self) -> bool {
        self.texts().any(|text| {
            let mut marks = LINE_END_CONVERTER_MARKS.iter();
            let edits_script = text.contains("sed -i") && text.contains(".sh");
            edits_script || marks.any(|mark| text.contains(mark))
        })
    }

    /// Whether any of them installs system tools into a folder, for a later stage to copy.
    pub(super) fn build_a_root_in(self, folder: &str) -> bool {
        let folder = folder.trim_end_matches('/');
        self.texts().any(|text| {
            text.contains(folder) && ROOT_BUILDER_MARKS.iter().any(|mark| text.contains(mark))
        })
    }

    fn texts(self) -> impl Iterator<Item = &'a str> {
        self.layers.iter().filter_map(|layer| match layer {
            Layer::Run(run) => Some(run.text.as_str()),
            Layer::Copy { .. } => None,
        })
    }

    /// Returns the program of each command. A rough split is enough, and is far cheaper than
    /// parsing every RUN as a script.
    fn programs(self) -> impl Iterator<Item = &'a str> {
        self.texts()
            .flat_map(|text| text.split(['&', '|', ';', '\n', '(', '[']))
            .filter_map(program_of)
    }
}

/// Whether a command holds a file name, as a word or as a part of a path.
pub(super) fn mentions(text: &str, name: &str) -> bool {
    text.split(ends_file_name).any(|word| word == name)
}

fn ends_file_name(character: char) -> bool {
    character.is_whitespace() || matches!(character, '/' | '=' | '"')
}

/// Returns the program of one command, which is in shell form or is the inside of a JSON array.
fn program_of(command: &str) -> Option<&str> {
    command.split([' ', '\t', '"', ',']).find(|word| {
        let is_option_or_assignment = word.starts_with('-') || word.contains('=');
        let is_prefix = matches!(*word, "sudo" | "then" | "do" | "else" | "{");
        !word.is_empty() && !is_option_or_assignment && !is_prefix
    })
}
