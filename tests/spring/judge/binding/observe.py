"""Reads the bound shutdown settings out of a running context."""

from judge.jvm import launch
from judge.scenario import Json, Scenario


class BindingScenario(Scenario):
    """A scenario whose outcome is the shutdown mode and timeout that Spring bound."""

    def observe(self, classpath: str) -> Json:
        graceful = timeout_seconds = None
        with launch(self, classpath, "judge.BindingMain") as jvm:
            failure = jvm.start_up_failure()
            if failure is None:
                graceful = jvm.facts("shutdown") == ["GRACEFUL"]
                timeout_seconds = int(jvm.facts("timeout-nanos")[0]) / 1e9

        return {
            "started": failure is None,
            "failure": failure,
            "graceful": graceful,
            "timeout_seconds": timeout_seconds,
        }
