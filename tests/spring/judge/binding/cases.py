"""Seeded random combinations of layers. Each is seeded by its own id."""

from judge.binding.draft import Draft
from judge.binding.faults import FAULTS
from judge.binding.layers import LAYERS, add_file
from judge.scenario import BOOT_VERSIONS, Scenario

COUNT = 400
FAULTY_SHARE = 0.17


def scenarios() -> list[Scenario]:
    return [_scenario(number) for number in range(COUNT)]


def _scenario(number: int) -> Scenario:
    draft = Draft(f"binding-{number:03}", BOOT_VERSIONS[number % len(BOOT_VERSIONS)])
    if draft.chance(0.8):
        add_file(draft, "application")
    # Few layers at a time: with many, a launch setting would hide all the others.
    layers = draft.random.sample(LAYERS, draft.random.choice([1, 2, 2, 3]))
    for layer in dict.fromkeys(layers):
        layer(draft)
    if draft.chance(FAULTY_SHARE):
        draft.random.choice(FAULTS)(draft)
    return draft.finish()
