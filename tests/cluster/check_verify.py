#!/usr/bin/env python3
"""Checks that `gracelint verify` gives the right verdict and cause on a real cluster.

Usage: kube-lab exec tests/cluster/check_verify.py BINARY [SCENARIO]...
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lab import (
    Namespace,
    Project,
    connect,
    exec_hook,
    namespace_for,
    select,
    sleep_action,
    wait_for,
)

SLEEP = sleep_action(10)
SURGE = "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}"


@dataclass
class Scenario:
    """A project to deploy, and what `verify` must say about it."""

    project: Project
    # The rule that verify must name first, or None if it must pass.
    cause: str | None
    # Whether it must then pass after `--fix --unsafe-fixes`.
    fix: bool = False


SCENARIOS = [
    Scenario(Project("correct", hook=SLEEP, grace=30, replicas=3), None),
    Scenario(
        Project("statefulset", hook=SLEEP, grace=30, replicas=2, kind="StatefulSet"),
        None,
    ),
    Scenario(
        Project(
            "daemonset",
            hook=SLEEP,
            grace=30,
            replicas=None,
            kind="DaemonSet",
            in_workload=SURGE,
        ),
        None,
    ),
    Scenario(Project("no-prestop", grace=30, replicas=3), "missing-prestop"),
    Scenario(
        Project("no-sleep-binary", hook=exec_hook("sleep", "10"), replicas=3),
        "prestop-missing-binary",
    ),
    Scenario(
        Project(
            "shell",
            base="debian:12",
            launch="ENTRYPOINT /server",
            hook=SLEEP,
            replicas=2,
        ),
        "shell-form-entrypoint",
    ),
    Scenario(
        Project("long-drain", hook=SLEEP, drain=40, replicas=2), "drain-exceeds-grace"
    ),
    Scenario(
        Project("recreate", hook=SLEEP, in_workload="strategy: {type: Recreate}"),
        "rollout-outage",
    ),
    Scenario(Project("fixed", grace=30, replicas=3), "missing-prestop", fix=True),
]


def deploy(namespace: Namespace, project: Project, folder: Path) -> None:
    """Applies the manifest in the folder, and waits until only its pods are left."""

    def no_pod_is_terminating() -> bool:
        pods = namespace.get("pods")["items"]
        return all("deletionTimestamp" not in pod["metadata"] for pod in pods)

    namespace.run("apply", "-f", str(folder / "k8s/app.yaml"))
    namespace.run("rollout", "status", f"{project.kind}/app", "--timeout=5m")
    wait_for("the old pods to go", no_pod_is_terminating)


def verifies(
    binary: str, namespace: Namespace, project: Project, cause: str | None, *paths: Path
) -> bool:
    """Runs `verify`, and says whether it names `cause` first, or passes if none."""
    port = namespace.get("service/app")["spec"]["ports"][0]["nodePort"]
    url = f"http://{os.environ['KUBE_LAB_NODE']}:{port}/"
    wait_for(url, lambda: answers(url))

    # One rollout can hide a fault, and verify stops at the first round that shows it.
    rounds = 10 if cause else 2
    command = [binary, "verify", f"{project.kind}/app", *map(str, paths)]
    command += ["--context=lab", f"--namespace={namespace.name}", f"--url={url}"]
    command += ["--yes", "--format=json", "--rate=40", f"--rounds={rounds}"]
    # The emulated node can stall for seconds while it starts a pod.
    command += ["--baseline=5s", "--request-timeout=15s"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if not done.stdout:
        sys.exit(f"{binary} printed no report:\n{done.stderr}")

    report = json.loads(done.stdout)
    rules = named_rules(report)
    if cause:
        is_right = done.returncode == 1 and rules[:1] == [cause]
    else:
        is_right = done.returncode == 0 and not rules

    if is_right:
        print(f"ok    {project.id}: {summarize(report)}", flush=True)
    else:
        print(f"WRONG {project.id}: {summarize(report)}")
        print(f"expected {cause or 'a pass'}\n{done.stdout}", flush=True)
    return is_right


def named_rules(report: Any) -> list[str]:
    return [cause["rule"] for cause in report["causes"]]


def summarize(report: Any) -> str:
    """The verdict, causes and request counts of a report, on one line."""
    rounds = report["rounds"]
    failed = sum(rollout["requests"]["failed"] for rollout in rounds)
    sent = sum(rollout["requests"]["sent"] for rollout in rounds)
    return (
        f"{report['verdict']} {named_rules(report)}, "
        f"{failed} of {sent} requests failed, rounds: {len(rounds)} "
    )


def answers(url: str) -> bool:
    # The node is in the lab's network, which a proxy of the machine cannot reach.
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        opener.open(url, timeout=5).close()
    except OSError:
        return False
    return True


def check(binary: str, namespace: Namespace, scenario: Scenario, folder: Path) -> bool:
    """Deploys the scenario from the folder, and says whether every verdict is right."""
    project = scenario.project
    for name, text in project.files().items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    deploy(namespace, project, folder)

    # Without paths, the cause has to come from the cluster alone.
    is_right = verifies(binary, namespace, project, scenario.cause)
    if not scenario.fix:
        return is_right

    subprocess.run([binary, "--fix", "--unsafe-fixes", folder], check=False)
    if (folder / "k8s/app.yaml").read_text() == project.manifest():
        print(f"WRONG {project.id}: --fix left the manifest as it was")
        return False

    deploy(namespace, project, folder)
    passes_once_fixed = verifies(binary, namespace, project, None, folder)
    return is_right and passes_once_fixed


def main() -> int:
    binary = shutil.which(sys.argv[1]) if len(sys.argv) > 1 else None
    if not binary:
        sys.exit(f"name the gracelint binary\n\n{__doc__}")
    scenarios = {scenario.project.id: scenario for scenario in SCENARIOS}
    chosen = select(sys.argv[2:], list(scenarios))
    registry = connect()

    right = 0
    for project_id in chosen:
        scenario = scenarios[project_id]
        with (
            namespace_for(scenario.project, registry) as namespace,
            tempfile.TemporaryDirectory() as folder,
        ):
            if check(binary, namespace, scenario, Path(folder)):
                right += 1

    print(f"{right} of {len(chosen)} scenarios are right")
    return 0 if right == len(chosen) else 1


if __name__ == "__main__":
    sys.exit(main())
