//! Finds the handler that an app's code sets for its stop signal.

use crate::image::launch::Process;
use crate::runtime::python::code::{Code, Reach, Site};
use crate::runtime::python::dependencies::is_installed;
use crate::runtime::source_code::WordSearch;
use crate::scan::{Kind, Role};
use crate::source::Span;

/// What a file holds if it can set a handler.
const SIGNAL_WORDS: [&str; 4] = ["SIGTERM", "SIGINT", "signal.signal(", "signal_handler("];

static SIGNAL_SEARCH: WordSearch = WordSearch::new(&[".py"], &SIGNAL_WORDS);

/// What shows that an app loads modules which no import statement names.
const DYNAMIC_IMPORT_WORDS: [&str; 5] = [
    "import_module",
    "__import__",
    "import_string",
    "INSTALLED_APPS",
    "DJANGO_SETTINGS_MODULE",
];

/// Packages that set a handler for SIGTERM, some of them as soon as they are imported.
const PACKAGES_WITH_HANDLERS: &[&str] = &[
    "aiogram",
    "aiomisc",
    "aiorun",
    "arq",
    "cotyledon",
    "ddtrace",
    "faststream",
    "faust",
    "kopf",
    "lightning",
    "livekit",
    "oslo_service",
    "pytorch_lightning",
    "ray",
    "taskiq",
    "telegram",
    "twisted",
    "wandb",
];

/// What shows in the name of any other package that it may do so.
const PACKAGE_NAME_MARKS: [&str; 3] = ["graceful", "shutdown", "sigterm"];

/// The functions that are given a signal in order to send it or to look it up.
const SIGNAL_SENDERS: [&str; 5] = ["kill", "killpg", "send_signal", "raise_signal", "getsignal"];

/// What an app does about its stop signal.
pub(super) enum Handling<'a> {
    /// It leaves the signal to the kernel, or to its server.
    None,
    /// It surely makes this one call, which sets a handler.
    Registered(Site<'a>),
    /// The code at this place may set a handler.
    Unclear(Span),
    /// A package may set a handler.
    ByPackage { name: String, at: Span },
}

impl<'a> Handling<'a> {
    /// Searches the code of a process. `start` is the call that starts its server, if it has one.
    pub(super) fn of(code: &'a Code<'a>, process: &Process, start: Option<Site<'a>>) -> Self {
        let signal = format!("SIG{}", process.signal.or_default());

        let mut calls = Vec::new();
        for root in code.roots_with(&SIGNAL_WORDS) {
            if root.has_gap() {
                return Self::Unclear(root.span().before());
            }
            calls.extend(possible_registrations(root, &signal));
        }
        calls.retain(|call| call.reach() != Reach::Never);

        match calls.as_slice() {
            [] => in_unimported_file(code, &signal)
                .or_else(|| by_package(code, process))
                .unwrap_or(Self::None),
            &[call] if surely_registers(call, &signal, start) => Self::Registered(call),
            [first, ..] => Self::Unclear(first.name_span()),
        }
    }

    /// Where the app's own code sets a handler, or may do so.
    pub(super) fn in_own_code(&self) -> Option<Span> {
        match self {
            Self::Registered(call) => Some(call.name_span()),
            Self::Unclear(at) => Some(*at),
            Self::None | Self::ByPackage { .. } => None,
        }
    }
}

/// The calls in an app's code that may register a handler for SIGTERM.
pub(super) fn sigterm_registrations<'a>(code: &'a Code<'a>) -> Vec<Site<'a>> {
    let roots = code.roots_with(&["SIGTERM"]);
    roots
        .flat_map(|root| possible_registrations(root, "SIGTERM"))
        .collect()
}

/// Whether a call is known to register a handler for SIGTERM, if it is made.
pub(super) fn registers_sigterm(call: Site) -> bool {
    is_registration(call) && covers(call, "SIGTERM") == Some(true)
}

/// The calls in a file that may register a handler for a signal.
fn possible_registrations<'a>(root: Site<'a>, signal: &str) -> Vec<Site<'a>> {
    let mut calls = root.calls_with(&["signal", "add_signal_handler", signal]);
    calls.retain(|&call| may_register(call, signal));
    calls
}

