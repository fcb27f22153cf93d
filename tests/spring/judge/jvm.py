"""Runs one scenario in a JVM, and reads what the harness inside it reports."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from judge.sandbox import LOOPBACK, Sandbox
from judge.scenario import RecorderError, Scenario

WAIT_LIMIT_SECONDS = 120
POLL_SECONDS = 0.05
FAILURE_LENGTH = 160
LOG_TAIL_LENGTH = 6000
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m")


@dataclass
class Jvm:
    """A running scenario. Its harness reports by printing `judge NAME=VALUE` lines."""

    process: subprocess.Popen[bytes]
    sandbox: Sandbox
    log: Path

    def facts(self, name: str) -> list[str]:
        """Every value that the harness has reported under this name so far."""
        return re.findall(rf"^judge {name}=(.*)\n", self._output(), re.MULTILINE)

    def wait_until(self, what: str, has_happened: Callable[[], bool]) -> None:
        """Polls `has_happened`, and raises if the JVM exits or time runs out first."""
        deadline = time.monotonic() + WAIT_LIMIT_SECONDS
        while True:
            # Asked first, so that a fact written just before exit is still seen.
            is_over = self.process.poll() is not None or time.monotonic() > deadline
            if has_happened():
                return
            if is_over:
                raise self.error(f"never saw {what}")
            time.sleep(POLL_SECONDS)

    def start_up_failure(self) -> str | None:
        """Waits for start-up to end, and gives its cause if it failed."""
        self.wait_until(
            "start-up end", lambda: bool(self.facts("started") or self.facts("failure"))
        )
        failures = self.facts("failure")
        if not failures:
            return None
        return self.sandbox.to_container(failures[0])[:FAILURE_LENGTH]

    def real_port(self, configured: int) -> int:
        """Where the server configured for this port listens, or else a closed port."""
        # Each fact reads CONFIGURED:REAL.
        ports = dict(fact.split(":") for fact in self.facts("port"))
        return int(ports.get(str(configured), self.sandbox.closed_port))

    def error(self, problem: str) -> RecorderError:
        """An error to raise, with the end of the JVM's output attached."""
        return RecorderError(f"{problem}\n{self._output()[-LOG_TAIL_LENGTH:]}")

    def _output(self) -> str:
        return self.log.read_text(errors="replace")


@contextmanager
def launch(
    scenario: Scenario, classpath: str, main: str, helpers: Sequence[str] = ()
) -> Iterator[Jvm]:
    """Starts a main class of the harness, with `helpers` as further beans."""
    with (
        tempfile.TemporaryDirectory(prefix="judge-") as root,
        closing(Sandbox(Path(root).resolve())) as sandbox,
    ):
        sandbox.lay_out(scenario)
        log = sandbox.root / "output.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                _command(scenario, sandbox, classpath, main, helpers),
                cwd=sandbox.working_directory,
                env=_environment(scenario, sandbox),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )

        try:
            yield Jvm(process, sandbox, log)
        finally:
            process.kill()
            process.wait()


def _command(
    scenario: Scenario,
    sandbox: Sandbox,
    classpath: str,
    main: str,
    helpers: Sequence[str],
) -> list[str]:
    classes = [*helpers, *map(_class_name, scenario.sources)]
    return [
        shutil.which("java") or "java",
        *QUICK_START,
        f"-Djava.io.tmpdir={sandbox.temporary}",
        f"-Djudge.classes={','.join(classes)}",
        f"-Djudge.kafka.broker={sandbox.kafka_broker}",
        f"-Djudge.kafka.controller={sandbox.kafka_controller}",
        *map(sandbox.to_host, scenario.jvm_args),
        "-classpath",
        f"{sandbox.resources}{os.pathsep}{classpath}",
        main,
        *map(sandbox.to_host, scenario.args),
    ]


def _environment(scenario: Scenario, sandbox: Sandbox) -> dict[str, str]:
    # Nothing is inherited: any variable of the caller's could be read as config.
    # Spring takes these two as the sign that it runs on Kubernetes.
    environment = {
        "KUBERNETES_SERVICE_HOST": LOOPBACK,
        "KUBERNETES_SERVICE_PORT": str(sandbox.closed_port),
    }
    for name, value in scenario.env.items():
        environment[name] = sandbox.to_host(value)
    return environment


def _class_name(source: str) -> str:
    return source.removeprefix("src/main/java/").removesuffix(".java").replace("/", ".")
