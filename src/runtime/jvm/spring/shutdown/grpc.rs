//! The drain of a gRPC server that a starter runs.

use super::drain::Drain;
use crate::build::Dependency;
use crate::runtime::jvm::spring::boot::Boot;
use crate::runtime::{Step, Tier};
use crate::source::Fact;
use crate::syntax::duration;

/// The default grace period of each starter, in seconds.
const DEFAULT_GRACE_PERIOD: f64 = 30.0;

/// A library that starts a gRPC server, and drains it when the context closes.
struct Starter {
    /// What a message calls it.
    name: &'static str,
    group: &'static str,
    artifacts: &'static [&'static str],
    /// A word that the app's code has if it serves anything, where clients use the library too.
    service_word: Option<&'static str>,
    /// The key and the value that turn the server off.
    off_switch: (&'static str, &'static str),
    grace_period: &'static str,
    parse: fn(&str) -> Option<f64>,
}

const STARTERS: [Starter; 2] = [
    Starter {
        name: "Spring Boot's gRPC server",
        group: "org.springframework.boot",
        artifacts: &["spring-boot-starter-grpc-server"],
        service_word: None,
        off_switch: ("spring.grpc.server.enabled", "false"),
        grace_period: "spring.grpc.server.shutdown.grace-period",
        parse: duration::spring,
    },
    Starter {
        name: "the gRPC starter",
        group: "net.devh",
        artifacts: &[
            "grpc-server-spring-boot-starter",
            "grpc-spring-boot-starter",
        ],
        service_word: Some("@GrpcService"),
        off_switch: ("grpc.server.port", "-1"),
        grace_period: "grpc.server.shutdown-grace-period",
        parse: seconds_by_default,
    },
];

/// Returns the longest that the gRPC server waits for its calls, if the app has such a server.
pub(super) fn limit(boot: &Boot) -> Option<Fact<f64>> {
    let (starter, dependency) = STARTERS
        .iter()
        .find_map(|starter| Some((starter, starter.find(boot)?)))?;

    let Some(stated) = boot.config.fact(starter.grace_period, starter.parse) else {
        let at = Some(dependency.at);
        return Some(Fact::default_of(DEFAULT_GRACE_PERIOD, starter.name, at));
    };
    // A negative period means that there is no limit.
    Some(stated.map(|seconds| {
        if seconds < 0.0 {
            f64::INFINITY
        } else {
            seconds
        }
    }))
}

/// Returns the step of that wait. The server stops on the thread that closes the context, so the
/// phase timeout does not bound it.
pub(super) fn step(boot: &Boot, drain: &Drain) -> Option<Step> {
    // Both drains take their whole time only if a call and a request are stuck at once.
    let tier = if drain.is_in_phase {
        Tier::WorstCase
    } else {
        Tier::Drain
    };
    Some(Step::new("gRPC grace period", tier, limit(boot)?))
}

impl Starter {
    /// Returns the dependency on this starter, if the app runs its server.
    fn find<'a>(&self, boot: &Boot<'a>) -> Option<&'a Dependency> {
        let evidence = boot.evidence;
        let dependency = evidence.classpath.find(self.artifacts)?;
        if dependency.group != self.group {
            return None;
        }

        let (key, off) = self.off_switch;
        let setting = boot.config.known(key);
        let is_off = setting.is_some_and(|setting| setting.value.eq_ignore_ascii_case(off));
        let has_service = self
            .service_word
            .is_none_or(|word| evidence.code.mentions(evidence.context.store, &[word]));
        (has_service && !is_off).then_some(dependency)
    }
}

/// Parses a duration whose unit is seconds unless it names another.
fn seconds_by_default(text: &str) -> Option<f64> {
    match text.trim().parse::<i32>() {
        Ok(seconds) => Some(seconds.into()),
        Err(_) => duration::spring(text),
    }
}
