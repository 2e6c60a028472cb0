"""What must hold after any fault. Money is read from the marketplaces' own records."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from django.db.models import Count, F, Q, Sum

from annotation.models import Answer, Campaign, Item, Person, Posting
from annotation.practice.mturk.records import fee
from annotation.practice.server import PracticeServer
from annotation.practice_key import shown_texts
from annotation.questions import task_of
from survival.witness import Acknowledged
from worker.models import Job

STUCK_AFTER = 240  # seconds; longer than a worker takes to notice a silent job and try again


@cache
def _texts_of(item_id: int) -> frozenset[str]:
    item = Item.objects.select_related("study").get(pk=item_id)
    return shown_texts(task_of(item.study), item.content)


def answers_are_kept(acknowledged: Sequence[Acknowledged]) -> Iterator[str]:
    """Each is stored, and no more often than it was given."""
    names = dict(Person.objects.values_list("pseudonym", "platform_id"))
    columns = "study__invite_token", "annotator__pseudonym", "item", "entered"
    stored: defaultdict[tuple[str, str, frozenset[str]], list[str]] = defaultdict(list)
    for study, who, item, entered in Answer.objects.values_list(*columns):
        stored[study, names.get(who, who), _texts_of(item)].append(entered)
    for each in acknowledged:
        if each.entered not in stored.get(each[:3], ()):
            yield f"lost: {each}"
    sent = Counter(each[:3] for each in acknowledged)
    for key, rows in stored.items():
        if len(rows) > max(1, sent[key]):
            yield f"doubled: {key}"


def quotas_hold() -> Iterator[str]:
    holding = Q(answers__state__in=[Answer.State.COUNTED, Answer.State.UNCONFIRMED])
    counted = Item.objects.annotate(given=Count("answers", holding))
    for item in counted.filter(given__gt=F("quota")):
        yield f"over its quota: item {item.number} of {item.study}"


@dataclass
class Spending:
    """On one posting, in cents with fees."""

    key: str
    paid: int
    open_to_claim: int
    bonuses: list[tuple[str, int]]  # each person's id, and what they were sent


def _spending(server: PracticeServer) -> Iterator[Spending]:
    prolific, mturk = server.prolific, server.mturk
    with prolific.change(), mturk.change():
        for study in (each for each in prolific.studies.values() if each.published_at):
            tally, tasks = prolific.tallies[study.id], prolific.submissions_of[study.id]
            places = prolific.places_offered(study) + tally["ACTIVE"] + tally["AWAITING REVIEW"]
            yield Spending(
                study.fields["internal_name"].removeprefix("tacomet "),
                tally["APPROVED"] * study.cost + study.bonuses + study.bonus_fees,
                places * study.cost,
                [(task.participant_id, cents) for task in tasks for cents in task.bonus_payments],
            )
        still_open = set(mturk.open_hits())
        for hit in mturk.hits.values():
            tally = Counter(task.status for task in mturk.assignments_of[hit.id])
            places = tally["Accepted"] + tally["Submitted"]
            if hit.id in still_open:
                places = hit.max_assignments - tally["Approved"] - tally["Rejected"]
            bonuses = [(bonus.worker_id, bonus.cents) for bonus in mturk.bonuses_of[hit.id]]
            paid = tally["Approved"] * hit.cost + sum(cents + fee(cents) for _, cents in bonuses)
            yield Spending(hit.annotation or "", paid, places * hit.cost, bonuses)


def money_is_right(server: PracticeServer, *, is_over: bool = False) -> Iterator[str]:
    """The researcher gives a person one bonus in a study. At the end, both sides must agree."""
    sums = {
        "spent": Sum(F("ledger__amount") + F("ledger__fee")),
        "set_aside": Sum("ledger__promised"),
    }
    campaigns = list(Campaign.objects.annotate(**sums))  # first: ours never run ahead of theirs
    postings = list(_spending(server))
    campaign_of = dict(Posting.objects.values_list("key", "campaign"))
    for key, times in Counter(each.key for each in postings).items():
        if times > 1 or key not in campaign_of:
            yield f"posted twice, or not by us: {key}"
    for campaign in campaigns:
        own = [each for each in postings if campaign_of.get(each.key) == campaign.pk]
        paid = sum(each.paid for each in own)
        for who, times in Counter(who for each in own for who, _ in each.bonuses).items():
            if times > 1:
                yield f"paid twice: {who} in {campaign}"
        if paid + sum(each.open_to_claim for each in own) > campaign.cap:
            yield f"over its cap: {campaign}"
        entered = (vars(campaign)["spent"] or 0, vars(campaign)["set_aside"] or 0)
        if entered != (campaign.paid, campaign.promised):
            yield f"the ledger does not add up: {campaign}"
        if campaign.paid > paid or (is_over and campaign.paid != paid):
            yield f"the ledger has {campaign.paid} and the marketplace {paid}: {campaign}"


class JobWatch:
    def __init__(self) -> None:
        self._since: dict[tuple[object, ...], float] = {}

    def jobs_move(self) -> Iterator[str]:
        """Being set back counts as moving, since the fifth time in a row ends a job."""
        active = Job.objects.filter(state__in=Job.ACTIVE)
        now, places = (
            time.monotonic(),
            active.values_list("title", "pk", "done", "times_lost"),
        )
        self._since = {place: self._since.get(place, now) for place in places}
        for place, since in self._since.items():
            if now - since > STUCK_AFTER:
                yield f"stuck: {place}"
