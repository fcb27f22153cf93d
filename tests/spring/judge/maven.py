"""Builds the app for one Boot version and one set of dependencies."""

import hashlib
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from judge.scenario import RecorderError, Scenario, release

APP = Path(__file__).resolve().parent.parent / "app"
BUILD_TIMEOUT_SECONDS = 900


def require_tools() -> None:
    missing = [tool for tool in ("java", "mvn") if shutil.which(tool) is None]
    if missing:
        raise RecorderError(
            f"{' and '.join(missing)} not found on PATH: install JDK 17 and Maven"
        )


@dataclass(frozen=True)
class Variant:
    """What makes one build of the app differ from another."""

    boot: str
    # Maven profiles, joined by commas.
    profiles: str


class Builds:
    """Builds each variant once per run, with output and downloads in one folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._classpaths: dict[Variant, str] = {}

    def classpath(self, scenario: Scenario) -> str:
        """The class path that runs the scenario, built on first use."""
        # The POM has a profile for each dependency, named after its artifact.
        profiles = sorted(name.partition(":")[2] for name in scenario.dependencies)
        if release(scenario.boot) < (3, 0):
            profiles.append("boot2")

        variant = Variant(scenario.boot, ",".join(profiles))
        if variant not in self._classpaths:
            self._classpaths[variant] = self._build(variant.boot, variant.profiles)
        return self._classpaths[variant]

    def _build(self, boot: str, profiles: str) -> str:
        """Runs Maven, and returns the class path of the result."""
        digest = hashlib.sha256(profiles.encode()).hexdigest()[:8]
        output = self._folder / f"{boot}-{digest}"
        command = [
            "mvn",
            "--batch-mode",
            "--quiet",
            f"--file={APP / 'pom.xml'}",
            f"--activate-profiles={profiles}",
            f"-Dboot.version={boot}",
            f"-Doutput.directory={output}",
            f"-Dmaven.repo.local={self._folder / 'repository'}",
            "compile",
            "dependency:build-classpath",
        ]

        options = f"-XX:TieredStopAtLevel=1 {os.environ.get('MAVEN_OPTS', '')}"
        build = subprocess.run(
            command,
            env=os.environ | {"MAVEN_OPTS": options},
            capture_output=True,
            text=True,
            timeout=BUILD_TIMEOUT_SECONDS,
            check=False,
        )
        if build.returncode != 0:
            raise RecorderError(
                f"Maven failed for Boot {boot} with {profiles}:\n"
                f"{build.stdout}{build.stderr}"
            )

        libraries = (output / "classpath.txt").read_text()
        return f"{output / 'classes'}{os.pathsep}{libraries}"
