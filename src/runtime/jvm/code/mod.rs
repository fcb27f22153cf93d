//! What a module's Java and Kotlin source does at shutdown. Files are searched for a few words,
//! and only those that have one are tokenised.

mod condition;
mod declared;
mod entries;
mod file;
mod guards;
mod mark;
mod number;
mod routes;
mod search;
mod waits;

use std::cell::LazyCell;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::condition::Condition;
use self::file::File;
pub use self::mark::Mark;
pub use self::routes::Route;
pub use self::search::squashed;
use crate::build::{Module, Modules};
use crate::context::Context;
use crate::source::{Fact, FileId, FileKind, Span, Store};

/// Names whose mere use says something.
const MARKS: [&str; 17] = [
    "EndpointRequest",
    "EnableAsync",
    "Async",
    "EnableScheduling",
    "Scheduled",
    "KafkaListener",
    "RabbitListener",
    "JmsListener",
    "RocketMQMessageListener",
    "XxlJob",
    "TomcatConnectorCustomizer",
    "WebServerFactoryCustomizer",
    "addAdditionalTomcatConnectors",
    "addAdditionalConnectors",
    "ApplicationPath",
    "setDefaultProperties",
    "PropertySource",
];

/// Names by which code sets security rules of its own.
const SECURITY_CHAINS: [&str; 3] = [
    "SecurityFilterChain",
    "SecurityWebFilterChain",
    "WebSecurityConfigurerAdapter",
];

/// Names by which code keeps a response open.
pub const STREAMS: [&str; 6] = [
    "SseEmitter",
    "ServerSentEvent",
    "TEXT_EVENT_STREAM_VALUE",
    "EnableWebSocket",
    "EnableWebSocketMessageBroker",
    "ServerEndpoint",
];

/// Names by which code leaves Nacos or Consul.
const DEREGISTRATIONS: [&str; 4] = [
    "deregister",
    "deregisterInstance",
    "NacosAutoServiceRegistration",
    "agentServiceDeregister",
];

/// Words that start a closer look.
const TRIGGERS: [&str; 26] = [
    "autoRegister",
    "PreDestroy",
    "ContextClosedEvent",
    "ShutdownHook",
    "misc.Signal",
    "DisposableBean",
    "Lifecycle",
    "AutoCloseable",
    "io.Closeable",
    "implements Closeable",
    "destroyMethod",
    "ThreadPoolTask",
    "TaskExecutorBuilder",
    "TaskSchedulerBuilder",
    "setAwaitTermination",
    "awaitTerminationPeriod",
    "TerminationTimeout",
    "HealthIndicator",
    "HealthContributor",
    "AutoConfiguration",
    "setAdditionalProfiles",
    "setActiveProfiles",
    "addActiveProfile",
    "setDefaultProfiles",
    "SpringApplicationBuilder",
    "setProperty(\"spring.profiles",
];

static PREFILTER: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    AhoCorasick::new(
        MARKS
            .iter()
            .chain(&SECURITY_CHAINS)
            .chain(&STREAMS)
            .chain(&TRIGGERS),
    )
    .ok()
});

#[derive(Default)]
pub struct Code {
    files: Vec<FileId>,
    marks: Vec<(&'static str, Span)>,
    pub waits: Vec<Wait>,
    /// The app's own health indicators.
    pub indicators: Vec<OwnIndicator>,
    /// Whether it may define indicators in ways that we do not follow.
    pub mentions_indicators: bool,
    /// The auto-configurations that it excludes.
    pub excluded: Vec<String>,
    pub hook_switch: Option<HookSwitch>,
}

/// A `main` method that turns Spring's shutdown hook off.
#[derive(Clone, Copy)]
pub struct HookSwitch {
    pub at: Span,
    /// False under a condition, or in a class that may not be the one that is started.
    pub is_proven: bool,
}

/// When a piece of code runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// While the port is still open. Unless it `checks_context`, it runs again for each child context.
    CloseListener {
        checks_context: bool,
    },
    /// In the `stop()` of a `SmartLifecycle` that is in the first phase to stop.
    FirstPhase,
    /// In any other `stop()`, `@PreDestroy` or a pool's own shutdown.
    Teardown,
    /// A JVM shutdown hook, beside Spring's and any others, and where it is added.
    Hook(Span),
    Request,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitKind {
    Sleep,
    /// A sleep under a condition, or a wait that ends when some work does.
    Limited,
    Unlimited,
    Exit,
}

#[derive(Clone, Debug)]
pub struct Wait {
    pub moment: Moment,
    pub kind: WaitKind,
    /// False if it may not run.
    pub is_proven: bool,
    pub condition: Option<Condition>,
    pub seconds: Fact<f64>,
    pub at: Span,
}

#[derive(Clone)]
pub struct OwnIndicator {
    pub id: String,
    /// Where it uses a store, and which.
    pub store: Option<(&'static str, Span)>,
}

impl Wait {
    fn unknown(moment: Moment, why: &'static str, at: Span) -> Self {
        Self {
            moment,
            kind: WaitKind::Limited,
            is_proven: false,
            condition: None,
            seconds: Fact::unknown(why, Some(at)),
            at,
        }
    }

