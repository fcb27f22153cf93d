"""Health configurations. Each runs on every Boot version."""

from random import Random

from judge.config_text import file_text
from judge.health.observe import HealthScenario
from judge.health.stacks import part
from judge.health.urls import GROUP
from judge.scenario import BOOT_VERSIONS, Scenario

HEALTH = "management.endpoint.health."
WEB = "management.endpoints.web."
PROBES = f"{HEALTH}probes.enabled"
ADDITIONAL_PATHS = {f"{HEALTH}probes.add-additional-paths": "true"}
CONTEXT_PATH = {"server.servlet.context-path": "/shop"}
SERVLET_PATH = {"spring.mvc.servlet.path": "/api"}
MANAGEMENT_PORT = {"management.server.port": "9090"}
EXPOSE_ALL = {f"{WEB}exposure.include": "*"}
SHUTDOWN_ENABLED = {"management.endpoint.shutdown.enabled": "true"}
SHUTDOWN_ACCESS = {"management.endpoint.shutdown.access": "unrestricted"}

# A configuration runs on the usual stack, unless OTHER_STACKS has its name.
USUAL_STACK = ("web", "actuator", "db", "redis")
OTHER_STACKS = {
    "no-actuator": ("web",),
    "webflux": ("webflux", "actuator", "redis"),
    "webflux-own-port": ("webflux", "actuator", "redis"),
    "mongo-flag": ("web", "actuator", "mongo", "rabbit"),
    "mongodb-flag": ("web", "actuator", "mongo", "rabbit"),
}

