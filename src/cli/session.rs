//! From the input options to a store, settings and a policy.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::args::Input;
use crate::context::ChartSetting;
use crate::lint::Linter;
use crate::policy::Policy;
use crate::policy::config::{Config, Invalid};
use crate::source::{MANIFEST_LIMIT, STDIN, Scope, Store, decode, discover, paths};

pub(super) struct Session {
    pub store: Store,
    pub linter: Linter,
    pub policy: Policy,
}

/// The text of a file of our own, such as the config.
pub(super) fn read_text(path: &Path) -> Result<String, String> {
    Scope::real_path(path).map_err(|error| error.to_string())?;
    std::fs::read(path)
        .map(|bytes| decode(&bytes))
        .map_err(|error| format!("cannot read {}: {error}", path.display()))
}

/// A complaint about one line of such a file.
pub(super) fn at_line(path: &str, text: &str, number: usize, message: &str) -> String {
    let line: String = text
        .lines()
        .nth(number.saturating_sub(1))
        .unwrap_or("")
        .trim()
        .chars()
        .take(200)
        .collect();
    format!("{path}:{number}: {message}\n  {number} | {line}")
}

impl Session {
    pub fn open(input: &Input) -> Result<Self, String> {
        let (piped, mut named): (Vec<PathBuf>, _) = input
            .paths
            .iter()
            .cloned()
            .partition(|path| path == Path::new("-"));
        if input.paths.is_empty() {
            named.push(input.root.clone().unwrap_or(".".into()));
        }
        let real = |path: &PathBuf| Scope::real_path(path).map_err(|error| error.to_string());
        let values = input
            .values
            .iter()
            .map(real)
            .collect::<Result<Vec<_>, _>>()?;
        let scope = Scope::new(
            &named,
            input.root.as_deref(),
            &[input.source.clone(), input.values.clone()].concat(),
        )
        .map_err(|error| error.to_string())?;

        let path = input
            .config
            .as_ref()
            .map(real)
            .transpose()?
            .or_else(|| nearest_config(&scope));
        let text = path
            .as_ref()
            .map(|path| read_text(Path::new(path)))
            .transpose()?
            .unwrap_or_default();
        let path = path.unwrap_or_else(|| paths::join(scope.base(), "gracelint.toml"));
        let folder = paths::parent(&path);
        let complain = |Invalid(range, message)| {
            let number = text.get(..range.start).unwrap_or("").matches('\n').count() + 1;
            at_line(
                &paths::relative(&path, &scope.working_directory),
                &text,
                number,
                &message,
            )
        };
        let config = Config::parse(&text).map_err(complain)?;
        let mut store = discover(&scope, &config.excluded(folder).map_err(complain)?);
        let file = store.add(path.clone(), text.clone());
        let mut settings = config.settings(folder, file).map_err(complain)?;
        let policy = config.policy(folder, file).map_err(complain)?;

        settings.kubernetes_minor = input.kubernetes_version.or(settings.kubernetes_minor);
        settings.use_helm = !input.no_helm;
        settings.charts.push(ChartSetting {
            path: None,
            values,
            set: input.set.clone(),
        });
        let stdin = (!piped.is_empty())
            .then(read_stdin)
            .transpose()?
            .map(|text| store.add(STDIN.into(), text));
        Ok(Self {
            store,
            linter: Linter {
                scope,
                settings,
                stdin,
                models_everything: false,
            },
            policy,
        })
    }
}

/// From the root down, the first config that covers all named paths, so that naming a path changes no verdict.
fn nearest_config(scope: &Scope) -> Option<String> {
    let start = scope.named.first().unwrap_or(&scope.working_directory);
    let root = scope.root.as_deref()?;
    let below = paths::ancestors(start).filter(|folder| {
        paths::is_within(folder, root)
            && scope
                .named
                .iter()
                .all(|path| paths::is_within(path, folder))
    });
    let folders: Vec<&str> = below.chain([root]).collect();
    folders
        .into_iter()
        .rev()
        .map(|folder| paths::join(folder, "gracelint.toml"))
        .find(|path| Path::new(path).is_file())
}

fn read_stdin() -> Result<String, String> {
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(MANIFEST_LIMIT + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| format!("cannot read standard input: {error}"))?;
    if bytes.len() as u64 > MANIFEST_LIMIT {
        return Err(format!(
            "standard input is larger than the limit of {} MiB",
            MANIFEST_LIMIT >> 20
        ));
    }
    Ok(decode(&bytes))
}
