"""Does a planned study have the power that was promised? python benchmarks/planner.py

Each study is simulated at the planned size, and tested by the report's own code. From assumptions,
the planner is told the world's true values. From a pilot, each study is planned from a new pilot of
30 heads with five answers an item, and `if exact` is the power of plans that trust it fully.
`panel` has nine annotators in all, `tastes` has strong ones, and `rte` draws on real answers.
"""

import math
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
from harness import arguments, show
from planner_worlds import RecordedWorld, World, is_detected

from tacomet.planning.options import PlanOptions
from tacomet.planning.pilot import Pilot, read_pilot
from tacomet.planning.plans import Design, Prices, plan_for

FREE = Prices("USD", lambda items, answers: Decimal(items * answers))
PILOT_HEADS = 30
WORLDS = {
    "valid": World("valid", 0.42),
    "spearman": World("spearman", 0.42),
    "log-pearson": World("log-pearson", 0.42),
    "mean": World("mean", 0.32),
    "preference": World("preference", 0.33),
    "panel": World("valid", 0.5, panel=9),
    "tastes": World("mean", 0.36, taste=0.25),
}


def designs(given: dict[str, Any], pilot: Pilot | None = None) -> list[Design]:
    found = plan_for(PlanOptions.checked(given), FREE, pilot).designs.values()
    return [design for design in found if isinstance(design, Design)]


def measure(world: World, counts: str, studies: int, heads: int) -> dict[str, str]:
    random, figures = np.random.default_rng(2024), {}

    def detects(design: Design) -> bool:
        study = world.study(random, design.heads, design.answers_per_item)
        return is_detected(study, world.figure)

    low, high = world.levels(random, heads, 5)
    asked = {"figure": world.figure, "difference": high - low, "annotators": world.panel}
    stated = asked | world.assumptions(random, 1500) | {"answers": counts}
    if world.figure not in ("mean", "preference"):
        stated["baseline"] = low
    for design in designs(stated):
        achieved = np.mean([detects(design) for _ in range(studies)])
        low, high = world.levels(random, heads, design.answers_per_item)
        figures[f"assumptions, {design.answers_per_item} an item"] = (
            f"{design.heads} heads, promised {design.power:.3f}, achieved {achieved:.3f}; "
            f"difference {design.difference:.4f}, truly {high - low:.4f}"
        )

    outcomes: dict[str, list[tuple[int, bool]]] = {}
    for _ in range(studies):
        pilot = read_pilot(world.study(random, PILOT_HEADS, 5), figure=world.figure)
        exact = replace(pilot, population=replace(pilot.population, freedom=math.inf))
        plans = [("", d) for d in designs(asked | {"answers": "3,5"}, pilot)]
        plans += [(", if exact", d) for d in designs(asked | {"answers": "5"}, exact)]
        for note, design in plans:
            name = f"pilot, {design.answers_per_item} an item{note}"
            outcomes.setdefault(name, []).append((design.heads, detects(design)))
    for name, each in outcomes.items():
        sizes, found = np.transpose(each)
        figures[name] = (
            f"median {np.median(sizes):.0f} heads, promised 0.800, achieved {found.mean():.3f} "
            f"in {len(each)} plans"
        )
    return figures


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--studies", type=int, help="for each line; by default 1,000")
    parser.add_argument("--answers", default="1,3,5,7", help="for the plans from assumptions")
    parser.add_argument("--world", action="append", choices=[*WORLDS, "rte"], help="by default all")
    given = parser.parse_args()
    worlds = dict(WORLDS)
    if (crowd := given.data.parent.parent / "crowd").is_dir():
        worlds["rte"] = RecordedWorld("valid", 0.5, folder=crowd)
    elif "rte" in (given.world or ()):
        parser.error(f"rte needs the folder {crowd}")
    studies = given.studies or (20 if given.quick else 1000)
    counts, heads = ("5", 20_000) if given.quick else (given.answers, 100_000)
    results = {
        name: measure(worlds[name], counts, studies, heads) for name in given.world or worlds
    }
    error = f"{math.sqrt(0.8 * 0.2 / studies):.3f}"
    results["simulation"] = {"studies": str(studies), "standard_error": error}
    show(results, as_json=given.json)


if __name__ == "__main__":
    main()
