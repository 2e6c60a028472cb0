"""Results of an MTurk task file that was exported after a backup, and so is unknown once restored.

They are paid for, and each row repeats the texts that it showed.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count, takewhile

from annotation.campaigns import places
from annotation.campaigns.books import open_books
from annotation.campaigns.restored import last_restore
from annotation.models import Campaign
from annotation.presenting import item_texts
from annotation.questions import task_of
from tacomet.batches.mturk import BatchAssignment

Texts = frozenset[tuple[str, str]]


def take_in_lost_tasks(campaign: Campaign, rows: Sequence[BatchAssignment]) -> None:
    if not last_restore(study := campaign.study):
        return
    shown = {row.inputs.get("task", "").casefold(): row.inputs for row in rows}
    times = Counter(row.inputs.get("task", "").casefold() for row in rows)
    with open_books(study):
        lost = shown.keys() - set(campaign.postings.values_list("key", flat=True))
        longest = len(campaign.key) + places.KEY_ENDING
        if not (ours := [k for k in lost if k.startswith(campaign.key) and len(k) <= longest]):
            return
        task, items = task_of(study), study.items.values_list("content", "number")
        numbers = {_plain(item_texts(task, content)): n for content, n in items.iterator(10_000)}
        for key in sorted(ours):
            if (slots := _slots(shown[key])) and all(texts in numbers for texts in slots):
                posting = places.new_posting(campaign, 0, [numbers[t] for t in slots], times[key])
                posting.key = posting.remote_id = key
                posting.held, posting.remote_places = 0, posting.places
                posting.save()


def _slots(inputs: Mapping[str, str]) -> list[Texts]:
    endings = takewhile(lambda end: inputs.get(f"off{end}") == "", (f"_{n}" for n in count(1)))
    return [
        _plain({k.removesuffix(end): v for k, v in inputs.items() if k.endswith(end)})
        for end in endings
    ]


def _plain(texts: Mapping[str, str]) -> Texts:
    """A spreadsheet may have changed the spaces."""
    return frozenset((k.lower(), " ".join(v.split())) for k, v in texts.items() if k != "off")
