"""Probes a running application's health and shutdown URLs."""

from contextlib import closing
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import HTTPConnection

from judge.health.urls import Url, additional_urls, child_names, endpoint_urls
from judge.jvm import WAIT_LIMIT_SECONDS, Jvm, launch
from judge.sandbox import LOOPBACK
from judge.scenario import Json, Scenario

# The status that is recorded when the connection is refused.
PORT_CLOSED = 0
NOT_SERVED = (PORT_CLOSED, HTTPStatus.NOT_FOUND)


@dataclass
class HealthScenario(Scenario):
    """A scenario whose outcome is the answer from each URL that could serve health."""

    # What the config files say, from which the URLs to try are made.
    settings: dict[str, str] = field(default_factory=dict)

    def observe(self, classpath: str) -> Json:
        with launch(self, classpath, "judge.ServerMain") as jvm:
            failure = jvm.start_up_failure()
            started = failure is None
            return {
                "started": started,
                "failure": failure,
                "urls": self._probe_health(jvm) if started else [],
                # Last, because finding the endpoint stops the application.
                "shutdown_endpoint": self._find_shutdown(jvm) if started else None,
            }

    def _probe_health(self, jvm: Jvm) -> list[Json]:
        """Tries each possible health endpoint, its children, and the extra paths."""
        probes = []
        for root in endpoint_urls(self.settings, "health"):
            probe = _probe(jvm, root)
            probes.append(probe)

            # One child is enough to show that nothing is served below a missing root.
            is_served = probe["status"] not in NOT_SERVED
            children = child_names(self.settings) if is_served else ["liveness"]
            for name in children:
                probes.append(_probe(jvm, root.child(name)))

        for url in additional_urls(self.settings):
            probes.append(_probe(jvm, url))
        return probes

    def _find_shutdown(self, jvm: Jvm) -> Json | None:
        """The URL at which a POST stops the application, if there is one."""
        for url in endpoint_urls(self.settings, "shutdown"):
            if _status(jvm, "POST", url) == HTTPStatus.OK:
                return url._asdict()
        return None


def _probe(jvm: Jvm, url: Url) -> Json:
    """Requests the URL, and notes its status and the health indicators that it ran."""
    already_consulted = len(jvm.facts("consulted"))
    status = _status(jvm, "GET", url)
    consulted = sorted(set(jvm.facts("consulted")[already_consulted:]))
    indicators = None if status in NOT_SERVED else consulted
    return url._asdict() | {"status": status, "indicators": indicators}


def _status(jvm: Jvm, method: str, url: Url) -> int:
    port = jvm.real_port(url.port)
    with closing(HTTPConnection(LOOPBACK, port, WAIT_LIMIT_SECONDS)) as connection:
        try:
            connection.request(method, url.path)
        except ConnectionRefusedError:
            return PORT_CLOSED
        return connection.getresponse().status