    fn only_if(self, is_conditional: bool) -> Self {
        if !is_conditional {
            return self;
        }
        // A hook runs only while the JVM exits, so an exit in it is a fault on any path.
        let is_proven =
            self.is_proven && self.kind == WaitKind::Exit && matches!(self.moment, Moment::Hook(_));
        Self {
            kind: if self.kind == WaitKind::Sleep {
                WaitKind::Limited
            } else {
                self.kind
            },
            is_proven,
            ..self
        }
    }
}

fn sources(store: &Store, module: &Module) -> impl Iterator<Item = FileId> {
    store
        .under(&format!("{}/src/main", module.folder))
        .filter(|&file| store.kind(file) == FileKind::JvmSource)
}

impl Code {
    /// Builds the prefilter. In a small run that takes as long as a whole stage, so it can go beside one.
    pub fn prepare() {
        LazyLock::force(&PREFILTER);
    }

    /// For each app's folder, its own source and that of the modules that it depends on.
    pub fn of_apps<'a>(
        context: &Context,
        modules: &'a Modules<'a>,
        apps: FxHashSet<&'a str>,
    ) -> FxHashMap<&'a str, Self> {
        let with_libraries =
            |folder: &'a str| Some((folder, modules.classpath(modules.at(folder)?).modules));
        let apps: Vec<_> = apps.into_par_iter().filter_map(with_libraries).collect();
        let shared: FxHashSet<&str> = apps
            .iter()
            .flat_map(|(_, all)| &all[1..])
            .map(|own| own.folder)
            .collect();
        let shared: FxHashMap<&str, Self> = shared
            .into_par_iter()
            .filter_map(with_libraries)
            .map(|(folder, all)| (folder, Self::scan(context, &all)))
            .collect();
        let whole = |(folder, all): (&'a str, Vec<&Module>)| {
            let mut code = Self::scan(context, &all);
            let libraries: Vec<&Self> = all[1..]
                .iter()
                .filter_map(|own| shared.get(own.folder))
                .collect();
            code.add_libraries(context.store, all[0], &libraries);
            (folder, code)
        };
        apps.into_par_iter().map(whole).collect()
    }

    /// Scans the first module. Its calls are followed into the others.
    fn scan(context: &Context, modules: &[&Module]) -> Self {
        let store = context.store;
        let mut files: Vec<FileId> = sources(store, modules[0]).collect();
        let own = files.len();
        files.extend(
            modules[1..]
                .iter()
                .flat_map(|module| sources(store, module)),
        );
        let is_relevant = |&&file: &&FileId| {
            let text = store.read(file).ok().or_else(|| context.read(file));
            text.is_some_and(|text| PREFILTER.as_ref().is_none_or(|words| words.is_match(text)))
        };
        let scan = |&file: &FileId| File::new(store, &files, file).scan();
        let parts: Vec<Self> = files[..own]
            .par_iter()
            .with_min_len(16)
            .filter(is_relevant)
            .map(scan)
            .collect();
        let mut code = Self {
            files,
            ..Self::default()
        };
        for part in parts {
            code.add_declarations(&part);
            code.waits.extend(part.waits);
            code.hook_switch = code.hook_switch.or(part.hook_switch);
        }
        code
    }

    fn add_declarations(&mut self, other: &Self) {
        self.marks.extend(&other.marks);
        self.indicators.extend_from_slice(&other.indicators);
        self.mentions_indicators |= other.mentions_indicators;
        self.excluded.extend_from_slice(&other.excluded);
    }

    fn add_libraries(&mut self, store: &Store, app: &Module, libraries: &[&Self]) {
        let scanned = LazyCell::new(|| {
            Self::scanned_packages(store, &sources(store, app).collect::<Vec<_>>())
        });
        for library in libraries {
            self.add_declarations(library);
            self.waits.extend(library.waits.iter().cloned().map(|wait| {
                match Self::is_loaded(store, wait.at.file, &scanned) {
                    true => wait,
                    false => Wait {
                        is_proven: false,
                        ..wait.only_if(true)
                    },
                }
            }));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Where the code first shows a mark.
    pub fn first_use(&self, mark: Mark) -> Option<Span> {
        self.mark(mark.names())
    }

    /// Whether the code shows a mark anywhere.
    pub fn uses(&self, mark: Mark) -> bool {
        self.first_use(mark).is_some()
    }

    /// How many times the code shows a mark.
    pub fn use_count(&self, mark: Mark) -> usize {
        mark.names().iter().map(|name| self.count(name)).sum()
    }

    pub fn count(&self, name: &str) -> usize {
        self.marks.iter().filter(|(own, _)| *own == name).count()
    }

    /// Whether a close listener that waits also takes the app out of its registry.
    pub fn deregisters_on_close(&self) -> bool {
        let mut listeners = self
            .waits
            .iter()
            .filter(|wait| matches!(wait.moment, Moment::CloseListener { .. }));
        let marks = self
            .marks
            .iter()
            .filter(|(name, _)| DEREGISTRATIONS.contains(name));
        listeners.any(|wait| marks.clone().any(|(_, at)| at.file == wait.at.file))
    }

    /// Whether it sets security rules of its own, with no word on the actuator.
    pub fn guards_actuator(&self) -> bool {
        self.mark(&SECURITY_CHAINS).is_some()
            && self.mark(&["EndpointRequest", "open actuator"]).is_none()
    }

    /// Where any of these names is first used.
    pub fn mark(&self, names: &[&str]) -> Option<Span> {
        self.marks
            .iter()
            .find(|(name, _)| names.contains(name))
            .map(|(_, at)| *at)
    }
}
