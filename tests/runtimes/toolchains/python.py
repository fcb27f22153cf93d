"""A virtual environment of this machine's Python, standing in for the official image."""

import platform
import re
import sys
from pathlib import Path

from recorder import install
from recorder.image import BaseImage
from recorder.scenario import Scenario

UV_VERSION = "0.14.0"
PACKAGES = {
    "aiohttp": "3.14.5",
    "celery": "5.7.0",
    "daphne": "4.2.3",
    "django": "5.2.20",
    "fastapi": "0.170.9",
    "fastapi-cli": "0.0.35",
    "flask": "3.1.3",
    "gevent": "26.9.0",
    "granian": "3.0.0",
    "grpcio": "1.86.1",
    "gunicorn": "27.0.1",
    "hypercorn": "0.18.0",
    "newrelic": "14.1.0",
    "pdm": "2.29.4",
    "pipenv": "2027.0.0",
    "poetry": "2.5.4",
    "sanic": "25.12.1",
    "tornado": "6.6.2",
    "uv": UV_VERSION,
    "uvicorn": "0.58.0",
    "waitress": "3.0.2",
}


def base_image(scenario: Scenario, cache: Path) -> BaseImage:
    # A scenario that pins its own packages gets an environment with just those.
    pins = re.findall(r"(\S+)==(\S+)", scenario.files.get("requirements.txt", ""))
    if pins:
        packages = dict(pins)
        name = "-".join(f"{package}-{version}" for package, version in pins)
        prefix = environment(cache, re.sub(r"\[.*?\]", "", name), packages)
    else:
        packages = PACKAGES
        prefix = environment(cache, "servers", packages)

    text = "".join(scenario.files.values())
    used = {name: version for name, version in packages.items() if name in text}
    return BaseImage(
        {"python": platform.python_version(), **used},
        path=[prefix / "bin"],
        # With this, `uv run`, `poetry run` and the like make no environment of their own.
        env={"VIRTUAL_ENV": str(prefix)},
        layers=[install.debian(cache / "debian", "tini")],
    )


def environment(cache: Path, name: str, packages: dict[str, str]) -> Path:
    """Makes a virtual environment with these packages, and returns its prefix."""
    uv = install.once(cache / "uv", UV_VERSION, install_uv) / "bin/uv"
    pins = [f"{package}=={version}" for package, version in packages.items()]

    def fill(prefix: Path) -> None:
        install.run([uv, "venv", "--python", sys.executable, prefix])
        install.run([uv, "pip", "install", "--python", prefix, *pins])

    return install.once(cache / name, " ".join(pins), fill)


def install_uv(folder: Path) -> None:
    pip = [sys.executable, "-m", "pip"]
    install.run([*pip, "install", "--target", folder, f"uv=={UV_VERSION}"])
