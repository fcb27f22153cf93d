"""URLs worth trying: every way to apply or forget each configured part.

Nothing here knows which of them is right.
"""

from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

DEFAULT_PORT = 8080
# The settings that can put a prefix before a path, outermost first.
PREFIX_KEYS = (
    "server.servlet.context-path",
    "spring.webflux.base-path",
    "spring.mvc.servlet.path",
    "management.server.base-path",
)
GROUP = "management.endpoint.health.group."


class Url(NamedTuple):
    """A path on a port. The port is the configured one, not the one really bound."""

    port: int
    path: str

    def child(self, name: str) -> "Url":
        return Url(self.port, f"{self.path}/{name}")


def endpoint_urls(settings: Mapping[str, str], endpoint: str) -> list[Url]:
    """Where an Actuator endpoint could be, by its default and configured names."""
    bases = ["/actuator"]
    if base_path := settings.get("management.endpoints.web.base-path"):
        bases.append(base_path)

    names = [endpoint]
    if mapped := settings.get(f"management.endpoints.web.path-mapping.{endpoint}"):
        names.append(mapped)

    paths = [_join(base, name) for base, name in product(bases, names)]
    return _under_every_root(settings, paths)


def additional_urls(settings: Mapping[str, str]) -> list[Url]:
    """Where a health group could be served outside the Actuator's base path."""
    paths = ["/livez", "/readyz"]
    for key, value in settings.items():
        if key.endswith(".additional-path"):
            _server, _, path = value.partition(":")
            paths.append(path)
    return _under_every_root(settings, paths)


def child_names(settings: Mapping[str, str]) -> list[str]:
    """The groups, and two indicators, to try below the health endpoint."""
    groups = ["liveness", "readiness"]
    for key in settings:
        if key.startswith(GROUP):
            group, _, _setting = key.removeprefix(GROUP).partition(".")
            groups.append(group)
    return list(dict.fromkeys([*groups, "ping", "db"]))


def _under_every_root(settings: Mapping[str, str], paths: list[str]) -> list[Url]:
    """Each path on each port, with and without each configured prefix."""
    ports = [DEFAULT_PORT]
    for key, value in settings.items():
        # A port of -1 turns the server off.
        if key.endswith("server.port") and int(value) > 0:
            ports.append(int(value))

    without_or_with = [("", settings[key]) for key in PREFIX_KEYS if key in settings]
    roots = [_join(*prefixes) for prefixes in product(*without_or_with)]

    urls = []
    for port, root, path in product(ports, roots, paths):
        urls.append(Url(port, _join(root, path)))
    return list(dict.fromkeys(urls))


def _join(*parts: str) -> str:
    """Joins parts into a path with one slash before each, skipping empty ones."""
    return "".join(f"/{part.strip('/')}" for part in parts if part.strip("/"))
