"""Built-in attention checks. Each says outright what to answer, so only not reading can fail it."""

import random
from itertools import cycle

from annotation.models import Study
from annotation.questions import task_of
from annotation.wording import attention_words
from tacomet.gold import Check, new_check, right_answer
from tacomet.judgements import FIRST, SECOND
from tacomet.numerals import plain_number
from tacomet.questions import Question
from tacomet.simulated import Control
from tacomet.tasks import PRESETS, Content

_CHECKS = 4
_SHARES = (0.37, 0.81, 0.13, 0.62)  # of a number's range: nothing that a careless hand would type
# The kinds that are least likely to be passed by chance and quickest to answer come first. A pair
# is always checked by its preference, since an instruction on one side would not fit the others.
_PREFERRED = ("preference", "interval", "number", "likert", "choice", "yes-no", "text")


def attention_checks(study: Study) -> list[Check]:
    task, words = task_of(study), attention_words(study.language)
    if study.task in PRESETS:
        [question] = task.questions
        return [
            new_check(
                *(task, {"head": each["head"], "relation": "xEffect", "tail": each["tail"]}),
                *("attention", {question.name: right_answer(question, [each["answer"]])}),
            )
            for each in words[study.task]
        ]
    question = min(task.questions, key=lambda q: (_PREFERRED.index(q.kind), q.optional))
    # Real sources around the instruction, or its shortness alone would give a check away.
    contents = study.items.filter(quota__gt=0).values_list("content", flat=True)[:_CHECKS]
    checks = {}
    for at, content in zip(range(_CHECKS), cycle(contents)):
        texts: Content = {column: content[column] for column in task.context}
        if question.kind == "preference":
            texts |= dict(zip((FIRST, SECOND), words["sides"][at], strict=True))
            answer = FIRST
        else:
            answer, label = _instructed(question, at, study.language)
            how = words["several" if len(task.questions) > 1 else "one"]
            asked = task.worded(question.text, content)
            texts[task.output] = how.format(answer=label, question=asked)
        check = new_check(
            task, texts, "attention", {question.name: right_answer(question, [answer])}
        )
        checks[tuple(check.content.values())] = check
    return list(checks.values())


def _instructed(question: Question, at: int, language: str) -> tuple[str, str]:
    """The answer of the check at that place, and the words for it."""
    words = attention_words(language)
    if question.kind == "interval":
        return (words["interval"][at]["answer"],) * 2
    if question.kind == "text":
        return (words["words"][at],) * 2
    if question.kind == "number":
        low, high = Control(question.kind, low=question.low, high=question.high).ends
        span = high - low
        number = low + span * _SHARES[at]
        rounded = (round(number, digits) for digits in range(0 if span >= 10 else 2, 16))
        return (str(plain_number(next(filter(question.allows, rounded), low))),) * 2
    # Each option in turn, so that no one key passes them all.
    values = random.Random(question.name).sample(question.values, len(question.values))
    value = values[at % len(values)]
    return value, question.labels[value]
