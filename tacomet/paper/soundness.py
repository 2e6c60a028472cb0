"""Whether a study's parts fit together. Checksums cannot tell, as anyone can make new ones."""

from collections import Counter
from collections.abc import Callable

from tacomet.errors import InputError, quoted
from tacomet.judgements import FIRST, SECOND, TIE, Judgements, Scale

_MOST_ANSWERS_EACH = 10**9


def check_study(study: Judgements, folder: str) -> None:
    def refusal(file: str, number: int, cause: str) -> InputError:
        return InputError(f"{folder}/{file}.jsonl, row {number}: {cause}")

    keys = Counter(item.key for item in study.items)
    for number, item in enumerate(study.items, start=1):
        if keys[item.key] > 1:
            raise refusal("items", number, f"item {quoted(item.key)} is listed twice")
        if not 0 <= item.quota <= _MOST_ANSWERS_EACH:
            raise refusal("items", number, f"{item.quota} cannot be a quota")
    for number, row in enumerate(study.rows, start=1):
        if row.item is not None and row.item not in keys:
            raise refusal("rows", number, f"there is no item {quoted(row.item)}")
        if (row.given_seconds or 0) < 0:
            raise refusal("rows", number, "given_seconds is negative")
    fits = {scale.name: _test_of(scale) for scale in study.scales}
    for number, answer in enumerate(study.answers, start=1):
        if answer.item not in keys:
            raise refusal("answers", number, f"there is no item {quoted(answer.item)}")
        if answer.question not in fits:
            raise refusal("answers", number, f"there is no question {quoted(answer.question)}")
        if not fits[answer.question](answer.value):
            cause = f"{quoted(str(answer.value))} is no answer to {quoted(answer.question)}"
            raise refusal("answers", number, cause)


def _test_of(scale: Scale) -> Callable[[str | float], bool]:
    match scale.kind:
        case "yes-no" | "choice":
            return frozenset(scale.levels).__contains__
        case "preference":
            return frozenset((FIRST, SECOND, TIE)).__contains__
        case "likert":
            return lambda value: not isinstance(value, str) and 1 <= value <= len(scale.levels)
        case "interval":
            return lambda value: not isinstance(value, str) and value > 0
        case "number":
            return lambda value: not isinstance(value, str)
        case "text":
            return lambda value: isinstance(value, str)
