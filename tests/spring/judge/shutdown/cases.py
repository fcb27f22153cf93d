"""Shapes of budget. Each runs on every Boot version."""

from dataclasses import dataclass, field
from random import Random

from judge.config_text import yaml
from judge.scenario import ACTIVEMQ, BOOT_VERSIONS, KAFKA, Scenario, release, starter
from judge.shutdown.observe import ShutdownScenario

TIMEOUT = {"spring.lifecycle.timeout-per-shutdown-phase": "3s"}
GRACEFUL = {"server.shutdown": "graceful"}
MANAGEMENT_PORT = {"management.server.port": "9090"}
TASKS = ("async-task", "scheduled-task")
# A load is work that is stuck when SIGTERM comes. These classes of the app do it.
LOAD_CLASSES = {
    "request": "OrderController",
    "uninterruptible-request": "OrderController",
    "async-task": "AsyncMailer",
    "scheduled-task": "ScheduledSweep",
    "jms-listener": "jms/OrderQueueListener",
    "kafka-listener": "kafka/OrderTopicListener",
}


@dataclass(frozen=True)
class Shape:
    """What is in flight at SIGTERM, and the settings and classes that delay exit."""

    load: tuple[str, ...] = ()
    settings: dict[str, str] = field(default_factory=dict)
    # `{boot}` is the folder for this version's javax or jakarta annotations.
    classes: tuple[str, ...] = ()


def _awaits(pool: str) -> dict[str, str]:
    return {f"spring.task.{pool}.shutdown.await-termination": "true"}


def _period(pool: str) -> dict[str, str]:
    return {f"spring.task.{pool}.shutdown.await-termination-period": "2s"}


def _pool_shapes(load: str, pool: str) -> dict[str, Shape]:
    """A task in one of Spring's pools, with each mix of the two settings for a wait."""
    return {
        load: Shape((load,)),
        f"{load}-await": Shape((load,), _awaits(pool)),
        f"{load}-period": Shape((load,), _period(pool)),
        f"{load}-await-period": Shape((load,), _awaits(pool) | _period(pool)),
    }


BOTH_POOLS_AWAIT = (
    _awaits("execution")
    | _period("execution")
    | _awaits("scheduling")
    | _period("scheduling")
)
SHAPES = {
    "idle": Shape(settings=GRACEFUL | BOTH_POOLS_AWAIT),
    "request-by-default": Shape(("request",)),
    "request-graceful": Shape(("request",), GRACEFUL),
    "request-immediate": Shape(("request",), {"server.shutdown": "immediate"}),
    "request-uninterruptible": Shape(("uninterruptible-request",), GRACEFUL),
    "request-without-hook": Shape(
        ("request",),
        GRACEFUL | {"spring.main.register-shutdown-hook": "false"},
        classes=("{boot}/SleepingCleanup",),
    ),
    **_pool_shapes("async-task", "execution"),
    **_pool_shapes("scheduled-task", "scheduling"),
    "request-and-tasks": Shape(("request", *TASKS), GRACEFUL),
    "request-and-awaited-tasks": Shape(
        ("request", *TASKS), GRACEFUL | BOTH_POOLS_AWAIT
    ),
    "own-executor": Shape(
        ("async-task",),
        _awaits("execution") | _period("execution"),
        classes=("PlainExecutorConfig",),
    ),
    "own-executor-awaiting": Shape(
        ("async-task",), classes=("AwaitingExecutorConfig",)
    ),
    "close-listener": Shape(classes=("SleepingCloseListener",)),
    "close-listener-own-port": Shape(
        settings=MANAGEMENT_PORT, classes=("SleepingCloseListener",)
    ),
    "guarded-listener-own-port": Shape(
        settings=MANAGEMENT_PORT, classes=("GuardedCloseListener",)
    ),
    "pre-destroy": Shape(classes=("{boot}/SleepingCleanup",)),
    "lifecycle-stop": Shape(classes=("SleepingLifecycle",)),
    "jvm-hook": Shape(classes=("SleepingJvmHook",)),
    "jvm-hook-and-pre-destroy": Shape(
        classes=("SleepingJvmHook", "{boot}/SleepingCleanup")
    ),
    "sleeps-around-request": Shape(
        ("request",),
        GRACEFUL,
        classes=("SleepingCloseListener", "{boot}/SleepingCleanup"),
    ),
    "jms": Shape(("jms-listener",)),
    "jms-and-request": Shape(("jms-listener", "request"), GRACEFUL),
    "kafka": Shape(("kafka-listener",)),
    "every-phase": Shape(
        ("jms-listener", "kafka-listener", "request", "async-task"), GRACEFUL
    ),
}


def scenarios() -> list[Scenario]:
    found: list[Scenario] = []
    for name in SHAPES:
        found += [_scenario(name, boot) for boot in BOOT_VERSIONS]
    return found


def _scenario(name: str, boot: str) -> Scenario:
    shape = SHAPES[name]
    scenario = ShutdownScenario(
        f"shutdown-{name}-{boot}", boot, [starter("web")], load=list(shape.load)
    )

    settings = TIMEOUT | shape.settings
    if "management.server.port" in settings:
        scenario.dependencies.append(starter("actuator"))
    if "jms-listener" in shape.load:
        scenario.dependencies.append(starter("activemq"))
        settings["spring.activemq.broker-url"] = ACTIVEMQ
    if "kafka-listener" in shape.load:
        scenario.dependencies.append(_kafka_dependency(boot))
        settings["spring.kafka.bootstrap-servers"] = KAFKA

    scenario.resources["application.yml"] = yaml(settings, Random(scenario.id))
    scenario.sources = _sources(shape, boot)
    return scenario


def _sources(shape: Shape, boot: str) -> list[str]:
    """The paths of the classes that make the load, and of the shape's other classes."""
    classes = [LOAD_CLASSES[load] for load in shape.load]
    classes += shape.classes
    folder = "boot3" if release(boot) >= (3, 0) else "boot2"
    return [f"src/main/java/shop/{name.format(boot=folder)}.java" for name in classes]


def _kafka_dependency(boot: str) -> str:
    if release(boot) >= (4, 0):
        return starter("kafka")
    return "org.springframework.kafka:spring-kafka"
