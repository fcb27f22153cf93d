import hashlib
import json
import tarfile
import tomllib

import pytest
from conftest import replace
from runner import Runner

ARCHIVE = "gracelint-x86_64-unknown-linux-musl.tar.gz"


@pytest.fixture
def runner(checkout, tmp_path):
    return Runner(checkout, tmp_path, "team/gracelint")


@pytest.fixture
def release(runner, binary):
    version = tomllib.loads((runner.action / "Cargo.toml").read_text())["package"]["version"]
    folder = runner.home / f"server/team/gracelint/releases/download/v{version}"
    folder.mkdir(parents=True)
    with tarfile.open(folder / ARCHIVE, "w:gz", compresslevel=0) as archive:
        archive.add(binary, "gracelint")
    digest = hashlib.sha256((folder / ARCHIVE).read_bytes()).hexdigest()
    (folder / "SHA256SUMS").write_text(f"{digest}  {ARCHIVE}\n")
    return folder


def test_with_no_release_it_builds_once_even_if_the_job_fails(runner, faulty, repaired):
    first, second = runner.run(faulty), runner.run(repaired)
    assert (first.code, "Build from source" in first.steps) == (1, True), first.log
    assert (second.code, "Build from source" in second.steps) == (0, False), second.log


def test_with_no_inputs_it_annotates_summarises_and_fails(runner, release, faulty):
    job = runner.run(faulty)
    assert (job.code, job.steps) == (1, ["Download the release", "Lint", "Pass or fail"]), job.log
    files = [command.split(",")[0] for command in job.commands()]
    assert files == ["::error file=Dockerfile", *["::error file=k8s/orders.yaml"] * 2]
    assert "drain-exceeds-grace" in job.summary and "| Deployment/orders | 30s |" in job.summary


def test_sarif_is_uploaded_before_it_fails_and_when_it_is_clean(runner, release, faulty, repaired):
    for workspace, code, results in ((faulty, 1, 3), (repaired, 0, 0)):
        job = runner.run(workspace, upload_sarif="true")
        assert (job.code, len(json.loads(job.uploaded)["runs"][0]["results"])) == (code, results)


def test_inputs_choose_what_fails(runner, release, faulty):
    (faulty / "k8s").rename(faulty / "my charts")
    job = runner.run(
        faulty, paths='"my charts"\nDockerfile', args="--select drain-exceeds-grace", fail_on="never"
    )
    assert (job.code, len(job.commands())) == (0, 1), job.log
    job = runner.run(faulty, working_directory="my charts", args="--select drain-exceeds-grace")
    assert job.commands()[0].startswith("::error file=my charts/orders.yaml,")


@pytest.mark.parametrize(
    "inputs",
    [
        {"paths": "$(touch ran) `touch ran`"},
        {"paths": "'open"},
        {"working_directory": "gone"},
        {"baseline": "gone"},
    ],
)
def test_bad_inputs_stay_text_and_fail_the_job(runner, release, repaired, inputs):
    job = runner.run(repaired, upload_sarif="true", **inputs)
    assert (job.code, job.uploaded, (repaired / "ran").exists()) == (2, "", False)
    assert "could not do the whole job" in job.commands()[0]


def test_a_quoted_line_is_no_command(runner, release, faulty):
    replace(faulty / "Dockerfile", "app.jar\n", "app.jar '##[warning]planted'\n")
    job = runner.run(faulty)
    assert "##[warning]planted" in job.log and not any("planted" in line for line in job.commands())


@pytest.mark.parametrize("damaged", [ARCHIVE, "SHA256SUMS"])
def test_a_release_with_another_digest_is_not_run(runner, release, repaired, damaged):
    (release / damaged).write_text("other")
    job = runner.run(repaired)
    assert (job.code, job.steps) == (2, ["Download the release"]) and "digest" in job.log
