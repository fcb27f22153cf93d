//! Finds the words of commands that a report must not show.
//!
//! Any operand may be a password, and no list of patterns could name them all. So this works the
//! other way round. It shows programs, the names of options, operators, and the few kinds of word
//! that [`words`] knows to be harmless, and hides the rest. Of the YAML or JSON around a command it
//! shows the keys, and the values that are one word. Where it misreads a text, it hides too much.

#[cfg(test)]
mod tests;
mod tokens;
mod words;

use std::ops::Range;

use self::tokens::{Kind, Token};
use self::words::Expected;

/// How many strings within strings are read. Deeper ones are hidden whole.
const NESTING_LIMIT: usize = 4;

/// Returns the bytes to hide in a whole text.
pub(super) fn hidden_words(text: &str) -> Vec<Range<usize>> {
    let mut reader = Reader::new(text);
    reader.read(0..text.len());
    reader.hidden
}

/// Returns the bytes to hide in a text, from the line that starts at the offset `first_line` on.
///
/// The earlier lines tell whether that line goes on with a command, a list or a block scalar.
pub(super) fn hidden_words_from(text: &str, first_line: usize) -> Vec<Range<usize>> {
    let mut reader = Reader::new(text);
    reader.read(start_of_entry(text, first_line)..text.len());
    reader.hidden
}

/// The start of the nearest line with a key, from `line_start` upwards, or else of the text.
fn start_of_entry(text: &str, line_start: usize) -> usize {
    let before = text.get(..line_start).unwrap_or_default();
    let mut line_starts = before.rmatch_indices('\n').map(|(offset, _)| offset + 1);
    line_starts
        .find(|&start| text.get(start..).is_some_and(tokens::starts_with_key))
        .unwrap_or(0)
}

/// Goes through tokens, and keeps track of what the next word is.
struct Reader<'a> {
    text: &'a str,
    hidden: Vec<Range<usize>>,
    expected: Expected,
    /// How many strings the tokens are inside.
    depth: usize,
    /// Whether a key may come next, as at the start of a line and after `{`.
    allows_key: bool,
    /// Whether a new line starts a new command, as in a script. In a YAML list it does not.
    is_script: bool,
    /// Whether the next token continues a word, as the string in `NAME="value"` does.
    is_inside_word: bool,
}

impl<'a> Reader<'a> {
    /// Makes a reader that stands at the start of a line, outside any string.
    fn new(text: &'a str) -> Self {
        Self {
            text,
            hidden: Vec::new(),
            expected: Expected::Program,
            depth: 0,
            allows_key: true,
            is_script: true,
            is_inside_word: false,
        }
    }

    /// Reads each token of a range, and notes whether the next may be a key or continue a word.
    fn read(&mut self, range: Range<usize>) {
        for token in tokens::split(self.text, range) {
            self.read_token(&token);

            let text = self.slice(&token.range);
            self.allows_key = match token.kind {
                Kind::Space | Kind::ListMarker => self.allows_key,
                Kind::LineBreak => true,
                Kind::Punctuation => matches!(text, "{" | ","),
                _ => false,
            };
            self.is_inside_word =
                matches!(token.kind, Kind::Word | Kind::Quoted { .. } | Kind::Action);
        }
    }

    /// Hides what must not be shown of one token, and works out what the next word is taken for.
    fn read_token(&mut self, token: &Token) {
        let range = token.range.clone();
        match token.kind {
            Kind::Space => {}
            Kind::LineBreak => self.start_line(),
            Kind::Comment => self.read_comment(range),
            Kind::Operator => self.expected = Expected::Program,
            Kind::Punctuation if self.starts_substitution(&range) => {
                self.expected = Expected::Program
            }
            Kind::Punctuation | Kind::ListMarker => self.read_separator(),
            Kind::BlockStart { keeps_line_breaks } => {
                // A block that stands where an operand does is that operand, and no script.
                self.leave_value(Expected::Program);
                self.is_script = keeps_line_breaks && (self.is_script || self.expects_program());
            }
            Kind::Key if self.allows_key => self.read_key(&range),
            Kind::Key | Kind::Word => self.read_word(range),
            Kind::Tag => {
                self.is_script = false;
                self.leave_program();
            }
            Kind::Action => self.read_action(range),
            Kind::Quoted { opening, closing } => {
                self.read_string(range.start + opening..range.end - closing);
            }
        }
    }

