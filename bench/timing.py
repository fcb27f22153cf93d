"""Times commands side by side, in turns, so that a busy machine slows them alike."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

# Turns go on until there are this many, or until this much time has passed.
TURNS = 31
SECONDS = 25


def require(program: str) -> str:
    if not shutil.which(program):
        raise SystemExit(f"{program} is not on PATH")
    return program


@dataclass
class Command:
    name: str
    words: list[str]
    folder: Path
    stdin: str = os.devnull
    prepare: Callable[[], object] = lambda: None
    times: list[float] = field(default_factory=list)

    def run(self, *prefix: str) -> float:
        self.prepare()
        with open(self.stdin) as stdin, open(os.devnull, "w") as quiet:
            start = time.perf_counter()
            code = subprocess.call(
                [*prefix, *self.words], cwd=self.folder, stdin=stdin, stdout=quiet, stderr=quiet
            )
            seconds = time.perf_counter() - start
        # Linters exit 1 on findings.
        if code not in (0, 1):
            raise SystemExit(f"{self.name} exited {code}")
        return seconds

    def peak_memory(self) -> str:
        """From GNU time, since a direct child's figure would include this script's own memory."""
        if self.seconds > 5:
            return ""
        with tempfile.NamedTemporaryFile("r") as result:
            self.run(require("time"), "--quiet", "--format=%M", f"--output={result.name}")
            return f"{int(result.read()) / 1024:.0f} MiB"

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)


def compare(title: str, *commands: Command) -> None:
    """Prints a table of median times, each as a ratio to the first."""
    deadline = time.monotonic() + SECONDS
    for turn in range(TURNS):
        for command in commands:
            if turn == 0 or time.monotonic() < deadline or command.seconds < 1:
                command.times.append(command.run())
    print(f"\n| {title} | Runs | Time | Ratio | Peak memory |\n|---|--:|--:|--:|--:|")
    for own in commands:
        ratio = own.seconds / commands[0].seconds
        print(
            f"| {own.name} | {len(own.times)} | {own.seconds * 1000:,.1f} ms | {ratio:,.2f} | {own.peak_memory()} |",
            flush=True,
        )
