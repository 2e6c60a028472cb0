"""What every marketplace offers. Amounts are cents, and no method touches our database.

Unless its docstring says otherwise, a method spends nothing and is safe to repeat.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any, ClassVar, Literal, NamedTuple
from urllib.parse import urlsplit

from tacomet.errors import TacometError

Status = Literal["working", "returned", "submitted", "approved", "rejected"]


class ChannelError(TacometError):
    pass


class Refused(ChannelError):
    """The marketplace said no, and did nothing."""


class Gone(Refused):
    """The posting has been deleted there. It is this account's word, not another's."""


class Repriced(Refused):
    """The draft was not opened, since each of its places would cost this instead."""

    def __init__(self, cost: int) -> None:
        super().__init__("")
        self.cost = cost


class Unavailable(ChannelError):
    """There was no usable reply. The request may or may not have been carried out."""


class NotSent(Unavailable):
    """The request was certainly not carried out, and may be tried later."""


class NoKey(NotSent):
    """There are no credentials to try."""


@dataclass(frozen=True)
class Rules:
    title: str
    endpoints: Mapping[str, str]  # by environment
    items_per_task: int
    reading_seconds: int  # for consent and instructions, in each task
    time_step: int  # the seconds that its estimates are rounded up to
    usual_fee_rate: Decimal
    lowest_hourly: Mapping[str, int]  # by currency
    one_posting: bool  # a posting has any number of places, and each person takes one
    self_contained: bool  # it can show a page of ours that needs no server
    reopens_rejected: bool
    knows_languages: bool
    asks_to_return: bool  # it wants that, not a rejection, for whoever a study screens out
    bonus_keys: bool  # it pays a bonus at most once for each key


class Account(NamedTuple):
    currency: str
    balance: int
    fee_rate: Decimal


@dataclass(frozen=True)
class Eligibility:
    countries: Sequence[str]  # ISO 3166 two-letter codes
    language: str | None  # its English name
    approval_rate: int


@dataclass(frozen=True)
class Offer:
    key: str
    title: str
    description: str
    reward: int
    cost: int
    seconds: int
    allowed_seconds: int
    places: int
    eligibility: Eligibility
    not_for: Sequence[str]  # postings whose people may not take this one
    url: str = ""  # of our pages; or else
    html: str = ""
    items: Sequence[str] = ()  # marks of those that `html` shows, kept with it
    tried_at: datetime | None = None  # of an earlier attempt, which may have worked


@dataclass(frozen=True)
class Submission:
    id: str
    worker: str  # blank if the marketplace does not know the id
    status: Status
    seconds: float | None = None
    submitted_at: datetime | None = None
    fields: Mapping[str, str] = field(default_factory=dict)


class Watched(NamedTuple):
    """What we know of a posting, so that only what has changed needs to be read."""

    id: str
    state: str
    unsettled: Collection[str]  # ids of submissions that may yet change
    undecided: int
    decided: int
    thorough: bool


class Standing(NamedTuple):
    submissions: Sequence[Submission]
    waiting: int  # places that may yet be submitted
    recruiting: bool
    over: bool  # it has ended, at our word or not
    places: int
    paused: bool = False


class Record(NamedTuple):
    """The marketplace's own account of a posting."""

    submissions: Sequence[Submission]
    reward: int
    bonuses: Mapping[str, Sequence[int]]  # by submission
    fees: int


class Listed(NamedTuple):
    """A posting's terms, as the marketplace has them."""

    reward: int
    cost: int
    places: int
    url: str = ""
    items: Sequence[str] = ()
    is_draft: bool = False


class BonusOrder(NamedTuple):
    key: str
    posting: str
    submission: str
    worker: str
    amount: int
    reason: str


class PricedBonus(NamedTuple):
    order: BonusOrder
    cost: int
    handle: str = ""


class Arrival(NamedTuple):
    """Ids from an address. Anyone can make them up."""

    posting: str
    submission: str
    worker: str


class HandOff(NamedTuple):
    url: str
    fields: Mapping[str, str] = {}  # if there are any, they are posted


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")


class Marketplace(ABC):
    rules: ClassVar[Rules]

    def __init__(self, environment: str, endpoint: str, key: str, setup: Mapping[str, Any]) -> None:
        self.environment, self.endpoint, self.key = environment, endpoint, key
        self.setup = dict(setup)  # what `account` and `prepare` find out, to be stored

    def _site(self, usual: Mapping[str, str]) -> str:
        """Where annotators go back to. Never taken from their address, which anyone can write."""
        for environment, endpoint in self.rules.endpoints.items():
            if urlsplit(endpoint).hostname == urlsplit(self.endpoint).hostname:
                return usual[environment]
        return urlsplit(self.endpoint)._replace(path="", query="").geturl()

    @abstractmethod
    def account(self) -> Account: ...

    @abstractmethod
    def place_cost(self, reward: int, places: int) -> int:
        """One place's reward and fees, in a posting of that many."""

    @abstractmethod
    def check(self, offer: Offer) -> None:
        """Raise InputError if the offer could not be published."""

    @abstractmethod
    def prepare(self, hook_url: str | None) -> None:
        """Make what a campaign needs before its first posting."""

    @abstractmethod
    def finish(self) -> None:
        """Clear away what `prepare` made, where it would be a nuisance."""

    @abstractmethod
    def create(self, offer: Offer) -> tuple[str, bool]:
        """The posting's id, and whether it is open. Promises money; a key gives one posting."""

    @abstractmethod
    def postings(self) -> dict[str, str]:
        """The key of each that the campaign has made, by id. Published ones come before drafts."""

    @abstractmethod
    def listed(self, posting: str) -> Listed: ...

    @staticmethod
    @abstractmethod
    def most_places(places: int) -> int:
        """How far a posting that has this many can grow."""

    @abstractmethod
    def set_places(self, posting: str, places: int) -> None:
        """Promises money. The number is the new total."""

    @abstractmethod
    def set_state(self, posting: str, state: str, cost: int) -> None:
        """Open, pause or end it. Opening promises money: `cost` for each place."""

    @abstractmethod
    def look(self, posting: Watched) -> Standing: ...

    @abstractmethod
    def submission(self, submission: str) -> Submission: ...

    @abstractmethod
    def approve(self, submission: str) -> Status:
        """Spends money, once however often it is called. A repeat may be refused."""

    @abstractmethod
    def reject(self, submission: str, ground: str, message: str) -> Status: ...

    @abstractmethod
    def bar(self, worker: str) -> None:
        """Keep someone from the campaign's postings, if the marketplace has a way."""

    @abstractmethod
    def bonuses(self, order: BonusOrder) -> list[int]:
        """Those paid so far for the order's submission. Refuses one that is someone else's."""

    @abstractmethod
    def price_bonus(self, order: BonusOrder) -> PricedBonus: ...

    @abstractmethod
    def send_bonus(self, bonus: PricedBonus) -> bool:
        """Spends money EACH TIME, unless `rules.bonus_keys`. False if it is to be paid later."""

    @abstractmethod
    def record(self, posting: str) -> Record: ...

    @abstractmethod
    def arrival(self, query: Mapping[str, str]) -> Arrival | None:
        """None for a preview."""

    @abstractmethod
    def hand_off(self, submission: str) -> HandOff:
        """How an annotator tells the marketplace that a task is done."""

    def is_genuine(self, headers: Mapping[str, str], body: bytes) -> bool:
        """Whether the marketplace signed this webhook."""
        return False
