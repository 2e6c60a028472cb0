"""Model-written pairs in TRIP's layout, and the least settings with which each variant trains."""

import json
from itertools import islice, product

from tacomet.tables import TableFile
from tacomet.trip.options import VARIANTS

_PEOPLE = ("Ann", "Tom", "Mei", "Omar", "Lena", "Raj")
_THINGS = ("lamp", "radio", "fan", "kettle")
WIKIHOW = TableFile(
    "steps.csv",
    "\n".join(
        ["goal,step"]
        + [
            f"How to {verb} a {x},Take the {x} to {verb} it."
            for x in _THINGS
            for verb in ("fix", "sell")
        ]
    ).encode(),
)


def _story(number, person, thing, second, last, power):
    sentences = [f"{person} found the {thing}.", second, f"{person} sat down.", last]
    awake = {"conscious": [[person, 2]]}
    states = [
        awake | {"exist": [[thing, 2]]},
        awake | {"power": [[thing, power]]},
        awake,
        awake | {"power": [[thing, 2]], "location": [[thing, 0]]},
    ]
    return {"story_id": number, "sentences": sentences, "states": states}


def records(stories=6, first=0):
    """Two pairs for each base story. In both, sentence 1 cuts the power that sentence 3 needs."""
    made = []
    for number, (person, thing) in islice(
        enumerate(product(_PEOPLE, _THINGS)), first, first + stories
    ):
        last = f"{person} turned on the {thing}."
        for variant, verb in enumerate(("unplugged", "cut the cord of")):
            sound = _story(number, person, thing, f"{person} plugged in the {thing}.", last, 4)
            broken = _story(number, person, thing, f"{person} {verb} the {thing}.", last, 3)
            sound |= {"plausible": True, "breakpoint": -1, "confl_sents": []}
            broken |= {"plausible": False, "breakpoint": 3, "confl_sents": [1]}
            label = (number + variant) % 2
            both = [broken, sound] if label else [sound, broken]
            made.append({"example_id": f"{number}-C{variant}", "stories": both, "label": label})
    return made


def jsonl(rows, name="pairs.jsonl"):
    return TableFile(name, "".join(json.dumps(row) + "\n" for row in rows).encode())


def official(**splits):
    return TableFile("www.json", json.dumps([splits, {"train": ["order pairs"]}]).encode())


def quick_settings(variant):
    wanted = {"epochs": 1, "detector_layers": 1, "wikihow_epochs": 1, "cell_size": 8, "cells": 2}
    return {key: value for key, value in wanted.items() if key in VARIANTS[variant].model_fields}
