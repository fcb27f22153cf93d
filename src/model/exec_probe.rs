//! Finds the HTTP request whose status decides an exec probe.
//!
//! Rules report a probe that is sure to fail, so a request counts only where a bad status is sure
//! to fail the whole command. In a script that is not understood there is none.

use crate::kubernetes::Request;
use crate::shell::Invocation;
use crate::source::{Text, paths};
use crate::syntax::shell::{self, Command, Form, Operator, Pipeline, Statement};

const CLIENTS: [&str; 2] = ["curl", "wget"];

const LOCAL_HOSTS: [&str; 3] = ["localhost", "127.0.0.1", "0.0.0.0"];

/// The short options of curl that take a value, which may be joined to them as in `-ofile`.
const CURL_OPTIONS_WITH_VALUE: &str = "AbcCdDeEFHKmoPQrtTuUwxXyYz";

/// The request to the pod itself that a probe's command makes, if a bad status fails the probe.
pub(super) fn request_in(command: &[Text]) -> Option<Request> {
    // Most exec probes make no request, and need not be parsed.
    if !command.iter().any(|item| mentions_client(item)) {
        return None;
    }

    // A wrapper such as `timeout` may come before the shell.
    let mut items = command.iter();
    if items.any(|item| Invocation::SHELLS.contains(&paths::name(item))) {
        let invocation = Invocation::new(items.as_slice());
        // Without `-c` the script is a file, which is not read here.
        if !invocation.inline {
            return None;
        }
        return Script(invocation.operands.first()?).deciding_request(invocation.exits_on_error);
    }

    let fetch = Fetch::in_words(command)?;
    fetch.request_if_checked()
}

fn mentions_client(text: &str) -> bool {
    CLIENTS.iter().any(|client| text.contains(client))
}

/// A call of curl or wget with a URL of the pod itself.
struct Fetch {
    request: Request,
    /// wget fails on a bad status by itself, while curl has to be told to.
    fails_on_bad_status: bool,
}

impl Fetch {
    /// Reads one command, in which a wrapper such as `busybox` may come before the client.
    fn in_words(words: &[Text]) -> Option<Self> {
        let mut words = words.iter();
        let client = words.find(|word| CLIENTS.contains(&paths::name(word)))?;
        let arguments = words.as_slice();

        Some(Self {
            request: arguments.iter().find_map(local_request)?,
            fails_on_bad_status: paths::name(client) == "wget"
                || arguments.iter().any(|word| is_curl_fail_option(word)),
        })
    }

    /// The request, unless the client succeeds whatever the status is.
    fn request_if_checked(self) -> Option<Request> {
        self.fails_on_bad_status.then_some(self.request)
    }
}

/// Whether a word is `--fail`, or has its short form in it as `-sf` does. `--fail-early` is not
/// about statuses.
fn is_curl_fail_option(word: &str) -> bool {
    matches!(word, "--fail" | "--fail-with-body")
        || short_options(word)
            .take_while(|letter| !CURL_OPTIONS_WITH_VALUE.contains(*letter))
            .any(|letter| letter == 'f')
}

/// The letters of a word such as `-sf`. Any other word has none.
fn short_options(word: &str) -> impl Iterator<Item = char> {
    let letters = word.strip_prefix('-').unwrap_or_default();
    letters.chars().take_while(char::is_ascii_alphanumeric)
}

/// Reads a word such as `http://localhost:8080/health`, whose scheme and port are optional.
fn local_request(word: &Text) -> Option<Request> {
    let (address, default_port) = match word.strip_prefix("https://") {
        Some(address) => (address, "443"),
        None => (word.strip_prefix("http://").unwrap_or(word), "80"),
    };
    let (authority, path) = address.split_once('/')?;
    let (host, port) = authority
        .split_once(':')
        .unwrap_or((authority, default_port));
    // Another host is not this app, and a path with a variable in it is not known.
    if !LOCAL_HOSTS.contains(&host) || path.contains('$') {
        return None;
    }

    Some(Request {
        path: Text::new(format!("/{path}"), word.span),
        port: port.parse().ok(),
        port_at: word.span,
    })
}

/// The text after `sh -c`.
struct Script<'a>(&'a Text);

