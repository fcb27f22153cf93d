//! Finds the lines of a file that hold a command with an operand which may be a password.

use crate::source::mask_commands;
use crate::syntax::yaml::outline::{Line, outline, upward};

/// The endings of files that hold settings, and commands only under certain keys.
const SETTINGS_EXTENSIONS: [&str; 5] = [".yaml", ".yml", ".json", ".tpl", ".properties"];

/// The endings, in lower case, of the keys under which YAML has a command or a script.
const COMMAND_KEY_ENDINGS: [&str; 7] = [
    "command",
    "commands",
    "args",
    "cmd",
    "entrypoint",
    "script",
    ".sh",
];

/// The instructions of a Dockerfile that neither run a command nor set a variable.
const PLAIN_INSTRUCTIONS: [&str; 10] = [
    "ADD",
    "COPY",
    "EXPOSE",
    "FROM",
    "LABEL",
    "MAINTAINER",
    "STOPSIGNAL",
    "USER",
    "VOLUME",
    "WORKDIR",
];

/// Where a file has its commands.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    /// Under certain keys, as in a manifest or a chart.
    Settings,
    /// On any line, as in a script or a Dockerfile.
    Script,
}

impl Layout {
    pub(super) fn of(file_name: &str) -> Self {
        // A template may have a further ending, as `api.yaml.tmpl` does.
        let name = file_name.to_ascii_lowercase();
        let mut extensions = SETTINGS_EXTENSIONS.iter();
        // Kustomize also reads its YAML from a file of this name, with no ending.
        if name == "kustomization" || extensions.any(|extension| name.contains(extension)) {
            Self::Settings
        } else {
            Self::Script
        }
    }
}

/// Says for each line whether it is part of a command, and a report would mask a word of it. A
/// patch leaves such lines out of its context, since that word may be a password.
pub(super) fn lines_with_operands(text: &str, layout: Layout) -> Vec<bool> {
    // This masks the whole text, from offset 0, with no labelled words to leave readable. It
    // overwrites bytes in place, so each masked line still pairs with its original.
    let masked = mask_commands(text, 0, &[]);
    let under_keys = match layout {
        Layout::Settings => starts_of_commands(text),
        // A script has no keys, so each of its lines is judged by itself below.
        Layout::Script => Vec::new(),
    };

    let mut found = Vec::new();
    let mut start = 0;
    for (line, masked_line) in text.split('\n').zip(masked.split('\n')) {
        let first_visible = start + line.len() - line.trim_start().len();
        let is_command = match layout {
            Layout::Settings => under_keys.binary_search(&first_visible).is_ok(),
            Layout::Script => is_command_in_script(line),
        };

        found.push(is_command && has_masked_operand(line, masked_line));
        start += line.len() + 1;
    }
    found
}

/// Whether masking has hidden more of a line than its comment. It leaves the `#` of a comment.
fn has_masked_operand(line: &str, masked_line: &str) -> bool {
    let command = masked_line.split(" #").next().unwrap_or(masked_line);
    !line.starts_with(command)
}

/// Whether a line may run something: it is neither a comment nor a plain Dockerfile instruction.
fn is_command_in_script(line: &str) -> bool {
    let first_word = line.split_whitespace().next().unwrap_or("");
    let mut instructions = PLAIN_INSTRUCTIONS.iter();
    !first_word.starts_with('#') && !instructions.any(|name| name.eq_ignore_ascii_case(first_word))
}

/// The offset of the first visible character of each line of YAML that is in a command, in order.
fn starts_of_commands(text: &str) -> Vec<usize> {
    let lines = outline(text);

    let mut starts = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        // The outline puts a template's action under the last key, even if that key has ended.
        let is_action = line.key.is_empty() && !line.starts_item && line.value.starts_with("{{");
        let mut holders = upward(&lines, Some(index)).filter_map(|above| lines.get(above));
        if !is_action && holders.any(opens_command) {
            starts.push(line.range.start);
        }
    }
    starts
}

/// Whether a line has the key of a command, at its start or inside a `{flow: mapping}`.
fn opens_command(line: &Line) -> bool {
    let mut before_colons = line.value.rsplit(':').skip(1);
    is_command_key(line.key) || before_colons.any(is_command_key)
}

fn is_command_key(key: &str) -> bool {
    let key = key.trim_end_matches('"').to_ascii_lowercase();
    COMMAND_KEY_ENDINGS
        .iter()
        .any(|ending| key.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found<'a>(file_name: &str, text: &'a str) -> Vec<&'a str> {
        let lines = text
            .lines()
            .zip(lines_with_operands(text, Layout::of(file_name)));
        lines
            .filter(|(_, has)| *has)
            .map(|(line, _)| line)
            .collect()
    }

    #[test]
    fn in_a_dockerfile_only_commands_count() {
        let text = "FROM a:1\n# The app\nUSER app\nCOPY a b\nRUN make # all\nRUN echo root:abc | chpasswd\n";
        assert_eq!(found("Dockerfile", text), ["RUN echo root:abc | chpasswd"]);
    }

    #[test]
    fn in_yaml_only_commands_count() {
        let text = "args:\n- --id\n- abc\n{{- if eq .Values.a \"b\" }}\n\
                    image: {{ .Values.image | default \"a\" }}\n\
                    probe: {exec: {command: [login, abc]}}\n\
                    command: [sleep, \"5\"]\n";

        let expected = ["- abc", "probe: {exec: {command: [login, abc]}}"];
        assert_eq!(found("api.yaml", text), expected);
    }
}
