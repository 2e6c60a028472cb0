"""What a study asks, and what its stored answers mean."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from django.db.models import TextField
from django.db.models.functions import Cast

from annotation.models import Study
from tacomet.judgements import FIRST, SECOND, Scale
from tacomet.tasks import Task

VALUE_AS_TEXT = Cast("value", TextField())


def task_of(study: Study) -> Task:
    """Kept on the instance, since its plan never changes and every answer needs it."""
    kept = vars(study)
    if "_task" not in kept:
        kept["_task"] = Task.model_validate(study.plan["words"])
    task: Task = kept["_task"]
    return task


def item_length(study: Study) -> int:
    """The mean, in characters. Zero for generations, which are a sentence or two."""
    return int(study.lineage.get("item_characters", 0))


def assumed_seconds(study: Study) -> float:
    """For an item, until a pilot measures it."""
    return task_of(study).assumed_seconds(item_length(study), study.language)


def scales_of(study: Study) -> list[Scale]:
    return [question.scale for question in task_of(study).questions]


def values_by_question(scales: Sequence[Scale], stored_value: Any) -> Mapping[str, str | float]:
    """An optional question that was left unanswered is absent."""
    return {scales[0].name: stored_value} if len(scales) == 1 else stored_value


def values_reader(study: Study) -> Callable[[str], Mapping[str, str | float]]:
    """`values_by_question`, from VALUE_AS_TEXT. Most values recur, and each is decoded once."""
    scales = scales_of(study)
    return cache(lambda text: values_by_question(scales, json.loads(text)))


def shown_texts(study: Study, content: Mapping[str, str]) -> dict[str, str]:
    """By label, as annotators read them. A pair's sides are in the item's own order."""
    task = task_of(study)
    texts: dict[str, str] = {}
    for shown in task.show:
        label = task.worded(shown.label, content)
        label += f" ({shown.column})" * (label in texts)
        if task.compares and shown.column == task.output:
            texts |= {f"{label} ({side})": content[side] for side in (FIRST, SECOND)}
        else:
            texts[label] = content[shown.column]
    return texts


def asked_in_words(study: Study) -> list[str]:
    """Each question with its options, as annotators read it."""
    asked = []
    for question in task_of(study).questions:
        options = " / ".join(question.labels.values()) or question.bounds
        texts = [question.text] if isinstance(question.text, str) else question.text.values()
        asked += [f"{text} ({options})" if options else text for text in texts]
    return asked


def instructions_in_words(study: Study) -> list[str]:
    """In the order of the instructions page, its examples too."""
    task = task_of(study)
    paragraphs = list(task.instructions)
    for each in task.examples:
        shown = [labelled(*pair) for pair in shown_texts(study, each.shown).items()]
        answer = f"{task.captions['example_answer']} {each.answer}"
        paragraphs.append(". ".join([*shown, answer, each.why]).strip())
    return paragraphs


def labelled(label: str, text: str) -> str:
    return f"{label}{'' if label.endswith(tuple('?？:：')) else ':'} {text}"
