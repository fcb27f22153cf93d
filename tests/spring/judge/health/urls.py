"""URLs worth trying: every way to apply or forget each configured part.

Nothing here knows which of them is right.
"""

from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

PREFIX_KEYS = (
    "server.servlet.context-path",
    "spring.webflux.base-path",
    "spring.mvc.servlet.path",
    "management.server.base-path",
)
GROUP = "management.endpoint.health.group."


class Url(NamedTuple):
    port: int
    path: str

    def child(self, name: str) -> "Url":
        return Url(self.port, f"{self.path}/{name}")


def endpoint_urls(settings: Mapping[str, str], endpoint: str) -> list[Url]:
    bases = ["/actuator", settings.get("management.endpoints.web.base-path")]
    names = [
        endpoint,
        settings.get(f"management.endpoints.web.path-mapping.{endpoint}"),
    ]
    paths = [_join(base, name) for base, name in product(bases, names) if base and name]
    return _under_every_root(settings, paths)


def additional_urls(settings: Mapping[str, str]) -> list[Url]:
    paths = [value.partition(":")[2] for key, value in settings.items() if key.endswith(".additional-path")]
    return _under_every_root(settings, ["/livez", "/readyz", *paths])


def child_names(settings: Mapping[str, str]) -> list[str]:
    groups = [key.removeprefix(GROUP).partition(".")[0] for key in settings if key.startswith(GROUP)]
    return list(dict.fromkeys(["liveness", "readiness", *groups, "ping", "db"]))


def _under_every_root(settings: Mapping[str, str], paths: list[str]) -> list[Url]:
    ports = [8080] + [int(port) for key, port in settings.items() if key.endswith("server.port")]
    choices = [("", settings[key]) for key in PREFIX_KEYS if key in settings]
    urls = (
        Url(port, _join(*prefixes, path))
        for port, prefixes, path in product(ports, product(*choices), paths)
        if port > 0
    )
    return list(dict.fromkeys(urls))


def _join(*parts: str) -> str:
    return "".join(f"/{part.strip('/')}" for part in parts if part.strip("/"))
