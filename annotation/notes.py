"""Annotators' comments and reports."""

from annotation.models import Annotator, Note
from tacomet.tables import UNSTORABLE

REPORTS = (Note.Kind.BROKEN.value, Note.Kind.OFFENSIVE.value)
LONGEST_NOTE = 1000
_MOST_COMMENTS = 50  # from one annotator


def new_note(annotator: Annotator, kind: str, text: str, item_id: int | None = None) -> Note:
    text = UNSTORABLE.sub("", text).strip()[:LONGEST_NOTE]
    return Note(
        study_id=annotator.study_id, annotator=annotator, item_id=item_id, kind=kind, text=text
    )


def comment(annotator: Annotator, text: str) -> None:
    """Sending it again changes nothing."""
    note = new_note(annotator, Note.Kind.COMMENT, text)
    earlier = list(annotator.notes.filter(kind=note.kind).values_list("text", flat=True))
    if note.text and note.text not in earlier and len(earlier) < _MOST_COMMENTS:
        note.save()
