"""Simulated evidence about model-written texts."""

import io
import random

from tacomet.judgements import JudgedItem, Judgement, Judgements, Row, Scale
from tacomet.paper.bundle import write_bundle
from tacomet.report.evidence import Evidence, Guess, System
from tacomet.stats.figure import Measure

SCALES = [
    Scale("validity", "yes-no", ("valid", "invalid")),
    Scale("interval", "interval"),
    Scale("fluency", "likert", ("poor", "fair", "good")),
    Scale("why", "text"),
]
SYSTEMS = ("early", "late")
_UNSCORED = ("inner", "identical_pairs", "blank", "cut_off", "copied_head")


def simulated_study(heads=6, systems=SYSTEMS):
    chance = random.Random(0)
    items, answers, rows = [], [], []
    for head, system in ((head, system) for head in range(heads) for system in systems):
        key, seconds = str(len(items) + 1), chance.choice([1.0, 60.0, 86400.0])
        items.append(JudgedItem(key, {"Event": f"X が {head} 歩 歩く", "Then": f"={key}"}, 3))
        facets, metrics = {"relation": "xEffect"}, {"GEN-REF": chance.random()}
        rows.append(Row(system, key, f"head {head}", "", seconds, facets, metrics))
        for person in chance.sample(range(9), 4):
            values = (
                chance.choice(["valid", "valid", "invalid"]),
                seconds * chance.choice([0.5, 1, 3, 10, 60]),
                float(chance.randint(1, 3)),
                "I am Alice, of Oxford",
            )
            answers += (
                Judgement(key, f"LAB{person}", scale.name, value, excluded=person == 0)
                for scale, value in zip(SCALES, values, strict=True)
            )
    return Judgements("pilot", SCALES, items, answers, rows)


def simulated_evidence(heads=6, systems=SYSTEMS):
    study, described = simulated_study(heads, systems), []
    for name in systems:
        rows = [row for row in study.rows if row.system == name]
        scores = Measure([row.group for row in rows], [row.metrics["GEN-REF"] for row in rows])
        guesses = [Guess(row.group, row.given_seconds, 1 + n / 3) for n, row in enumerate(rows)]
        measures = dict.fromkeys(_UNSCORED, Measure(reason="not scored")) | {"gen_ref": scores}
        described.append(System(name, heads, 0, measures, guesses, {"seed": 7}))
    return Evidence("A simulated report", described, [study], simulated=True, language="ja")


def bundled(evidence, figures=None):
    write_bundle(evidence, figures or {"valid": 0.5}, file := io.BytesIO())
    return file.getvalue()
