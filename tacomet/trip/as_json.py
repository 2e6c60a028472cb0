"""Pairs and predictions as JSON values, and back. What comes back was written here: no checks."""

from typing import Any

from tacomet.trip.attributes import ATTRIBUTES, INDEX_OF
from tacomet.trip.pairs import Example, Pair, Prediction, Problem, SentenceStates, States, Story


def _states_as_json(states: States) -> dict[str, dict[str, int]]:
    entities: dict[str, dict[str, int]] = {}
    for (entity, at), value in sorted(states.items()):
        entities.setdefault(entity, {})[ATTRIBUTES[at].name] = int(value)
    return entities


def _states_from(entities: dict[str, dict[str, int]]) -> States:
    return {
        (entity, INDEX_OF[name]): value
        for entity, values in entities.items()
        for name, value in values.items()
    }


def prediction_as_json(prediction: Prediction) -> dict[str, Any]:
    return {
        "label": int(prediction.label),
        "conflict": prediction.conflict and list(map(int, prediction.conflict)),
        "effects": _states_as_json(prediction.effects),
        "preconditions": _states_as_json(prediction.preconditions),
    }


def prediction_from(value: dict[str, Any]) -> Prediction:
    effects, preconditions = _states_from(value["effects"]), _states_from(value["preconditions"])
    conflict = value["conflict"] and tuple(value["conflict"])
    return Prediction(value["label"], conflict, effects, preconditions)


def problem_as_json(problem: Problem) -> list[dict[str, Any]]:
    return [
        {"sentences": list(sentences), "entities": list(map(list, entities))}
        for sentences, entities in problem.stories
    ]


def problem_from(stories: list[dict[str, Any]]) -> Problem:
    one, other = (Story(tuple(s["sentences"]), tuple(map(tuple, s["entities"]))) for s in stories)
    return Problem((one, other))


def gold_as_json(example: Example) -> dict[str, Any]:
    states = [[list(map(_states_as_json, each)) for each in story] for story in example.states]
    return {"label": example.label, "conflict": list(example.conflict), "states": states}


def example_from(pair: Pair, gold: dict[str, Any]) -> Example:
    one, other = (
        tuple(SentenceStates(*map(_states_from, each)) for each in story)
        for story in gold["states"]
    )
    answer = gold["label"], tuple(gold["conflict"]), (one, other)
    return Example(pair.example_id, pair.story_id, pair.problem, *answer)
