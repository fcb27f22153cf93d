//! The config keys that more than one stage reads, and the types of those that are checked.

pub(super) const SERVER_PORT: &str = "server.port";
pub(super) const MANAGEMENT_PORT: &str = "management.server.port";
pub(super) const WEB_APPLICATION_TYPE: &str = "spring.main.web-application-type";
pub(super) const CLOUD_PLATFORM: &str = "spring.main.cloud-platform";

pub(super) const SHUTDOWN: &str = "server.shutdown";
pub(super) const PHASE_TIMEOUT: &str = "spring.lifecycle.timeout-per-shutdown-phase";
pub(super) const REGISTER_HOOK: &str = "spring.main.register-shutdown-hook";

pub(super) const EXECUTOR_AWAITS: &str = "spring.task.execution.shutdown.await-termination";
pub(super) const EXECUTOR_PERIOD: &str = "spring.task.execution.shutdown.await-termination-period";
pub(super) const SCHEDULER_AWAITS: &str = "spring.task.scheduling.shutdown.await-termination";
pub(super) const SCHEDULER_PERIOD: &str =
    "spring.task.scheduling.shutdown.await-termination-period";

pub(super) const QUARTZ_WAITS: &str = "spring.quartz.wait-for-jobs-to-complete-on-shutdown";
pub(super) const NACOS_WAIT: &str = "spring.cloud.nacos.discovery.graceful-shutdown-wait-time";

pub(super) const SHOW_DETAILS: &str = "management.endpoint.health.show-details";
pub(super) const SHOW_COMPONENTS: &str = "management.endpoint.health.show-components";

/// The first Boot that can drain, and so has [`SHUTDOWN`] and [`PHASE_TIMEOUT`].
pub(super) const DRAIN_SINCE: [u32; 2] = [2, 3];

/// The type that a key's value is bound to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ValueType {
    Duration,
    /// A bare number, which takes no unit.
    Milliseconds,
    Flag,
    /// An enum with these constants.
    OneOf(&'static [&'static str]),
}

/// A key whose value and spelling are checked.
pub(super) struct CheckedKey {
    pub name: &'static str,
    pub value_type: ValueType,
    /// The major and minor version of the first Boot that reads it.
    pub since: [u32; 2],
}

impl CheckedKey {
    /// Whether the key is one of the actuator's, and not a shutdown setting.
    pub(super) fn is_actuator_key(&self) -> bool {
        self.name.starts_with("management.")
    }
}

const SHOW: ValueType = ValueType::OneOf(&["never", "when-authorized", "always"]);

/// The keys that are checked, with their types from Boot's `*Properties` classes.
pub(super) const CHECKED_KEYS: &[CheckedKey] = &[
    CheckedKey {
        name: SHUTDOWN,
        value_type: ValueType::OneOf(&["graceful", "immediate"]),
        since: DRAIN_SINCE,
    },
    CheckedKey {
        name: PHASE_TIMEOUT,
        value_type: ValueType::Duration,
        since: DRAIN_SINCE,
    },
    CheckedKey {
        name: EXECUTOR_AWAITS,
        value_type: ValueType::Flag,
        since: [2, 2],
    },
    CheckedKey {
        name: EXECUTOR_PERIOD,
        value_type: ValueType::Duration,
        since: [2, 2],
    },
    CheckedKey {
        name: SCHEDULER_AWAITS,
        value_type: ValueType::Flag,
        since: [2, 2],
    },
    CheckedKey {
        name: SCHEDULER_PERIOD,
        value_type: ValueType::Duration,
        since: [2, 2],
    },
    CheckedKey {
        name: REGISTER_HOOK,
        value_type: ValueType::Flag,
        since: [1, 0],
    },
    CheckedKey {
        name: QUARTZ_WAITS,
        value_type: ValueType::Flag,
        since: [2, 1],
    },
    CheckedKey {
        name: NACOS_WAIT,
        value_type: ValueType::Milliseconds,
        since: [3, 2],
    },
    CheckedKey {
        name: "management.endpoint.shutdown.access",
        value_type: ValueType::OneOf(&["none", "read-only", "unrestricted"]),
        since: [3, 4],
    },
    CheckedKey {
        name: SHOW_DETAILS,
        value_type: SHOW,
        since: [2, 0],
    },
    CheckedKey {
        name: SHOW_COMPONENTS,
        value_type: SHOW,
        since: [2, 2],
    },
];

/// One of the names under which Dubbo reads how long to wait for calls in progress.
pub(super) struct DubboWaitKey {
    pub name: &'static str,
    /// The unit of its value, in seconds.
    pub unit: f64,
}

const MILLISECOND: f64 = 1e-3;

/// The names of Dubbo's wait. The first that is set counts.
pub(super) const DUBBO_WAITS: &[DubboWaitKey] = &[
    DubboWaitKey {
        name: "dubbo.service.shutdown.wait",
        unit: MILLISECOND,
    },
    DubboWaitKey {
        name: "dubbo.application.shutwait",
        unit: MILLISECOND,
    },
    DubboWaitKey {
        name: "dubbo.registry.wait",
        unit: MILLISECOND,
    },
    DubboWaitKey {
        name: "dubbo.service.shutdown.wait.seconds",
        unit: 1.0,
    },
];

/// Reads a bare number of milliseconds, which has to fit Java's `int`, and returns it in seconds.
pub(super) fn parse_milliseconds(text: &str) -> Option<f64> {
    let milliseconds: i32 = text.trim().parse().ok()?;
    Some(f64::from(milliseconds) / 1e3)
}
