"""Stands in for the container: maps its paths and addresses onto this machine."""

import re
import socket
from pathlib import Path

from judge.scenario import ACTIVEMQ, KAFKA, MONGO, POSTGRES, RABBIT, REDIS, Scenario

LOOPBACK = "127.0.0.1"
# The start of an absolute path in one of the folders that scenarios use.
CONTAINER_PATH = re.compile(r"(?<![\w./])/(?:app|etc|mnt)/")
IN_PROCESS_ACTIVEMQ = (
    "vm://judge?broker.persistent=false&broker.useJmx=false"
    "&broker.useShutdownHook=false"
)


class Sandbox:
    """A folder that stands for the container's root, and ports for its peers."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.working_directory = root / "app"
        self.resources = root / "resources"
        self.temporary = root / "tmp"

        # Bound but not listening: connections are refused and nobody else can take it.
        self._closed = _reserve_port()
        self.closed_port: int = self._closed.getsockname()[1]

        # These two are released at once, for the broker inside the JVM to bind.
        with _reserve_port() as broker, _reserve_port() as controller:
            self.kafka_broker = f"{LOOPBACK}:{broker.getsockname()[1]}"
            self.kafka_controller = f"{LOOPBACK}:{controller.getsockname()[1]}"

        closed_address = f"{LOOPBACK}:{self.closed_port}"
        self._addresses = {
            POSTGRES: closed_address,
            REDIS: closed_address,
            MONGO: closed_address,
            RABBIT: closed_address,
            KAFKA: self.kafka_broker,
            ACTIVEMQ: IN_PROCESS_ACTIVEMQ,
        }

    def close(self) -> None:
        self._closed.close()

    def lay_out(self, scenario: Scenario) -> None:
        """Writes the scenario's packaged resources and container files."""
        for folder in (self.working_directory, self.resources, self.temporary):
            folder.mkdir()
        for name, text in scenario.resources.items():
            self._write(self.resources / name, text)
        for path, text in scenario.files.items():
            self._write(self.root / path.removeprefix("/"), text)

    def to_host(self, text: str) -> str:
        """Rewrites the container's paths and addresses in the text to real ones."""
        for placeholder, address in self._addresses.items():
            text = text.replace(placeholder, address)
        return CONTAINER_PATH.sub(lambda path: f"{self.root}{path[0]}", text)

    def to_container(self, text: str) -> str:
        """Takes the sandbox's folder out of paths, so that every run reads alike."""
        return text.replace(str(self.root), "")

    def _write(self, path: Path, text: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.to_host(text).encode())


def _reserve_port() -> socket.socket:
    reserved = socket.socket()
    reserved.bind((LOOPBACK, 0))
    return reserved
