"""Node from conda-forge or Bun from npm, with the packages that a scenario's package.json pins."""

import hashlib
import json
import os
import shutil
from pathlib import Path

from recorder import install
from recorder.image import PACKAGE_INSTALLS, BaseImage
from recorder.scenario import Scenario

NODE = "nodejs=22"
BUN = {"@oven/bun-linux-x64-baseline": "1.3.0"}
# The official image's script also puts `node` before a file, which no scenario relies on.
ENTRYPOINT = '#!/bin/sh\nexec "$@"\n'
ENV = {"NEXT_TELEMETRY_DISABLED": "1", "npm_config_update_notifier": "false"}


def base_image(scenario: Scenario, cache: Path) -> BaseImage:
    node = install.conda(cache / "node", NODE) / "bin"
    modules = install_packages(dependencies(scenario), cache) / "node_modules"

    runtime = node / "node"
    if scenario.base_image.startswith("oven/bun"):
        runtime = install_packages(BUN, cache).joinpath("node_modules", *BUN, "bin/bun")

    return BaseImage(
        {runtime.name: install.run([runtime, "--version"]), **dependencies(scenario)},
        path=[runtime.parent, modules / ".bin"],
        env=ENV,
        layers=[install.debian(cache / "debian", "tini")],
        links={"/node_modules": modules},
        files={"/usr/local/bin/docker-entrypoint.sh": ENTRYPOINT},
        entrypoint=["docker-entrypoint.sh"],
        skipped_runs=rf"{PACKAGE_INSTALLS}|next build|corepack enable|bun install",
    )


def build(scenario: Scenario, cache: Path, context: Path) -> None:
    """Builds a Next.js site once for all the scenarios that share it, since that is slow."""
    if "next" not in dependencies(scenario):
        return

    packages = install_packages(dependencies(scenario), cache)
    sources = {
        name: text for name, text in scenario.files.items() if name != "Dockerfile"
    }

    def build_site(site: Path) -> None:
        shutil.copytree(context, site, dirs_exist_ok=True)
        # The standalone output takes its packages from the site's own folder.
        install.run(["cp", "-al", packages / "node_modules", site])
        install.run([site / "node_modules/.bin/next", "build"], site, tool_env(cache))

    recipe = json.dumps(sources, sort_keys=True)
    site = install.once(cache / f"site-{short_digest(recipe)}", recipe, build_site)
    without_cache = shutil.ignore_patterns("*.pack")
    shutil.copytree(site / ".next", context / ".next", ignore=without_cache)


def dependencies(scenario: Scenario) -> dict[str, str]:
    package = json.loads(scenario.files["package.json"])
    return {**package.get("dependencies", {}), **package.get("devDependencies", {})}


def install_packages(versions: dict[str, str], cache: Path) -> Path:
    recipe = json.dumps({"dependencies": versions}, sort_keys=True)

    def fill(folder: Path) -> None:
        (folder / "node_modules").mkdir()
        (folder / "package.json").write_text(recipe)
        command = ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"]
        install.run(command, folder, tool_env(cache))

    return install.once(cache / f"packages-{short_digest(recipe)}", recipe, fill)


def tool_env(cache: Path) -> dict[str, str]:
    return {**ENV, "PATH": f"{cache / 'node/bin'}:{os.environ['PATH']}"}


def short_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
