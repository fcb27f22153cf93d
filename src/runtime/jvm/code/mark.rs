//! The things that an app's code can be seen to use or do.

/// Something whose mere presence in the code says how the app behaves. Most are named after the
/// annotation or type that shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    EnableAsync,
    Async,
    EnableScheduling,
    Scheduled,
    /// The app makes a `ThreadPoolTaskExecutor` itself.
    CustomExecutor,
    /// The app makes a `ThreadPoolTaskScheduler` itself.
    CustomScheduler,
    /// The app is handed Boot's builder of executors, which carries Boot's settings.
    ExecutorBuilder,
    /// The app is handed Boot's builder of schedulers, which carries Boot's settings.
    SchedulerBuilder,
    /// The app calls `setWaitForTasksToCompleteOnShutdown(true)`, which takes a pool out of the
    /// lifecycle phase in which it would wait.
    PoolSkipsPhase,

    KafkaListener,
    RabbitListener,
    JmsListener,
    RocketMqListener,

    /// The app calls other services through Dubbo.
    DubboReference,
    /// The app takes a hand in whether Dubbo or the web server stops first.
    OrdersDubbo,
    /// The app names the time that Ktor gives its requests.
    KtorGracePeriod,

    TomcatConnectorCustomizer,
    /// The app can set config in code: default properties, a `@PropertySource`, a customizer of the
    /// web server or a further connector.
    ConfigInCode,
    /// The app's code chooses a Spring profile.
    ProfileInCode,
    /// Jersey's `@ApplicationPath`.
    ApplicationPath,
    /// The app keeps responses open, with server-sent events or WebSockets.
    Streaming,

    /// The app sets security rules of its own.
    SecurityChain,
    /// The app's security rules let everyone call the liveness group.
    ActuatorRule,

    /// The app adds a shutdown hook or a signal handler itself.
    CustomShutdownHook,
    /// The app turns registration off with `autoRegister = false`.
    NeverRegisters,
    /// The app takes itself out of Nacos or Consul.
    Deregistration,
}
