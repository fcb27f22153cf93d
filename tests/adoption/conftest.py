"""Fixtures for the ways that users meet gracelint outside its checkout.

`.ci/run` installs what these tests need.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]

# Each install is a release build. These tests are about packaging, so they share one
# quick one. Their commits need an author, which the machine may not have configured.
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
    """Runs a command with `env` added, and fails the test if it fails under `check`."""
    done = subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | (env or {}),
        text=True,
        capture_output=True,
        input="",
        check=False,
    )
    if check:
        assert done.returncode == 0, done.stdout + done.stderr
    return done


def commit_all(folder):
    """Makes the folder a git repository with one commit, and returns it."""
    run("git", "init", "-q", cwd=folder)
    run("git", "add", "-A", cwd=folder)
    run("git", "commit", "-qm", "Start", cwd=folder)
    return folder


def replace(path, old, new):
    """Edits a file, and fails the test if the text to replace is not in it."""
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """The working tree as a repository of its own, with nothing that git ignores."""
    folder = tmp_path_factory.mktemp("checkout")
    listed = run("git", "ls-files", "-zco", "--exclude-standard", cwd=REPOSITORY).stdout
    for name in listed.split("\0"):
        # Git still lists a tracked file that has been deleted.
        if not (REPOSITORY / name).is_file():
            continue
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPOSITORY / name, folder / name)
    return commit_all(folder)


@pytest.fixture(scope="session")
def binary():
    """A debug build, in the usual folder so that an earlier one is reused."""
    run("cargo", "build", "--target-dir", "target", cwd=REPOSITORY)
    return REPOSITORY / "target/debug/gracelint"


@pytest.fixture
def faulty(tmp_path):
    """A repository that holds a copy of the example with three faults."""
    return commit_all(
        shutil.copytree(REPOSITORY / "examples/faulty", tmp_path / "faulty")
    )


@pytest.fixture
def repaired(tmp_path):
    """A repository that holds a copy of the example with no faults."""
    return commit_all(
        shutil.copytree(REPOSITORY / "examples/repaired", tmp_path / "repaired")
    )
