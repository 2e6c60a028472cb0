"""What careful simulated annotators know: the right answers to practice studies' checks."""

import math
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from django.db import DatabaseError, InterfaceError, connection

from annotation.models import Campaign, Study
from annotation.presenting import item_texts, item_view
from annotation.questions import task_of
from tacomet.gold import Right, expectations
from tacomet.questions import Question
from tacomet.tasks import Task


class AnswerKey:
    def __init__(self) -> None:
        self._answers: dict[frozenset[str], dict[str, str]] = defaultdict(dict)
        self._studies: set[int] = set()
        self._lock = threading.Lock()

    def __call__(self, texts: Sequence[str]) -> Mapping[str, str]:
        with self._lock:
            try:
                self._learn_new_studies()
            except DatabaseError, InterfaceError:
                connection.close()  # the crowd outlives an outage, on what it knows
            return self._answers.get(frozenset(texts), {})

    def _learn_new_studies(self) -> None:
        practising = Campaign.objects.filter(environment="practice")
        new = set(practising.values_list("pk", flat=True)) - self._studies
        for study in Study.objects.filter(pk__in=new).order_by("id"):
            self.learn(study)
        self._studies |= new

    def learn(self, study: Study) -> None:
        task = task_of(study)
        for content, expected in study.items.filter(quota=0).values_list("content", "expected"):
            known = self._answers[shown_texts(task, content)]
            for question, right in expectations(task, expected or {}):
                prefix = task.prefix(question)
                known |= {prefix + name: text for name, text in _fields(question, right).items()}


def shown_texts(task: Task, content: dict[str, Any]) -> frozenset[str]:
    """All that someone at a page can know an item by."""
    view = item_view(task, item_texts(task, content))
    return frozenset(text for _, text in view["fields"] + view["sides"])


def _fields(question: Question, right: Right) -> dict[str, str]:
    if question.kind == "interval":
        return {"amount": f"{math.sqrt(right['low'] * right['high']):.3f}", "unit": "seconds"}
    if question.kind == "text":
        return {"written": right["written"]}
    name = "amount" if question.kind == "number" else "answer"
    return {name: str(right["answer"] if "answer" in right else right["low"])}
