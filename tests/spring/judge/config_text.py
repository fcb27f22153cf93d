"""Writes settings as the text of a YAML, properties or JSON source.

The syntax is varied at random, so that the scenarios cover each way to write a value.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from random import Random
from typing import TypeAlias


@dataclass(frozen=True)
class Bare:
    """Text that YAML gets without quotes, whatever it then makes of it."""

    text: str

    def __str__(self) -> str:
        return self.text


Value: TypeAlias = str | Bare | list[str]
Document: TypeAlias = dict[str, Value]
Tree: TypeAlias = dict[str, "Tree | Value"]

NEEDS_NO_QUOTES = re.compile(r"[\w$/.+]([\w${}:/.,;+&|-]*[\w}/])?")


def flat(value: Value) -> str:
    """The value as one string, with commas between the items of a list."""
    return ",".join(value) if isinstance(value, list) else str(value)


def file_text(name: str, documents: list[Document], random: Random) -> str:
    """The text of a config file, which is YAML unless its name says otherwise."""
    if name.endswith(".properties"):
        separator = random.choice(["#---\n", "#---\n", "!---\n"])
        return separator.join(properties(document, random) for document in documents)
    return "---\n".join(yaml(document, random) for document in documents)


def properties(document: Mapping[str, Value], random: Random) -> str:
    equals = random.choice(["=", "=", "=", " = ", ": ", " "])
    lines = []
    for key, value in document.items():
        if isinstance(value, list) and random.random() < 0.3:
            for index, item in enumerate(value):
                lines.append(f"{key}[{index}]{equals}{item}\n")
        else:
            lines.append(f"{key}{equals}{flat(value)}\n")
    return "".join(lines)


def yaml(document: Mapping[str, Value], random: Random) -> str:
    return _yaml_mapping(_nest(document, random), "", random)


def json_text(document: Mapping[str, Value], random: Random) -> str:
    return json.dumps(_nest(document, random), default=str)


def _nest(document: Mapping[str, Value], random: Random) -> Tree:
    """Nests most keys fully, and leaves some partly or wholly dotted."""
    root: Tree = {}
    for key, value in document.items():
        parts = key.split(".")
        depth = len(parts) - 1
        if random.random() >= 0.8:
            depth = random.randrange(len(parts))

        node = root
        for _ in range(depth):
            child = node.setdefault(parts[0], {})
            # Another key has its value here, so the rest of this one stays dotted.
            if not isinstance(child, dict):
                break
            node = child
            parts = parts[1:]
        node[".".join(parts)] = value
    return root


def _yaml_mapping(tree: Tree, indent: str, random: Random) -> str:
    text = ""
    for key, value in tree.items():
        if isinstance(value, dict):
            text += f"{indent}{key}:\n{_yaml_mapping(value, indent + '  ', random)}"
        else:
            text += f"{indent}{key}:{_yaml_value(value, indent, random)}\n"
    return text


def _yaml_value(value: Value, indent: str, random: Random) -> str:
    """The text that follows the colon of a key."""
    if isinstance(value, Bare):
        return f" {value}".rstrip()
    if isinstance(value, list):
        style = random.choice(["block", "flow", "commas"])
        if style == "block":
            return "".join(f"\n{indent}  - {_scalar(item, random)}" for item in value)
        if style == "flow":
            return f" {json.dumps(value)}"
    return f" {_scalar(flat(value), random)}"


def _scalar(text: str, random: Random) -> str:
    """The text as a YAML scalar, quoted if it has to be and sometimes if not."""
    if NEEDS_NO_QUOTES.fullmatch(text) and random.random() < 0.85:
        return text

    double_quoted = json.dumps(text)
    single_quoted = "'" + text.replace("'", "''") + "'"
    return random.choice([double_quoted, single_quoted])
