"""What both checks share: the way into the lab, and the little project they deploy."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from images import Registry

T = TypeVar("T")
KUBECTL = ["kubectl", "--context=lab"]


@dataclass
class Project:
    """An app with its image and manifest. The YAML fields are single lines."""

    id: str
    base: str = "scratch"
    launch: str = 'ENTRYPOINT ["/server"]'
    scripts: dict[str, str] = field(default_factory=dict)
    grace: int | None = 20
    drain: int = 4
    hook: str = ""
    env: dict[str, str] = field(default_factory=dict)
    in_container: str = ""
    in_pod: str = ""
    in_workload: str = ""
    other_object: str = ""
    kind: str = "Deployment"
    replicas: int | None = 1
    served: bool = True

    def files(self) -> dict[str, str]:
        copies = [f"COPY {name} /{name}" for name in ["server", *self.scripts]]
        dockerfile = "\n".join([f"FROM {self.base}", *copies, self.launch, ""])
        return {
            "k8s/app.yaml": self.manifest(),
            "Dockerfile": dockerfile,
            **self.scripts,
        }

    def manifest(self) -> str:
        env = {
            "SERVER_SHUTDOWN": "graceful",
            "SPRING_LIFECYCLE_TIMEOUTPERSHUTDOWNPHASE": f"{self.drain}s",
            **self.env,
        }
        variables = "\n".join(
            f'            - name: {name}\n              value: "{value}"' for name, value in env.items()
        )
        workload = f"""
apiVersion: apps/v1
kind: {self.kind}
metadata:
  name: app
spec:
  {f"replicas: {self.replicas}" if self.replicas else ""}
  {self.in_workload}
  selector:
    matchLabels:
      app: app
  template:
    metadata:
      labels:
        app: app
    spec:
      {f"terminationGracePeriodSeconds: {self.grace}" if self.grace else ""}
      {self.in_pod}
      containers:
        - name: app
          image: lab.test/{self.id}/app:1
          imagePullPolicy: Always
          {self.in_container}
          ports:
            - containerPort: 8080
          env:
{variables}
          {"lifecycle:" if self.hook else ""}
            {"preStop:" if self.hook else ""}
              {self.hook}
          readinessProbe:
            httpGet:
              path: /
              port: 8080
            periodSeconds: 2
            timeoutSeconds: 5
"""
        service = """
---
apiVersion: v1
kind: Service
metadata:
  name: app
spec:
  type: NodePort
  selector:
    app: app
  ports:
    - port: 80
      targetPort: 8080
"""
        other = f"---\n{self.other_object}" if self.other_object else ""
        lines = (workload + (service if self.served else "") + other).splitlines()
        return "".join(f"{line}\n" for line in lines if line.strip())


def sleep_action(seconds: int) -> str:
    return f"sleep: {{seconds: {seconds}}}"


def exec_hook(*command: str) -> str:
    return f"exec: {{command: {json.dumps(command)}}}"


@dataclass
class Namespace:
    name: str

    def command(self, *args: str) -> list[str]:
        return [*KUBECTL, f"--namespace={self.name}", *args]

    def attempt(self, *args: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            self.command(*args),
            input=stdin,
            capture_output=True,
            text=True,
            check=False,
        )

    def run(self, *args: str, stdin: str = "") -> str:
        done = self.attempt(*args, stdin=stdin)
        if done.returncode:
            raise RuntimeError(f"kubectl {' '.join(args)}: {done.stderr}")
        return done.stdout

    def get(self, *args: str) -> Any:
        return json.loads(self.run("get", *args, "--output=json"))


def connect() -> Registry:
    if "KUBE_LAB_HOST" not in os.environ:
        sys.exit("run this through `tests/cluster/kube-lab exec`; see docs/verify.md")
    for tool in ("kubectl", "gcc"):
        if not shutil.which(tool):
            sys.exit(f"{tool} is missing; run `tests/cluster/kube-lab build`")
    return Registry(Path(os.environ["KUBE_LAB"]), os.environ["KUBE_LAB_HOST"])


@contextmanager
def namespace_for(project: Project, registry: Registry) -> Iterator[Namespace]:
    """An empty namespace, with the project's image ready to pull."""
    registry.build(f"{project.id}/app", project.files())
    namespace = Namespace(f"{project.id}-{os.getpid()}")
    namespace.run("create", "namespace", namespace.name)
    try:
        yield namespace
    finally:
        namespace.run("delete", "namespace", namespace.name, "--wait=false")


def wait_for(what: str, probe: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + 300
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(1)
    return result


def select(ids: list[str], known: list[str]) -> list[str]:
    """The ids named on the command line, or all of them."""
    if unknown := set(ids) - set(known):
        sys.exit(f"unknown: {', '.join(sorted(unknown))}\nknown: {', '.join(known)}")
    return ids or known
