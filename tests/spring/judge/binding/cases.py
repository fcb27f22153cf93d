"""Seeded random combinations of layers. Each scenario is seeded by its id.

The recordings hold these scenarios. Any change to the number or order of the random
draws in this package changes them, and they then have to be recorded again.
Throughout, an entry is repeated in a list so that it is drawn more often.
"""

from judge.binding.draft import Draft
from judge.binding.faults import FAULTS
from judge.binding.layers import LAYERS, add_file
from judge.scenario import BOOT_VERSIONS, Scenario

COUNT = 400
FAULTY_SHARE = 0.17


def scenarios() -> list[Scenario]:
    return [_scenario(number) for number in range(COUNT)]


def _scenario(number: int) -> Scenario:
    boot = BOOT_VERSIONS[number % len(BOOT_VERSIONS)]
    draft = Draft(f"binding-{number:03}", boot)
    if draft.chance(0.8):
        add_file(draft, "application")

    # Few layers at a time: with many, a launch setting would hide all the others.
    layer_count = draft.random.choice([1, 2, 2, 3])
    layers = draft.random.sample(LAYERS, layer_count)
    # A layer that is listed twice can be drawn twice, but is applied once.
    for add_layer in dict.fromkeys(layers):
        add_layer(draft)

    if draft.chance(FAULTY_SHARE):
        add_fault = draft.random.choice(FAULTS)
        add_fault(draft)
    return draft.finish()
