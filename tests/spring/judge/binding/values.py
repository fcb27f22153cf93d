"""Values for the two shutdown settings: plain, odd and behind placeholders."""

from judge.binding.draft import SHUTDOWN, TIMEOUT, Draft
from judge.config_text import Bare, Document, Value

ODD_DURATIONS = (
    *("{}", "{}000", "{}S", "+{}s", "-{}s", "{}00ms", "{}m", "{}M", "{}h", "{}d"),
    *("{}000us", "{}000000ns", "PT{}S", "pt{}s", "PT1M{}S", "PT{}.5S", "P{}D", "0", ""),
)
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
    *("GRACEFUL", "Graceful", "grace-ful", "grace_ful", '"graceful"', "graceful "),
    *("IMMEDIATE", "Immediate", "im-mediate", ""),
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
    number = draft.unique_number()
    if path.endswith((".yml", ".yaml")) and draft.chance(0.15):
        return Bare(draft.random.choice(YAML_DURATIONS).format(number))
    if draft.chance(0.15):
        return _timeout_placeholder(draft, number)
    if draft.chance(0.35):
        return draft.random.choice(ODD_DURATIONS).format(number)
    return f"{number}s"


def _timeout_placeholder(draft: Draft, number: int) -> str:
    variable, key = f"DRAIN_{number}", f"orders.drain-time{number}"
    other = draft.unique_number()
    env = draft.scenario.env
    match draft.random.randrange(7):
        case 0:
            return f"${{{variable}:{number}s}}"
        case 1:
            env[variable] = draft.random.choice([f"{other}s", f"{other}s", ""])
            return f"${{{variable}:{number}s}}"
        case 2:
            env[variable] = str(other)
            return f"${{{variable}}}s"
        case 3:
            if draft.chance(0.5):
                env[variable] = str(other)
            return f"${{DRAIN_OVERRIDE:${{{variable}:{number}}}}}s"
        case 4:
            return f"${{{variable}:-{number}s}}"
        case 5:
            draft.set_anywhere(key, f"{other}s")
            return f"${{{key}}}"
        case _:
            draft.set_anywhere(key, f"${{{variable}:{other}}}")
            return f"PT${{{key}:{number}}}S"


def _mode(draft: Draft) -> str:
    mode = draft.random.choice(["graceful", "immediate"])
    if draft.chance(0.1):
        if draft.chance(0.5):
            draft.scenario.env["STOP_MODE"] = draft.random.choice(ODD_MODES)
        return f"${{STOP_MODE:{mode}}}"
    return draft.random.choice(ODD_MODES) if draft.chance(0.3) else mode
