"""As much of a GitHub runner as action.yml uses. The actions it calls are stand-ins."""

import re
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from conftest import run

EXPRESSION = re.compile(r"\$\{\{ (?P<name>\S+) }}")
COMPARISON = re.compile(r"(?P<name>\S+) (?P<operator>==|!=) '(?P<text>\w*)'")
# A runner obeys no command between `::stop-commands::TOKEN` and `::TOKEN::`.
STOPPED_COMMANDS = re.compile(r"(?ms)^::stop-commands::(\w+)$.*?^::\1::$")


@dataclass
class Job:
    """What one run of the action did."""

    code: int = 0
    log: str = ""
    summary: str = ""
    # The names of the steps that ran.
    steps: list = field(default_factory=list)
    # The SARIF that was sent to code scanning.
    uploaded: str = ""

    def commands(self):
        """The workflow commands that a runner would obey."""
        lines = STOPPED_COMMANDS.sub("", self.log).splitlines()
        return [line for line in lines if _is_command(line)]


@dataclass
class Runner:
    """Runs the action in the folder `action`. Caches and releases are under `home`."""

    action: Path
    home: Path
    repository: str = ""

    def run(self, workspace, **inputs):
        """Runs the action's steps. Name an input with `_` in place of each `-`."""
        spec = yaml.safe_load((self.action / "action.yml").read_text())
        context = {"github.action_repository": self.repository}
        for name, declared in spec["inputs"].items():
            keyword = name.replace("-", "_")
            context[f"inputs.{name}"] = inputs.get(keyword, declared["default"])

        temp = Path(tempfile.mkdtemp(dir=self.home))
        job = Job()
        for step in spec["runs"]["steps"]:
            if job.code != 0:
                break
            if not _holds(step.get("if", ""), context):
                continue

            job.steps.append(step["name"])
            if "run" in step:
                variables = _expand(step["env"], context)
                outputs = self._script(step["run"], variables, workspace, temp, job)
            else:
                given = _expand(step["with"], context)
                outputs = self._stand_in(step["uses"], given, job)

            prefix = f"steps.{step.get('id')}"
            context[f"{prefix}.outcome"] = "failure" if job.code else "success"
            for name, text in outputs.items():
                context[f"{prefix}.outputs.{name}"] = text
        return job

    def _script(self, script, variables, workspace, temp, job):
        """Runs a `run` step, and returns its outputs."""
        assert "${{" not in script, "inputs must reach a script through the environment"

        output = temp / "output"
        output.write_text("")
        summary = temp / "summary"
        summary.write_text("")
        variables |= {
            "GITHUB_ACTION_PATH": str(self.action),
            "GITHUB_OUTPUT": str(output),
            "GITHUB_STEP_SUMMARY": str(summary),
            "GITHUB_SERVER_URL": (self.home / "server").as_uri(),
            "RUNNER_TEMP": str(temp),
            "RUNNER_OS": "Linux",
            "RUNNER_ARCH": "X64",
        }
        command = ["bash", "-eo", "pipefail", "-c", script]
        done = run(*command, cwd=workspace, env=variables, check=False)

        job.code = done.returncode
        job.log += done.stdout + done.stderr
        job.summary += summary.read_text()
        return dict(line.split("=", 1) for line in output.read_text().splitlines())

    def _stand_in(self, action, given, job):
        """Plays a `uses` step that uploads SARIF, or saves or restores the cache."""
        if "upload-sarif" in action:
            job.uploaded = Path(given["sarif_file"]).read_text()
            return {}

        cache = self.home / given["key"]
        if "cache/save" in action:
            shutil.copytree(given["path"], cache)
        elif cache.exists():
            shutil.copytree(cache, given["path"], dirs_exist_ok=True)
            return {"cache-hit": "true"}
        return {}


def _is_command(line):
    # A runner obeys the older `##[name]` form anywhere in a line.
    return line.lstrip().startswith("::") or "##[" in line


def _holds(condition, context):
    """Evaluates a step's `if`, which is read as comparisons joined by `&&`."""
    for comparison in COMPARISON.finditer(condition):
        is_equal = context.get(comparison["name"], "") == comparison["text"]
        must_be_equal = comparison["operator"] == "=="
        if is_equal != must_be_equal:
            return False
    return True


def _expand(mapping, context):
    """Fills in each `${{ name }}` in the values. An unknown name gives no text."""

    def look_up(expression):
        return context.get(expression["name"], "")

    return {name: EXPRESSION.sub(look_up, text) for name, text in mapping.items()}
