//! The one table of the words that make a source file worth reading, and the search for them.
//!
//! Most files hold none of the words, and are passed over after one scan of their bytes. Of the
//! rest, only those are parsed whose words cannot be judged without the code around them.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use self::Meaning::{
    Closeable, Context, Exclusion, HookSwitch, Indicator, JdkPool, LivenessCheck, Mention,
    PermitAll, PossibleShutdownCode, Server, ShutdownCode, Use,
};
use super::mark::Mark;
use super::usage::Usage::{
    self, CalledWith, CalledWithKey, CalledWithNothing, ChainedWithArguments, Injected, Made, SetTo,
};
use crate::scan::{Language, Word, WordKind};

/// Every word that is looked for. One with two meanings has two rows.
const CLUES: &[Clue] = &[
    // Code that runs at shutdown.
    Clue::new("PreDestroy", ShutdownCode),
    Clue::new("ContextClosedEvent", ShutdownCode),
    Clue::new("addShutdownHook", ShutdownCode),
    Clue::new("DisposableBean", PossibleShutdownCode),
    Clue::new("Lifecycle", PossibleShutdownCode),
    Clue::new("SmartLifecycle", PossibleShutdownCode),
    Clue::new("destroyMethod", PossibleShutdownCode),
    Clue::new("Closeable", Closeable).at_end(),
    // Shutdown hooks and signal handlers.
    Clue::new("addShutdownHook", Mention(Mark::CustomShutdownHook)),
    Clue::new("misc.Signal", Context),
    Clue::new("Signal", Mention(Mark::CustomShutdownHook)).weak(),
    Clue::new(
        "registerShutdownHook",
        Use(CalledWithNothing, Mark::CustomShutdownHook),
    ),
    Clue::new("registerShutdownHook", HookSwitch),
    Clue::new("setRegisterShutdownHook", HookSwitch),
    // Thread pools, and the work that they are given.
    Clue::new("EnableAsync", Mention(Mark::EnableAsync)),
    Clue::new("Async", Mention(Mark::Async)),
    Clue::new("EnableScheduling", Mention(Mark::EnableScheduling)),
    Clue::new("Scheduled", Mention(Mark::Scheduled)),
    Clue::new("ThreadPoolTaskExecutor", Use(Made, Mark::CustomExecutor)),
    Clue::new("ThreadPoolTaskScheduler", Use(Made, Mark::CustomScheduler)),
    Clue::new("TaskExecutorBuilder", Use(Injected, Mark::ExecutorBuilder)).at_end(),
    Clue::new(
        "TaskSchedulerBuilder",
        Use(Injected, Mark::SchedulerBuilder),
    )
    .at_end(),
    Clue::new(
        "setWaitForTasksToCompleteOnShutdown",
        Use(CalledWith("true"), Mark::PoolSkipsPhase),
    )
    .weak(),
    Clue::new("setAwaitTermination", PossibleShutdownCode).anywhere(),
    Clue::new("awaitTerminationPeriod", PossibleShutdownCode),
    Clue::new("TerminationTimeout", PossibleShutdownCode).at_end(),
    // Consumers of messages.
    Clue::new("KafkaListener", Mention(Mark::KafkaListener)),
    Clue::new("RabbitListener", Mention(Mark::RabbitListener)),
    Clue::new("JmsListener", Mention(Mark::JmsListener)),
    Clue::new("RocketMQMessageListener", Mention(Mark::RocketMqListener)),
    Clue::new("SqsListener", Context),
    Clue::new("@Incoming", Context),
    Clue::new("Executors", JdkPool).weak(),
    Clue::new("ThreadPoolExecutor", JdkPool).weak(),
    Clue::new("runAsync", JdkPool).weak(),
    Clue::new("supplyAsync", JdkPool).weak(),
    // Servers that the app starts itself.
    Clue::new("HttpServer", Server),
    Clue::new("HttpsServer", Server),
    Clue::new("ServerBuilder", Server).anywhere(),
    Clue::new("shutdownGracePeriod", Mention(Mark::KtorGracePeriod)),
    // Dubbo.
    Clue::new("DubboReference", Mention(Mark::DubboReference)),
    Clue::new("KeepRunningOnSpringClosed", Mention(Mark::OrdersDubbo)).at_end(),
    Clue::new("DubboShutdownHook", Mention(Mark::OrdersDubbo)),
    Clue::new("DubboDeployApplicationListener", Mention(Mark::OrdersDubbo)),
    Clue::new("shutDownGracefully", Mention(Mark::OrdersDubbo)),
    // The web server.
    Clue::new(
        "TomcatConnectorCustomizer",
        Mention(Mark::TomcatConnectorCustomizer),
    ),
    Clue::new("ApplicationPath", Mention(Mark::ApplicationPath)),
    Clue::new("SseEmitter", Mention(Mark::Streaming)),
    Clue::new("ServerSentEvent", Mention(Mark::Streaming)),
    Clue::new("TEXT_EVENT_STREAM_VALUE", Mention(Mark::Streaming)),
    Clue::new("EnableWebSocket", Mention(Mark::Streaming)),
    Clue::new("EnableWebSocketMessageBroker", Mention(Mark::Streaming)),
    Clue::new("ServerEndpoint", Mention(Mark::Streaming)),
    // Config that is set in code.
    Clue::new("setDefaultProperties", Mention(Mark::ConfigInCode)),
    Clue::new("PropertySource", Mention(Mark::ConfigInCode)),
    Clue::new("WebServerFactoryCustomizer", Mention(Mark::ConfigInCode)),
    Clue::new("addAdditionalTomcatConnectors", Mention(Mark::ConfigInCode)),
    Clue::new("addAdditionalConnectors", Mention(Mark::ConfigInCode)),
    Clue::new("AutoConfiguration", Context),
    Clue::new("exclude", Exclusion).weak(),
    Clue::new("excludeName", Exclusion).weak(),
    // Profiles that are chosen in code.
    Clue::new("setAdditionalProfiles", Mention(Mark::ProfileInCode)),
    Clue::new("setActiveProfiles", Mention(Mark::ProfileInCode)),
    Clue::new("addActiveProfile", Mention(Mark::ProfileInCode)),
    Clue::new("setDefaultProfiles", Mention(Mark::ProfileInCode)),
    Clue::new("SpringApplicationBuilder", Context),
    Clue::new("profiles", Use(ChainedWithArguments, Mark::ProfileInCode)).weak(),
    Clue::new("setProperty(\"spring.profiles", Context),
    Clue::new(
        "setProperty",
        Use(CalledWithKey("spring.profiles."), Mark::ProfileInCode),
    )
    .weak(),
    // Security rules.
    Clue::new("SecurityFilterChain", Mention(Mark::SecurityChain)),
    Clue::new("SecurityWebFilterChain", Mention(Mark::SecurityChain)),
    Clue::new("WebSecurityConfigurerAdapter", Mention(Mark::SecurityChain)),
    Clue::new("permitAll", PermitAll).weak(),
    // Health indicators.
    Clue::new("HealthIndicator", Indicator).anywhere(),
    Clue::new("HealthContributor", Indicator).anywhere(),
    Clue::new("Liveness", LivenessCheck),
    // Service registries.
    Clue::new("autoRegister", Use(SetTo("false"), Mark::NeverRegisters)),
    Clue::new("deregister", Mention(Mark::Deregistration)).weak(),
    Clue::new("deregisterInstance", Mention(Mark::Deregistration)).weak(),
    Clue::new(
        "NacosAutoServiceRegistration",
        Mention(Mark::Deregistration),
    )
    .weak(),
    Clue::new("agentServiceDeregister", Mention(Mark::Deregistration)).weak(),
];

