//! Compares what gracelint says about a scenario with what its server did.

use serde_json::Value;

use super::scenario::Scenario;
use crate::support::report::{first_container, has_rule, items, text};

/// How far a recorded time may be from the predicted one. Recordings are made on busy machines, and
/// many servers look at the clock only once a second.
const SLACK_SECONDS: f64 = 2.0;

/// Returns how a report contradicts the record, or says less than it should, if it does.
pub(super) fn disagreement(scenario: &Scenario, record: &Value, report: &Value) -> Option<String> {
    let comparison = Comparison {
        scenario,
        run: Run::of(record),
        report,
        container: first_container(report),
    };

    let claim = comparison.compare().err()?;
    Some(format!("{claim}, but {}", comparison.run.describe()))
}

/// What the server did. Times are seconds since termination began.
struct Run {
    request_seconds: f64,
    grace_seconds: f64,
    /// When the request in flight was cut, unless it finished.
    cut_at: Option<f64>,
    /// When the last new request was served, or 0.
    served_until: f64,
    exited: f64,
}

impl Run {
    fn of(record: &Value) -> Self {
        let cut_at = match text(&record["request"]) {
            "finished" => None,
            _ => Some(seconds(&record["request_ended"])),
        };
        Self {
            request_seconds: seconds(&record["request_seconds"]),
            grace_seconds: seconds(&record["grace_seconds"]),
            cut_at,
            served_until: seconds(&record["served_until"]),
            exited: seconds(&record["exited"]),
        }
    }

    /// Whether the server went on as if there had been no signal, until SIGKILL.
    fn ignored_the_signal(&self) -> bool {
        let near_the_end = |time: f64| time >= self.grace_seconds - SLACK_SECONDS;
        near_the_end(self.served_until) && self.cut_at.is_none_or(near_the_end)
    }

    fn describe(&self) -> String {
        let request = match self.cut_at {
            Some(time) => format!("was cut at {time}s"),
            None => "finished".to_owned(),
        };
        format!(
            "the {}s request {request}, new ones were served until {}s, and it exited at {}s",
            self.request_seconds, self.served_until, self.exited
        )
    }
}

struct Comparison<'a> {
    scenario: &'a Scenario,
    run: Run,
    report: &'a Value,
    container: &'a Value,
}

/// An error holds what gracelint claims and the run does not bear out.
type Agreement = Result<(), String>;

impl Comparison<'_> {
    fn compare(&self) -> Agreement {
        let signal = text(&self.container["signal"]);
        if signal == "lost" {
            let failed = self.run.cut_at.is_some() || self.run.ignored_the_signal();
            return require(failed, "the signal is said to be lost");
        }
        if signal != "delivered" {
            return self.allow_unknown("the signal");
        }

        // With the signal delivered, that finding is about a supervisor that cuts the drain short.
        if has_rule(self.report, "launcher-drops-signal")
            && self.container["verdict"] == "killed_draining"
        {
            let need = self.total("configured_seconds");
            let was_cut_short = self.run.cut_at.is_some_and(|time| time < need);
            return require(was_cut_short, "its supervisor is said to kill it");
        }

        match self.container["graceful"].as_bool() {
            // A server may drain, and still fail its requests by closing what they need.
            Some(true) if has_rule(self.report, "graceful-shutdown-off") => self.compare_failure(),
            Some(true) => {
                require(!self.run.ignored_the_signal(), "it is said to drain")?;
                self.compare_limit()?;
                self.compare_delay()
            }
            Some(false) => self.compare_failure(),
            None => self.allow_unknown("the drain"),
        }
    }

    fn allow_unknown(&self, what: &str) -> Agreement {
        require(
            self.scenario.has_line("unknown"),
            format!("{what} is said to be unknown"),
        )
    }

    fn compare_failure(&self) -> Agreement {
        let ignored = self.run.ignored_the_signal();
        if has_rule(self.report, "signal-ignored") {
            return require(ignored, "it is said to ignore the signal");
        }
        // That finding covers a server that cuts, and one that does nothing on the wrong signal.
        if ignored && has_rule(self.report, "wrong-stop-signal") {
            return Ok(());
        }

        let latest = self.total("configured_seconds") + SLACK_SECONDS;
        let was_cut_in_time = match self.run.cut_at {
            Some(time) => time <= latest,
            // A request that is shorter than the hook has ended before the signal comes.
            None => self.run.request_seconds <= self.total("prestop_seconds"),
        };
        require(was_cut_in_time, "it is said to cut its requests")
    }

    /// Checks that the request got the time that the budget gives it, and no more.
    fn compare_limit(&self) -> Agreement {
        let steps = items(&self.container["steps"]);
        let mut drain_steps = steps.iter().filter(|step| step["tier"] == "drain");
        let is_unlimited = drain_steps.clone().any(|step| step["unlimited"] == true);

        let grace = self.run.grace_seconds;
        if is_unlimited {
            let had_all_the_time = self.run.cut_at.is_none_or(|time| time >= grace);
            return require(had_all_the_time, "it is said to drain with no limit");
        }
        if drain_steps.any(|step| step["seconds"].is_null()) {
            return self.allow_unknown("the limit");
        }

        let earliest = self.total("drain_seconds").min(grace);
        let latest = self
            .total("configured_seconds")
            .max(self.total("worst_case_seconds"));
        let agrees = match self.run.cut_at {
            Some(time) => (earliest - SLACK_SECONDS..=latest + SLACK_SECONDS).contains(&time),
            None => self.run.request_seconds <= latest + SLACK_SECONDS,
        };
        require(agrees, format!("it is said to drain until {earliest}s"))
    }

    /// Checks the sleeps that every termination takes.
    fn compare_delay(&self) -> Agreement {
        let steps = items(&self.container["steps"]);
        let is_unknown = |step: &Value| step["tier"] == "certain" && step["seconds"].is_null();
        if steps.iter().any(is_unknown) {
            return self.allow_unknown("a delay");
        }

        let delay = self.total("certain_seconds").min(self.run.grace_seconds);
        let lived_that_long = self.run.exited >= delay - SLACK_SECONDS;
        let closed_in_time =
            self.run.served_until <= delay + SLACK_SECONDS || self.scenario.has_line("accepts");
        require(
            lived_that_long && closed_in_time,
            format!("its delay is said to be {delay}s"),
        )
    }

    fn total(&self, field: &str) -> f64 {
        seconds(&self.container[field])
    }
}

fn require(holds: bool, claim: impl Into<String>) -> Agreement {
    if holds { Ok(()) } else { Err(claim.into()) }
}

/// Reads a number of seconds, and null as 0.
fn seconds(value: &Value) -> f64 {
    value.as_f64().unwrap_or(0.0)
}
