//! What a module's Java and Kotlin source does at shutdown. Files are searched for a few words,
//! and only those that have one are tokenised.

mod file;
mod number;
mod routes;
mod waits;

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;

use self::file::File;
pub use self::routes::Route;
use crate::source::{Fact, FileId, FileKind, Span, Store};

/// Names whose mere use says something.
const MARKS: [&str; 22] = [
    "EnableAsync",
    "Async",
    "EnableScheduling",
    "Scheduled",
    "KafkaListener",
    "RabbitListener",
    "JmsListener",
    "RocketMQMessageListener",
    "XxlJob",
    "SseEmitter",
    "ServerSentEvent",
    "TEXT_EVENT_STREAM_VALUE",
    "EnableWebSocket",
    "EnableWebSocketMessageBroker",
    "ServerEndpoint",
    "TomcatConnectorCustomizer",
    "ThreadPoolTaskExecutor",
    "ThreadPoolTaskScheduler",
    "WebServerFactoryCustomizer",
    "setRegisterShutdownHook",
    "setDefaultProperties",
    "PropertySource",
];

/// Names by which code leaves Nacos or Consul.
const DEREGISTRATIONS: [&str; 4] =
    ["deregister", "deregisterInstance", "NacosAutoServiceRegistration", "agentServiceDeregister"];

/// Words that start a closer look.
const TRIGGERS: [&str; 10] = [
    "PreDestroy",
    "ContextClosedEvent",
    "addShutdownHook",
    "DisposableBean",
    "Lifecycle",
    "setAwaitTermination",
    "HealthIndicator",
    "HealthContributor",
    "AutoConfiguration",
    "setWaitForTasks",
];

static PREFILTER: LazyLock<Option<AhoCorasick>> =
    LazyLock::new(|| AhoCorasick::new(MARKS.iter().chain(&TRIGGERS)).ok());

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
}

/// When a piece of code runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// While the port is still open. Unless it `checks_context`, it runs again for each child context.
    CloseListener {
        checks_context: bool,
    },
    /// In `stop()`, `@PreDestroy` or a pool's own shutdown.
    Teardown,
    /// A JVM shutdown hook, beside Spring's.
    Hook,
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
    pub is_unconditional: bool,
    pub seconds: Fact<f64>,
    pub at: Span,
}

pub struct OwnIndicator {
    pub id: String,
    /// Where it uses a store, and which.
    pub store: Option<(&'static str, Span)>,
}

impl Code {
    pub fn scan(store: &Store, folder: &str) -> Self {
        let files: Vec<FileId> = store
            .under(&format!("{folder}/src/main"))
            .filter(|&file| store.kind(file) == FileKind::JvmSource)
            .collect();
        let is_relevant =
            |file: &&FileId| PREFILTER.as_ref().is_none_or(|words| words.is_match(store.text(**file)));
        let scan = |&file: &FileId| File::new(store, &files, file).scan();
        let parts: Vec<Self> = files.par_iter().with_min_len(16).filter(is_relevant).map(scan).collect();
        let mut code = Self { files, ..Self::default() };
        for part in parts {
            code.marks.extend(part.marks);
            code.waits.extend(part.waits);
            code.indicators.extend(part.indicators);
            code.mentions_indicators |= part.mentions_indicators;
            code.excluded.extend(part.excluded);
        }
        code
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn count(&self, name: &str) -> usize {
        self.marks.iter().filter(|(own, _)| *own == name).count()
    }

    /// Whether a close listener that waits also takes the app out of its registry.
    pub fn deregisters_on_close(&self) -> bool {
        let mut listeners =
            self.waits.iter().filter(|wait| matches!(wait.moment, Moment::CloseListener { .. }));
        let marks = self.marks.iter().filter(|(name, _)| DEREGISTRATIONS.contains(name));
        listeners.any(|wait| marks.clone().any(|(_, at)| at.file == wait.at.file))
    }

    /// Where any of these names is first used.
    pub fn mark(&self, names: &[&str]) -> Option<Span> {
        self.marks.iter().find(|(name, _)| names.contains(name)).map(|(_, at)| *at)
    }
}
