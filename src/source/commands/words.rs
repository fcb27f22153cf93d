//! Which words of a command are known to be harmless. All others are hidden.

use crate::source::paths;

/// What the next word is taken for, which depends on what came before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Expected {
    /// The first word of a command.
    Program,
    /// A program that another one runs, whose options may come first.
    WrappedProgram,
    /// The value of a key, which is a setting if it is one word and else a command.
    Value,
    /// A word such as the `start` of `npm start`.
    Subcommand,
    /// A number of seconds, a process id or an exit code.
    Number,
    /// Text that is no command, such as the image after `FROM`.
    Plain,
    /// An operand that may be anything.
    Operand,
}

/// Programs and keywords that are followed by words of one kind.
struct Family {
    names: &'static [&'static str],
    then: Expected,
}

/// Programs that are recognised wherever they stand, since an unknown wrapper may come before them.
const PROGRAMS: [Family; 4] = [
    Family {
        names: &[
            "sh",
            "bash",
            "ash",
            "dash",
            "exec",
            "tini",
            "dumb-init",
            "nohup",
        ],
        then: Expected::WrappedProgram,
    },
    Family {
        names: &["sleep", "kill", "timeout", "wait", "exit"],
        then: Expected::Number,
    },
    Family {
        names: &[
            "npm", "npx", "yarn", "pnpm", "mvn", "mvnw", "gradle", "gradlew",
        ],
        then: Expected::Subcommand,
    },
    Family {
        names: &[
            "java", "node", "python", "python3", "gunicorn", "uvicorn", "curl", "wget", "tee",
        ],
        then: Expected::Operand,
    },
];

/// Words of shells and Dockerfiles that mean something only at the start of a command.
const KEYWORDS: [Family; 3] = [
    Family {
        names: &[
            "if", "then", "else", "elif", "while", "until", "do", "!", ".", "source", "export",
            "env", "eval", "trap", "command", "sudo",
        ],
        then: Expected::WrappedProgram,
    },
    Family {
        names: &[
            "cmd",
            "entrypoint",
            "run",
            "shell",
            "arg",
            "onbuild",
            "healthcheck",
        ],
        then: Expected::Program,
    },
    Family {
        names: &["from", "expose", "stopsignal", "workdir", "copy"],
        then: Expected::Plain,
    },
];

/// Words that are shown wherever they stand.
const CONSTANTS: [&str; 3] = ["true", "false", "null"];

/// Operands that say what a hook or a start script does, which is what findings are about.
const ACTIONS: [&str; 7] = [
    "start", "run", "stop", "quit", "drain", "shutdown", "reload",
];

/// Operands in our own advice, which is masked like any other message.
const ADVISED_OPERANDS: [&str; 2] = ["FILE", "eol=lf"];

/// The endings of options whose value is a port or a time, and so no PIN.
const NUMERIC_OPTION_ENDINGS: [&str; 5] = ["port", "timeout", "seconds", "delay", "wait"];

const SIGNALS: [&str; 9] = [
    "TERM", "INT", "QUIT", "KILL", "HUP", "USR1", "USR2", "WINCH", "EXIT",
];

/// The endings of files that an interpreter runs. Such an operand is the real program.
const PROGRAM_EXTENSIONS: [&str; 10] = [
    ".jar", ".war", ".sh", ".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".dll",
];

/// The most letters in an option with one dash, such as `-jar`. More may be `-pPASSWORD`.
const SHORT_OPTION_LETTERS: usize = 3;

/// The most digits in a duration or a port.
const NUMBER_DIGITS: usize = 6;

/// What follows a well-known program, or `None` if the word is not one.
pub(super) fn after_known_program(word: &str) -> Option<Expected> {
    if !is_program(word) {
        return None;
    }
    look_up(&PROGRAMS, paths::name(word))
}

/// What follows a keyword, or `None` if the word is not one.
pub(super) fn after_keyword(word: &str) -> Option<Expected> {
    look_up(&KEYWORDS, &word.to_ascii_lowercase())
}

fn look_up(families: &[Family], name: &str) -> Option<Expected> {
    let family = families
        .iter()
        .find(|family| family.names.contains(&name))?;
    Some(family.then)
}

/// Whether a word could name a program. Capitals together with digits suggest a token instead.
pub(super) fn is_program(word: &str) -> bool {
    let looks_random = word.contains(|character: char| character.is_ascii_uppercase())
        && word.contains(|character: char| character.is_ascii_digit());
    let is_path = word.starts_with('/') || word.starts_with("./");

    !word.starts_with('-') && is_made_of(word, "_-./+") && (is_path || !looks_random)
}

pub(super) fn is_subcommand(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_lowercase())
        && word
            .chars()
            .all(|character| character.is_ascii_alphabetic() || "-:".contains(character))
}

/// Whether a word is a number, which may have a sign or a fraction.
pub(super) fn is_number(word: &str) -> bool {
    let digits = word.trim_start_matches('-');
    (1..=NUMBER_DIGITS).contains(&digits.len())
        && digits
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.')
}

