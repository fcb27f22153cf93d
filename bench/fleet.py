"""Spring Boot services with planted faults, and correct ones that look like them.

In each run of 20 services, every fault occurs twice and 13 services are correct.
The same seed gives the same services, and a smaller fleet is a prefix of a larger one.
"""

import random
from dataclasses import dataclass

# A fault is named by the rule that must report it.
SIGNAL = "shell-form-entrypoint"
NO_SLEEP = "prestop-missing-binary"
OVERFLOW = "drain-exceeds-grace"
LIVENESS = "liveness-shared-dependency"

Faults = tuple[str, ...]

# SIGNAL, NO_SLEEP and OVERFLOW never share a service: each changes what the
# others mean (a hook that cannot start uses none of the budget, for example).
FAULTY: tuple[Faults, ...] = (
    (SIGNAL,),
    (SIGNAL,),
    (NO_SLEEP,),
    (NO_SLEEP,),
    (OVERFLOW,),
    (LIVENESS,),
    (OVERFLOW, LIVENESS),
)
BLOCK_SIZE = 20

# /bin/sh is dash here. The ash of Alpine images replaces itself with a lone
# `-c` command, which would make some of the SIGNAL variants harmless.
SHELL_IMAGE = "eclipse-temurin:21-jre-jammy"
DISTROLESS_IMAGE = "gcr.io/distroless/java21-debian12:nonroot"

PLAIN_ENTRYPOINT = '["java", "-jar", "/app/app.jar"]'
# The plain form is listed twice so that it is drawn twice as often.
GOOD_ENTRYPOINTS = (
    PLAIN_ENTRYPOINT,
    PLAIN_ENTRYPOINT,
    "exec java $JAVA_OPTS -jar /app/app.jar",
    '["sh", "-c", "exec java $JAVA_OPTS -jar /app/app.jar"]',
)
BAD_ENTRYPOINTS = (
    "java $JAVA_OPTS -jar /app/app.jar",
    '["sh", "-c", "java $JAVA_OPTS -jar /app/app.jar"]',
    '["sh", "-c", "java $JAVA_OPTS -jar /app/app.jar 2>&1 | tee /tmp/app.log"]',
)

DOMAINS = [
    "order",
    "payment",
    "cart",
    "catalog",
    "invoice",
    "ledger",
    "search",
    "stock",
    "shipping",
    "review",
]
ROLES = ["api", "gateway", "backend", "admin", "query", "edge"]
TEAMS = ["checkout", "fulfilment", "discovery", "finance", "platform"]


@dataclass(frozen=True)
class Service:
    """Everything that differs between the files of one service and another."""

    name: str
    team: str
    version: str
    boot_version: str
    replicas: int
    base_image: str
    entrypoint: str
    hook_command: str | None  # None selects the kubelet's own sleep action
    sleep_s: int
    phase_s: int
    phase_in_configmap: bool  # the ConfigMap then overrides application.yml
    grace_s: int | None  # None leaves the Kubernetes default of 30
    liveness_path: str
    liveness_group: str
    faults: Faults

    @property
    def package(self) -> str:
        return self.name.replace("-", "")


@dataclass(frozen=True)
class Budget:
    """The time that a service takes to drain, and the time that it is given."""

    phase_s: int
    grace_s: int | None


@dataclass(frozen=True)
class Liveness:
    """The URL of the liveness probe, and the members of Spring's liveness group."""

    path: str = "/actuator/health/liveness"
    group: str = "livenessState"


# In each, one phase fills the grace period, so any sleep before it overflows.
OVERFLOWING_BUDGETS = (
    Budget(phase_s=30, grace_s=None),
    Budget(phase_s=30, grace_s=30),
    Budget(phase_s=45, grace_s=45),
    Budget(phase_s=60, grace_s=60),
)


def plan(seed: int, index: int, *, all_faulty: bool = False) -> Service:
    """Draws the service at this index. Reordering the draws changes every fleet."""
    rng = random.Random(f"{seed}/service/{index}")
    faults = FAULTY[index % len(FAULTY)] if all_faulty else _faults_for(seed, index)

    base_image = _base_image(rng, faults)
    entrypoint = _entrypoint(rng, faults, base_image)
    sleep_s = rng.choice((5, 10, 15))
    budget = _budget(rng, faults, sleep_s)
    hook_command = _hook_command(rng, faults, base_image, sleep_s)
    liveness = _liveness(rng, faults)

    return Service(
        name=f"{rng.choice(DOMAINS)}-{rng.choice(ROLES)}-{index:04d}",
        team=rng.choice(TEAMS),
        version=f"{rng.randint(1, 4)}.{rng.randint(0, 30)}.{rng.randint(0, 9)}",
        boot_version=rng.choice(("3.2.12", "3.3.13", "3.4.7", "3.5.3")),
        replicas=rng.randint(2, 6),
        base_image=base_image,
        entrypoint=entrypoint,
        hook_command=hook_command,
        sleep_s=sleep_s,
        phase_s=budget.phase_s,
        phase_in_configmap=rng.random() < 0.25,
        grace_s=budget.grace_s,
        liveness_path=liveness.path,
        liveness_group=liveness.group,
        faults=faults,
    )


def _faults_for(seed: int, index: int) -> Faults:
    """Shuffles the faults within a block, so that every block has the same mix."""
    correct: list[Faults] = [()] * (BLOCK_SIZE - len(FAULTY))
    block = [*FAULTY, *correct]
    random.Random(f"{seed}/block/{index // BLOCK_SIZE}").shuffle(block)
    return block[index % BLOCK_SIZE]


def _base_image(rng: random.Random, faults: Faults) -> str:
    # One fault needs an image with no `sleep`, and one needs an image with a shell.
    if NO_SLEEP in faults:
        return DISTROLESS_IMAGE
    if SIGNAL in faults:
        return SHELL_IMAGE
    return DISTROLESS_IMAGE if rng.random() < 0.3 else SHELL_IMAGE


def _entrypoint(rng: random.Random, faults: Faults, base_image: str) -> str:
    if SIGNAL in faults:
        return rng.choice(BAD_ENTRYPOINTS)
    if base_image == DISTROLESS_IMAGE:
        return PLAIN_ENTRYPOINT
    return rng.choice(GOOD_ENTRYPOINTS)


def _budget(rng: random.Random, faults: Faults, sleep_s: int) -> Budget:
    if OVERFLOW in faults:
        return rng.choice(OVERFLOWING_BUDGETS)

    # Room for two full phases, so the verdict holds under a stricter model.
    phase_s = rng.choice((15, 20, 25))
    margin_s = rng.choice((10, 15, 20))
    return Budget(phase_s=phase_s, grace_s=sleep_s + 2 * phase_s + margin_s)


def _hook_command(
    rng: random.Random, faults: Faults, base_image: str, sleep_s: int
) -> str | None:
    """The command of the preStop hook, or None for the kubelet's sleep action."""
    commands = (f'["sh", "-c", "sleep {sleep_s}"]', f'["sleep", "{sleep_s}"]')
    if NO_SLEEP in faults:
        return rng.choice(commands)
    if base_image == DISTROLESS_IMAGE:
        return None
    return rng.choice((*commands, None))


def _liveness(rng: random.Random, faults: Faults) -> Liveness:
    if LIVENESS not in faults:
        return Liveness()

    # Either way, the probe fails whenever the database is down.
    if rng.random() < 0.6:
        return Liveness(path="/actuator/health")
    return Liveness(group="livenessState,db")
