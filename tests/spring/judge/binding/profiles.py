"""The ways in which a draft activates its profiles."""

from judge.binding.draft import PROFILES, Draft

ACTIVATIONS = (
    "default",
    "included and active",
    "group",
    "overridden at launch",
    "placeholder",
    "included twice",
    "none",
    "active",
    "active",
)


def likely_profile(draft: Draft) -> str:
    """Usually one of the draft's profiles, and otherwise any profile."""
    if draft.chance(0.75):
        return draft.random.choice(draft.profiles)
    return draft.random.choice((*PROFILES, "default"))


def choose_profiles(draft: Draft) -> None:
    """Adds the settings for one of the activations."""
    first = draft.profiles[0]
    last = draft.profiles[-1]

    match draft.random.choice(ACTIVATIONS):
        case "default":
            draft.set_anywhere("spring.profiles.default", draft.profiles)
        case "included and active":
            draft.set_anywhere("spring.profiles.include", [first])
            draft.set_anywhere("spring.profiles.active", last)
        case "group":
            draft.set_anywhere("spring.profiles.group.live", draft.profiles)
            key = draft.random.choice(["active", "active", "include", "default"])
            draft.set_anywhere(f"spring.profiles.{key}", "live")
        case "overridden at launch":
            draft.set_in_file(draft.main_file(), "spring.profiles.active", first)
            draft.set_at_launch("spring.profiles.active", last)
        case "placeholder":
            if draft.chance(0.5):
                draft.scenario.env["STAGE"] = last
            draft.set_anywhere("spring.profiles.active", f"${{STAGE:{first}}}")
        case "included twice":
            draft.set_in_file(draft.main_file(), "spring.profiles.include", first)
            draft.set_at_launch("spring.profiles.include", last)
        case "none":
            # With no profile active, Spring uses the one named `default`.
            draft.profiles = ["default"]
        case "active":
            draft.set_anywhere("spring.profiles.active", draft.profiles)
