//! The files that a running container has: its base's, those that its build added, and its volumes.

use std::cell::Cell;
use std::sync::Arc;

use super::{Image, Program};
use crate::kubernetes::Mount;
use crate::shell::{Flavour, Invocation, Machine};
use crate::source::{Store, Text, UNKNOWN, paths};

const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const INSTALLERS: [&str; 11] = [
    "apt", "apt-get", "aptitude", "apk", "yum", "dnf", "microdnf", "tdnf", "zypper", "dpkg", "rpm",
];
/// Commands after which a folder may hold anything.
const UNPACKERS: [&str; 11] = [
    "cp", "ln", "install", "rsync", "find", "tar", "unzip", "git", "mv", "java", "make",
];
/// Words of a command that installs system tools into a folder.
const ROOT_BUILDERS: [&str; 6] = [
    "installroot",
    "--root",
    "debootstrap",
    "chisel",
    "dpkg -x",
    "busybox",
];
/// Stages that one look-up may enter.
const STAGE_LIMIT: usize = 64;

#[derive(Clone)]
pub enum Layer {
    Copy {
        from: String,
        to: String,
        into_folder: bool,
        origin: Origin,
    },
    Run(Arc<str>),
}

#[derive(Clone)]
pub enum Origin {
    /// The folders that the build context may be.
    Context(Arc<[String]>),
    Stage(Arc<[Layer]>),
    Inline(Text),
    /// Another image, a URL or an archive.
    Elsewhere,
}

enum Found {
    Text(Text),
    /// Something is put at exactly this path, but we cannot read it.
    Unreadable,
    Perhaps,
}

#[derive(Clone, Copy)]
pub struct Files<'a> {
    pub store: &'a Store,
    pub image: &'a Image,
    pub mounts: &'a [Mount],
}

impl<'a> Files<'a> {
    /// The paths that a command's first word may mean.
    fn candidates(&self, program: &str, directory: &str) -> Vec<String> {
        if program.contains('/') {
            return vec![paths::join(directory, program)];
        }
        let own = self
            .image
            .environment
            .value("PATH")
            .map_or("", Text::as_str)
            .split(':')
            .filter(|folder| folder.starts_with('/'));
        own.chain(DEFAULT_PATH.split(':'))
            .map(|folder| paths::join(folder, program))
            .collect()
    }

    /// The innermost one.
    fn mount_over(&self, path: &str) -> Option<&'a Mount> {
        self.mounts
            .iter()
            .filter(|mount| paths::is_within(path, &mount.path))
            .max_by_key(|mount| mount.path.len())
    }

    fn find(&self, path: &str) -> Option<Found> {
        let Some(mount) = self.mount_over(path) else {
            return in_layers(self.store, &self.image.layers, path, &Cell::new(0));
        };
        let file = mount
            .files
            .iter()
            .flatten()
            .find(|(own, _)| own == path)
            .map(|(_, text)| text);
        Some(
            file.filter(|text| text.is_known())
                .cloned()
                .map_or(Found::Perhaps, Found::Text),
        )
    }

    /// The text of the program that a command starts, if the files show it.
    pub fn script(&self, program: &str, directory: &str) -> Option<Text> {
        self.candidates(program, directory)
            .iter()
            .find_map(|path| self.read(path))
    }

    /// Whether it lies in a mount whose files cannot be executed.
    pub fn is_not_executable(&self, program: &str, directory: &str) -> bool {
        program.contains('/')
            && self
                .mount_over(&paths::join(directory, program))
                .is_some_and(|mount| mount.has_default_mode)
    }

    /// Whether the build puts a file, or may have put one, where this program is looked for.
    pub fn was_added(&self, program: &str, directory: &str) -> bool {
        self.candidates(program, directory)
            .iter()
            .any(|path| self.find(path).is_some())
    }

    pub fn has(&self, program: &str, directory: &str) -> Option<bool> {
        let (name, base) = (paths::name(program), &self.image.base);
        if base.has(program) == Some(true) || program.contains(UNKNOWN) {
            return base.has(program);
        }
        let found: Vec<Found> = self
            .candidates(program, directory)
            .iter()
            .filter_map(|path| self.find(path))
            .collect();
        if !found.is_empty() {
            return found
                .iter()
                .any(|found| !matches!(found, Found::Perhaps))
                .then_some(true);
        }
        let runs = |is_it: &dyn Fn(&str) -> bool| self.runs().flat_map(programs_in).any(is_it);
        let installs = runs(&|program| INSTALLERS.contains(&paths::name(program)));
        let runs_a_script = runs(&|program| {
            program.contains('/')
                || program.ends_with(".sh")
                || Invocation::SHELLS.contains(&program)
        });
        if self.runs().any(|command| {
            command
                .split(|c: char| c.is_whitespace() || "/=\"".contains(c))
                .any(|word| word == name)
        }) {
            return installs.then_some(true);
        }
        if base.has(program) == Some(false)
            || (base.is_bare() && matches!(Program::of(name), Program::Utility | Program::Idle))
        {
            return (!installs && !runs_a_script).then_some(false);
        }
        // A script that is neither the base's own nor brought in by any line of the build.
        let path = paths::join(directory, program);
        let may_be_inherited = [
            "/tmp/",
            "/var/",
            "/run/",
            "/opt/",
            "/etc/",
            "/usr/local/tomcat/",
            "/deployments/",
        ]
        .iter()
        .any(|folder| path.starts_with(folder))
            || name.contains("entrypoint");
        let is_ours = program.contains('/') && name.ends_with(".sh") && !may_be_inherited;
        (is_ours
            && self.image.is_fully_known
            && base.is_known()
            && !runs_a_script
            && !runs(&|program| UNPACKERS.contains(&program)))
        .then_some(false)
    }

    fn runs(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.image.layers.iter().filter_map(|layer| {
            if let Layer::Run(command) = layer {
                Some(&**command)
            } else {
                None
            }
        })
    }

    /// The shell that a name such as `/bin/sh` starts here.
    pub fn shell(&self, program: &str) -> Flavour {
        let name = paths::name(program);
        let relinks = |command: &str| {
            command.contains("dpkg-reconfigure dash")
                || (command.contains("ln ") && command.contains("bin/sh"))
        };
        if name == "sh" && self.runs().any(relinks) {
            Flavour::Unknown
        } else {
            self.image.base.shell(name)
        }
    }
}

