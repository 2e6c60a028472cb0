"""A pair with a prediction, and perhaps the gold answer, marked on it for people to read."""

from typing import NamedTuple

from tacomet.trip.attributes import ATTRIBUTES
from tacomet.trip.pairs import Example, Prediction, Problem
from tacomet.trip.scoring import claims

_ROLES = ("evidence", "breakpoint")


class MarkedSentence(NamedTuple):
    text: str
    entities: tuple[str, ...]
    differs: bool
    predicted: str  # its role in the conflict, if it has one
    gold: str


class MarkedStory(NamedTuple):
    sentences: list[MarkedSentence]
    predicted_plausible: bool
    gold_plausible: bool | None


class MarkedState(NamedTuple):
    when: str
    entity: str
    attribute: str
    predicted: str  # blank if the system said nothing
    gold: str

    @property
    def is_wrong(self) -> bool:
        return self.predicted not in ("", self.gold)


def marked_stories(
    problem: Problem, prediction: Prediction | None, gold: Example | None = None
) -> list[MarkedStory]:
    def role(answer: Prediction | Example | None, story: int, sentence: int) -> str:
        if answer is None or answer.label == story or answer.conflict is None:
            return ""
        return dict(zip(answer.conflict, _ROLES, strict=True)).get(sentence, "")

    return [
        MarkedStory(
            [
                MarkedSentence(
                    *(text, names, at in problem.differing),
                    *(role(prediction, side, at), role(gold, side, at)),
                )
                for at, (text, names) in enumerate(zip(*story, strict=True))
            ],
            prediction is not None and prediction.label == side,
            gold.label == side if gold else None,
        )
        for side, story in enumerate(problem.stories)
    ]


def marked_states(prediction: Prediction, gold: Example | None = None) -> list[MarkedState]:
    """The states that count, at the predicted conflict, beside the gold ones of those sentences."""
    if prediction.conflict is None:
        return []
    evidence, last = prediction.conflict
    story = gold and gold.states[1 - prediction.label]
    sides = (
        (f"after sentence {evidence + 1}", prediction.effects, story and story[evidence].effects),
        (
            f"before sentence {last + 1}",
            prediction.preconditions,
            story and story[last].preconditions,
        ),
    )
    marked = []
    for when, predicted, true in sides:
        said = claims(predicted)
        for key in sorted({*said, *claims(true or {})}):
            name, words, _ = ATTRIBUTES[key[1]]
            given = words[said[key]] if key in said else ""
            known = words[(true or {}).get(key, 0)] if gold else ""
            marked.append(MarkedState(when, key[0], name, given, known))
    return marked
