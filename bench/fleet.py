"""Spring Boot services with planted faults, and correct ones that look like them.

In each run of 20 services, every fault occurs twice and 13 services are correct.
The same seed gives the same services, and a smaller fleet is a prefix of a larger one.
"""

import random
from dataclasses import dataclass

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
BLOCK = 20

# /bin/sh is dash here. The ash of Alpine images replaces itself with a lone
# `-c` command, which would make some of the SIGNAL variants harmless.
SHELL_IMAGE = "eclipse-temurin:21-jre-jammy"
DISTROLESS_IMAGE = "gcr.io/distroless/java21-debian12:nonroot"

PLAIN_ENTRYPOINT = '["java", "-jar", "/app/app.jar"]'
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


def faults_for(seed: int, index: int) -> Faults:
    block: list[Faults] = [*FAULTY, *[()] * (BLOCK - len(FAULTY))]
    random.Random(f"{seed}/block/{index // BLOCK}").shuffle(block)
    return block[index % BLOCK]


def plan(seed: int, index: int, all_faulty: bool = False) -> Service:
    rng = random.Random(f"{seed}/service/{index}")
    faults = FAULTY[index % len(FAULTY)] if all_faulty else faults_for(seed, index)
    distroless = NO_SLEEP in faults or (SIGNAL not in faults and rng.random() < 0.3)

    if SIGNAL in faults:
        entrypoint = rng.choice(BAD_ENTRYPOINTS)
    else:
        entrypoint = PLAIN_ENTRYPOINT if distroless else rng.choice(GOOD_ENTRYPOINTS)

    sleep_s = rng.choice((5, 10, 15))
    grace_s: int | None
    if OVERFLOW in faults:
        phase_s, grace_s = rng.choice(((30, None), (30, 30), (45, 45), (60, 60)))
    else:
        # Room for two full phases, so the verdict holds under a stricter model.
        phase_s = rng.choice((15, 20, 25))
        grace_s = sleep_s + 2 * phase_s + rng.choice((10, 15, 20))

    commands = (f'["sh", "-c", "sleep {sleep_s}"]', f'["sleep", "{sleep_s}"]')
    hook_command: str | None
    if NO_SLEEP in faults:
        hook_command = rng.choice(commands)
    else:
        hook_command = None if distroless else rng.choice((*commands, None))

    liveness_path, liveness_group = "/actuator/health/liveness", "livenessState"
    if LIVENESS in faults:
        if rng.random() < 0.6:
            liveness_path = "/actuator/health"
        else:
            liveness_group = "livenessState,db"

    return Service(
        name=f"{rng.choice(DOMAINS)}-{rng.choice(ROLES)}-{index:04d}",
        team=rng.choice(TEAMS),
        version=f"{rng.randint(1, 4)}.{rng.randint(0, 30)}.{rng.randint(0, 9)}",
        boot_version=rng.choice(("3.2.12", "3.3.13", "3.4.7", "3.5.3")),
        replicas=rng.randint(2, 6),
        base_image=DISTROLESS_IMAGE if distroless else SHELL_IMAGE,
        entrypoint=entrypoint,
        hook_command=hook_command,
        sleep_s=sleep_s,
        phase_s=phase_s,
        phase_in_configmap=rng.random() < 0.25,
        grace_s=grace_s,
        liveness_path=liveness_path,
        liveness_group=liveness_group,
        faults=faults,
    )