impl Script<'_> {
    /// The first request whose failure fails the script. `exits_on_error` is the shell's `-e`.
    fn deciding_request(&self, mut exits_on_error: bool) -> Option<Request> {
        let statements = shell::parse(self.0);

        for (index, statement) in statements.iter().enumerate() {
            let is_last = index + 1 == statements.len();
            exits_on_error |= self.is_set_e(statement);

            let mut pipelines = statement.pipelines.iter();
            while let Some(pipeline) = pipelines.next() {
                // What follows `||` runs only if something else has failed. A command in the
                // background does not set the script's status.
                if statement.background || pipeline.operator == Some(Operator::Or) {
                    continue;
                }
                let Some(request) = self.request_that_fails(pipeline) else {
                    continue;
                };

                let later = pipelines.as_slice();
                let fails_script = match self.after_failure(&request, later) {
                    AfterFailure::ScriptFails => true,
                    // `-e` does not act on the left side of `&&`.
                    AfterFailure::StatementFails => is_last || (exits_on_error && later.is_empty()),
                    AfterFailure::MayRecover => false,
                };
                if fails_script {
                    return Some(request);
                }
            }
        }
        None
    }

    /// The request of a pipeline that fails on a bad status. A pipeline has the status of its last
    /// command, so that has to be the client, or a `grep` for something in the response.
    fn request_that_fails(&self, pipeline: &Pipeline) -> Option<Request> {
        let (last, earlier) = pipeline.commands.split_last()?;
        let words = self.words(last);

        if let Some(fetch) = Fetch::in_words(&words) {
            return fetch.request_if_checked();
        }
        if !is_grep_for_match(&words) {
            return None;
        }
        let mut fetches = earlier
            .iter()
            .filter_map(|command| Fetch::in_words(&self.words(command)));
        Some(fetches.next()?.request)
    }

    /// Follows the rest of a statement once a request has failed. Only what follows `||` runs.
    fn after_failure(&self, failed: &Request, later: &[Pipeline]) -> AfterFailure {
        for fallback in later {
            if fallback.operator != Some(Operator::Or) {
                continue;
            }
            if self.exits_with_error(fallback) {
                return AfterFailure::ScriptFails;
            }

            // In `curl -f URL || wget URL`, the second client gets the same status.
            let fails_too = self.request_that_fails(fallback).is_some_and(|request| {
                request.port == failed.port && request.path.as_str() == failed.path.as_str()
            });
            if !fails_too {
                return AfterFailure::MayRecover;
            }
        }
        AfterFailure::StatementFails
    }

    /// Whether a fallback is `exit 1` or the like, or is `{ …; exit 1; }`.
    fn exits_with_error(&self, fallback: &Pipeline) -> bool {
        let [command] = fallback.commands.as_slice() else {
            return false;
        };
        if let Form::Group(statements) = &command.form {
            let last = statements.last().and_then(|last| last.pipelines.first());
            return last.is_some_and(|last| self.exits_with_error(last));
        }

        match self.words(command).as_slice() {
            [program, status] => program.as_str() == "exit" && status.as_str() != "0",
            _ => false,
        }
    }

    /// Whether a statement is `set -e`, with or without further options.
    fn is_set_e(&self, statement: &Statement) -> bool {
        let pipeline = statement.pipelines.first();
        let Some(command) = pipeline.and_then(|pipeline| pipeline.commands.first()) else {
            return false;
        };
        is_called_with(&self.words(command), "set", 'e')
    }

    /// The words of a simple command without their quotes. A compound command has none.
    fn words(&self, command: &Command) -> Vec<Text> {
        let Form::Simple { words, .. } = &command.form else {
            return Vec::new();
        };
        words
            .iter()
            .filter_map(|range| self.0.as_str().get(range.clone()))
            .map(|word| Text::new(word.replace(['"', '\''], ""), self.0.span))
            .collect()
    }
}

/// What the rest of its statement makes of a failed request.
enum AfterFailure {
    ScriptFails,
    StatementFails,
    MayRecover,
}

/// Whether a command is a `grep` that needs a match. With `-v`, an error page would satisfy it.
fn is_grep_for_match(words: &[Text]) -> bool {
    let is_grep = words
        .first()
        .is_some_and(|word| paths::name(word) == "grep");
    is_grep && !is_called_with(words, "grep", 'v')
}

/// Whether a command runs this program with this short option.
fn is_called_with(words: &[Text], program: &str, option: char) -> bool {
    let Some((first, arguments)) = words.split_first() else {
        return false;
    };
    let mut options = arguments.iter().flat_map(|word| short_options(word));
    paths::name(first) == program && options.any(|letter| letter == option)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Span;

    /// The port and the path that a command requests, as in `8080 /x`.
    fn requested(command: &[&str]) -> Option<String> {
        let items = command.iter().map(|item| Text::new(*item, Span::NOWHERE));
        let request = request_in(&items.collect::<Vec<_>>())?;
        Some(format!("{} {}", request.port?, request.path))
    }

    #[test]
    fn a_request_counts_if_a_bad_status_fails_the_script() {
        for script in [
            "curl -sf localhost:8080/x",
            "test -f /ready && wget -qO- 'http://localhost:8080/x' >/dev/null",
            "curl --fail localhost:8080/x || exit 1; echo fine",
            "curl -f localhost:8080/x || { echo down; exit 1; }",
            "curl -f localhost:8080/x || wget localhost:8080/x",
            "curl -s localhost:8080/x | grep -q UP",
            "set -eu; curl -f localhost:8080/x; echo fine",
        ] {
            let found = requested(&["sh", "-c", script]);
            assert_eq!(found.as_deref(), Some("8080 /x"), "{script}");
        }
    }

    #[test]
    fn a_request_does_not_count_if_the_script_may_pass_on_a_bad_status() {
        for script in [
            "test -f /ready && curl localhost:8080/x",
            "grep -q up /state && curl localhost:8080/x",
            "curl -f localhost:8080/x || true",
            "curl -f localhost:8080/x; echo done",
            "curl --fail-early localhost:8080/x",
            "curl -ofile localhost:8080/x",
            "curl -s localhost:8080/x | grep -v DOWN",
        ] {
            assert_eq!(requested(&["sh", "-c", script]), None, "{script}");
        }
    }

    #[test]
    fn the_scheme_gives_the_default_port() {
        let secure = requested(&["curl", "-f", "https://localhost/x"]);
        let plain = requested(&["timeout", "5", "wget", "localhost/x"]);

        assert_eq!(secure.as_deref(), Some("443 /x"));
        assert_eq!(plain.as_deref(), Some("80 /x"));
    }

    #[test]
    fn a_url_in_the_query_is_not_the_one_requested() {
        let url = "http://checker/?target=http://localhost:8080/x";

        assert_eq!(requested(&["curl", "-f", url]), None);
    }
}
