//! Tells the user which charts were not checked, why, and what to do about it.

use super::chart::Chart;
use super::release::Release;
use super::runner::Failure;
use crate::context::{Context, ProblemKind};
use crate::source::{MANIFEST_LIMIT, Span, Store};

/// How much of Helm's error is shown, in characters.
const MESSAGE_LIMIT: usize = 400;

const BUILD_DEPENDENCIES: &str =
    "run `helm dependency build` in the chart first; gracelint fetches nothing";

/// Reports a release that is not rendered because of `--no-helm`.
pub(super) fn helm_is_off(context: &Context, release: &Release) {
    context.complain(
        ProblemKind::Unavailable,
        release.at(),
        not_checked(release, "`--no-helm` is set"),
        "to check it, run `helm template CHART | gracelint - .`",
    );
}

/// Reports the dependencies for which empty charts have stood in.
pub(super) fn remote_dependencies(context: &Context, release: &Release) {
    for dependency in release.chart.all_remote() {
        let name = &dependency.name;
        context.complain(
            ProblemKind::Unavailable,
            name.span,
            format!("dependency {name} was not checked: it is not in the repository"),
            BUILD_DEPENDENCIES,
        );
    }
}

/// Reports a release for which Helm gave no manifests.
pub(super) fn failure(context: &Context, release: &Release, failure: Failure) {
    match failure {
        Failure::NotInstalled => context.complain(
            ProblemKind::NotBuilt,
            release.at(),
            not_checked(release, "`helm` is not on PATH"),
            "install Helm 3.16 or later, pipe the rendered chart into `gracelint - .`, \
             or pass `--no-helm`",
        ),
        Failure::Io(error) => context.complain(
            ProblemKind::NotBuilt,
            release.at(),
            not_checked(release, &error),
            "check that the temporary folder can be written",
        ),
        Failure::Rejected(stderr) => does_not_render(context, release, &summarise(&stderr)),
        Failure::TimedOut(limit) => {
            let seconds = limit.as_secs();
            let error = format!("Helm did not finish within the limit of {seconds}s");
            does_not_render(context, release, &error);
        }
        Failure::TooLarge => {
            let error = format!("its output is larger than the limit of {MANIFEST_LIMIT}");
            does_not_render(context, release, &error);
        }
    }
}

fn does_not_render(context: &Context, release: &Release, error: &str) {
    let at = blamed_line(context.store, &release.chart, error);
    context.complain(
        ProblemKind::NotBuilt,
        at.unwrap_or(release.at()),
        not_checked(release, &format!("it does not render: {error}")),
        help_for(&release.chart, error),
    );
}

fn not_checked(release: &Release, reason: &str) -> String {
    format!("chart {} was not checked: {reason}", release.chart.name)
}

/// The likeliest remedy for an error from Helm.
fn help_for(chart: &Chart, error: &str) -> &'static str {
    // The empty chart that stands in for a dependency has neither its helpers nor its values.
    let needs_dependency = chart.all_remote().any(|dependency| {
        error.contains("no template") || error.contains(&format!(".Values.{}.", dependency.name))
    });

    if error.starts_with("unknown flag") {
        "install Helm 3.16 or later"
    } else if needs_dependency {
        BUILD_DEPENDENCIES
    } else {
        "supply the values that it is deployed with: `--values FILE`, `--set K=V`, \
         or `[[chart]]` in gracelint.toml"
    }
}

/// The error in what Helm has written to standard error, on one line.
fn summarise(stderr: &str) -> String {
    // Warnings come before the error, and a hint about `--debug` after a blank line.
    let from_error = stderr
        .split_once("Error: ")
        .map_or(stderr, |(_, rest)| rest);
    let paragraph = from_error.split("\n\n").next().unwrap_or("");
    let mut error = Vec::from_iter(paragraph.split_whitespace()).join(" ");

    // The YAML parser quotes what it stumbles on, which may be a password.
    if error.contains("yaml: ")
        && let Some(quote) = error.find(" '")
    {
        error.truncate(quote);
    }
    error.chars().take(MESSAGE_LIMIT).collect()
}

/// The template line that an error names, as in `orders/templates/app.yaml:12:5`.
fn blamed_line(store: &Store, chart: &Chart, error: &str) -> Option<Span> {
    let words = error.split([' ', '(', ')', '"']);
    for place in words.filter(|word| word.contains("/templates/")) {
        let mut parts = place.split(':');
        let path = parts.next().unwrap_or(place);
        let number = parts.next().and_then(|number| number.parse().ok());

        if let Some(file) = chart.template(store, path).file {
            return Some(store.trimmed(store.line(file, number.unwrap_or(1))));
        }
    }
    None
}