/// How many bytes are shown of `NAME=value`, or `None` if the word is not of that form.
pub(super) fn shown_of_assignment(word: &str) -> Option<usize> {
    let (name, value) = word.split_once('=')?;
    if !is_made_of(name, "_-.:+%") {
        return None;
    }
    if takes_number(name) && is_number(value) {
        return Some(word.len());
    }
    Some(word.len() - value.len() + shown_of_value(value))
}

/// Whether the name of an option or a variable says that its value is a port or a time. Any other
/// number may be a PIN.
pub(super) fn takes_number(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    NUMERIC_OPTION_ENDINGS
        .iter()
        .any(|ending| name.ends_with(ending))
}

/// How many bytes are shown at the start of an operand.
pub(super) fn shown_of_operand(word: &str) -> usize {
    let Some(option) = word.strip_prefix('-') else {
        return shown_of_value(word);
    };

    // Long options and the JVM's `-D` and `-X` have a name, and a value only after `=`.
    if option.starts_with(['-', 'D', 'X']) {
        if is_made_of(word, "_-.:+") {
            return word.len();
        }
        if let Some(shown) = shown_of_assignment(word) {
            return shown;
        }
    }

    let letters = option.bytes().take_while(u8::is_ascii_alphabetic).count();
    let is_flag = letters == option.len() && letters <= SHORT_OPTION_LETTERS;
    if is_flag || is_signal(option) {
        word.len()
    } else {
        // What is joined to the first letter may be that option's value.
        "-".len() + letters.min(1)
    }
}

/// How many bytes are shown at the start of an operand that is no option, or of an option's value.
pub(super) fn shown_of_value(value: &str) -> usize {
    let is_harmless = !value.contains(char::is_alphanumeric)
        || CONSTANTS.contains(&value)
        || ACTIONS.contains(&value)
        || ADVISED_OPERANDS.contains(&value)
        || is_signal(value)
        || is_duration(value)
        || is_file_descriptor(value)
        || is_program_file(value)
        || is_plain_path(value);
    if is_harmless {
        return value.len();
    }

    let Some(rest) = after_variable(value).or_else(|| after_local_host(value)) else {
        return 0;
    };
    // The variable or local host is shown, and so is a plain path after it. A query may hold a
    // token, so it never is.
    let path = rest.split('?').next().unwrap_or_default();
    if is_plain_path(path) {
        value.len() - rest.len() + path.len()
    } else {
        value.len() - rest.len()
    }
}

fn is_signal(word: &str) -> bool {
    SIGNALS.contains(&word.trim_start_matches("SIG"))
}

/// Whether a word is a number with a unit of time. A bare number may be a PIN.
fn is_duration(word: &str) -> bool {
    let mut units = ["ms", "s", "m", "h"].into_iter();
    units.any(|unit| word.strip_suffix(unit).is_some_and(is_number))
}

/// Whether a word could be a side of `2>&1`.
fn is_file_descriptor(word: &str) -> bool {
    matches!(word, "0" | "1" | "2")
}

fn is_program_file(word: &str) -> bool {
    is_made_of(word, "_-./*")
        && PROGRAM_EXTENSIONS
            .iter()
            .any(|ending| word.ends_with(ending))
}

/// Whether a word is a path with no digits or capitals, which a token would have.
fn is_plain_path(word: &str) -> bool {
    word.contains('/')
        && word
            .chars()
            .all(|character| character.is_ascii_lowercase() || "_-./".contains(character))
}

/// What follows a leading `$NAME`, `${NAME}`, `$(NAME)` or `$1`.
fn after_variable(word: &str) -> Option<&str> {
    let reference = word.strip_prefix('$')?;
    let (name, rest) = match reference.strip_prefix(['{', '(']) {
        Some(braced) => braced.split_once(['}', ')'])?,
        None => reference.split_at(reference.find('/').unwrap_or(reference.len())),
    };

    // A password may start with `$` too, but seldom goes on as a variable's name does.
    let is_conventional = !name.contains(char::is_lowercase) || !name.contains(char::is_numeric);
    if is_made_of(name, "_.") && is_conventional {
        Some(rest)
    } else {
        None
    }
}

/// What follows the host and port of a URL of the pod itself, which is what hooks and probes call.
fn after_local_host(word: &str) -> Option<&str> {
    let address = match word.split_once("://") {
        Some(("http" | "https", address)) => address,
        _ => word,
    };
    let mut hosts = ["localhost", "127.0.0.1"].into_iter();
    let rest = hosts.find_map(|host| address.strip_prefix(host))?;

    let (port, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    if port.is_empty() || port.strip_prefix(':').is_some_and(is_number) {
        Some(path)
    } else {
        None
    }
}

/// Whether a word is not empty, and has only ASCII letters, digits and these marks.
fn is_made_of(word: &str, marks: &str) -> bool {
    !word.is_empty()
        && word
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || marks.contains(character))
}
