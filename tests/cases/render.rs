//! Renders a run's JSON report as the terse text at the end of a case.
//!
//! Fields that are null or empty are left out. In a budget, `?` stands for null.

use serde_json::Value;

use crate::support::archive::Files;
use crate::support::project::Run;
use crate::support::report::{items, level_and_rule, text, unquoted};

/// The path that a report gives to piped manifests.
const STDIN_PATH: &str = "<stdin>";

/// Renders the findings, the budgets, the closing line and the exit code.
///
/// `files` and `input` are what gracelint read, so that labels can show what they underline.
pub(crate) fn report(run: &Run, files: &Files, input: &str) -> String {
    let mut renderer = Renderer {
        files,
        input,
        lines: Vec::new(),
    };

    // A run that finds nothing to check prints no report.
    if !run.stdout.is_empty() {
        let report = run.json();
        for finding in items(&report["findings"]) {
            renderer.finding(finding);
        }
        for workload in items(&report["workloads"]) {
            renderer.workload(workload);
        }
    }

    let mut lines = renderer.lines;
    lines.extend(run.stderr.lines().map(str::to_owned));
    lines.push(format!("exit {}\n", run.code));
    lines.join("\n")
}

/// Collects the lines of one rendered report.
struct Renderer<'a> {
    files: &'a Files,
    input: &'a str,
    lines: Vec<String>,
}

impl Renderer<'_> {
    fn finding(&mut self, finding: &Value) {
        let title = format!("{}: {}", level_and_rule(finding), text(&finding["message"]));
        self.lines.push(title);

        self.detail("at", &self.label(&finding["location"]));
        for related in items(&finding["related"]) {
            let label = self.label(&related["location"]);
            self.detail("and", &format!("{label}: {}", text(&related["message"])));
        }

        self.detail("help", text(&finding["help"]));
        self.detail("confidence", text(&finding["confidence"]));
        self.detail("fix", text(&finding["fix"]));
        self.detail("workloads", &list(&finding["workloads"]));
        self.detail("variants", &list(&finding["variants"]));
    }

    fn workload(&mut self, workload: &Value) {
        let mut title = format!("{}/{}", text(&workload["kind"]), text(&workload["name"]));
        if let Some(namespace) = workload["namespace"].as_str() {
            title += &format!(" in {namespace}");
        }
        if let Some(variant) = workload["variant"].as_str() {
            title += &format!(" [{variant}]");
        }

        let place = line_of(&workload["location"]);
        let grace = seconds(&workload["grace_seconds"]);
        let traffic = match workload["receives_traffic"].as_bool() {
            Some(true) => "receives traffic",
            Some(false) => "no traffic",
            None => "unknown traffic",
        };
        self.lines
            .push(format!("{title} at {place}: grace {grace}, {traffic}"));

        for container in items(&workload["containers"]) {
            self.container(container);
        }
    }

    fn container(&mut self, container: &Value) {
        self.lines.push(format!(
            "  {}: {}, signal {}, graceful {}; preStop {}, timeout {}; \
             certain {}, drain {}, configured {}, worst {}",
            text(&container["name"]),
            text(&container["verdict"]),
            text(&container["signal"]),
            or_unknown(&container["graceful"]),
            seconds(&container["prestop_seconds"]),
            seconds(&container["drain_timeout_seconds"]),
            seconds(&container["certain_seconds"]),
            seconds(&container["drain_seconds"]),
            seconds(&container["configured_seconds"]),
            seconds(&container["worst_case_seconds"]),
        ));

        let source = source(container);
        if !source.is_empty() {
            self.lines.push(format!("  - {source}"));
        }
        for step in items(&container["steps"]) {
            self.detail("step", &describe_step(step));
        }
        for caveat in items(&container["caveats"]) {
            self.detail("caveat", text(caveat));
        }
    }

    /// Adds an indented `NAME: VALUE` line, unless the value is empty.
    fn detail(&mut self, name: &str, value: &str) {
        if !value.is_empty() {
            self.lines.push(format!("    {name}: {value}"));
        }
    }

    /// Returns a location as `PATH:LINE:COLUMN`, followed by the text that it underlines.
    fn label(&self, location: &Value) -> String {
        let path = text(&location["path"]);
        let source = if path == STDIN_PATH {
            self.input
        } else {
            let source = self.files.get(path);
            source.unwrap_or_else(|| panic!("a label points into {path}, which does not exist"))
        };

        let underlined = underlined(source, location);
        format!(
            "{}:{} `{underlined}`",
            line_of(location),
            location["column"]
        )
    }
}

/// Returns the text at a location, on one line: `⏎` stands for a line break and its indentation.
fn underlined(source: &str, location: &Value) -> String {
    let start = offset(source, &location["line"], &location["column"]);
    let end = offset(source, &location["end_line"], &location["end_column"]);

    let span: String = source.chars().take(end).skip(start).collect();
    let lines: Vec<&str> = span.split('\n').map(str::trim_start).collect();
    lines.join("⏎")
}

/// Returns how many characters stand before a line and column, which both count from 1.
fn offset(source: &str, line: &Value, column: &Value) -> usize {
    let line = line.as_u64().unwrap() as usize;
    let column = column.as_u64().unwrap() as usize;

    let earlier_lines = source.split_inclusive('\n').take(line - 1);
    earlier_lines.flat_map(str::chars).count() + column - 1
}

/// Describes what a container runs, what it was linked to, and what its liveness probe checks.
fn source(container: &Value) -> String {
    let mut parts = Vec::new();

    if let Some(runtime) = container["runtime"].as_str() {
        match container["framework_version"].as_str() {
            Some(version) => parts.push(format!("{runtime} {version}")),
            None => parts.push(runtime.to_owned()),
        }
    }
    if let Some(dockerfile) = container["dockerfile"].as_str() {
        parts.push(dockerfile.to_owned());
    }
    if let Some(module) = container["module"].as_str() {
        parts.push(format!("module `{module}`"));
    }
    if let Some(evidence) = container["linked_by"].as_str() {
        parts.push(format!("linked since {evidence}"));
    }
    if container["liveness_indicators"].is_array() {
        let indicators = list(&container["liveness_indicators"]);
        parts.push(format!("liveness [{indicators}]"));
    }
    parts.join(", ")
}

fn describe_step(step: &Value) -> String {
    let length = if step["unlimited"] == true {
        "unlimited".to_owned()
    } else {
        seconds(&step["seconds"])
    };
    let mut description = format!(
        "{length} {} ({}, {} lane, {})",
        text(&step["name"]),
        text(&step["tier"]),
        text(&step["lane"]),
        text(&step["origin"]),
    );

    if !step["location"].is_null() {
        description += &format!(" at {}", line_of(&step["location"]));
    }
    if let Some(note) = step["note"].as_str() {
        description += &format!(": {note}");
    }
    description
}

/// Returns a location as `PATH:LINE`.
fn line_of(location: &Value) -> String {
    format!("{}:{}", text(&location["path"]), location["line"])
}

fn seconds(value: &Value) -> String {
    match value {
        Value::Null => "?".to_owned(),
        number => format!("{number}s"),
    }
}

fn or_unknown(value: &Value) -> String {
    match value {
        Value::Null => "?".to_owned(),
        known => unquoted(known),
    }
}

/// Joins an array of strings with commas.
fn list(array: &Value) -> String {
    let words: Vec<&str> = items(array).iter().map(text).collect();
    words.join(", ")
}
