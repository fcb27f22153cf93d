"""Debian's Puma, Unicorn, Rails and Sidekiq, standing in for gems in the official image."""

from pathlib import Path

from recorder import install
from recorder.image import BaseImage
from recorder.scenario import Scenario

UNDER_TEST = ("puma", "ruby-railties", "ruby-sidekiq", "unicorn")


def base_image(_scenario: Scenario, cache: Path) -> BaseImage:
    layer = install.debian(
        cache / "debian", *UNDER_TEST, "ruby-bundler", "redis-server"
    )
    versions = {name: install.debian_version(layer, name) for name in UNDER_TEST}
    return BaseImage(versions, layers=[layer])
