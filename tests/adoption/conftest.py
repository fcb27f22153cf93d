"""The ways that users meet gracelint outside its checkout. `.ci/run` installs what these tests need."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]

# Each install is a release build. These tests are about packaging, so they share one quick one.
os.environ.update(
    CARGO_TARGET_DIR=str(REPOSITORY / "target/adoption"),
    CARGO_PROFILE_RELEASE_OPT_LEVEL="0",
    CARGO_PROFILE_RELEASE_LTO="off",
    CARGO_PROFILE_RELEASE_CODEGEN_UNITS="16",
    GIT_AUTHOR_NAME="test",
    GIT_AUTHOR_EMAIL="test@example.com",
    GIT_COMMITTER_NAME="test",
    GIT_COMMITTER_EMAIL="test@example.com",
)


def run(*command, cwd, check=True, env=None):
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | (env or {}), text=True, capture_output=True, input="", check=False
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def commit_all(folder):
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        run("git", *arguments, cwd=folder)
    return folder


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """The working tree as a repository of its own, with nothing that git ignores."""
    folder = tmp_path_factory.mktemp("checkout")
    listed = run("git", "ls-files", "-zco", "--exclude-standard", cwd=REPOSITORY).stdout
    for name in filter(lambda name: (REPOSITORY / name).is_file(), listed.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPOSITORY / name, folder / name)
    return commit_all(folder)


@pytest.fixture(scope="session")
def binary():
    run("cargo", "build", "--target-dir", "target", cwd=REPOSITORY)
    return REPOSITORY / "target/debug/gracelint"


@pytest.fixture
def faulty(tmp_path):
    return commit_all(shutil.copytree(REPOSITORY / "examples/faulty", tmp_path / "faulty"))


@pytest.fixture
def repaired(tmp_path):
    return commit_all(shutil.copytree(REPOSITORY / "examples/repaired", tmp_path / "repaired"))
