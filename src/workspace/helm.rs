//! Runs the real `helm template`, in a temporary folder and with none of the user's settings.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use wait_timeout::ChildExt;

use super::interrupt;
use crate::deploy::helm::{Content, Failure, Job, Rendered, Runner};
use crate::source::{MANIFEST_LIMIT, decode};

/// A template can loop for ever, so Helm is stopped after this long.
const TIME_LIMIT: Duration = Duration::from_secs(15);

/// The progress bar appears only after this long, so that a quick run does not flicker.
const PROGRESS_DELAY: Duration = Duration::from_millis(700);

/// How often the wait for Helm looks for an interrupt.
const INTERRUPT_CHECK: Duration = Duration::from_millis(50);

/// The variables that Helm needs in order to start. Windows programs need `SystemRoot`, and the
/// shim of a version manager finds the real Helm through the user's home.
const INHERITED_VARIABLES: [&str; 6] = [
    "PATH",
    "SystemRoot",
    "HOME",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
];

/// How the names of the variables start that tell such a shim where its files are.
const SHIM_VARIABLE_PREFIXES: [&str; 4] = ["AQUA_", "ASDF_", "MISE_", "XDG_"];

/// The variables through which Helm would find the user's plugins, credentials and clusters, and
/// which it prefers to the home. They are pointed into the temporary folder, where nothing is.
const SETTINGS_VARIABLES: [&str; 5] = [
    "HELM_CACHE_HOME",
    "HELM_CONFIG_HOME",
    "HELM_DATA_HOME",
    "DOCKER_CONFIG",
    "KUBECONFIG",
];

/// The `helm` on the user's `PATH`.
#[derive(Default)]
pub(super) struct HelmProgram {
    /// The result of every job so far, which is empty while the job runs. Many deployments may come
    /// to the same job, and `--fix` lints several times but changes few charts.
    results: Mutex<FxHashMap<Job, Arc<OnceLock<Rendered>>>>,
}

impl Runner for HelmProgram {
    fn render(&self, jobs: Vec<Job>) -> Vec<Rendered> {
        let progress = Progress::start(jobs.len());

        // One job can take far longer than the rest, so threads take them one at a time.
        let results = jobs
            .into_par_iter()
            .with_max_len(1)
            .map(|job| self.render_once(job))
            .inspect(|_| progress.advance())
            .collect();

        progress.bar.finish_and_clear();
        results
    }
}

impl HelmProgram {
    /// Runs a job, unless an equal one has been run or is running.
    fn render_once(&self, job: Job) -> Rendered {
        let mut results = self.results.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(result) = results.get(&job).map(Arc::clone) {
            drop(results);
            tracing::debug!("reused the last render of {}", job.label);
            return result.get_or_init(|| run_and_trace(&job)).clone();
        }

        let result = Arc::new(OnceLock::new());
        results.insert(job.clone(), Arc::clone(&result));
        drop(results);
        result.get_or_init(|| run_and_trace(&job)).clone()
    }
}

/// Runs a job so that an interrupt waits for its clean-up, and logs how it went. Neither the
/// arguments nor Helm's message are logged, since `--set` may hold a secret.
fn run_and_trace(job: &Job) -> Rendered {
    let started = Instant::now();
    let result = interrupt::finish_first(|| run(job));

    let milliseconds = started.elapsed().as_millis();
    match result {
        Ok(_) => tracing::debug!("rendered {} in {milliseconds} ms", job.label),
        Err(_) => tracing::debug!("could not render {}", job.label),
    }
    result
}

/// A temporary folder that only the user can read, since values may hold secrets.
fn private_folder() -> io::Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("gracelint-").tempdir()
}

/// Writes a job's files to a temporary folder, runs Helm there, and returns what it printed.
fn run(job: &Job) -> Rendered {
    let scratch = private_folder()?;
    let folder = scratch.path();
    write_files(job, folder)?;

    // With pipes, Helm would block once one is full, and we could not wait with a time limit.
    let output = folder.join("output");
    let errors = folder.join("errors");
    let mut helm = isolated_helm(folder);
    helm.args(&job.arguments)
        .stdin(Stdio::null())
        .stdout(fs::File::create(&output)?)
        .stderr(fs::File::create(&errors)?);

    if wait_for(helm)?.success() {
        return read_output(output);
    }
    // The folder's name is random, and would make the message differ from run to run.
    let message = read_output(errors)?.replace(&*folder.to_string_lossy(), "");
    Err(Failure::Rejected(message))
}

fn write_files(job: &Job, folder: &Path) -> io::Result<()> {
    for file in &job.files {
        let path = folder.join(&file.path);
        if let Some(parent) = path.parent() {
            fs::create_dir_all(parent)?;
        }
        match &file.content {
            Content::Text(text) => fs::write(path, text)?,
            Content::CopyOf(original) => {
                fs::copy(original, path)?;
            }
        }
    }
    Ok(())
}

/// A command for a Helm that works in this folder, and sees none of the user's settings.
fn isolated_helm(folder: &Path) -> Command {
    let mut helm = Command::new("helm");
    helm.current_dir(folder).env_clear();

    for name in INHERITED_VARIABLES {
        if let Some(value) = std::env::var_os(name) {
            helm.env(name, value);
        }
    }
    for (name, value) in std::env::vars_os() {
        let mut prefixes = SHIM_VARIABLE_PREFIXES.iter();
        if prefixes.any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            helm.env(name, value);
        }
    }

    for name in SETTINGS_VARIABLES {
        helm.env(name, folder.join("settings"));
    }
    helm.env("TMP", folder);
    helm
}

/// Starts Helm, and waits for it up to the time limit or an interrupt.
fn wait_for(mut helm: Command) -> Result<ExitStatus, Failure> {
    let mut child = match helm.spawn() {
        Ok(child) => child,
        Err(error) if error.kind() == ErrorKind::NotFound => return Err(Failure::NotInstalled),
        Err(error) => return Err(error.into()),
    };

    let started = Instant::now();
    while started.elapsed() < TIME_LIMIT && interrupt::count() == 0 {
        if let Some(status) = child.wait_timeout(INTERRUPT_CHECK)? {
            return Ok(status);
        }
    }
    child.kill()?;
    child.wait()?;
    Err(Failure::TimedOut(TIME_LIMIT))
}

/// Reads a file to which Helm has printed, unless it is larger than a manifest may be.
fn read_output(path: PathBuf) -> Result<String, Failure> {
    if path.metadata()?.len() > MANIFEST_LIMIT.bytes() {
        return Err(Failure::TooLarge);
    }
    Ok(decode(&fs::read(path)?))
}

/// A progress bar on standard error. `indicatif` draws it only on a terminal.
struct Progress {
    bar: ProgressBar,
    started: Instant,
}

impl Progress {
    fn start(jobs: usize) -> Self {
        let bar = ProgressBar::with_draw_target(Some(jobs as u64), ProgressDrawTarget::hidden());
        if let Ok(style) = ProgressStyle::with_template("Rendering charts {bar:30} {pos}/{len}") {
            bar.set_style(style);
        }
        Self {
            bar,
            started: Instant::now(),
        }
    }

    fn advance(&self) {
        if self.bar.is_hidden() && self.started.elapsed() > PROGRESS_DELAY {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.inc(1);
    }
}
