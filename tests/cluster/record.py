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

from lab import Namespace, connect, namespace_for, select, wait_for
from specs import SPECS

RECORDINGS = Path(__file__).with_name("recordings.jsonl")


@dataclass
class Observed:
    accepted: bool
    grace_seconds: int | None = None
    started: bool = False
    hook_failed: bool = False
    signal_received: bool = False
    signal_after_seconds: float | None = None
    drained: bool = False
    exit_code: int | None = None


def apply(namespace: Namespace, manifest: str, validate: str) -> bool:
    done = namespace.attempt("apply", f"--validate={validate}", "-f-", stdin=manifest)
    refusals = ("(BadRequest)", "is invalid")
    if done.returncode and not any(word in done.stderr for word in refusals):
        raise RuntimeError(f"kubectl apply got no verdict: {done.stderr}")
    return done.returncode == 0


def container_status(pod: Any) -> Any:
    return pod["status"].get("containerStatuses", [{}])[0]


def ready_or_crashed_pod(namespace: Namespace) -> Any:
    for pod in namespace.get("pods")["items"]:
        status = container_status(pod)
        if status.get("ready") or status.get("restartCount"):
            return pod
    return None


def terminate(namespace: Namespace, pod: str, observed: Observed) -> None:
    def finalize(finalizers: list[str]) -> None:
        patch = json.dumps({"metadata": {"finalizers": finalizers}})
        namespace.run("patch", pod, "--type=merge", "--patch", patch)

    def ending() -> Any:
        return container_status(namespace.get(pod))["state"].get("terminated")

    # The finalizer keeps the pod, and so its exit code, readable after it has stopped.
    finalize(["lab.test/record"])
    follow = namespace.command("logs", "--follow", pod)
    with subprocess.Popen(follow, stdout=subprocess.PIPE, text=True) as log:
        if not log.stdout or log.stdout.readline() != "Started\n":
            log.kill()
            raise RuntimeError(f"cannot follow the log of {pod}")
        namespace.run("scale", "deployment/app", "--replicas=0")
        deleted = time.monotonic()
        for line in log.stdout:
            if line == "Stopping\n":
                observed.signal_received = True
                observed.signal_after_seconds = round(time.monotonic() - deleted, 1)
            observed.drained |= line == "Stopped\n"
    ended = wait_for(f"{pod} to stop", ending)
    if log.returncode or ended["reason"] == "ContainerStatusUnknown":
        raise RuntimeError(f"lost sight of {pod} before it stopped")
    observed.exit_code = ended["exitCode"]
    events = namespace.get("events", "--field-selector=reason=FailedPreStopHook")
    observed.hook_failed = bool(events["items"])
    finalize([])


def observe(namespace: Namespace, manifest: str) -> Observed:
    observed = Observed(accepted=apply(namespace, manifest, "strict"))
    if not observed.accepted and not apply(namespace, manifest, "false"):
        return observed
    pod = wait_for(f"a pod in {namespace.name}", lambda: ready_or_crashed_pod(namespace))
    observed.grace_seconds = pod["spec"]["terminationGracePeriodSeconds"]
    observed.started = container_status(pod)["ready"]
    if observed.started:
        terminate(namespace, f"pod/{pod['metadata']['name']}", observed)
    return observed


def main() -> None:
    projects = {project.id: project for project in SPECS}
    chosen = select(sys.argv[1:], list(projects))
    registry = connect()
    old = RECORDINGS.read_text().splitlines() if RECORDINGS.exists() else []
    lines = {json.loads(line)["id"]: line for line in old}

    def record(id: str) -> dict[str, object]:
        files = projects[id].files()
        with namespace_for(projects[id], registry) as namespace:
            observed = observe(namespace, files["k8s/app.yaml"])
        return {"id": id, "files": files, "observed": asdict(observed)}

    # More pods at once slow the emulated node enough to blur the timings.
    with ThreadPoolExecutor(2) as pool:
        for id, recording in zip(chosen, pool.map(record, chosen), strict=True):
            print(id, json.dumps(recording["observed"]), flush=True)
            lines[id] = json.dumps(recording)
            kept = [lines[known] for known in projects if known in lines]
            RECORDINGS.write_text("\n".join([*kept, ""]))


if __name__ == "__main__":
    main()