fn is_registration(call: Site) -> bool {
    call.node.name() == "add_signal_handler" || call.refers_to(&["signal.signal"])
}

/// Whether a call registers a handler that may be for this signal, or hands the signal to something
/// that could do so.
fn may_register(call: Site, signal: &str) -> bool {
    if is_registration(call) {
        return covers(call, signal) != Some(false);
    }

    let mut arguments = call.node.arguments();
    !SIGNAL_SENDERS.contains(&call.node.name())
        && arguments.any(|argument| !argument.is(Kind::Call) && argument.mentions(&[signal]))
}

fn surely_registers(call: Site, signal: &str, start: Option<Site>) -> bool {
    // Most servers never return from their start, so what follows it comes too late. One whose
    // start is called `start` returns at once, and the wait for its end takes that place.
    let comes_too_late = start.is_some_and(|start| {
        let blocking = match start.node.name() {
            "start" => start
                .scope()
                .calls_with(&["wait_for_termination"])
                .first()
                .copied(),
            _ => Some(start),
        };
        blocking.is_some_and(|blocking| {
            blocking.scope().node == call.scope().node && blocking.node.end() < call.node.start()
        })
    });

    is_registration(call)
        && covers(call, signal) == Some(true)
        && call.reach() == Reach::Certain
        && !comes_too_late
}

/// Whether a registration is for this signal, or `None` if its argument does not show that.
fn covers(call: Site, signal: &str) -> Option<bool> {
    let argument = call.argument(0, "sig")?.node;

    // In `for number in (SIGINT, SIGTERM)`, the variable stands for each item.
    let mut loops = argument.ancestors().filter(|node| node.is(Kind::Loop));
    let own_loop = loops.find(|node| {
        let variable = node.part(Role::Left);
        variable.is_some_and(|variable| variable.text() == argument.text())
    });
    let items: Vec<_> = match own_loop.and_then(|node| node.part(Role::Right)) {
        Some(list) if list.is(Kind::List) => list.children().collect(),
        _ => vec![argument],
    };

    if items.iter().any(|item| item.value_name() == Some(signal)) {
        return Some(true);
    }
    let is_another_signal = |&item| {
        let name = call.at(item).imported_name();
        name.is_some_and(|name| name.starts_with("signal.SIG"))
    };
    if items.iter().all(is_another_signal) {
        return Some(false);
    }
    None
}

/// Looks through the whole project, if the app loads modules by their names.
fn in_unimported_file<'a>(code: &Code, signal: &str) -> Option<Handling<'a>> {
    if !code.mentions(&DYNAMIC_IMPORT_WORDS) {
        return None;
    }

    let evidence = code.evidence;
    let store = evidence.context.store;
    let entry_folder = store.folder(code.files.first()?.text.span.file);
    let folder = evidence.module.map_or(entry_folder, |module| module.folder);

    // A management command of Django is loaded only when it is the one that is run.
    let mut found = SIGNAL_SEARCH.files_below(store, folder);
    found.retain(|&file| !store.path(file).contains("/management/commands/"));

    let project = Code::of_files(evidence, &found);
    let mut calls = project
        .roots_with(&SIGNAL_WORDS)
        .flat_map(|root| possible_registrations(root, signal));
    let call = calls.find(|&call| call.is_taken() != Some(false))?;
    Some(Handling::Unclear(call.name_span()))
}

fn by_package<'a>(code: &Code, process: &Process) -> Option<Handling<'a>> {
    let imported = code.foreign_imports().find(|(_, import)| {
        let name = import.package();
        PACKAGES_WITH_HANDLERS.contains(&name)
            || PACKAGE_NAME_MARKS.iter().any(|mark| name.contains(mark))
    });
    if let Some((file, import)) = imported {
        return Some(Handling::ByPackage {
            name: import.package().to_owned(),
            at: file.span_of_import(import),
        });
    }

    // `ddtrace-run` loads its package with no import in the app.
    if !is_installed(code.evidence, "ddtrace") {
        return None;
    }
    Some(Handling::ByPackage {
        name: "ddtrace".to_owned(),
        at: process.span(),
    })
}
