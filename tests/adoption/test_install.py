import os
import sys
import tarfile
from pathlib import Path

import pytest
from conftest import run


def from_crate(checkout, place):
    run("cargo", "package", "--locked", "--no-verify", cwd=checkout)
    crates = Path(os.environ["CARGO_TARGET_DIR"]).glob("package/*.crate")
    with tarfile.open(max(crates, key=os.path.getmtime)) as crate:
        crate.extractall(place, filter="data")
    run("cargo", "install", "--locked", "--root", place, "--path", next(place.glob("gracelint-*")), cwd=place)


def from_git(checkout, place):
    run("cargo", "install", "--locked", "--root", place, "--git", checkout.as_uri(), cwd=place)


def from_wheel(checkout, place):
    run("maturin", "build", "--release", "--out", place, cwd=checkout)
    run(sys.executable, "-m", "venv", place, cwd=place)
    run(place / "bin/pip", "install", "--no-index", next(place.glob("*.whl")), cwd=place)


@pytest.mark.parametrize("install", [from_crate, from_git, from_wheel])
def test_an_installed_copy_lints_and_explains(install, checkout, faulty, tmp_path_factory):
    place = tmp_path_factory.mktemp("installed")
    install(checkout, place)
    linted = run(place / "bin/gracelint", "./k8s", "./Dockerfile", cwd=faulty, check=False)
    assert linted.returncode == 1 and "orders needs 40s to drain" in linted.stdout
    page = run(place / "bin/gracelint", "explain", "missing-prestop", cwd=faulty).stdout
    assert page == (checkout / "rules/missing-prestop.md").read_text()
