"""Amazon Mechanical Turk. A posting is a HIT, and a place is one of its assignments."""

import re
import threading
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from email.utils import parsedate_to_datetime
from itertools import islice
from typing import TYPE_CHECKING, Any

from annotation.channels import marketplace as m
from annotation.channels import mturk_xml
from tacomet.errors import InputError
from tacomet.money import as_decimal, cents, fee_on

if TYPE_CHECKING:
    from annotation.channels.mturk_api import Api

_FEE, _MANY_PLACES = Decimal("0.2"), 10  # from ten assignments on, the fee on rewards doubles
_LIFETIME = timedelta(days=30)
_AUTO_APPROVAL = timedelta(days=21)  # flagged work that nobody reviews is still paid
_PAST = datetime(2015, 1, 1, tzinfo=UTC)
_LOCALE, _APPROVAL_RATE = "00000000000000000071", "000000000000000000L0"
_NUMBER_APPROVED = "00000000000000000040"
_FEWEST_APPROVED = 100  # below this, MTurk gives everyone a rate of 100%
_STATUSES: dict[str, m.Status] = {
    "Submitted": "submitted",
    "Approved": "approved",
    "Rejected": "rejected",
}
_PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
_SITES = {"live": "https://www.mturk.com", "sandbox": "https://workersandbox.mturk.com"}