    /// In a script, a new line starts a new command. Elsewhere it may be the next item of a list,
    /// so a word on it is no longer taken for plain text.
    fn start_line(&mut self) {
        if self.is_script {
            self.expected = Expected::Program;
        } else if self.expected == Expected::Plain {
            self.expected = Expected::Operand;
        }
    }

    /// Hides a comment in or after a command, since it may hold an earlier form of that command.
    fn read_comment(&mut self, range: Range<usize>) {
        let words = self.slice(&range).trim_start_matches(['#', ' ']);
        // A comment after a plain setting belongs to no command, and `gracelint:` starts one of our
        // own ignore comments. Both are shown.
        let follows_setting = self.expected == Expected::Plain;

        if !follows_setting && !words.starts_with("gracelint:") {
            self.hide(range.end - words.len()..range.end);
        }
    }

    /// Reads a bracket, a comma or a list marker. After a key it starts a list, whose first item
    /// may be a program. After plain text, what follows it may be anything.
    fn read_separator(&mut self) {
        self.leave_value(Expected::Program);
        if self.expected == Expected::Plain {
            self.expected = Expected::Operand;
        }
    }

    /// Works out from a key what its value may be.
    fn read_key(&mut self, range: &Range<usize>) {
        let name = self.slice(range).trim_matches(['\\', '"', ':', '=', ' ']);

        // The `value` of a variable or a header may be anything, and so may JSON inside a string.
        self.expected = if name == "value" || self.depth > 0 {
            Expected::Operand
        } else {
            Expected::Value
        };
        self.is_script = false;

        // An annotation's value is a setting, even if it has several words.
        let after = self.text.get(range.end..).unwrap_or_default();
        let is_annotation = name.contains('/') && self.expected == Expected::Value;
        if is_annotation
            && after
                .trim_start_matches(' ')
                .starts_with(char::is_alphanumeric)
        {
            self.expected = Expected::Plain;
        }
    }

    /// Hides the strings in a template's action, apart from template names and error messages.
    fn read_action(&mut self, range: Range<usize>) {
        let mut start = range.start;
        let mut next_is_harmless = false;

        for (index, part) in self.slice(&range).split(['"', '`']).enumerate() {
            let is_string = index % 2 == 1;
            if is_string && !next_is_harmless {
                self.hide(start..start + part.len());
            }
            let mut functions = ["include ", "template ", "required "].into_iter();
            next_is_harmless = functions.any(|function| part.ends_with(function));
            start += part.len() + 1;
        }

        self.leave_value(Expected::Operand);
        self.leave_program();
    }

    /// Reads the inside of a string: as tokens if it holds a command, options or JSON, and
    /// otherwise as one word.
    fn read_string(&mut self, inside: Range<usize>) {
        let content = self.slice(&inside);
        let first_word = content.split_whitespace().next().unwrap_or_default();
        let has_several_words = first_word != content;

        // A string where a program or a key's value is expected may be a whole command line.
        // Elsewhere it is split only if it starts with an option, a variable or a known program.
        let is_command =
            !self.is_inside_word && (self.expects_program() || self.expected == Expected::Value);
        let holds_words = has_several_words
            && (is_command
                || first_word.starts_with(['-', '$'])
                || words::after_known_program(first_word).is_some());

        if !holds_words && !content.starts_with('{') {
            return self.read_single_word(inside);
        }
        if self.depth == NESTING_LIMIT {
            return self.hide(inside);
        }

        let first = if is_command {
            Expected::Program
        } else {
            Expected::Operand
        };
        let mut reader = Self {
            expected: first,
            depth: self.depth + 1,
            allows_key: false,
            is_script: false,
            ..Self::new(self.text)
        };
        reader.read(inside);
        self.hidden.append(&mut reader.hidden);

        if !self.is_inside_word {
            self.expected = Expected::Operand;
        }
    }

