"""Shapes of budget. Each runs on every Boot version."""

from dataclasses import dataclass, field
from random import Random

from judge.config_text import yaml
from judge.scenario import ACTIVEMQ, BOOT_VERSIONS, KAFKA, Scenario, release, starter
from judge.shutdown.observe import ShutdownScenario

TIMEOUT = {"spring.lifecycle.timeout-per-shutdown-phase": "3s"}
GRACEFUL = {"server.shutdown": "graceful"}
OWN_PORT = {"management.server.port": "9090"}
TASKS = ("async-task", "scheduled-task")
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
    load: tuple[str, ...] = ()
    settings: dict[str, str] = field(default_factory=dict)
    # `{boot}` is the folder for this version's javax or jakarta annotations.
    classes: tuple[str, ...] = ()


def _awaits(pool: str) -> dict[str, str]:
    return {f"spring.task.{pool}.shutdown.await-termination": "true"}


def _period(pool: str) -> dict[str, str]:
    return {f"spring.task.{pool}.shutdown.await-termination-period": "2s"}


def _pool_shapes(load: str, pool: str) -> dict[str, Shape]:
    return {
        load: Shape((load,)),
        f"{load}-await": Shape((load,), _awaits(pool)),
        f"{load}-period": Shape((load,), _period(pool)),
        f"{load}-await-period": Shape((load,), _awaits(pool) | _period(pool)),
    }


BOTH_POOLS_AWAIT = _awaits("execution") | _period("execution") | _awaits("scheduling") | _period("scheduling")
SHAPES = {
    "idle": Shape((), GRACEFUL | BOTH_POOLS_AWAIT),
    "request-by-default": Shape(("request",)),
    "request-graceful": Shape(("request",), GRACEFUL),
    "request-immediate": Shape(("request",), {"server.shutdown": "immediate"}),
    "request-uninterruptible": Shape(("uninterruptible-request",), GRACEFUL),
    "request-without-hook": Shape(
        ("request",),
        GRACEFUL | {"spring.main.register-shutdown-hook": "false"},
        ("{boot}/SleepingCleanup",),
    ),
    **_pool_shapes("async-task", "execution"),
    **_pool_shapes("scheduled-task", "scheduling"),
    "request-and-tasks": Shape(("request", *TASKS), GRACEFUL),
    "request-and-awaited-tasks": Shape(("request", *TASKS), GRACEFUL | BOTH_POOLS_AWAIT),
    "own-executor": Shape(
        ("async-task",),
        _awaits("execution") | _period("execution"),
        ("PlainExecutorConfig",),
    ),
    "own-executor-awaiting": Shape(("async-task",), {}, ("AwaitingExecutorConfig",)),
    "close-listener": Shape((), {}, ("SleepingCloseListener",)),
    "close-listener-own-port": Shape((), OWN_PORT, ("SleepingCloseListener",)),
    "guarded-listener-own-port": Shape((), OWN_PORT, ("GuardedCloseListener",)),
    "pre-destroy": Shape((), {}, ("{boot}/SleepingCleanup",)),
    "lifecycle-stop": Shape((), {}, ("SleepingLifecycle",)),
    "jvm-hook": Shape((), {}, ("SleepingJvmHook",)),
    "jvm-hook-and-pre-destroy": Shape((), {}, ("SleepingJvmHook", "{boot}/SleepingCleanup")),
    "sleeps-around-request": Shape(
        ("request",), GRACEFUL, ("SleepingCloseListener", "{boot}/SleepingCleanup")
    ),
    "jms": Shape(("jms-listener",)),
    "jms-and-request": Shape(("jms-listener", "request"), GRACEFUL),
    "kafka": Shape(("kafka-listener",)),
    "every-phase": Shape(("jms-listener", "kafka-listener", "request", "async-task"), GRACEFUL),
}


def scenarios() -> list[Scenario]:
    return [_scenario(name, boot) for name in SHAPES for boot in BOOT_VERSIONS]


def _scenario(name: str, boot: str) -> Scenario:
    shape = SHAPES[name]
    scenario = ShutdownScenario(f"shutdown-{name}-{boot}", boot, [starter("web")], load=list(shape.load))
    settings = TIMEOUT | shape.settings
    if OWN_PORT.keys() <= settings.keys():
        scenario.dependencies.append(starter("actuator"))
    if "jms-listener" in shape.load:
        scenario.dependencies.append(starter("activemq"))
        settings["spring.activemq.broker-url"] = ACTIVEMQ
    if "kafka-listener" in shape.load:
        scenario.dependencies.append(_kafka_dependency(boot))
        settings["spring.kafka.bootstrap-servers"] = KAFKA
    scenario.resources["application.yml"] = yaml(settings, Random(scenario.id))
    folder = "boot3" if release(boot) >= (3, 0) else "boot2"
    scenario.sources = [
        f"src/main/java/shop/{each.format(boot=folder)}.java"
        for each in (*(LOAD_CLASSES[load] for load in shape.load), *shape.classes)
    ]
    return scenario


def _kafka_dependency(boot: str) -> str:
    if release(boot) >= (4, 0):
        return starter("kafka")
    return "org.springframework.kafka:spring-kafka"