impl Machine for Files<'_> {
    fn read(&self, path: &str) -> Option<Text> {
        if let Found::Text(text) = self.find(path)? {
            Some(text)
        } else {
            None
        }
    }

    fn lacks(&self, program: &str, directory: &str) -> bool {
        !matches!(program, "kill" | "trap" | "wait" | "exit" | "time")
            && self.has(program, directory) == Some(false)
    }
}

/// The first word of each command in a RUN instruction.
fn programs_in(script: &str) -> impl Iterator<Item = &str> {
    let is_program = |word: &&str| {
        !word.starts_with('-')
            && !word.contains('=')
            && !matches!(*word, "sudo" | "then" | "do" | "else" | "{")
    };
    script
        .split(['&', '|', ';', '\n', '(', '['])
        .filter_map(move |command| {
            command
                .split([' ', '\t', '"', ','])
                .filter(|word| !word.is_empty())
                .find(is_program)
        })
}

/// The last layer that surely has the file wins over those that only might.
fn in_layers(store: &Store, layers: &[Layer], path: &str, entered: &Cell<usize>) -> Option<Found> {
    let mut doubtful = None;
    for layer in layers.iter().rev() {
        let Layer::Copy {
            from,
            to,
            into_folder,
            origin,
        } = layer
        else {
            continue;
        };
        if to.contains(UNKNOWN) {
            doubtful = Some(Found::Perhaps);
        }
        let Some(inner) = paths::below(path, to) else {
            continue;
        };
        let is_that_file = if inner.is_empty() {
            !into_folder
        } else {
            paths::wildcard(paths::name(from), inner) && !inner.contains('/')
        };
        // The source is either the file itself, or a folder that holds it.
        let as_file = is_that_file.then(|| {
            if inner.is_empty() {
                from.clone()
            } else {
                format!("{}/{inner}", paths::parent(from))
            }
        });
        let in_folder =
            (!inner.is_empty()).then(|| format!("{}/{inner}", from.trim_end_matches('*')));
        let fetch = |source: String| match origin {
            Origin::Inline(text) => is_that_file.then(|| Found::Text(text.clone())),
            Origin::Context(roots) => roots
                .iter()
                .find_map(|root| store.find_in(root, source.trim_start_matches('/')))
                .map(|file| {
                    store
                        .read(file)
                        .ok()
                        .filter(|text| !text.contains('\0'))
                        .map_or(Found::Unreadable, |_| Found::Text(store.whole(file)))
                }),
            Origin::Stage(layers) if entered.replace(entered.get() + 1) < STAGE_LIMIT => {
                in_layers(store, layers, &paths::join("/", &source), entered)
                    .filter(|found| !matches!(found, Found::Perhaps))
            }
            _ => None,
        };
        if let Some(found) = as_file.into_iter().chain(in_folder).find_map(fetch) {
            return Some(found);
        }
        if is_that_file && !from.contains('*') {
            return Some(Found::Unreadable);
        }
        if !inner.is_empty() && may_be_a_folder_with(store, from, origin, path) {
            doubtful = Some(Found::Perhaps);
        }
    }
    doubtful
}

fn may_be_a_folder_with(store: &Store, from: &str, origin: &Origin, path: &str) -> bool {
    let name = paths::name(from);
    let is_system_path = ["/bin/", "/usr/", "/sbin/"]
        .iter()
        .any(|folder| path.starts_with(folder));
    match origin {
        Origin::Inline(_) => false,
        Origin::Elsewhere => true,
        _ if [".jar", ".war", ".sh", ".crt", ".yml", ".yaml", ".json"]
            .iter()
            .any(|extension| name.ends_with(extension)) =>
        {
            false
        }
        // A checkout is seen whole, and nobody generates system tools into one.
        Origin::Context(roots) => {
            !is_system_path && !roots.iter().any(|root| store.find_in(root, from).is_some())
        }
        Origin::Stage(layers) => {
            let fills_it = |layer: &Layer| matches!(layer, Layer::Run(run) if run.contains(from.trim_end_matches('/')) && ROOT_BUILDERS.iter().any(|word| run.contains(word)));
            !is_system_path
                || layers.iter().any(fills_it)
                || ["", "bin", "usr", "rootfs", "out", "sbin"]
                    .iter()
                    .any(|folder| {
                        name.starts_with(folder) && (name.is_empty() || !folder.is_empty())
                    })
        }
    }
}
