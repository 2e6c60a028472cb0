"""Tasks as files for a site's own batch upload, and its results file back. The site pays."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import IO

from django.db.models import F
from django.utils import timezone

from accounts.access import audit
from annotation import checks
from annotation.campaigns import places, yahoo_rows
from annotation.campaigns.books import Books, campaign_of, open_books
from annotation.campaigns.decisions import screen
from annotation.campaigns.lost_files import take_in_lost_tasks
from annotation.campaigns.submissions import take
from annotation.channels.marketplace import Submission
from annotation.models import Campaign, Posting, Study
from annotation.presenting import item_texts
from annotation.questions import task_of
from annotation.self_contained import batch_template
from tacomet.answer_files import Amounts
from tacomet.batches import mturk, yahoo
from tacomet.errors import InputError, counted, quoted
from tacomet.numerals import read_number
from tacomet.tables import TableFile

SUFFIXES = {"mturk": "csv", "yahoo": "tsv"}
HELD_FOR = timedelta(days=30)
_POSTINGS_IN_A_TRANSACTION = 100
_LONGEST_ID = 100


@dataclass(frozen=True)
class Exported:
    tasks: int
    answers_each: int
    warnings: list[str]


@dataclass
class Imported:
    assignments: int = 0
    new: int = 0
    rejected: int = 0
    answers: int = 0  # that count now and did not before
    warnings: list[str] = field(default_factory=list)


def file_campaign(study: Study) -> Campaign:
    if (campaign := campaign_of(study)) is None or campaign.pays:
        raise InputError(f"{study.name} was not launched with files.")
    return campaign


def export_tasks(
    study: Study, file: IO[bytes], *, template: TableFile | None = None, reissue: bool = False
) -> Exported:
    """Tasks for the items that lack answers or, if none does, the latest file again.

    `reissue` says that the earlier files are no longer on the site, which frees their places.
    """
    campaign = file_campaign(study)
    with open_books(study) as books:
        if books.state != Study.State.OPEN:
            raise InputError(f"{study.name} is {books.state}.")
        out = campaign.postings.filter(held__gt=0)
        over = out if reissue else out.filter(created_at__lt=timezone.now() - HELD_FOR)
        for posting in books.postings(over.values_list("pk", flat=True)):
            places.give_up(books, posting)
        books.tally.flush()
        postings, warnings = _new_postings(books)
        if not postings:
            if reissue or (latest := out.exclude(pk__in=over).last()) is None:
                raise InputError(f"Every item of {study.name} has its answers.")
            postings = list(campaign.postings.filter(created_at=latest.created_at))
            warnings.append(
                "this is the latest file again, so do not upload it twice; if that batch is over "
                "and imported, reissue what is missing"
            )
        # Inside the transaction, so that a file that cannot be written holds no place.
        if campaign.terms.layout == "yahoo":
            yahoo.write_tasks(file, list(_yahoo_questions(study, postings, warnings)), template)
        else:
            mturk.write_tasks(file, list(_mturk_rows(study, postings)))
        audit("study.tasks_exported", study, counted(len(postings), "task"))
    return Exported(len(postings), postings[0].places, warnings)


def page_template(study: Study) -> str:
    """The design to paste into MTurk's batch project."""
    return batch_template(study, places.new_posting(file_campaign(study), 0, [], 0).shown)


def _new_postings(books: Books) -> tuple[list[Posting], list[str]]:
    """A site asks every row of a file equally often, so a file's items all lack the same number."""
    campaign, study = books.campaign, books.study
    room = dict(study.items.with_room().values_list("number", F("quota") - F("taken")))
    by_the_row = campaign.terms.layout == "yahoo"
    every = list(places.batches(books, room))
    chosen = [numbers for lacking, numbers in every if lacking == every[0][0]]
    if by_the_row:
        contents = _contents(study)
        chosen = chosen[: yahoo_rows.items_in_a_file(study, (contents[n] for [n] in chosen))]
    postings, now = [], timezone.now()
    for number, numbers in enumerate(chosen, start=campaign.postings.count() + 1):
        items = numbers if by_the_row else checks.mixed_in(study, numbers)
        posting = places.new_posting(campaign, number, items, every[0][0])
        posting.remote_id, posting.created_at = posting.key, now
        posting.remote_places = posting.waiting = posting.places
        postings.append(posting)
    books.tally.slots([number for posting in postings for number in posting.items])
    for posting in Posting.objects.bulk_create(postings, batch_size=500):
        books.tally.hold(posting.items, posting.places)
    rest = len(room) - sum(map(len, chosen))
    return postings, [f"export again for a file of the other {counted(rest, 'item')}"] * (rest > 0)


def _contents(study: Study) -> dict[int, dict[str, str]]:
    return dict(study.items.values_list("number", "content").iterator(10_000))


def _mturk_rows(study: Study, postings: Sequence[Posting]) -> Iterator[dict[str, str]]:
    task, contents = task_of(study), _contents(study)
    unused = dict.fromkeys(item_texts(task, contents[1]), "") | {"off": "hidden disabled"}
    for posting in postings:
        slots = [item_texts(task, contents[number]) | {"off": ""} for number in posting.items]
        slots += [unused] * (posting.shown - len(slots))
        yield {"task": posting.key} | {
            f"{name}_{n}": text for n, slot in enumerate(slots, 1) for name, text in slot.items()
        }


