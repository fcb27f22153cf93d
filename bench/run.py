#!/usr/bin/env python3
"""Times gracelint through each of its interfaces. It runs on Linux, and needs Rust, git and GNU time."""

import argparse
import glob
import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fleet import Service, plan
from inputs import as_chart, manifests, repository, with_many_sources, with_overlays
from service_files import render
from timing import Command, compare, require

FORMATS = ["short", "json", "sarif", "github", "gitlab", "markdown", "html"]

# Each with its network features off.
PEERS = {
    "hadolint": "hadolint -f json services/*/Dockerfile",
    "kube-linter": "kube-linter lint --format json k8s",
    "trivy": "trivy config --skip-check-update --skip-version-check --disable-telemetry -q --timeout 30m -f json .",
    "checkov": "env CKV_SKIP_PACKAGE_UPDATE_CHECK=true BC_SKIP_MAPPING=TRUE checkov --skip-download"
    " --skip-results-upload --framework kubernetes dockerfile --quiet --compact -o json -d .",
}


def shell(name: str, script: str, folder: Path) -> Command:
    return Command(name, ["sh", "-c", script], folder)


def peer(name: str, folder: Path) -> Command:
    """With no shell, whose start would count against it."""
    words = (glob.glob(word, root_dir=folder) if "*" in word else [word] for word in PEERS[name].split())
    return Command(require(name), [word for expanded in words for word in expanded], folder)


def read_all(folder: Path) -> Command:
    return Command(
        "`find . -type f -exec cat {} +`", ["find", ".", "-type", "f", "-exec", "cat", "{}", "+"], folder
    )


