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

TURNS = 31
# Once a comparison has taken this long, only its quick commands get more turns.
TIME_LIMIT_SECONDS = 25
QUICK_SECONDS = 1
# Peak memory takes one more run, which is not worth it for a slower command.
MEMORY_RUN_LIMIT_SECONDS = 5


def require(program: str) -> str:
    """Returns the name of the program, or exits if it is not installed."""
    if not shutil.which(program):
        raise SystemExit(f"{program} is not on PATH")
    return program


@dataclass
class Command:
    """A row of a table: what to run, and how long each run of it took."""

    name: str
    words: list[str]
    folder: Path
    stdin: str = os.devnull
    # Called before each run, outside the time that is measured.
    prepare: Callable[[], object] = lambda: None
    times: list[float] = field(default_factory=list)

    def run(self, *prefix: str) -> float:
        """Runs the command once, behind `prefix`, and returns the seconds it took."""
        self.prepare()
        with open(self.stdin) as stdin, open(os.devnull, "w") as quiet:
            start = time.perf_counter()
            code = subprocess.call(
                [*prefix, *self.words],
                cwd=self.folder,
                stdin=stdin,
                stdout=quiet,
                stderr=quiet,
            )
            seconds = time.perf_counter() - start

        # Linters exit 1 on findings.
        if code not in (0, 1):
            raise SystemExit(f"{self.name} exited {code}")
        return seconds

    def peak_memory(self) -> str:
        """The table's cell for peak memory, which is empty for a slow command."""
        if self.median_seconds > MEMORY_RUN_LIMIT_SECONDS:
            return ""

        # The figure for a direct child would include this script's memory.
        with tempfile.NamedTemporaryFile("r") as result:
            self.run(
                require("time"), "--quiet", "--format=%M", f"--output={result.name}"
            )
            kibibytes = int(result.read())
        return f"{kibibytes / 1024:.0f} MiB"

    @property
    def median_seconds(self) -> float:
        return statistics.median(self.times)


def compare(title: str, *commands: Command) -> None:
    """Prints a table of median times, each as a ratio to the first."""
    deadline = time.monotonic() + TIME_LIMIT_SECONDS
    for turn in range(TURNS):
        for command in commands:
            has_time = turn == 0 or time.monotonic() < deadline
            if has_time or command.median_seconds < QUICK_SECONDS:
                command.times.append(command.run())

    print(f"\n| {title} | Runs | Time | Ratio | Peak memory |")
    print("|---|--:|--:|--:|--:|")
    reference_seconds = commands[0].median_seconds
    for command in commands:
        cells = [
            command.name,
            str(len(command.times)),
            f"{command.median_seconds * 1000:,.1f} ms",
            f"{command.median_seconds / reference_seconds:,.2f}",
            command.peak_memory(),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