def _yahoo_questions(
    study: Study, postings: Sequence[Posting], warnings: list[str]
) -> Iterator[yahoo.Question]:
    contents = _contents(study)
    if task_of(study).compares:
        warnings.append(
            "Yahoo shows everyone a row alike, so a pair's sides are shuffled once for each item, "
            "not for each annotator"
        )
    yield from (yahoo_rows.row_for(study, each.key, contents[each.items[0]]) for each in postings)
    yield from yahoo_rows.check_rows(study, warnings)


def import_results(
    study: Study, file: TableFile, columns: yahoo.ResultColumns | None = None
) -> Imported:
    """Safe to repeat: a row that is stored already adds nothing, unless it was rejected since."""
    campaign = file_campaign(study)
    if campaign.terms.layout == "yahoo":
        rows = list(_yahoo_rows(study, file, columns or yahoo.ResultColumns()))
    else:
        results = mturk.read_results(file)
        rows = list(_mturk_results(file, results))
        take_in_lost_tasks(campaign, results)
    _check_numbers(file, rows)
    ids = dict(campaign.postings.values_list("key", "pk"))
    by_posting: dict[int, dict[str, Submission]] = defaultdict(dict)
    for row, key, submission in rows:
        if key.casefold() not in ids:
            raise InputError(f"{file.name}: row {row}: {quoted(key)} is no task of {study.name}")
        if max(len(submission.id), len(submission.worker)) > _LONGEST_ID:
            raise InputError(f"{file.name}: row {row}: an id is over {_LONGEST_ID} characters")
        found = by_posting[ids[key.casefold()]]
        if submission.id not in found or submission.status == "rejected":
            found[submission.id] = submission
    every = [submission for found in by_posting.values() for submission in found.values()]
    result = Imported(len(every), rejected=sum(each.status == "rejected" for each in every))
    before = _counts(study)
    pks = list(by_posting)
    for at in range(0, len(pks), _POSTINGS_IN_A_TRANSACTION):
        with open_books(study) as books:
            postings = books.postings(pks[at : at + _POSTINGS_IN_A_TRANSACTION])
            take(books, [(posting, list(by_posting[posting.pk].values())) for posting in postings])
    audit("study.results_imported", study, file.name)
    screen(study)
    after = _counts(study)
    result.new, result.answers, unread, surplus = (
        b - a for a, b in zip(before, after, strict=True)
    )
    for number, what in (
        (result.rejected, "rejected assignment"),
        (unread, "incomplete or unreadable answer"),
        (surplus, "late or repeated answer"),
    ):
        result.warnings += [f"{file.name}: left out {counted(number, what)}"] * (number > 0)
    return result


def _check_numbers(file: TableFile, rows: Sequence[tuple[int, str, Submission]]) -> None:
    """A spreadsheet may have made `1200` into `1,200`. Once stored, a misreading would stay."""
    amounts = Amounts(all_intervals=False)
    for row, _, submission in rows:
        for name, text in submission.fields.items():
            try:
                if name.split("_")[-2:-1] == ["amount"] and read_number(text) is not None:
                    amounts(text)
            except InputError as error:
                raise InputError(f"{file.name}: row {row}: {error}") from None


def _counts(study: Study) -> tuple[int, int, int, int]:
    tasks = list(study.assignments.values_list("items", "answered"))
    counted_, surplus = (study.answers.filter(state=s).count() for s in ("counted", "surplus"))
    return len(tasks), counted_, sum(len(items) - answered for items, answered in tasks), surplus


def _mturk_results(
    file: TableFile, results: Sequence[mturk.BatchAssignment]
) -> Iterator[tuple[int, str, Submission]]:
    for row in results:
        if "task" not in row.inputs:
            raise InputError(
                f"{file.name}: there is no Input.task column, so these tasks were not exported "
                "here. `tacomet answers convert` reads any batch."
            )
        yield (
            row.row,
            row.inputs["task"],
            Submission(
                *(row.assignment_id.upper(), row.worker_id.upper()),
                status="rejected" if row.rejected else "submitted",
                seconds=row.seconds,
                submitted_at=row.submitted_at,
                fields=row.answers,
            ),
        )


def _yahoo_rows(
    study: Study, file: TableFile, columns: yahoo.ResultColumns
) -> Iterator[tuple[int, str, Submission]]:
    task = task_of(study)
    for reply in yahoo.read_results(file, columns, *yahoo_rows.field_counts(task)):
        if reply.question_id.casefold().startswith("check"):
            continue
        try:
            fields = yahoo_rows.form_of(task, reply)
        except InputError as error:
            raise InputError(f"{file.name}: row {reply.row}: {error}") from None
        pair = f"{reply.question_id.casefold()} {reply.worker_id}"
        yield (
            reply.row,
            reply.question_id,
            Submission(
                *(hashlib.sha256(pair.encode()).hexdigest()[:32], reply.worker_id),
                status="rejected" if reply.rejected else "submitted",
                fields=fields,
            ),
        )