@dataclass
class Bench:
    binary: str
    scratch: Path
    seed: int

    def lint(self, folder: Path, *words: str, name: str = "") -> Command:
        return Command(name or f"`{' '.join(['gracelint', *words])}`", [self.binary, *words], folder)

    def services(self, count: int, all_faulty: bool = False) -> list[Service]:
        return [plan(self.seed, index, all_faulty) for index in range(count)]

    def fleet(self, count: int, all_faulty: bool = False) -> Path:
        """A fast wrong answer is worth nothing, so it checks that just the planted faults are found."""
        services = self.services(count, all_faulty)
        root = repository(self.scratch / f"fleet-{count}-{all_faulty}", map(render, services))
        report = subprocess.run([self.binary, "--format=json"], cwd=root, capture_output=True, check=False)
        found = [
            (name, own["rule"]) for own in json.loads(report.stdout)["findings"] for name in own["workloads"]
        ]
        if sorted(found) != sorted(
            (f"Deployment/{own.name}", rule) for own in services for rule in own.faults
        ):
            raise SystemExit(f"the findings on {count} services are not the planted faults")
        return root

    @cached_property
    def thousand(self) -> Path:
        return self.fleet(1000)

    @cached_property
    def single(self) -> Path:
        return self.fleet(1)

    def interfaces(self, title: str, root: Path) -> None:
        def restore() -> None:
            subprocess.run(["git", "checkout", "--quiet", "."], cwd=copy, check=True)

        copy = shutil.copytree(root, root.with_name(f"{root.name}-fixed"))
        subprocess.run(["git", "add", "."], cwd=copy, check=True)
        fix = self.lint(copy, "--fix", "--unsafe-fixes")
        fix.prepare = restore
        one = next(root.glob("k8s/*/deployment.yaml")).relative_to(root)
        formats = [self.lint(root, "--format", own) for own in FORMATS]
        others = [self.lint(root, "budget"), self.lint(root, str(one), name="one named manifest"), fix]
        compare(title, self.lint(root), read_all(root), *formats, *others)

    def formats(self) -> None:
        self.interfaces("1,000 services", self.thousand)
        self.interfaces("One service", self.single)

    def faulty(self) -> None:
        self.interfaces("1,000 services, all faulty", self.fleet(1000, all_faulty=True))

    def scale(self) -> None:
        large = self.fleet(10_000)
        compare(
            "Scale",
            self.lint(self.thousand, name="1,000 services"),
            self.lint(large, name="10,000 services"),
            read_all(large),
        )

    def stream(self) -> None:
        count = 50_000_000 // len(manifests(plan(self.seed, 0)))
        root = repository(
            self.scratch / "stream", [{"all.yaml": "".join(map(manifests, self.services(count)))}]
        )
        piped = self.lint(repository(self.scratch / "empty", []), "-")
        piped.stdin = str(root / "all.yaml")
        compare(f"A 50 MB stream of {count:,} services", self.lint(root, "all.yaml"), piped)

    def sources(self) -> None:
        root = repository(self.scratch / "sources", [with_many_sources(plan(self.seed, 0), 5000)])
        compare("A module of 5,000 source files", self.lint(root), read_all(root))

    def overlays(self) -> None:
        root = repository(self.scratch / "overlays", (with_overlays(own, 5) for own in self.services(100)))
        loop = f"for own in overlays/*/*; do {require('kustomize')} build $own || exit 2; done"
        compare(
            "500 overlays", self.lint(root), read_all(root), shell("`kustomize build` on each", loop, root)
        )

    def charts(self) -> None:
        root = repository(self.scratch / "charts", map(as_chart, self.services(50)))
        each = f"ls -d charts/* | xargs -n 1 -P {os.cpu_count()} {require('helm')} template"
        compare("50 charts", shell("`helm template` on each, in parallel", each, root), self.lint(root))

    def hook(self) -> None:
        """Only the time of a run: the hook's build is replaced by the binary under test."""
        definition = (Path(__file__).parents[1] / ".pre-commit-hooks.yaml").read_text()
        hook = definition.replace("language: rust", "language: system").replace(
            "entry: gracelint", f"entry: {self.binary}"
        )
        for title, root in (
            ("The hook, one service", self.single),
            ("The hook, 1,000 services", self.thousand),
        ):
            commands = [self.lint(root)]
            for name, text in (
                ("`pre-commit run`", hook),
                ("the same, with a hook that does nothing", hook.replace(self.binary, "'true'")),
            ):
                config = self.scratch / f"hook-{len(commands)}.yaml"
                config.write_text("repos:\n- repo: local\n  hooks:\n  " + text.replace("\n", "\n  "))
                words = [require("pre-commit"), "run", "--config", str(config), "--files", "Dockerfile"]
                commands.append(Command(name, words, root))
            compare(title, *commands)

    def peers(self, names: list[str]) -> None:
        for title, root in (("Peers, one service", self.single), ("Peers, 1,000 services", self.thousand)):
            compare(title, self.lint(root), *(peer(name, root) for name in names))
        if "kube-linter" in names:
            own = self.lint(self.thousand, "--root", "k8s", "k8s")
            compare(
                "Manifests alone", own, read_all(self.thousand / "k8s"), peer("kube-linter", self.thousand)
            )


SUITES = ["formats", "faulty", "scale", "stream", "sources", "overlays", "charts", "hook"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", choices=SUITES, action="append", default=[], help="time just this; repeatable"
    )
    parser.add_argument(
        "--peer", choices=PEERS, action="append", default=[], help="time it against this linter"
    )
    parser.add_argument(
        "--repository", type=Path, action="append", default=[], help="time it on this checkout"
    )
    parser.add_argument("--seed", type=int, default=1, help="picks other services")
    parser.add_argument("--binary", type=Path, help="time this build instead of a new one")
    options = parser.parse_args()

    project = Path(__file__).resolve().parents[1]
    if not options.binary:
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=project, check=True)
    binary = (options.binary or project / "target/release/gracelint").resolve()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(str(binary), Path(scratch), options.seed)
        for suite in options.only or ([] if options.peer or options.repository else SUITES):
            getattr(bench, suite)()
        if options.peer:
            bench.peers(options.peer)
        for root in options.repository:
            compare(root.name, bench.lint(root, "--no-helm"), read_all(root))


if __name__ == "__main__":
    main()
