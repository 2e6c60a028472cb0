"""Matching what a marketplace or a results file says with our own assignments."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from annotation.annotators import annotators_for, known_pseudonyms
from annotation.campaigns.books import Books
from annotation.channels.marketplace import Submission
from annotation.models import Annotator, Answer, Assignment, Note, Posting
from annotation.notes import REPORTS, new_note
from annotation.questions import task_of
from annotation.tasks import Reply, UnusableReply, read_reply
from tacomet.tasks import Task

State = Assignment.State
_IDS_IN_A_QUERY = 2000


def take(books: Books, found: Sequence[tuple[Posting, Sequence[Submission]]]) -> int:
    """Safe to repeat. Returns how many assignments are new or have changed."""
    every = [(posting, each) for posting, submissions in found for each in submissions]
    parts = (every[at : at + _IDS_IN_A_QUERY] for at in range(0, len(every), _IDS_IN_A_QUERY))
    return sum(_take(books, part) for part in parts)


def _take(books: Books, found: Sequence[tuple[Posting, Submission]]) -> int:
    ours = defaultdict(list)
    rows = books.study.assignments.filter(remote_id__in=[each.id for _, each in found])
    for assignment in rows.select_related("annotator"):
        ours[assignment.remote_id].append(assignment)
    pseudonyms = known_pseudonyms(books.campaign, {each.worker for _, each in found})
    changed = 0
    new: dict[str, tuple[Posting, Submission]] = {}
    for posting, submission in found:
        # A confirmed id is one person's for good, even after their platform id is erased.
        same_id, theirs = ours[submission.id], pseudonyms.get(submission.worker)
        match = next((a for a in same_id if a.state in Assignment.CONFIRMED), None)
        match = match or next((a for a in same_id if a.annotator.pseudonym == theirs), None)
        for other in same_id:
            if other is not match and other.state != State.RETURNED:
                books.move(other, State.RETURNED)
                changed += 1
        if match:
            changed += update(books, match, submission, posting)
        elif submission.status in Assignment.CONFIRMED:
            new.setdefault(submission.id, (posting, submission))
    if new:
        add(books, list(new.values()))
    return changed + len(new)


def update(
    books: Books, assignment: Assignment, submission: Submission, posting: Posting | None = None
) -> bool:
    """A reply may be stale, so nothing undoes an approval, and only approval a rejection."""
    before, status = assignment.state, submission.status
    if status in ("working", before) or before == State.APPROVED or not submission.worker:
        return False
    if before == State.REJECTED and status != "approved":
        return False
    if posting and posting.pk != assignment.posting_id:  # its address named another
        books.posting(assignment.posting_id)
        assignment.posting = posting
    assignment.seconds = submission.seconds or assignment.seconds
    books.move(assignment, State(status))
    return True


def add(books: Books, found: Sequence[tuple[Posting, Submission]]) -> None:
    """Tasks that were answered away from our pages or, if they are hosted, not answered at all."""
    study, now = books.study, timezone.now()
    annotators = annotators_for(books.campaign, {each.worker for _, each in found})
    books.tally.slots([number for posting, _ in found for number in posting.items])
    assignments, replies = [], []
    for posting, submission in found:
        replies.append(given := list(_replies(task_of(study), posting, submission)))
        ended = submission.submitted_at or now
        assignment = Assignment(
            study=study,
            posting=posting,
            annotator=annotators[submission.worker],
            remote_id=submission.id,
            items=posting.items,
            size=sum(number <= study.item_count for number in posting.items),
            answered=len(given),
            complete=0 < len(given) == len(posting.items),
            state=submission.status,
            shown_at=ended - timedelta(seconds=submission.seconds or 0),
            seconds=submission.seconds,
        )
        assignments.append(assignment)
    Assignment.objects.bulk_create(assignments, batch_size=200)
    notes: list[Note] = []
    answers: dict[Annotator, list[Answer]] = defaultdict(list)
    for assignment, given, (_, submission) in zip(assignments, replies, found, strict=True):
        books.account_for(assignment, None)
        for number, reply in given:
            [slot] = books.tally.slots([number])
            is_report = isinstance(reply, str)
            answer = new_answer(assignment, slot.id, None if isinstance(reply, str) else reply)
            answer.answered_at = submission.submitted_at or now
            answers[assignment.annotator].append(answer)
            if is_report:
                notes.append(new_note(assignment.annotator, str(reply), "", slot.id))
        if comment := submission.fields.get("comment", "").strip():
            notes.append(new_note(assignment.annotator, Note.Kind.COMMENT, comment))
    for annotator, given_answers in answers.items():
        books.tally.add(annotator, given_answers)
        more = F("answered") + len(given_answers)
        Annotator.objects.filter(pk=annotator.pk).update(answered=more)
    Note.objects.bulk_create(notes)


def new_answer(assignment: Assignment, item_id: int, reply: Reply | None) -> Answer:
    """No reply is a report. For any other, the tally chooses the state."""
    return Answer(
        study_id=assignment.study_id,
        item_id=item_id,
        annotator_id=assignment.annotator_id,
        assignment=assignment,
        question=assignment.study.task,
        value=reply.value if reply else "",
        entered=reply.entered if reply else "",
        state="" if reply else Answer.State.REPORTED,
        shown_at=assignment.shown_at,
        answered_at=timezone.now(),
    )


def _replies(
    task: Task, posting: Posting, submission: Submission
) -> Iterator[tuple[int, Reply | str]]:
    """Each item's reply, or what it was reported as. One that cannot be read is left out."""
    for slot, number in enumerate(posting.items, start=1):
        if (report := submission.fields.get(f"report_{slot}", "").casefold()) in REPORTS:
            yield number, report
            continue
        try:
            yield number, read_reply(task, submission.fields, f"_{slot}", final=True)
        except UnusableReply:
            continue
