"""Gets the load stuck, sends SIGTERM and times the exit."""

import time
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from http.client import HTTPConnection

from judge.jvm import Jvm, launch
from judge.sandbox import LOOPBACK
from judge.scenario import Json, Scenario

# Below the 3 s of a phase, so that one wait more or less is still a difference.
TOLERANCE_SECONDS = 2.0
# The classes of the harness that give a listener its first message.
LOAD_HELPERS = {
    "jms-listener": ["judge.jms.FirstMessage"],
    "kafka-listener": ["judge.kafka.LoopbackBroker", "judge.kafka.FirstRecord"],
}


@dataclass
class ShutdownScenario(Scenario):
    """A scenario whose outcome is the time from SIGTERM to exit under its load."""

    load: list[str] = field(default_factory=list)

    def inputs(self) -> Json:
        return super().inputs() | {"load": self.load}

    def observe(self, classpath: str) -> Json:
        helpers = []
        for load in self.load:
            helpers += LOAD_HELPERS.get(load, [])

        with (
            launch(self, classpath, "judge.ServerMain", helpers) as jvm,
            ExitStack() as open_requests,
        ):
            if failure := jvm.start_up_failure():
                raise jvm.error(f"did not start: {failure}")

            # Requests have to come from outside. The other loads start by themselves.
            for load in self.load:
                if load.endswith("request"):
                    open_requests.enter_context(closing(_send_request(jvm, load)))
            jvm.wait_until(
                "the load get stuck", lambda: set(jvm.facts("stuck")) == set(self.load)
            )

            return {"seconds": round(_seconds_to_exit(jvm), 1)}

    def agrees(self, recorded: Json, fresh: Json) -> bool:
        difference: float = fresh["seconds"] - recorded["seconds"]
        return abs(difference) <= TOLERANCE_SECONDS


def _send_request(jvm: Jvm, load: str) -> HTTPConnection:
    """Sends a request and leaves it open, without waiting for the response."""
    connection = HTTPConnection(LOOPBACK, jvm.real_port(8080))
    connection.request("GET", f"/{load}")
    return connection


def _seconds_to_exit(jvm: Jvm) -> float:
    signalled = time.monotonic()
    jvm.process.terminate()
    jvm.wait_until("the exit", lambda: jvm.process.poll() is not None)
    return time.monotonic() - signalled
