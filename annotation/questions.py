"""An item as the question template needs it, for hosted and self-contained pages alike."""

from collections.abc import Mapping, Sequence
from typing import Any

from annotation.models import Study
from annotation.tasks import UNITS
from annotation.wording import interface_words
from tacomet.judgements import Scale
from tacomet.quadruples import DIRECTION_OF

_UNIT_KEYS = list(zip(UNITS, "smhdwo", strict=True))


def page_facts(study: Study) -> dict[str, Any]:
    words = study.plan["words"]
    units = [(unit, words["units"][unit], key) for unit, key in _UNIT_KEYS if "units" in words]
    return {"study": study, "words": words, "says": interface_words(study.language), "units": units}


def question_of(study: Study, content: Mapping[str, str]) -> dict[str, str]:
    words, direction = study.plan["words"], DIRECTION_OF[content["relation"]]
    return {
        "head": content["head"],
        "lead": words["leads"][direction],
        "tail": content["tail"],
        "question": words["questions"][direction],
    }


def scales_of(study: Study) -> list[Scale]:
    if study.task == "validity":
        return [Scale("validity", "yes-no", ("valid", "invalid"))]
    return [Scale("interval", "interval")]


def values_by_question(scales: Sequence[Scale], stored_value: Any) -> Mapping[str, str | float]:
    """An optional question that was left unanswered is absent."""
    return {scales[0].name: stored_value} if len(scales) == 1 else stored_value


def shown_texts(study: Study, content: Mapping[str, str]) -> dict[str, str]:
    """By label, as annotators read them."""
    shown = question_of(study, content)
    return {study.plan["words"]["event"]: shown["head"], shown["lead"]: shown["tail"]}


def asked_in_words(study: Study) -> list[str]:
    """Each question with its options, as annotators read it."""
    words = study.plan["words"]
    options = " / ".join((words.get("units") or words["choices"]).values())
    return [f"{text} ({options})" for text in words["questions"].values()]
