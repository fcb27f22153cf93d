"""Times commands side by side, in turns, so that a busy machine slows them alike."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

# Turns go on until there are this many, or until this much time has passed.
TURNS = 31
SECONDS = 25


@dataclass
class Command:
    name: str
    words: list[str]
    folder: Path
    stdin: str = os.devnull
    prepare: Callable[[], object] = lambda: None
    times: list[float] = field(default_factory=list)
    mebibytes: float = 0

    def run(self) -> None:
        self.prepare()
        with open(self.stdin) as stdin:
            start = time.perf_counter()
            child = subprocess.Popen(
                self.words, cwd=self.folder, stdin=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(child.pid, 0)
            self.times.append(time.perf_counter() - start)
        child.returncode = os.waitstatus_to_exitcode(status)
        # Linters exit 1 on findings.
        if child.returncode not in (0, 1):
            raise SystemExit(f"{self.name} exited {child.returncode}")
        self.mebibytes = max(self.mebibytes, usage.ru_maxrss / 1024)

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)


def compare(title: str, *commands: Command) -> None:
    """Prints a table of median times, each as a ratio to the first."""
    deadline = time.monotonic() + SECONDS
    for turn in range(TURNS):
        for command in commands:
            if turn == 0 or time.monotonic() < deadline or command.seconds < 1:
                command.run()
    print(f"\n| {title} | Runs | Time | Ratio | Peak memory |\n|---|--:|--:|--:|--:|")
    for own in commands:
        ratio = own.seconds / commands[0].seconds
        print(
            f"| {own.name} | {len(own.times)} | {own.seconds * 1000:,.1f} ms | {ratio:,.2f} | {own.mebibytes:.0f} MiB |",
            flush=True,
        )
