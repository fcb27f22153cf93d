"""What is run: one service, as its repository and its pod would describe it."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

Json: TypeAlias = dict[str, Any]

BOOT_VERSIONS = ("2.7.18", "3.3.13", "3.5.16", "4.2.0")

# Placeholder addresses. The sandbox swaps each for one on this machine.
POSTGRES = "postgres.example:5432"
REDIS = "redis.example:6379"
MONGO = "mongo.example:27017"
RABBIT = "rabbit.example:5672"
KAFKA = "kafka.example:9092"
ACTIVEMQ = "tcp://activemq.example:61616"


class RecorderError(Exception):
    """The recorder could not do its job. This is never something that Spring did."""


def starter(name: str) -> str:
    """The Maven coordinates of a Spring Boot starter."""
    return f"org.springframework.boot:spring-boot-starter-{name}"


def release(boot: str) -> tuple[int, int]:
    """The major and minor version, in a form that compares: `>= (3, 5)`."""
    major, minor, _ = boot.split(".")
    return int(major), int(minor)


@dataclass
class Scenario:
    """The inputs of one run. A subclass says what is observed about it."""

    id: str
    boot: str
    dependencies: list[str]
    # The text of each file on the class path, by relative path.
    resources: dict[str, str] = field(default_factory=dict)
    # The text of each file in the container, by absolute path.
    files: dict[str, str] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)
    jvm_args: list[str] = field(default_factory=list)
    args: list[str] = field(default_factory=list)
    # The paths of the app's classes that take part in this run.
    sources: list[str] = field(default_factory=list)

    def inputs(self) -> Json:
        """Every field of the record except what was observed."""
        return {
            "id": self.id,
            "boot": self.boot,
            "dependencies": self.dependencies,
            "resources": self.resources,
            "files": self.files,
            "env": [list(variable) for variable in self.env.items()],
            "jvm_args": self.jvm_args,
            "args": self.args,
            "sources": self.sources,
        }

    def observe(self, classpath: str) -> Json:
        """Runs the scenario, and returns what Spring did."""
        raise NotImplementedError

    def agrees(self, recorded: Json, fresh: Json) -> bool:
        """Whether two observations are the same, apart from what varies by run."""
        # A failure's message can hold hash codes, so only its exception is compared.
        return _without_failure_message(recorded) == _without_failure_message(fresh)


def _without_failure_message(observed: Json) -> Json:
    failure = observed["failure"] or ""
    exception, _, _message = failure.partition(":")
    return observed | {"failure": exception}