    /// Reads a word with no quotes. After a key, it starts a command if more words follow it.
    fn read_word(&mut self, range: Range<usize>) {
        let after = self.text.get(range.end..).unwrap_or_default();
        let after = after.trim_start_matches([' ', '\t']);
        let ends_value = after.is_empty() || after.starts_with(['\n', '#', ',', '}']);

        if !ends_value {
            self.leave_value(Expected::Program);
        }
        self.read_single_word(range);
    }

    /// Hides the part of a word that is not known to be harmless, which is always its end.
    fn read_single_word(&mut self, range: Range<usize>) {
        let word = self.slice(&range);
        let shown = if self.is_inside_word && self.expected != Expected::Plain {
            words::shown_of_value(word)
        } else {
            self.advance_over(word)
        };
        self.hide(range.start + shown..range.end);
    }

    /// Works out what follows a word, and returns how many of its bytes are shown.
    fn advance_over(&mut self, word: &str) -> usize {
        let is_option = word.starts_with('-');
        match self.expected {
            Expected::Plain => word.len(),
            // A one-word value is a setting, unless it is an option or an assignment, either of
            // which may carry a secret.
            Expected::Value if !is_option && !word.contains('=') => {
                self.expected = Expected::Plain;
                word.len()
            }
            Expected::Program | Expected::WrappedProgram if !is_option => {
                self.advance_over_program(word)
            }
            Expected::Number if words::is_number(word) => word.len(),
            Expected::Subcommand if words::is_subcommand(word) => word.len(),
            Expected::WrappedProgram if is_option => words::shown_of_operand(word),
            _ => self.advance_over_operand(word),
        }
    }

    /// Does what [`Self::advance_over`] does, for a word that stands in a program's place.
    fn advance_over_program(&mut self, word: &str) -> usize {
        // Variables may be set in front of the program.
        if let Some(shown) = words::shown_of_assignment(word) {
            return shown;
        }
        if let Some(next) = words::after_keyword(word) {
            self.expected = next;
            return word.len();
        }

        let shown_as_operand = self.advance_over_operand(word);
        if words::is_program(word) {
            word.len()
        } else {
            shown_as_operand
        }
    }

    /// Does what [`Self::advance_over`] does, for an option or an operand.
    fn advance_over_operand(&mut self, word: &str) -> usize {
        if let Some(next) = words::after_known_program(word) {
            self.expected = next;
            return word.len();
        }

        self.expected = if word.starts_with('-') && words::takes_number(word) {
            Expected::Number
        } else {
            Expected::Operand
        };
        words::shown_of_operand(word)
    }

    /// Whether a token is the bracket of `$(`, in which a command is run.
    fn starts_substitution(&self, range: &Range<usize>) -> bool {
        self.slice(&(0..range.end)).ends_with("$(")
    }

    fn expects_program(&self) -> bool {
        matches!(self.expected, Expected::Program | Expected::WrappedProgram)
    }

    /// Notes that a key's value has turned out not to be one word, and so no plain setting. `next`
    /// is what its next word is then taken for. Outside a value this does nothing.
    fn leave_value(&mut self, next: Expected) {
        if self.expected == Expected::Value {
            self.expected = next;
        }
    }

    /// Notes that something other than a word has taken the program's place.
    fn leave_program(&mut self) {
        if self.expected == Expected::Program {
            self.expected = Expected::Operand;
        }
    }

    fn hide(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.hidden.push(range);
        }
    }

    fn slice(&self, range: &Range<usize>) -> &'a str {
        self.text.get(range.clone()).unwrap_or_default()
    }
}
