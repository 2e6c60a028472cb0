"""Facts about a study that only its researcher knows, kept as dated lines in its log."""

import re

from django.db import transaction

from accounts.access import audit
from annotation.models import Event, Person, Study
from tacomet.errors import InputError, quoted
from tacomet.paper.record import Declarations, Declared

DECLARED = "declared"
_LIKE_AN_ID = re.compile("[0-9A-Za-z]{8,}")


@transaction.atomic
def declare(study: Study, declarations: Declarations) -> None:
    """All or none. A later statement takes an earlier one's place, and an empty one retracts it."""
    texts = {topic: " ".join(text.split()) for topic, text in declarations.changed().items()}
    for topic, text in texts.items():
        if not text.isprintable():
            raise InputError(f"{topic}: {quoted(text)} has a character that cannot be printed")
        if name := _annotator_named_in(study, text):
            raise InputError(f"{topic}: this goes into the paper, and {name} names an annotator")
    standing = {topic: said.text for topic, said in declared_of(study).items()}
    made = Event.objects.bulk_create(
        Event(study=study, kind=DECLARED, subject=topic, text=text)
        for topic, text in texts.items()
        if text != standing.get(topic, "")
    )
    if made:
        audit("study.declared", study, ", ".join(event.subject for event in made))


def declared_of(study: Study) -> dict[str, Declared]:
    """A rehearsal has its original's statements too, so that it shows the text to come."""
    log = Event.objects.filter(study__in={study.pk, study.rehearsal_of_id}, kind=DECLARED)
    latest = {
        topic: Declared(on=at.date(), text=text)
        for topic, at, text in log.order_by("id").values_list("subject", "at", "text")
    }
    return {topic: said for topic, said in latest.items() if said.text}


def _annotator_named_in(study: Study, text: str) -> str | None:
    words = {form for word in _LIKE_AN_ID.findall(text) for form in (word.upper(), word.lower())}
    people = Person.objects.filter(project=study.project_id, platform_id__in=words)
    named = study.annotators.filter(pseudonym__in=words)
    return (
        people.values_list("platform_id", flat=True).first()
        or named.values_list("pseudonym", flat=True).first()
    )
