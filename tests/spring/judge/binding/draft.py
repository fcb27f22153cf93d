"""A binding scenario while it is put together, and the places a setting can go."""

import re
from collections import defaultdict
from random import Random

from judge.binding.observe import BindingScenario
from judge.config_text import Document, Value, file_text, flat, json_text
from judge.scenario import starter

SHUTDOWN = "server.shutdown"
TIMEOUT = "spring.lifecycle.timeout-per-shutdown-phase"
DEFAULT_TIMEOUT_SECONDS = 30
PROFILES = ("prod", "dev", "eu", "canary")
EXTENSIONS = ("yml", "yml", "yaml", "properties", "properties")
JVM_VARIABLES = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "JAVA_OPTS")
# The ways to give a setting at launch.
CHANNELS = ("env",) * 5 + ("argument", "-D", "json") * 2 + JVM_VARIABLES


def canonical_variable(key: str) -> str:
    """The environment variable that Spring documents for a key: dashes are dropped."""
    return key.replace("-", "").replace(".", "_").upper()


def legacy_variable(key: str) -> str:
    """The older form of the variable, in which dashes become underscores."""
    return re.sub("[.-]", "_", key).upper()


def _camel_case(key: str) -> str:
    return re.sub("-(.)", lambda letter: letter[1].upper(), key)


# Spellings that test relaxed binding. Spring need not accept them all.
ODD_KEY_SPELLINGS = (
    _camel_case,
    _camel_case,
    lambda key: key.replace("-", "_"),
    lambda key: key.replace("-", ""),
    lambda key: key.title(),
    lambda key: key.replace("-", "."),
    legacy_variable,
)
ODD_VARIABLE_SPELLINGS = (
    lambda key: key,
    _camel_case,
    lambda key: key.replace(".", "_").upper(),
    lambda key: canonical_variable(key).lower(),
    lambda key: legacy_variable(key).lower(),
    lambda key: canonical_variable(key.replace("-", ".", 1)),
)


class Draft:
    """Collects the settings of one scenario, and draws where and how each is set."""

    def __init__(self, name: str, boot: str) -> None:
        self.random = Random(name)
        self.scenario = BindingScenario(name, boot, [starter("web")])
        # The documents of each config file, which `finish` turns into text.
        # A path that starts with a slash is in the container; any other is packaged.
        self.documents: defaultdict[str, list[Document]] = defaultdict(list)
        self._json: Document = {}

        # The profiles that layers activate and write files for.
        profile_count = self.random.choice([1, 2, 2])
        self.profiles = self.random.sample(PROFILES, profile_count)

        # One odd spelling of each sort: between two, Spring's winner is hash order.
        self._odd_key = self.random.choice(ODD_KEY_SPELLINGS)
        self._odd_variable = self.random.choice(ODD_VARIABLE_SPELLINGS)

        # A source that gave the default could not be told from no source at all.
        self._unused_numbers = list(range(1, 100))
        self._unused_numbers.remove(DEFAULT_TIMEOUT_SECONDS)
        self.random.shuffle(self._unused_numbers)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def unique_number(self) -> int:
        """A timeout that no other source has, so the bound value names the winner."""
        return self._unused_numbers.pop()

    def file_name(self, stem: str) -> str:
        """The stem with a random extension of a config file."""
        return f"{stem}.{self.random.choice(EXTENSIONS)}"

    def spell(self, key: str) -> str:
        """The key as it is written: a shutdown key is sometimes spelled oddly."""
        if key in (SHUTDOWN, TIMEOUT) and self.chance(0.25):
            return self._odd_key(key)
        return key

    def add_document(self, path: str, settings: Document) -> None:
        """Appends a document to the config file at `path`."""
        spelled = {self.spell(key): value for key, value in settings.items()}
        self.documents[path].append(spelled)

    def set_in_file(self, path: str, key: str, value: Value) -> None:
        """Adds to the file's first document, which is made if there is none."""
        if not self.documents[path]:
            self.documents[path].append({})
        self.documents[path][0][self.spell(key)] = value

    def set_anywhere(self, key: str, value: Value) -> None:
        """Sets the key either at launch or in the main file."""
        if self.chance(0.5):
            self.set_at_launch(key, value)
        else:
            self.set_in_file(self.main_file(), key, value)

    def main_file(self) -> str:
        """The packaged `application` file, or a name for one if there is none yet."""
        # The name is drawn even when it is not needed: the recordings count on it.
        new_path = self.file_name("application")
        for path in self.documents:
            if path.startswith("application."):
                return path
        return new_path

    def set_at_launch(self, key: str, value: Value) -> None:
        """Sets the key outside any file, through one of the channels."""
        channel = self.random.choice(CHANNELS)
        text = flat(value)
        # The JVM would split these variables at a space and strip their quotes.
        if channel in JVM_VARIABLES and re.search("[ \"']", text):
            channel = "-D"

        if channel == "env":
            self._set_variable(key, value)
        elif channel == "json":
            self._json[self.spell(key)] = value
        elif channel == "argument":
            self.scenario.args.append(f"--{self.spell(key)}={text}")
        elif channel == "-D":
            self.scenario.jvm_args.append(f"-D{self.spell(key)}={text}")
        else:
            options = self.scenario.env.get(channel, "-Dfile.encoding=UTF-8")
            self.scenario.env[channel] = f"{options} -D{self.spell(key)}={text}"

    def write(self, path: str, text: str) -> None:
        """Adds a file with exactly this text, to the container or to the package."""
        if path.startswith("/"):
            self.scenario.files[path] = text
        else:
            self.scenario.resources[path] = text

    def finish(self) -> BindingScenario:
        """Writes out what has been collected, and returns the scenario."""
        for path, documents in self.documents.items():
            self.write(path, file_text(path, documents, self.random))
        if self._json:
            self._set_application_json(json_text(self._json, self.random))
        return self.scenario

    def _set_variable(self, key: str, value: Value) -> None:
        """Sets the key as an environment variable, or a list as one for each item."""
        spellings = [canonical_variable, legacy_variable]
        if key in (SHUTDOWN, TIMEOUT):
            spellings += [self._odd_variable] * 2
        spelling = self.random.choice(spellings)
        name = spelling(key)

        if isinstance(value, list) and self.chance(0.2):
            for index, item in enumerate(value):
                self.scenario.env[f"{name}_{index}"] = item
        else:
            self.scenario.env[name] = flat(value)

    def _set_application_json(self, text: str) -> None:
        if self.chance(0.75):
            self.scenario.env["SPRING_APPLICATION_JSON"] = text
        elif self.chance(0.5):
            self.scenario.jvm_args.append(f"-Dspring.application.json={text}")
        else:
            self.scenario.args.append(f"--spring.application.json={text}")
