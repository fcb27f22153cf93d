"""Values for the two shutdown settings: plain, odd and behind placeholders."""

from judge.binding.draft import SHUTDOWN, TIMEOUT, Draft
from judge.config_text import Bare, Document, Value

# In a duration, `{}` stands for the number that is unique to its source.
ODD_DURATIONS = (
    "{}",
    "{}000",
    "{}S",
    "+{}s",
    "-{}s",
    "{}00ms",
    "{}m",
    "{}M",
    "{}h",
    "{}d",
    "{}000us",
    "{}000000ns",
    "PT{}S",
    "pt{}s",
    "PT1M{}S",
    "PT{}.5S",
    "P{}D",
    "0",
    "",
)
# Text that YAML 1.1 reads in its own way, as octal, base 60 or null, say.
YAML_DURATIONS = (
    "0{}",
    "01{}",
    "1:{}",
    "{}_000",
    "0x{}",
    "{}s # tuned",
    "",
    "~",
    "null",
)
ODD_MODES = (
    "GRACEFUL",
    "Graceful",
    "grace-ful",
    "grace_ful",
    '"graceful"',
    "graceful ",
    "IMMEDIATE",
    "Immediate",
    "im-mediate",
    "",
)
PLACEHOLDER_FORMS = (
    "default",
    "overridden default",
    "unit outside",
    "nested default",
    "shell default",
    "other key",
    "chain",
)


def settings(draft: Draft, path: str = "") -> Document:
    """One or both settings, for the file at `path` or for the launch."""
    document: Document = {}
    if draft.chance(0.85):
        document[TIMEOUT] = timeout(draft, path)
    if not document or draft.chance(0.55):
        document[SHUTDOWN] = _mode(draft)
    return document


def timeout(draft: Draft, path: str = "") -> Value:
    """A value for the timeout, which may use YAML's quirks if `path` is a YAML file."""
    number = draft.unique_number()
    if path.endswith((".yml", ".yaml")) and draft.chance(0.15):
        return Bare(draft.random.choice(YAML_DURATIONS).format(number))
    if draft.chance(0.15):
        return _timeout_placeholder(draft, number)
    if draft.chance(0.35):
        return draft.random.choice(ODD_DURATIONS).format(number)
    return f"{number}s"


def _timeout_placeholder(draft: Draft, number: int) -> str:
    """A timeout with a `${...}` in it. Whatever that needs is added to the draft."""
    variable = f"DRAIN_{number}"
    key = f"orders.drain-time{number}"
    other = draft.unique_number()
    env = draft.scenario.env

    match draft.random.choice(PLACEHOLDER_FORMS):
        case "default":
            return f"${{{variable}:{number}s}}"
        case "overridden default":
            env[variable] = draft.random.choice([f"{other}s", f"{other}s", ""])
            return f"${{{variable}:{number}s}}"
        case "unit outside":
            env[variable] = str(other)
            return f"${{{variable}}}s"
        case "nested default":
            if draft.chance(0.5):
                env[variable] = str(other)
            return f"${{DRAIN_OVERRIDE:${{{variable}:{number}}}}}s"
        case "shell default":
            # Spring has no `:-`, so the dash makes the default negative.
            return f"${{{variable}:-{number}s}}"
        case "other key":
            draft.set_anywhere(key, f"{other}s")
            return f"${{{key}}}"
        case _:
            draft.set_anywhere(key, f"${{{variable}:{other}}}")
            return f"PT${{{key}:{number}}}S"


def _mode(draft: Draft) -> str:
    """A value for `server.shutdown`."""
    mode = draft.random.choice(["graceful", "immediate"])
    if draft.chance(0.1):
        if draft.chance(0.5):
            draft.scenario.env["STOP_MODE"] = draft.random.choice(ODD_MODES)
        return f"${{STOP_MODE:{mode}}}"
    if draft.chance(0.3):
        return draft.random.choice(ODD_MODES)
    return mode
