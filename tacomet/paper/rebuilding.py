"""Working a release bundle's figures out again."""

import json
from pathlib import Path
from typing import NamedTuple

from tacomet.errors import InputError
from tacomet.paper.bundle import read_bundle
from tacomet.paper.matching import Difference, match
from tacomet.paper.plain_data import as_document
from tacomet.report.results import Results


class Rebuilt(NamedTuple):
    results: Results
    numbers_compared: int
    differences: list[Difference]


def rebuilt(bundle: Path) -> Rebuilt:
    evidence, released = read_bundle(bundle)
    results = Results(evidence)
    numbers, differences = match(released, json.loads(as_document(results.as_json())))
    if not numbers and not differences:
        raise InputError(f"{bundle}: it has no released figures to compare with")
    return Rebuilt(results, numbers, differences)
