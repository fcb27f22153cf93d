"""This machine's Cargo, standing in for the official image. The binary is built before the image."""

import re
import shutil
from pathlib import Path

from recorder import install
from recorder.image import BaseImage
from recorder.scenario import Scenario

# A build with no optimisation is much quicker, and shuts down alike.
BUILD_SETTINGS = {"CARGO_PROFILE_DEV_DEBUG": "0", "CARGO_INCREMENTAL": "0"}


def base_image(scenario: Scenario, cache: Path) -> BaseImage:
    versions = {"rust": install.run(["rustc", "--version"]).split()[1]}
    pins = re.findall(r'(\S+) = [^"\n]*"=([\d.]+)"', scenario.files["Cargo.toml"])
    return BaseImage(
        {**versions, **dict(pins)},
        layers=[install.debian(cache / "debian", "tini")],
        skipped_runs=r"\b(apt-get|cargo build)\b",
    )


def build(scenario: Scenario, cache: Path, context: Path) -> None:
    """Leaves the binary where `cargo build --release` would, since the image has no network."""
    target = cache / "target"
    settings = {**BUILD_SETTINGS, "CARGO_TARGET_DIR": str(target)}
    install.run(["cargo", "clean", "--package", "shop"], context, settings)
    install.run(["cargo", "build"], context, settings)

    (context / "target/release").mkdir(parents=True)
    shutil.copy(target / "debug/shop", context / "target/release/shop")
