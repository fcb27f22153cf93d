#!/usr/bin/env python3
"""Records what a real API server and kubelet do with each pod spec in specs.py.

Usage: kube-lab exec tests/cluster/record.py [ID]...

Rewrites the named lines of recordings.jsonl, or all of them. `cargo test` replays it.
"""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from images import Registry
from lab import Namespace, Project, connect, namespace_for, select, wait_for
from specs import SPECS

RECORDINGS = Path(__file__).with_name("recordings.jsonl")


@dataclass
class Observed:
    """What the cluster did with one pod spec, from applying it to the pod's exit."""

    # Whether the API server took the manifest under strict validation.
    accepted: bool
    grace_seconds: int | None = None
    started: bool = False
    hook_failed: bool = False
    signal_received: bool = False
    signal_after_seconds: float | None = None
    drained: bool = False
    exit_code: int | None = None


def apply(namespace: Namespace, manifest: str, validate: str) -> bool:
    """Whether the API server accepts the manifest. Any other failure raises."""
    done = namespace.attempt("apply", f"--validate={validate}", "-f-", stdin=manifest)
    refusals = ("(BadRequest)", "is invalid")
    if done.returncode and not any(word in done.stderr for word in refusals):
        raise RuntimeError(f"kubectl apply got no verdict: {done.stderr}")
    return done.returncode == 0


def container_status(pod: Any) -> Any:
    """The status of the pod's one container, which is empty until there is one."""
    return pod["status"].get("containerStatuses", [{}])[0]


def ready_or_crashed_pod(namespace: Namespace) -> Any:
    for pod in namespace.get("pods")["items"]:
        status = container_status(pod)
        if status.get("ready") or status.get("restartCount"):
            return pod
    return None


def set_finalizers(namespace: Namespace, pod: str, finalizers: list[str]) -> None:
    patch = json.dumps({"metadata": {"finalizers": finalizers}})
    namespace.run("patch", pod, "--type=merge", "--patch", patch)


def terminated_state(namespace: Namespace, pod: str) -> Any:
    """How the pod's container ended, or None while it has not."""
    return container_status(namespace.get(pod))["state"].get("terminated")


def terminate(namespace: Namespace, pod: str, observed: Observed) -> None:
    """Has the pod deleted, and notes in `observed` how it stops."""
    # The finalizer keeps the pod, and so its exit code, readable after it has stopped.
    set_finalizers(namespace, pod, ["lab.test/record"])

    follow = namespace.command("logs", "--follow", pod)
    with subprocess.Popen(follow, stdout=subprocess.PIPE, text=True) as log:
        # The first line proves that the log is being followed before the clock starts.
        if not log.stdout or log.stdout.readline() != "Started\n":
            log.kill()
            raise RuntimeError(f"cannot follow the log of {pod}")

        namespace.run("scale", "deployment/app", "--replicas=0")
        deleted = time.monotonic()
        for line in log.stdout:
            if line == "Stopping\n":
                observed.signal_received = True
                observed.signal_after_seconds = round(time.monotonic() - deleted, 1)
            elif line == "Stopped\n":
                observed.drained = True

    ended = wait_for(f"{pod} to stop", lambda: terminated_state(namespace, pod))
    if log.returncode or ended["reason"] == "ContainerStatusUnknown":
        raise RuntimeError(f"lost sight of {pod} before it stopped")
    observed.exit_code = ended["exitCode"]

    events = namespace.get("events", "--field-selector=reason=FailedPreStopHook")
    observed.hook_failed = bool(events["items"])
    set_finalizers(namespace, pod, [])


def observe(namespace: Namespace, manifest: str) -> Observed:
    """Applies the manifest and, if its pod starts, stops the pod again."""
    observed = Observed(accepted=apply(namespace, manifest, validate="strict"))
    # Without validation an unknown field is dropped, and the pod may still run.
    if not observed.accepted and not apply(namespace, manifest, validate="false"):
        return observed

    pod = wait_for(
        f"a pod in {namespace.name}", lambda: ready_or_crashed_pod(namespace)
    )
    observed.grace_seconds = pod["spec"]["terminationGracePeriodSeconds"]
    observed.started = container_status(pod)["ready"]
    if observed.started:
        terminate(namespace, f"pod/{pod['metadata']['name']}", observed)
    return observed


def record(project: Project, registry: Registry) -> dict[str, object]:
    """Runs the project in a new namespace, and returns its recording."""
    files = project.files()
    with namespace_for(project, registry) as namespace:
        observed = observe(namespace, files["k8s/app.yaml"])
    return {"id": project.id, "files": files, "observed": asdict(observed)}


def read_lines() -> dict[str, str]:
    """The lines that are already recorded, by the id of their spec."""
    if not RECORDINGS.exists():
        return {}
    lines = RECORDINGS.read_text().splitlines()
    return {json.loads(line)["id"]: line for line in lines}


def write_lines(lines: dict[str, str]) -> None:
    """Writes the lines in the order of the specs, without those of removed specs."""
    kept = [lines[project.id] for project in SPECS if project.id in lines]
    RECORDINGS.write_text("".join(f"{line}\n" for line in kept))


def main() -> None:
    projects = {project.id: project for project in SPECS}
    chosen = select(sys.argv[1:], list(projects))
    registry = connect()
    lines = read_lines()

    # More pods at once slow the emulated node enough to blur the timings.
    with ThreadPoolExecutor(max_workers=2) as pool:
        recordings = pool.map(lambda name: record(projects[name], registry), chosen)
        for name, recording in zip(chosen, recordings, strict=True):
            print(name, json.dumps(recording["observed"]), flush=True)
            lines[name] = json.dumps(recording)
            # Saved each time, so that a run that is cut short keeps what it has.
            write_lines(lines)


if __name__ == "__main__":
    main()
