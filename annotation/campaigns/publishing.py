"""Bringing the marketplace in line with what we have decided to offer."""

from decimal import Decimal

from django.db.models import F, Q, Sum
from django.urls import reverse

from annotation.adaptive import form_of
from annotation.campaigns import clock, places
from annotation.campaigns.books import Books, OverCap, open_books
from annotation.campaigns.contact import REQUEST_LIFE, Contact
from annotation.campaigns.offers import offers
from annotation.channels.marketplace import (
    ChannelError,
    Gone,
    NotSent,
    Offer,
    Refused,
    Repriced,
    Unavailable,
)
from annotation.locking import locked
from annotation.models import Annotator, Assignment, Campaign, LedgerEntry, Person, Posting
from tacomet.money import money

State = Posting.State


def prepare(contact: Contact) -> None:
    campaign = contact.campaign
    if not campaign.prepared:
        hook = campaign.our_address + reverse("webhook", args=[campaign.key])
        contact.market.prepare(None if campaign.batched else hook)
        campaign.setup, campaign.prepared = contact.market.setup, True
        campaign.save(update_fields=["setup", "prepared"])


def bar_people(contact: Contact) -> bool:
    """Tell the marketplace who may take no more tasks. Returns whether it has heard of them all."""
    campaign, study = contact.campaign, contact.study
    confirmed = study.assignments.filter(state__in=Assignment.CONFIRMED).order_by()
    shares = confirmed.values("annotator").annotate(items_taken=Sum("size"))
    full = shares.filter(items_taken__gt=campaign.per_annotator - campaign.size).values("annotator")
    done = Q(excluded=True) | Q(stage__in=Annotator.FINISHED) | Q(pk__in=full)
    if campaign.batched and form_of(study) and places.is_between_rounds(campaign):
        # The next round's tasks are new to the marketplace, which would sell them the same items.
        unsettled = study.items.to_buy().filter(counted__lt=F("quota"))
        done |= Q(pk__in=study.answers.filter(item__in=unsettled).values("annotator"))
    others = Annotator.objects.filter(study__in=campaign.apart_from.values("pk"))
    wanted = {
        pseudonym
        for annotators in (study.annotators.filter(done), others)
        for pseudonym in annotators.values_list("pseudonym", flat=True)
    }
    unheard = set(wanted) - set(campaign.barred)
    for some in contact.chunks("Keeping people out", sorted(unheard)):
        ids = Person.objects.filter(pseudonym__in=some).values_list("pseudonym", "platform_id")
        outcomes = contact.each(lambda person: contact.market.bar(person[1]), list(ids))
        told = set(some) - {person[0] for person, o in outcomes if isinstance(o, Unavailable)}
        unheard -= told
        campaign.barred += told
        campaign.save(update_fields=["barred"])
    return not unheard


def plan_places(contact: Contact) -> None:
    more = True
    while more:
        with open_books(contact.study) as books:
            more, contact.shortfall = places.plan(books)


def create_postings(contact: Contact) -> None:
    """One that was tried may exist, so it is found or made even if it is no longer wanted."""
    campaign: Campaign = contact.campaign
    unmade = campaign.postings.filter(remote_id="", over=False)
    unmade = unmade.filter(Q(state=State.OPEN) | Q(tried_at__isnull=False))
    for ids in contact.chunks("Publishing", list(unmade.values_list("pk", flat=True))):
        with locked(contact.study):
            postings = list(unmade.filter(pk__in=ids))
            unmade.filter(pk__in=ids, tried_at=None).update(tried_at=clock.now())
        outcomes = contact.each(contact.market.create, offers(campaign, contact.market, postings))
        with open_books(contact.study) as books:
            current = books.postings(posting.pk for posting in postings)
            for posting, (offer, outcome) in zip(current, outcomes, strict=True):
                if posting.remote_id:  # another sync was quicker
                    continue
                if not isinstance(outcome, ChannelError):
                    posting.remote_id, is_open = outcome
                    posting.remote_state = State.OPEN if is_open else ""
                    posting.remote_places = posting.waiting = offer.places
                    posting.over = False
                elif _cannot_exist(offer, outcome):
                    posting.tried_at = None
                    if posting.state == State.ENDED:
                        places.give_up(books, posting)
        if outcomes and all(isinstance(outcome, Refused) for _, outcome in outcomes):
            return  # for want of funds, most likely, and so would the rest be


def _cannot_exist(offer: Offer, error: ChannelError) -> bool:
    """An earlier attempt may have taken the funds that this one lacked, and not be listed yet."""
    if offer.tried_at is None:
        return isinstance(error, Refused | NotSent)
    return isinstance(error, Refused) and offer.tried_at < clock.now() - REQUEST_LIFE


def change_postings(contact: Contact, *states: str) -> None:
    """Add places to, open, pause or end the postings that are wanted in one of these states."""
    must_grow = Q(state=State.OPEN, places__gt=F("remote_places"))
    behind = contact.campaign.postings.filter(settled=False, state__in=states).exclude(remote_id="")
    behind = behind.filter(must_grow | ~Q(state=F("remote_state")))

    def change(posting: Posting) -> None:
        if posting.state == State.OPEN and posting.places > posting.remote_places:
            contact.market.set_places(posting.remote_id, posting.places)
        contact.market.set_state(posting.remote_id, posting.state, posting.cost)

    is_repriced = False
    for ids in contact.chunks("Updating tasks", list(behind.values_list("pk", flat=True))):
        with locked(contact.study):
            postings, now = list(behind.filter(pk__in=ids)), clock.now()
            chosen = Posting.objects.filter(pk__in=[posting.pk for posting in postings])
            chosen.update(remote_state="")
            chosen.filter(state=State.OPEN).update(opening_since=now)
        outcomes = contact.each(change, postings)
        with open_books(contact.study) as books:
            current = books.postings(posting.pk for posting in postings)
            for (sent, outcome), posting in zip(outcomes, current, strict=True):
                if posting.opening_since == now and not isinstance(outcome, Unavailable):
                    posting.opening_since = None
                if outcome is None:
                    _note_change(books, sent, posting)
                elif isinstance(outcome, Gone):
                    places.give_up(books, posting)
                elif isinstance(outcome, Repriced):
                    is_repriced |= _reprice(contact, books, posting, outcome.cost)
    if is_repriced:
        change_postings(contact, *states)


def _note_change(books: Books, sent: Posting, posting: Posting) -> None:
    posting.remote_state = sent.state
    if sent.state != State.OPEN:
        return
    if (added := sent.places - posting.remote_places) > 0:
        posting.remote_places += added
        posting.waiting += added
    if posting.state != State.OPEN:  # another sync stopped it, and this request came later
        posting.over, posting.waiting = False, max(posting.waiting, 1)
        books.wake()


def _reprice(contact: Contact, books: Books, posting: Posting, cost: int) -> bool:
    campaign, more = books.campaign, (cost - posting.cost) * posting.places
    try:
        books.promise(LedgerEntry.Kind.PLACES, more)
    except OverCap as error:
        contact.note(f"The fees are higher than quoted, so nothing was published. {error}")
        return False
    was, now = (money(amount, campaign.currency) for amount in (posting.cost, cost))
    books.study.events.create(kind="amendment", text=f"With fees a task costs {now}, not {was}.")
    posting.promised += more
    posting.cost = campaign.cost = cost
    campaign.fee_rate = round(Decimal(cost - posting.reward) / posting.reward, 4)
    campaign.save(update_fields=["cost", "fee_rate"])
    return bool(more)
