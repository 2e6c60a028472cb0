"""A posting as the marketplace and its annotators see it."""

import math
from collections.abc import Iterator, Sequence

from django.urls import reverse

from annotation.channels.marketplace import Eligibility, Marketplace, Offer
from annotation.models import Campaign, Posting
from annotation.self_contained import task_page
from annotation.wording import interface_words

MARK_LENGTH = 16


def allowed_seconds(seconds: int) -> int:
    """Generous, since running out of time loses an annotator their pay."""
    return 3 * seconds + 600


def address_of(campaign: Campaign) -> str:
    return campaign.our_address + reverse("arrive", args=[campaign.study.invite_token])


def mark_of(content_hash: str) -> str:
    """How a page names an item. Its number would give the checks away."""
    return content_hash[:MARK_LENGTH]


def offers(campaign: Campaign, market: Marketplace, postings: Sequence[Posting]) -> Iterator[Offer]:
    study = campaign.study
    not_for = _postings_to_keep_apart(campaign) if market.rules.one_posting else []
    numbers = {number for posting in postings for number in posting.items}
    rows = study.items.filter(number__in=numbers).values_list("number", "content", "content_hash")
    contents = {number: content for number, content, _ in rows}
    marks = {number: mark_of(content_hash) for number, _, content_hash in rows}
    for posting in postings:
        shown = [contents[number] for number in posting.items]
        yield Offer(
            key=posting.key,
            title=study.plan["words"]["title"],
            description=interface_words(study.language)["advert"].format(
                items=posting.shown, minutes=math.ceil(posting.seconds / 60)
            ),
            reward=posting.reward,
            cost=posting.cost,
            seconds=posting.seconds,
            allowed_seconds=allowed_seconds(posting.seconds),
            places=posting.places,
            eligibility=Eligibility(**campaign.eligibility),
            not_for=not_for,
            url=address_of(campaign),
            html=task_page(study, shown, market.hand_off("").url) if campaign.batched else "",
            items=[marks[number] for number in posting.items],
            tried_at=posting.tried_at,
        )


def _postings_to_keep_apart(campaign: Campaign) -> list[str]:
    if campaign._state.adding:
        return []
    others = campaign.apart_from.filter(channel=campaign.channel, endpoint=campaign.endpoint)
    taken = Posting.objects.filter(campaign__in=[campaign, *others], assignments__isnull=False)
    return list(taken.order_by().values_list("remote_id", flat=True).distinct())
