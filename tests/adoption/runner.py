"""As much of a GitHub runner as action.yml uses. The actions that it calls are stand-ins."""

import re
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from conftest import run

EXPRESSION = re.compile(r"\$\{\{ (\S+) }}")


@dataclass
class Job:
    code: int = 0
    log: str = ""
    summary: str = ""
    steps: list = field(default_factory=list)
    uploaded: str = ""

    def commands(self):
        """The workflow commands that a runner would obey."""
        heard = re.sub(r"(?ms)^::stop-commands::(\w+)$.*?^::\1::$", "", self.log)
        return [line for line in heard.splitlines() if line.lstrip().startswith("::") or "##[" in line]


@dataclass
class Runner:
    action: Path
    home: Path
    repository: str = ""

    def run(self, workspace, **inputs):
        spec = yaml.safe_load((self.action / "action.yml").read_text())
        given = {
            name: inputs.get(name.replace("-", "_"), own["default"]) for name, own in spec["inputs"].items()
        }
        values = {f"inputs.{name}": value for name, value in given.items()}
        values["github.action_repository"] = self.repository
        temp, job = Path(tempfile.mkdtemp(dir=self.home)), Job()

        def filled(mapping):
            return {
                name: EXPRESSION.sub(lambda own: values.get(own[1], ""), text)
                for name, text in mapping.items()
            }

        for step in spec["runs"]["steps"]:
            tests = re.findall(r"(\S+) ([=!])= '(\w*)'", step.get("if", ""))
            if job.code or any((values.get(name, "") == text) != (sign == "=") for name, sign, text in tests):
                continue
            job.steps.append(step["name"])
            if "run" in step:
                assert "${{" not in step["run"], "inputs must reach a script through the environment"
                outputs = self._script(step["run"], filled(step["env"]), workspace, temp, job)
            else:
                outputs = self._stand_in(step["uses"], filled(step["with"]), job)
            values |= {f"steps.{step.get('id')}.outputs.{name}": text for name, text in outputs.items()}
            values[f"steps.{step.get('id')}.outcome"] = "failure" if job.code else "success"
        return job

    def _script(self, script, variables, workspace, temp, job):
        output, summary = temp / "output", temp / "summary"
        output.write_text("")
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
        done = run("bash", "-eo", "pipefail", "-c", script, cwd=workspace, env=variables, check=False)
        job.code = done.returncode
        job.log += done.stdout + done.stderr
        job.summary += summary.read_text()
        return dict(line.split("=", 1) for line in output.read_text().splitlines())

    def _stand_in(self, action, given, job):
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
