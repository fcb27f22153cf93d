//! Runs `helm template` on a private copy of a chart.
//!
//! The copy holds only files from inside the root and no `values.schema.json`, because Helm follows
//! symbolic links and fetches a schema's references.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use wait_timeout::ChildExt;

use super::Release;
use super::chart::{self, Chart};
use crate::context::{Context, ProblemKind};
use crate::source::{FileKind, MANIFEST_LIMIT, Span, Store, decode, paths};

const TIME_LIMIT: Duration = Duration::from_secs(15);

enum Failure {
    NoHelm,
    Helm(String),
    Io(io::Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

pub(super) fn render(context: &Context, release: &Release) -> Option<String> {
    let (chart, name) = (&release.chart, &release.chart.names[0]);
    let unchecked = |kind, at, why: &str, help: &str| {
        context.complain(
            kind,
            at,
            format!("chart {name} was not checked: {why}"),
            help,
        )
    };
    if !context.settings.use_helm {
        unchecked(
            ProblemKind::Unavailable,
            chart.at,
            "`--no-helm` is set",
            "to check it, run `helm template CHART | gracelint - .`",
        );
        return None;
    }
    let remote: Vec<_> = chart
        .family()
        .into_iter()
        .flat_map(|member| &member.remote)
        .map(|(name, _)| name)
        .collect();
    let vendor = "run `helm dependency build` in the chart first; gracelint fetches nothing";
    match run(context, release) {
        Ok(output) => {
            for name in remote {
                context.complain(
                    ProblemKind::Unavailable,
                    name.span,
                    format!("dependency {name} was not checked: it is not in the repository"),
                    vendor,
                );
            }
            return Some(output);
        }
        Err(Failure::NoHelm) => {
            let help = "install Helm 3.16 or later, pipe the rendered chart into `gracelint - .`, or pass `--no-helm`";
            unchecked(
                ProblemKind::NotBuilt,
                chart.at,
                "`helm` is not on PATH",
                help,
            );
        }
        Err(Failure::Helm(message)) => {
            let lacks_dependency = remote.iter().any(|name| {
                message.contains("no template") || message.contains(&format!(".Values.{name}."))
            });
            let help = if message.starts_with("unknown flag") {
                "install Helm 3.16 or later"
            } else if lacks_dependency {
                vendor
            } else {
                "supply the values that it is deployed with: `--values FILE`, `--set K=V`, or `[[chart]]` in gracelint.toml"
            };
            let at = blamed_line(context.store, chart, &message).unwrap_or(chart.at);
            unchecked(
                ProblemKind::NotBuilt,
                at,
                &format!("it does not render: {message}"),
                help,
            );
        }
        Err(Failure::Io(error)) => unchecked(
            ProblemKind::NotBuilt,
            chart.at,
            &error.to_string(),
            "check that the temporary folder can be written",
        ),
    }
    None
}

fn run(context: &Context, release: &Release) -> Result<String, Failure> {
    let scratch = tempfile::Builder::new().prefix("gracelint-").tempdir()?;
    let home = scratch.path();
    let has_archives = copy(context.store, &release.chart, &home.join("chart"))?;

    let name = release.chart.names[0]
        .to_ascii_lowercase()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let name = Some(name.trim_matches('-'))
        .filter(|name| (1..=53).contains(&name.len()))
        .unwrap_or("release");
    let mut helm = Command::new("helm");
    helm.args(["template", name, "./chart", "--skip-tests"])
        .current_dir(home)
        .env_clear();
    helm.envs(
        ["PATH", "SystemRoot"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?))),
    );
    helm.envs(["HOME", "USERPROFILE", "APPDATA", "TMP"].map(|name| (name, home)));
    // A schema inside an archive cannot be left out of the copy.
    helm.args(has_archives.then_some("--skip-schema-validation"));
    helm.args(
        context
            .settings
            .kubernetes_minor
            .map(|minor| format!("--kube-version=1.{minor}.0")),
    );
    for (index, &file) in release.values.iter().enumerate() {
        fs::write(
            home.join(format!("values-{index}.yaml")),
            context.store.text(file),
        )?;
        helm.arg(format!("--values=values-{index}.yaml"));
    }
    helm.args(
        release
            .set
            .iter()
            .map(|assignment| format!("--set={assignment}")),
    );