CONFIGURATIONS: dict[str, dict[str, str]] = {
    "defaults": {},
    "no-actuator": {PROBES: "true"},
    "groups-include": {
        f"{GROUP}liveness.include": "livenessState,db",
        f"{GROUP}readiness.include": "redis",
        f"{GROUP}local.include": "ping, diskSpace",
    },
    "groups-exclude": {
        f"{GROUP}liveness.include": "*",
        f"{GROUP}liveness.exclude": "db,redis",
        f"{GROUP}readiness.exclude": "db",
        f"{GROUP}empty.include": "db",
        f"{GROUP}empty.exclude": "*",
    },
    "group-only-shows-details": {f"{GROUP}liveness.show-details": "always"},
    "group-only-has-path": {f"{GROUP}liveness.additional-path": "server:/alive"},
    "unknown-member": {f"{GROUP}liveness.include": "livenessState,kafka"},
    "unknown-excluded-member": {f"{GROUP}readiness.exclude": "mail"},
    "member-in-wrong-case": {f"{GROUP}liveness.include": "ping,diskspace"},
    "unknown-member-allowed": {
        f"{GROUP}liveness.include": "livenessState,kafka,DB",
        f"{HEALTH}validate-group-membership": "false",
    },
    "disabled-member": {
        f"{GROUP}readiness.include": "readinessState,db",
        "management.health.db.enabled": "false",
    },
    "probes-off": {PROBES: "false"} | ADDITIONAL_PATHS,
    "probes-off-with-group": {
        PROBES: "false",
        f"{GROUP}liveness.include": "livenessState",
    },
    "probes-off-by-old-key": {"management.health.probes.enabled": "false"},
    "probes-set-to-zero": {PROBES: "0"},
    "not-on-kubernetes": {"spring.main.cloud-platform": "none"},
    "details-shown": {f"{HEALTH}show-details": "always"},
    "indicator-off": {
        "management.health.db.enabled": "false",
        "management.health.diskspace.enabled": "false",
        f"{HEALTH}show-components": "always",
    },
    "indicators-off-by-default": {"management.health.defaults.enabled": "false"},
    "one-indicator-back-on": {
        "management.health.defaults.enabled": "false",
        "management.health.redis.enabled": "true",
    },
    "mongo-flag": {"management.health.mongo.enabled": "false"},
    "mongodb-flag": {
        "management.health.mongodb.enabled": "false",
        "management.health.rabbit.enabled": "false",
    },
    "unrelated-status-mapped": {
        f"{HEALTH}status.http-mapping.fatal": "503",
        f"{GROUP}liveness.include": "redis",
        f"{GROUP}readiness.include": "redis",
        f"{GROUP}readiness.status.http-mapping.down": "500",
    },
    "down-mapped-to-ok": {f"{HEALTH}status.http-mapping.down": "200"},
    "base-path-and-mapping": {
        f"{WEB}base-path": "/manage/",
        f"{WEB}path-mapping.health": "status",
    },
    "root-base-path": {f"{WEB}base-path": "/", "server.port": "8081"},
    "context-and-servlet-path": CONTEXT_PATH | SERVLET_PATH | ADDITIONAL_PATHS,
    "own-port": MANAGEMENT_PORT | CONTEXT_PATH | SERVLET_PATH | ADDITIONAL_PATHS,
    "own-port-and-base-path": {
        **MANAGEMENT_PORT,
        "management.server.base-path": "/admin",
        f"{GROUP}stores.include": "redis",
        f"{GROUP}stores.additional-path": "management:/stores",
    },
    "same-port-stated": {
        **CONTEXT_PATH,
        "management.server.port": "8080",
        "management.server.base-path": "/admin",
    },
    "management-port-off": {"management.server.port": "-1"} | ADDITIONAL_PATHS,
    "additional-paths-and-group": {
        **ADDITIONAL_PATHS,
        f"{GROUP}liveness.include": "livenessState,redis",
    },
    "webflux": {"spring.webflux.base-path": "/flux"} | CONTEXT_PATH | ADDITIONAL_PATHS,
    "webflux-own-port": {"spring.webflux.base-path": "/flux"} | MANAGEMENT_PORT,
    "only-shutdown-exposed": {f"{WEB}exposure.include": "shutdown"} | SHUTDOWN_ENABLED,
    "health-hidden-with-additional-paths": {
        **ADDITIONAL_PATHS,
        f"{WEB}exposure.include": "info",
    },
    "health-excluded": EXPOSE_ALL | {f"{WEB}exposure.exclude": "health"},
    "health-disabled": {f"{HEALTH}enabled": "false"},
    "health-access-none": {f"{HEALTH}access": "none"},
    "endpoints-off-by-default": {"management.endpoints.enabled-by-default": "false"},
    "shutdown-not-exposed": SHUTDOWN_ENABLED,
    "shutdown-access": {f"{WEB}exposure.include": "health,shutdown"} | SHUTDOWN_ACCESS,
    "shutdown-both-keys": EXPOSE_ALL | SHUTDOWN_ENABLED | SHUTDOWN_ACCESS,
    "shutdown-on-own-port": {
        **EXPOSE_ALL,
        **SHUTDOWN_ENABLED,
        **MANAGEMENT_PORT,
        f"{WEB}path-mapping.shutdown": "stop",
    },
    "shutdown-by-enabled-default": {
        **EXPOSE_ALL,
        "management.endpoints.enabled-by-default": "true",
    },
    "shutdown-by-access-default": {
        **EXPOSE_ALL,
        "management.endpoints.access.default": "unrestricted",
    },
    "shutdown-capped": {
        **EXPOSE_ALL,
        **SHUTDOWN_ENABLED,
        "management.endpoints.access.max-permitted": "read-only",
    },
}


def scenarios() -> list[Scenario]:
    found: list[Scenario] = []
    for name in CONFIGURATIONS:
        found += [_scenario(name, boot) for boot in BOOT_VERSIONS]
    return found


def _scenario(name: str, boot: str) -> Scenario:
    scenario = HealthScenario(f"health-{name}-{boot}", boot, [])
    for part_name in OTHER_STACKS.get(name, USUAL_STACK):
        added = part(part_name, boot)
        scenario.dependencies += added.dependencies
        scenario.settings |= added.settings
    scenario.settings |= CONFIGURATIONS[name]

    # The seed is the id, so that adding a configuration changes no other's text.
    random = Random(scenario.id)
    file = random.choice(["application.yml", "application.properties"])
    scenario.resources[file] = file_text(file, [{**scenario.settings}], random)
    return scenario
