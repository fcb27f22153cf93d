"""Mistakes that can stop start-up, unless another source hides them."""

from judge.binding.draft import SHUTDOWN, TIMEOUT, Draft
from judge.binding.layers import ON_PROFILE
from judge.binding.values import settings

BAD_DURATIONS = ("1m30s", "30 s", "1.5s", "1.5", "30sec", "1min", "1w", "PT30", "30s ")
BAD_MODES = ("gracefull", "true", "false", "on", "enabled")


def bad_duration(draft: Draft) -> None:
    draft.set_anywhere(TIMEOUT, draft.random.choice(BAD_DURATIONS))


def bad_mode(draft: Draft) -> None:
    draft.set_anywhere(SHUTDOWN, draft.random.choice(BAD_MODES))


def inline_comment(draft: Draft) -> None:
    """A properties file has no inline comments, so this one is part of the value."""
    draft.set_in_file("/app/config/application.properties", TIMEOUT, "20s # tuned")


def unresolved_placeholder(draft: Draft) -> None:
    draft.set_anywhere(draft.random.choice([TIMEOUT, SHUTDOWN]), "${NEVER_SET}")


def placeholder_cycle(draft: Draft) -> None:
    draft.set_anywhere(TIMEOUT, "${orders.first}")
    draft.set_anywhere("orders.first", "${orders.second}")
    draft.set_anywhere("orders.second", "${orders.first}")


def missing_source(draft: Draft) -> None:
    """Names a file or folder that does not exist, without `optional:`."""
    key = draft.random.choice(["import", "import", "location", "additional-location"])
    missing = draft.random.choice(
        ["file:/etc/absent/orders.yml", "file:/etc/absent/", "classpath:gone.yml"]
    )
    # Of these keys, only `import` has an effect in a file.
    if key == "import":
        draft.set_anywhere(f"spring.config.{key}", missing)
    else:
        draft.set_at_launch(f"spring.config.{key}", missing)


def repeated_argument(draft: Draft) -> None:
    """Spring joins the values of a repeated option with a comma."""
    for _ in range(2):
        draft.scenario.args.append(f"--{TIMEOUT}={draft.unique_number()}s")


def duplicate_yaml_key(draft: Draft) -> None:
    draft.write(
        "/app/config/z/application.yml",
        "server:\n  shutdown: graceful\nserver:\n  port: 8080\n",
    )


def profile_set_by_profile(draft: Draft) -> None:
    """Chooses profiles in a file or document that itself depends on a profile."""
    key = "spring.profiles." + draft.random.choice(["active", "include", "default"])
    profile = draft.profiles[0]
    if draft.chance(0.7):
        draft.set_at_launch("spring.profiles.active", profile)

    if draft.chance(0.5):
        draft.set_in_file(draft.file_name(f"application-{profile}"), key, "audit")
    else:
        draft.add_document(draft.main_file(), {ON_PROFILE: profile, key: "audit"})


def legacy_profile_selector(draft: Draft) -> None:
    """Selects a document by `spring.profiles`, as was done before Boot 2.4."""
    path = draft.main_file()
    profile = draft.profiles[0]
    draft.set_at_launch("spring.profiles.active", profile)
    draft.set_in_file(path, "spring.application.name", "orders")
    draft.add_document(path, {"spring.profiles": profile} | settings(draft, path))


def malformed_expression(draft: Draft) -> None:
    """Mixes `&` and `|` in a profile expression without parentheses."""
    path = draft.main_file()
    draft.add_document(path, {ON_PROFILE: "prod & eu | dev"} | settings(draft, path))


def malformed_json(draft: Draft) -> None:
    draft.scenario.env["SPRING_APPLICATION_JSON"] = '{"server": {"shutdown": "graceful"'


FAULTS = (
    *(bad_duration,) * 4,
    *(bad_mode, missing_source, profile_set_by_profile, legacy_profile_selector) * 2,
    inline_comment,
    unresolved_placeholder,
    placeholder_cycle,
    repeated_argument,
    duplicate_yaml_key,
    malformed_expression,
    malformed_json,
)