    let (output, errors) = (home.join("output"), home.join("errors"));
    helm.stdin(Stdio::null())
        .stdout(fs::File::create(&output)?)
        .stderr(fs::File::create(&errors)?);
    let mut child = helm.spawn().map_err(|error| {
        if error.kind() == ErrorKind::NotFound {
            Failure::NoHelm
        } else {
            error.into()
        }
    })?;
    let Some(status) = child.wait_timeout(TIME_LIMIT)? else {
        child.kill()?;
        child.wait()?;
        return Err(Failure::Helm(format!(
            "Helm did not finish within the limit of {}s",
            TIME_LIMIT.as_secs()
        )));
    };
    let result = if status.success() { output } else { errors };
    if result.metadata()?.len() > MANIFEST_LIMIT {
        return Err(Failure::Helm(format!(
            "its output is larger than the limit of {} MiB",
            MANIFEST_LIMIT >> 20
        )));
    }
    let text = decode(&fs::read(result)?);
    if status.success() {
        return Ok(text);
    }
    let error = text
        .split_once("Error: ")
        .map_or(text.as_str(), |(_, error)| error)
        .split("\n\n")
        .next()
        .unwrap_or("");
    let error = error
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .replace(&*home.to_string_lossy(), "");
    // The YAML parser quotes what it stumbles on, which may be a password.
    let error = error
        .split_once(" '")
        .filter(|_| error.contains("yaml: "))
        .map_or(&*error, |(before, _)| before);
    Err(Failure::Helm(error.chars().take(400).collect()))
}

/// Whether the copy holds a packed chart.
fn copy(store: &Store, chart: &Chart, to: &Path) -> io::Result<bool> {
    let folder = store.folder(chart.file);
    let write = |path: &str, bytes: &[u8]| {
        fs::create_dir_all(to.join(paths::parent(path)))?;
        fs::write(to.join(path), bytes)
    };
    for (path, file) in store.listing(folder) {
        let is_left_out = path.starts_with("charts/")
            || path == "values.schema.json"
            || store.kind(file) == FileKind::JvmSource;
        if let Some(text) = store.read(file).ok().filter(|_| !is_left_out) {
            write(path, text.as_bytes())?;
        }
    }
    let mut has_archives = false;
    for archive in chart::archives(&format!("{folder}/charts")) {
        // The source is fresher than an archive that was built from it.
        if !chart
            .local
            .iter()
            .any(|local| chart::is_archive_of(&archive, &local.names[0]))
        {
            fs::create_dir_all(to.join("charts"))?;
            fs::copy(
                format!("{folder}/charts/{archive}"),
                to.join("charts").join(&archive),
            )?;
            has_archives = true;
        }
    }
    for (index, local) in chart.local.iter().enumerate() {
        has_archives |= copy(store, local, &to.join(format!("charts/local-{index}")))?;
    }
    // An empty chart stands in for each remote one, so that the rest still renders.
    for (index, (name, version)) in chart.remote.iter().enumerate() {
        let exact = version
            .trim_start_matches(['^', '~', '>', '=', ' '])
            .split([' ', ','])
            .next()
            .unwrap_or("")
            .replace(['x', '*'], "0");
        let stub = serde_json::json!({"apiVersion": "v2", "name": name.as_str(), "version": if exact.is_empty() { "0.0.0" } else { &exact }});
        write(
            &format!("charts/remote-{index}/Chart.yaml"),
            stub.to_string().as_bytes(),
        )?;
    }
    Ok(has_archives)
}

/// The line that Helm's message names, as in `orders/templates/app.yaml:12:5`.
fn blamed_line(store: &Store, chart: &Chart, message: &str) -> Option<Span> {
    let mut places = message
        .split([' ', '(', ')', '"'])
        .filter(|word| word.contains("/templates/"));
    places.find_map(|place| {
        let mut parts = place.split(':');
        let file = chart.template(store, parts.next()?).1?;
        Some(store.trimmed(store.line(
            file,
            parts.next().and_then(|line| line.parse().ok()).unwrap_or(1),
        )))
    })
}