/// Finds the words of all clues in one pass. A pattern's number is its clue's place in the table.
static SEARCHER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::new(CLUES.iter().map(|clue| clue.word))
        .expect("a hundred short words are far below the automaton's limits")
});

/// What it means that a name occurs in a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    /// Any use of the name shows the mark.
    Mention(Mark),
    /// The name shows the mark where it is used in this way.
    Use(Usage, Mark),
    /// Some code in the file runs at shutdown.
    ShutdownCode,
    /// Some code in the file may run at shutdown, or make a pool wait.
    PossibleShutdownCode,
    /// A class has a `close()`, which Spring calls if the class is a bean.
    Closeable,
    /// The file may turn Spring's shutdown hook off.
    HookSwitch,
    /// The file may define a health indicator.
    Indicator,
    /// The file may define a MicroProfile check for liveness.
    LivenessCheck,
    /// The file may create a server.
    Server,
    /// The file may start work on a pool of the JDK.
    JdkPool,
    /// An annotation may exclude an auto-configuration.
    Exclusion,
    /// A security rule opens some paths to everyone.
    PermitAll,
    /// The word means nothing by itself, but makes the weak clues of its file count.
    Context,
}

/// A word to look for, and what it means.
struct Clue {
    word: &'static str,
    meaning: Meaning,
    position: Position,
    /// Whether the word is too common to count by itself. It then counts only in a file that also
    /// has the word of a strong clue.
    is_weak: bool,
}

/// Where in a name the word of a clue has to be.
#[derive(Clone, Copy)]
enum Position {
    Whole,
    End,
    Anywhere,
}

impl Clue {
    const fn new(word: &'static str, meaning: Meaning) -> Self {
        Self {
            word,
            meaning,
            position: Position::Whole,
            is_weak: false,
        }
    }

    const fn weak(mut self) -> Self {
        self.is_weak = true;
        self
    }

    const fn at_end(mut self) -> Self {
        self.position = Position::End;
        self
    }

    const fn anywhere(mut self) -> Self {
        self.position = Position::Anywhere;
        self
    }

    /// Whether the clue's word, found at `found`, is in the right position in the name at `name`.
    fn fits(&self, found: &Range<usize>, name: &Range<usize>) -> bool {
        match self.position {
            Position::Whole => found == name,
            Position::End => name.start <= found.start && found.end == name.end,
            Position::Anywhere => name.start <= found.start && found.end <= name.end,
        }
    }
}

/// A name in a file's code that has a meaning.
pub(super) struct Sighting<'a> {
    pub name: Word<'a>,
    pub meaning: Meaning,
}

/// Builds the searcher ahead of its first use.
pub(super) fn prepare() {
    LazyLock::force(&SEARCHER);
}

/// The names in a file that have a meaning, in the order written. What stands in a comment, a
/// string or an import does not count.
pub(super) fn search<'a>(text: &'a str, language: &Language) -> Vec<Sighting<'a>> {
    let found: Vec<(&Clue, Range<usize>)> = SEARCHER
        .find_overlapping_iter(text)
        .filter_map(|found| Some((CLUES.get(found.pattern().as_usize())?, found.range())))
        .collect();
    if found.iter().all(|(clue, _)| clue.is_weak) {
        return Vec::new();
    }

    // The matches come in the order of their ends, so one pass pairs them with the names.
    let mut found = found.into_iter().peekable();
    let mut sightings = Vec::new();
    for name in language.words(text) {
        if found.peek().is_none() {
            break;
        }
        while let Some((clue, range)) = found.next_if(|(_, range)| range.end <= name.range().end) {
            if name.kind == WordKind::Name && clue.fits(&range, &name.range()) {
                let meaning = clue.meaning;
                sightings.push(Sighting { name, meaning });
            }
        }
    }
    sightings
}
