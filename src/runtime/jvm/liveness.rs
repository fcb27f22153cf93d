//! Advice for a Spring Boot app whose liveness probe checks a dependency that all replicas share.

use super::code::Code;
use crate::runtime::{Endpoints, Health, LivenessRepair};

/// Points the probe at Boot's liveness group, or says how to get one that checks only the app.
pub(super) fn repair(code: &Code, endpoints: &Endpoints, probed: &Health) -> LivenessRepair {
    let Some(liveness) = endpoints.group("liveness") else {
        return by_hand(
            "probe a URL that checks only the app itself, or use a `tcpSocket` probe; \
             Spring Boot has a liveness group from 2.3",
        );
    };

    // The liveness group checks a shared dependency too, so a new path alone would not help.
    if !liveness.shared.is_empty() {
        if probed.group == liveness.group {
            return by_hand(
                "set the liveness group's `include` to `livenessState`; \
                 stores belong in readiness, if anywhere",
            );
        }
        return by_hand(format!(
            "probe `{}`, and set that group's `include` to `livenessState`",
            liveness.path
        ));
    }

    let advice = format!(
        "probe `{}`, which checks only the app itself",
        liveness.path
    );
    // The fix changes only the path, and this probe would need another port as well.
    if liveness.port != probed.port {
        return by_hand(advice);
    }
    // A probe that the app's security rules turn away would restart it again and again.
    if code.guards_actuator() {
        return by_hand(advice + ", and permit that path in the app's security rules");
    }
    LivenessRepair {
        advice,
        path: Some(liveness.path.clone()),
    }
}

/// A repair that takes more than a new path in the probe, and so has no fix.
fn by_hand(advice: impl Into<String>) -> LivenessRepair {
    LivenessRepair {
        advice: advice.into(),
        path: None,
    }
}
