"""Each way to install gracelint. An installer leaves it at `place`/bin/gracelint."""

import os
import sys
import tarfile
from pathlib import Path

import pytest
from conftest import run


def from_crate(checkout, place):
    """Installs from the packaged crate, which lacks whatever Cargo.toml leaves out."""
    run("cargo", "package", "--locked", "--no-verify", cwd=checkout)

    # The target folder is kept between runs, so it can hold older versions too.
    crates = Path(os.environ["CARGO_TARGET_DIR"]).glob("package/*.crate")
    newest = max(crates, key=os.path.getmtime)
    with tarfile.open(newest) as crate:
        crate.extractall(place, filter="data")

    unpacked = next(place.glob("gracelint-*"))
    run("cargo", "install", "--locked", "--root", place, "--path", unpacked, cwd=place)


def from_git(checkout, place):
    run(
        "cargo",
        "install",
        "--locked",
        "--root",
        place,
        "--git",
        checkout.as_uri(),
        cwd=place,
    )


def from_wheel(checkout, place):
    run("maturin", "build", "--release", "--out", place, cwd=checkout)
    wheel = next(place.glob("*.whl"))

    run(sys.executable, "-m", "venv", place, cwd=place)
    run(place / "bin/pip", "install", "--no-index", wheel, cwd=place)


@pytest.mark.parametrize("install", [from_crate, from_git, from_wheel])
def test_an_installed_copy_lints_and_explains(
    install, checkout, faulty, tmp_path_factory
):
    place = tmp_path_factory.mktemp("installed")
    install(checkout, place)
    gracelint = place / "bin/gracelint"

    linted = run(gracelint, "./k8s", "./Dockerfile", cwd=faulty, check=False)
    assert linted.returncode == 1
    assert "orders needs 40s to drain" in linted.stdout

    page = run(gracelint, "explain", "missing-prestop", cwd=faulty).stdout
    assert page == (checkout / "rules/missing-prestop.md").read_text()