class MTurk(m.Marketplace):
    rules = m.Rules(
        title="MTurk",
        endpoints={
            "live": "https://mturk-requester.us-east-1.amazonaws.com",
            "sandbox": "https://mturk-requester-sandbox.us-east-1.amazonaws.com",
        },
        items_per_task=10,
        reading_seconds=20,
        time_step=1,
        usual_fee_rate=_FEE,
        lowest_hourly={},
        one_posting=False,
        self_contained=True,
        reopens_rejected=False,
        knows_languages=False,
        asks_to_return=False,
        bonus_keys=True,
    )

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._connected: Api | None = None
        self._types: dict[tuple[str, int, int], str] = {}
        self._published: dict[str, str] | None = None
        self._lock = threading.RLock()

    @property
    def _api(self) -> Api:
        from annotation.channels.mturk_api import Api  # deferred: task pages need no boto3

        with self._lock:
            practice = self.environment == "practice"
            self._connected = self._connected or Api(self.endpoint, practice=practice)
        return self._connected

    def account(self) -> m.Account:
        reply = self._api.call("get_account_balance")
        if "AvailableBalance" not in reply:
            raise m.Unavailable(f"{self.endpoint} does not answer as MTurk does.")
        return m.Account("USD", cents(reply["AvailableBalance"]), _FEE)

    def place_cost(self, reward: int, places: int) -> int:
        return reward + fee_on(reward, _FEE * (2 if places >= _MANY_PLACES else 1))

    def check(self, offer: m.Offer) -> None:
        mturk_xml.check_size(_question(offer))
        if len(offer.eligibility.countries) > 30:
            raise InputError("countries: MTurk takes at most 30")

    def prepare(self, hook_url: str | None) -> None:
        """A qualification that no HIT's taker may have. It bars people, and marks our HITs."""
        try:
            made = self._api.call(
                "create_qualification_type",
                Name=f"Has finished with study {self.key}",
                Description="Keeps one study's HITs from you. It says nothing of your work.",
                QualificationTypeStatus="Active",
            )["QualificationType"]
        except m.Refused:
            if not (made := self._our_qualification()):
                raise
        self.setup["bar"] = made["QualificationTypeId"]

    def _our_qualification(self) -> dict[str, Any] | None:
        mine = {"Query": self.key, "MustBeRequestable": False, "MustBeOwnedByCaller": True}
        every = self._api.pages("list_qualification_types", "QualificationTypes", **mine)
        return next((each for each in every if each["Name"].endswith(self.key)), None)

    def finish(self) -> None:
        """MTurk removes old HITs itself."""

    def create(self, offer: m.Offer) -> tuple[str, bool]:
        # A token lasts a day, and no clock of ours is trusted to say whether that has passed.
        if offer.tried_at and (earlier := self._find(offer.key)):
            return earlier, False
        try:
            made = self._api.call(
                "create_hit_with_hit_type",
                HITTypeId=self._hit_type(offer),
                MaxAssignments=offer.places,
                LifetimeInSeconds=int(_LIFETIME.total_seconds()),
                Question=_question(offer),
                RequesterAnnotation=offer.key,
                UniqueRequestToken=offer.key,
            )
        except m.Refused as refusal:
            if "hitalreadyexists" not in (said := getattr(refusal, "said", "")).casefold():
                raise
            if not (earlier := self._named_in(said, offer.key) or self._find(offer.key)):
                raise m.Unavailable("MTurk has the HIT, but does not list it yet.") from None
            return earlier, False
        return made["HIT"]["HITId"], True

    def _named_in(self, message: str, key: str) -> str | None:
        for candidate in re.findall(r"\b[A-Z0-9]{20,64}\b", message):
            with suppress(m.Refused):
                if self._hit(candidate).get("RequesterAnnotation") == key:
                    return str(candidate)
        return None

    def _find(self, key: str) -> str | None:
        with self._lock:
            if self._published is None:
                self._published = {each: hit for hit, each in self.postings().items()}
            return self._published.get(key)

    def postings(self) -> dict[str, str]:
        ours = {"QualificationTypeId": self.setup["bar"]}
        try:
            hits = list(self._api.pages("list_hits_for_qualification_type", "HITs", **ours))
        except m.Refused as refusal:  # which says nothing of whether a HIT exists
            raise m.Unavailable(str(refusal)) from None
        keys = {hit["HITId"]: hit.get("RequesterAnnotation", "") for hit in hits}
        return {hit: key for hit, key in keys.items() if key.startswith(self.key)}

    def listed(self, posting: str) -> m.Listed:
        hit = self._hit(posting)
        reward, places = cents(hit["Reward"]), hit["MaxAssignments"]
        shown = mturk_xml.terms_in(hit["Question"])
        return m.Listed(reward, self.place_cost(reward, places), places, *shown)

    def _hit_type(self, offer: m.Offer) -> str:
        kind = offer.description, offer.reward, offer.allowed_seconds
        with self._lock:
            if kind not in self._types:
                self._types[kind] = self._api.call(
                    "create_hit_type",
                    Title=offer.title[:128],
                    Description=offer.description[:2000],
                    Keywords="research, reading, common sense, rating",
                    Reward=str(as_decimal(offer.reward)),
                    AssignmentDurationInSeconds=offer.allowed_seconds,
                    AutoApprovalDelayInSeconds=int(_AUTO_APPROVAL.total_seconds()),
                    QualificationRequirements=self._requirements(offer.eligibility),
                )["HITTypeId"]
            return self._types[kind]

    def _requirements(self, wanted: m.Eligibility) -> list[dict[str, Any]]:
        """MTurk knows nobody's language."""
        at_least = "GreaterThanOrEqualTo"
        rules: list[tuple[str, str, dict[str, Any]]] = [(self.setup["bar"], "DoesNotExist", {})]
        if wanted.countries:
            places = [{"Country": code} for code in wanted.countries]
            rules.append((_LOCALE, "In", {"LocaleValues": places}))
        if wanted.approval_rate and self.environment != "sandbox":  # testers have no record
            rules.append((_APPROVAL_RATE, at_least, {"IntegerValues": [wanted.approval_rate]}))
            rules.append((_NUMBER_APPROVED, at_least, {"IntegerValues": [_FEWEST_APPROVED]}))
        return [
            {"QualificationTypeId": kind, "Comparator": comparator, "ActionsGuarded": "Accept"}
            | values
            for kind, comparator, values in rules
        ]

    @staticmethod
    def most_places(places: int) -> int:
        return _MANY_PLACES - 1 if places < _MANY_PLACES else 2**29

    def set_places(self, posting: str, places: int) -> None:
        while (now := self._hit(posting)["MaxAssignments"]) < places:
            try:
                self._api.call(
                    "create_additional_assignments_for_hit",
                    HITId=posting,
                    NumberOfAdditionalAssignments=places - now,
                    # By where it starts from, so that two syncs cannot both add to that.
                    UniqueRequestToken=f"{posting[-50:]}-from-{now}",
                )
                return
            except m.Refused:
                if self._hit(posting)["MaxAssignments"] == now:
                    raise

    def set_state(self, posting: str, state: str, cost: int) -> None:
        expiry = datetime.now(UTC) + _LIFETIME if state == "open" else _PAST
        self._about(posting, "update_expiration_for_hit", ExpireAt=expiry)

    def look(self, posting: m.Watched) -> m.Standing:
        reply = self._about(posting.id, "get_hit")  # first, so that no submission falls between
        hit = reply["HIT"]
        places, working = hit["MaxAssignments"], hit["NumberOfAssignmentsPending"]
        free = hit["NumberOfAssignmentsAvailable"]
        expired = hit["Expiration"] <= _time_of(reply)
        known = posting.undecided + posting.decided, posting.decided
        counts = places - free - working, hit["NumberOfAssignmentsCompleted"]
        must_read = posting.thorough or posting.unsettled or expired or counts != known
        found = self._assignments(posting.id, places) if must_read else []
        # From what was read, since the HIT's counts can run ahead of its list.
        unseen = places - (len(found) if must_read else known[0])
        over = expired and (posting.state == "ended" or (posting.state == "open" and unseen > 0))
        waiting = unseen
        if over:  # whether an expired HIT still counts its free places is not documented
            waiting = max(unseen - free, 0) if free else min(working, unseen)
        return m.Standing(found, waiting, not expired and unseen > 0, over, places)

    def _hit(self, posting: str) -> dict[str, Any]:
        return dict(self._about(posting, "get_hit")["HIT"])

    def _about(self, posting: str, operation: str, **arguments: Any) -> Any:
        try:
            return self._api.call(operation, HITId=posting, **arguments)
        except m.Refused as refusal:
            if "doesnotexist" not in getattr(refusal, "said", "").casefold():
                raise
        if not self._our_qualification():
            raise m.NoKey("These AWS keys are not those of the account that launched the study.")
        raise m.Gone(f"MTurk no longer has the HIT {posting}.")

    def _assignments(self, posting: str, places: int) -> list[m.Submission]:
        rows = self._api.pages("list_assignments_for_hit", "Assignments", HITId=posting)
        return list(
            {row["AssignmentId"]: _submission(row) for row in islice(rows, places)}.values()
        )

    def submission(self, submission: str) -> m.Submission:
        try:
            row = self._api.call("get_assignment", AssignmentId=submission)["Assignment"]
        except m.Refused:  # it tells only of submitted work
            return m.Submission(submission, "", "returned")
        return _submission(row)

    def approve(self, submission: str) -> m.Status:
        self._api.call("approve_assignment", AssignmentId=submission)
        return "approved"

    def reject(self, submission: str, ground: str, message: str) -> m.Status:
        self._api.call("reject_assignment", AssignmentId=submission, RequesterFeedback=message)
        return "rejected"

    def bar(self, worker: str) -> None:
        self._api.call(
            "associate_qualification_with_worker",
            QualificationTypeId=self.setup["bar"],
            WorkerId=worker,
            IntegerValue=1,
            SendNotification=False,
        )

    def bonuses(self, order: m.BonusOrder) -> list[int]:
        rows = self._api.pages(
            "list_bonus_payments", "BonusPayments", AssignmentId=order.submission
        )
        return [cents(row["BonusAmount"]) for row in rows if row["WorkerId"] == order.worker]

    def price_bonus(self, order: m.BonusOrder) -> m.PricedBonus:
        return m.PricedBonus(order, order.amount + fee_on(order.amount, _FEE))

    def send_bonus(self, bonus: m.PricedBonus) -> bool:
        order = bonus.order
        try:
            self._api.call(
                "send_bonus",
                WorkerId=order.worker,
                AssignmentId=order.submission,
                BonusAmount=str(as_decimal(order.amount)),
                Reason=order.reason,
                UniqueRequestToken=order.key,
            )
        except m.Refused as refusal:
            # The wording for a repeated token is not documented, so the list of payments decides.
            if re.search("token|duplicate|already", getattr(refusal, "said", ""), re.IGNORECASE):
                return False
            raise
        return True

    def record(self, posting: str) -> m.Record:
        """MTurk reports no fees, so those are worked out from its price list."""
        hit = self._hit(posting)
        found = self._assignments(posting, hit["MaxAssignments"])
        reward = cents(hit["Reward"])
        bonuses: dict[str, list[int]] = {}
        for row in self._api.pages("list_bonus_payments", "BonusPayments", HITId=posting):
            bonuses.setdefault(row["AssignmentId"], []).append(cents(row["BonusAmount"]))
        approved = sum(each.status == "approved" for each in found)
        fees = approved * (self.place_cost(reward, hit["MaxAssignments"]) - reward)
        fees += sum(fee_on(amount, _FEE) for amounts in bonuses.values() for amount in amounts)
        return m.Record(found, reward, bonuses, fees)

    def arrival(self, query: Mapping[str, str]) -> m.Arrival | None:
        ids = [query.get(name, "") for name in ("hitId", "assignmentId", "workerId")]
        return m.Arrival(*ids) if all(ids) and _PREVIEW not in ids else None

    def hand_off(self, submission: str) -> m.HandOff:
        fields = {"assignmentId": submission, "saved": "yes"}  # it may want a second field
        return m.HandOff(f"{self._site(_SITES)}/mturk/externalSubmit", fields)


def _time_of(reply: Mapping[str, Any]) -> datetime:
    """By MTurk's clock, which is the one that ends a HIT."""
    said = reply["ResponseMetadata"]["HTTPHeaders"].get("date")
    return parsedate_to_datetime(said) if said else datetime.now(UTC)


def _question(offer: m.Offer) -> str:
    if offer.html:
        return mturk_xml.html_question(mturk_xml.naming(offer.html, offer.items))
    return mturk_xml.external_question(offer.url)


def _submission(row: Mapping[str, Any]) -> m.Submission:
    began, ended = row.get("AcceptTime"), row.get("SubmitTime")
    return m.Submission(
        row["AssignmentId"],
        row["WorkerId"],
        _STATUSES[row["AssignmentStatus"]],
        (ended - began).total_seconds() if began and ended else None,
        ended,
        mturk_xml.answer_fields(row.get("Answer")),
    )
