"""Gold items, attention checks and the qualification round: putting them in, and dealing them."""

import random
from collections.abc import Collection, Sequence
from typing import Any

from django.conf import settings

from annotation.attention import attention_checks
from annotation.models import Item, Study
from annotation.questions import task_of
from tacomet.errors import InputError, quoted
from tacomet.gold import Check, read_gold
from tacomet.hashing import hash_value
from tacomet.languages import readable
from tacomet.tables import TableFile
from tacomet.tasks import PRESETS
from tacomet.terms import Terms

USUAL_EVERY = 20
NO_CHECKS: dict[str, Any] = {"mixed": [], "qualification": [], "every": 0, "exclude": False}


def checks_for(study: Study, terms: Terms, gold: TableFile | None, *, paid: bool) -> list[Check]:
    task = task_of(study)
    outputs = study.lineage.get("columns", {}).get("output", "").split(", ")
    checks = read_gold(gold, task, outputs) if gold else []
    if terms.check_every == 0:
        if any(check.use != "qualification" for check in checks):
            raise InputError("check_every: 0 would leave the gold items out")
    elif (paid or gold or terms.check_every) and not any(c.use == "attention" for c in checks):
        checks += attention_checks(study)
    hashes = [hash_value(_content(study, check)) for check in checks]
    if same := study.items.filter(content_hash__in=hashes, quota__gt=0).first():
        raise InputError(
            f"gold: {quoted(same.content[task.outputs[0]])} is an item of the study itself, "
            "and gold must not enter its figures"
        )
    return checks


def install(study: Study, checks: Sequence[Check], terms: Terms) -> None:
    """At launch, in the transaction that saves the study."""
    study.items.filter(quota=0).delete()  # of a link that nobody used
    items = Item.objects.bulk_create(
        Item(
            study=study,
            number=number,
            content=(content := _content(study, check)),
            content_hash=hash_value(content),
            group=0,
            quota=0,
            role=check.use,
            expected=check.expected,
        )
        for number, check in enumerate(checks, start=study.item_count + 1)
    )
    study.plan["checks"] = {
        "mixed": [item.number for item in items if item.role != Item.Role.QUALIFICATION],
        "qualification": [item.number for item in items if item.role == Item.Role.QUALIFICATION],
        "every": terms.check_every or USUAL_EVERY,
        "exclude": not terms.keep_careless,
    }


def _content(study: Study, check: Check) -> dict[str, str]:
    """Generations are shown tidied, so their checks are too. A table's texts stay as they are."""
    if study.task not in PRESETS:
        return check.content
    return {column: readable(text, study.language) for column, text in check.content.items()}


def planned(study: Study) -> dict[str, Any]:
    checks: dict[str, Any] = study.plan.get("checks", NO_CHECKS)
    return checks


def checks_in_a_task(size: int, available: int, every: int) -> int:
    return min(available, max(1, size // every)) if available else 0


def mixed_in(study: Study, numbers: Sequence[int], met: Collection[int] = ()) -> list[int]:
    """A task's items with its checks among them, in a random order."""
    checks = planned(study)
    fresh = [number for number in checks["mixed"] if number not in met] or checks["mixed"]
    wanted = checks_in_a_task(len(numbers), len(fresh), checks["every"])
    task = list(numbers)
    for check in random.sample(fresh, wanted):
        task.insert(random.randint(0, len(task)), check)
    return task


def due_check(study: Study, pseudonym: str, answered: int, checks_answered: int) -> int | None:
    """On a link: one check at some place in each run of items. The same on every reload."""
    checks = planned(study)
    if checks_answered >= len(checks["mixed"]):
        return None
    seed = f"{settings.SECRET_KEY}{pseudonym}"
    place = random.Random(f"{seed}{checks_answered}").randrange(checks["every"])
    if answered < checks_answered * checks["every"] + place:
        return None
    order: list[int] = random.Random(seed).sample(checks["mixed"], len(checks["mixed"]))
    return order[checks_answered]
