"""Builds images from small Dockerfiles and serves them to the lab's node.

The node runs what the Dockerfile says, so the linter and the kubelet judge the same
text. Only FROM, COPY, ENTRYPOINT, CMD and STOPSIGNAL are understood.
"""

import hashlib
import io
import json
import subprocess
import tarfile
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

OCI = "application/vnd.oci.image"
PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# kube-lab points the node's containerd at this port.
REGISTRY_PORT = 5000


@dataclass(frozen=True)
class Blob:
    """A layer, config or manifest, as the registry serves it."""

    media_type: str
    content: bytes


def layer(programs: dict[str, bytes], busybox_links: Iterable[str] = ()) -> bytes:
    """A tar archive of executable files, and of links to busybox in /bin."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for path, content in programs.items():
            entry = tarfile.TarInfo(path.lstrip("/"))
            entry.size = len(content)
            entry.mode = 0o755
            tar.addfile(entry, io.BytesIO(content))
        for name in busybox_links:
            entry = tarfile.TarInfo(f"bin/{name}")
            entry.type = tarfile.SYMTYPE
            entry.linkname = "busybox"
            tar.addfile(entry)
    return buffer.getvalue()


def argv(text: str) -> list[str]:
    """The words of an ENTRYPOINT or CMD. As in Docker, all but JSON is shell form."""
    try:
        return list(json.loads(text))
    except json.JSONDecodeError:
        return ["/bin/sh", "-c", text]


def digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def compile_server(lab: Path) -> bytes:
    """The app of the checks, linked statically so that it runs on any base image."""
    source = Path(__file__).with_name("server.c")
    program = lab / "run/server"
    flags = ["-static", "-Os", "-s", "-Wall", "-Werror"]
    subprocess.run(["gcc", *flags, "-o", program, source], check=True)
    return program.read_bytes()


def busybox_layer(lab: Path) -> bytes:
    """A stand-in for the busybox image, made from the guest's static busybox."""
    busybox = lab / "root/bin/busybox"
    applets = subprocess.check_output([busybox, "--list"], text=True).split()
    applets.remove("busybox")
    return layer({"/bin/busybox": busybox.read_bytes()}, applets)


class Registry:
    """An image registry in memory, which starts to serve as soon as it is made."""

    def __init__(self, lab: Path, host: str) -> None:
        self.server = compile_server(lab)
        # The layers of each image that FROM can name.
        self.bases = {
            "scratch": [],
            "busybox:1.35": [busybox_layer(lab)],
            "debian:12": [(lab / "debian.tar").read_bytes()],
        }
        # Every blob by its digest, and each manifest also by the URL path of its tag.
        self.stored: dict[str, Blob] = {}

        # containerd needs this image for the sandbox of every pod.
        pause = 'FROM busybox:1.35\nENTRYPOINT ["sleep", "inf"]'
        self.build("pause", {"Dockerfile": pause})
        self.serve(host)

    def build(self, name: str, files: dict[str, str]) -> None:
        """Makes lab.test/NAME:1 from the Dockerfile among the files."""
        context = {path: text.encode() for path, text in files.items()}
        context["server"] = self.server

        layers: list[bytes] = []
        config: dict[str, object] = {"Env": [PATH]}
        for line in files["Dockerfile"].splitlines():
            instruction, rest = line.split(" ", 1)
            if instruction == "FROM":
                layers = list(self.bases[rest])
            elif instruction == "COPY":
                source, target = rest.split()
                layers.append(layer({target: context[source]}))
            elif instruction in ("ENTRYPOINT", "CMD"):
                config[instruction.capitalize()] = argv(rest)
            elif instruction == "STOPSIGNAL":
                config["StopSignal"] = rest
            else:
                raise ValueError(f"the lab cannot build: {line}")

        self.publish(name, layers, config)

    def publish(
        self, name: str, layers: list[bytes], config: dict[str, object]
    ) -> None:
        """Stores the parts of an OCI image, and tags it NAME:1."""
        descriptors = [self.store(f"{OCI}.layer.v1.tar", content) for content in layers]
        # The layers are not compressed, so their diff ids are their digests.
        diff_ids = [descriptor["digest"] for descriptor in descriptors]
        image = {
            "architecture": "amd64",
            "os": "linux",
            "config": config,
            "rootfs": {"type": "layers", "diff_ids": diff_ids},
        }
        manifest = {
            "schemaVersion": 2,
            "config": self.store(f"{OCI}.config.v1+json", json.dumps(image).encode()),
            "layers": descriptors,
        }

        content = json.dumps(manifest).encode()
        self.store(f"{OCI}.manifest.v1+json", content)
        self.stored[f"/v2/{name}/manifests/1"] = self.stored[digest(content)]

    def store(self, media_type: str, content: bytes) -> dict[str, object]:
        """Keeps a blob, and returns the OCI descriptor that refers to it."""
        key = digest(content)
        self.stored[key] = Blob(media_type, content)
        return {"mediaType": media_type, "digest": key, "size": len(content)}

    def serve(self, host: str) -> None:
        """Answers pulls on a background thread, until the process ends."""
        stored = self.stored

        class Handler(BaseHTTPRequestHandler):
            """The part of the registry protocol that a pull uses."""

            def do_GET(self) -> None:
                # A path is either that of a tag, or ends in a digest.
                path, _, _query = self.path.partition("?")
                blob = stored.get(path) or stored.get(path.split("/")[-1])
                if not blob:
                    self.send_error(404)
                    return

                self.send_response(200)
                self.send_header("Content-Type", blob.media_type)
                self.send_header("Content-Length", str(len(blob.content)))
                self.send_header("Docker-Content-Digest", digest(blob.content))
                self.end_headers()
                if self.command == "GET":
                    self.wfile.write(blob.content)

            do_HEAD = do_GET

            def log_message(self, format: str, *args: object) -> None:
                """Keeps the log of requests out of the output of the checks."""

        server = ThreadingHTTPServer((host, REGISTRY_PORT), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
