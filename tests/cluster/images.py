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
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

OCI = "application/vnd.oci.image"
PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def layer(programs: dict[str, bytes], busybox_links: Iterable[str] = ()) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for path, content in programs.items():
            entry = tarfile.TarInfo(path.lstrip("/"))
            entry.size, entry.mode = len(content), 0o755
            tar.addfile(entry, io.BytesIO(content))
        for name in busybox_links:
            entry = tarfile.TarInfo(f"bin/{name}")
            entry.type, entry.linkname = tarfile.SYMTYPE, "busybox"
            tar.addfile(entry)
    return buffer.getvalue()


def argv(text: str) -> list[str]:
    """As in Docker, whatever is not strict JSON is shell form."""
    try:
        return list(json.loads(text))
    except json.JSONDecodeError:
        return ["/bin/sh", "-c", text]


def digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


class Registry:
    def __init__(self, lab: Path, host: str) -> None:
        source, server = Path(__file__).with_name("server.c"), lab / "run/server"
        subprocess.run(
            ["gcc", "-static", "-Os", "-s", "-Wall", "-Werror", "-o", server, source],
            check=True,
        )
        busybox = lab / "root/bin/busybox"
        applets = subprocess.check_output([busybox, "--list"], text=True).split()
        applets.remove("busybox")
        self.server = server.read_bytes()
        self.bases = {
            "scratch": [],
            "busybox:1.35": [layer({"/bin/busybox": busybox.read_bytes()}, applets)],
            "debian:12": [(lab / "debian.tar").read_bytes()],
        }
        # Media type and content, by digest and by the path of a tag.
        self.stored: dict[str, tuple[str, bytes]] = {}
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
        parts = [self.store(f"{OCI}.layer.v1.tar", content) for content in layers]
        image = {
            "architecture": "amd64",
            "os": "linux",
            "config": config,
            "rootfs": {"type": "layers", "diff_ids": [p["digest"] for p in parts]},
        }
        manifest = {
            "schemaVersion": 2,
            "config": self.store(f"{OCI}.config.v1+json", json.dumps(image).encode()),
            "layers": parts,
        }
        content = json.dumps(manifest).encode()
        self.store(f"{OCI}.manifest.v1+json", content)
        self.stored[f"/v2/{name}/manifests/1"] = self.stored[digest(content)]

    def store(self, media_type: str, content: bytes) -> dict[str, object]:
        key = digest(content)
        self.stored[key] = (media_type, content)
        return {"mediaType": media_type, "digest": key, "size": len(content)}

    def serve(self, host: str) -> None:
        stored = self.stored

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                path = self.path.split("?")[0]
                found = stored.get(path) or stored.get(path.split("/")[-1])
                if not found:
                    self.send_error(404)
                    return
                media_type, content = found
                self.send_response(200)
                self.send_header("Content-Type", media_type)
                self.send_header("Content-Length", str(len(content)))
                self.send_header("Docker-Content-Digest", digest(content))
                self.end_headers()
                if self.command == "GET":
                    self.wfile.write(content)

            do_HEAD = do_GET

            def log_message(self, format: str, *args: object) -> None:
                pass

        server = ThreadingHTTPServer((host, 5000), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
