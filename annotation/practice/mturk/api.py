"""MTurk's requester API: AWS's JSON 1.1 protocol, and each operation's rules."""

import base64
import hashlib
import json
import uuid
from collections.abc import Callable, Sequence
from email.utils import formatdate

from annotation.practice.market import DAY, to_cents, to_decimal
from annotation.practice.mturk import requirements, shapes
from annotation.practice.mturk.market import HANDED_IN, MTurk, new_id
from annotation.practice.mturk.questions import parse_question
from annotation.practice.mturk.records import (
    MASTERS,
    Bonus,
    Grant,
    Hit,
    HitType,
    Qualification,
    Token,
    fee,
)
from annotation.practice.wire import Json, Refused, Reply, Request, json_reply

_TARGET = "MTurkRequesterServiceV20170117."
_MEDIA_TYPE = "application/x-amz-json-1.1"
_YEAR = 365 * DAY


class MTurkApi:
    def __init__(self, market: MTurk) -> None:
        self._market = market
        self._operations: dict[str, Callable[[Json], Json | None]] = {
            "GetAccountBalance": lambda _: {"AvailableBalance": to_decimal(market.balance)},
            "CreateHITType": self._create_hit_type,
            "CreateHITWithHITType": self._create_hit,
            "GetHIT": lambda given: {"HIT": shapes.hit(market, self._hit(given))},
            "DeleteHIT": self._delete_hit,
            "ListHITs": lambda given: self._list_hits(given, ""),
            "ListHITsForQualificationType": lambda given: self._list_hits(
                given, self._qualification(given).id
            ),
            "CreateAdditionalAssignmentsForHIT": self._extend,
            "UpdateExpirationForHIT": self._update_expiration,
            "ListAssignmentsForHIT": self._list_assignments,
            "GetAssignment": self._get_assignment,
            "ApproveAssignment": lambda given: self._decide(given, "Approved"),
            "RejectAssignment": lambda given: self._decide(given, "Rejected"),
            "SendBonus": self._send_bonus,
            "ListBonusPayments": self._list_bonuses,
            "CreateQualificationType": self._create_qualification,
            "ListQualificationTypes": self._list_qualifications,
            "AssociateQualificationWithWorker": self._associate,
        }

    def operation(self, request: Request) -> str:
        return request.headers.get("x-amz-target", "").removeprefix(_TARGET)

    def throttled(self) -> Reply:
        return _error("ThrottlingException", "Rate exceeded")

    def failed(self) -> Reply:
        return _error("ServiceFault", "The service is unavailable.", "ServiceUnavailable", 503)

    def answer(self, request: Request) -> Reply:
        if not request.headers.get("authorization", "").startswith("AWS4-HMAC-SHA256 "):
            return _error("MissingAuthenticationTokenException", "Missing Authentication Token")
        if (act := self._operations.get(self.operation(request))) is None:
            return _error("UnknownOperationException", "Practice mode lacks this operation.")
        try:
            with self._market.change():
                reply = json_reply(act(request.json()) or {}, media_type=_MEDIA_TYPE)
                reply.headers["Date"] = formatdate(self._market.now(), usegmt=True)
                return reply
        except Refused as refusal:
            kind = "RequestError" if refusal.code else "ParameterValidationError"
            return _error(kind, str(refusal), refusal.code or "InvalidParameterValue")

    def _create_hit_type(self, given: Json) -> Json:
        required = given.get("QualificationRequirements", [])
        requirements.check(required, self._market.qualifications)
        values = (
            _text(given, "Title", 128),
            _text(given, "Description", 2000),
            _text(given, "Keywords", 1000, required=False),
            to_cents(given.get("Reward")),
            _number(given, "AssignmentDurationInSeconds", 30, _YEAR),
            _number(given, "AutoApprovalDelayInSeconds", 0, 30 * DAY, default=30 * DAY),
            required,
        )
        digest = hashlib.sha256(json.dumps(values, sort_keys=True).encode()).digest()
        key = "3" + base64.b32encode(digest).decode()[:29]
        self._market.hit_types[key] = self._market.store.save(HitType(key, *values))
        return {"HITTypeId": key}

    def _create_hit(self, given: Json) -> Json:
        market = self._market
        if earlier := self._earlier("create", given):
            raise Refused(f'The HIT with ID "{earlier}" already exists.', "HitAlreadyExists")
        if (kind := market.hit_types.get(_text(given, "HITTypeId", 64))) is None:
            raise Refused("This HIT type does not exist.", "HITTypeDoesNotExist")
        question = parse_question(xml := _text(given, "Question", 65_535))
        places = _number(given, "MaxAssignments", 1, 1_000_000_000, default=1)
        masters = any(each["QualificationTypeId"] in MASTERS for each in kind.requirements)
        hit = Hit(
            new_id(),
            type_id=kind.id,
            question=xml,
            external_url=question.content if question.external else None,
            annotation=_text(given, "RequesterAnnotation", 255, required=False) or None,
            max_assignments=places,
            cost=kind.reward + fee(kind.reward, (40 if places >= 10 else 20) + 5 * masters),
            created_at=market.now(),
            expires_at=market.now() + _number(given, "LifetimeInSeconds", 30, _YEAR),
        )
        market.add(hit)
        self._remember("create", given, hit.id)
        return {"HIT": shapes.hit(market, hit)}

    def _delete_hit(self, given: Json) -> None:
        hit = self._hit(given)
        if self._market.status(hit) != "Reviewable" or self._market.tally(hit)["Submitted"]:
            message = "Only a Reviewable HIT with every assignment decided can be deleted."
            raise Refused(message, "InvalidHITState")
        self._market.delete(hit)

    def _list_hits(self, given: Json, listing: str) -> Json:
        market = self._market
        return self._page(
            *(given, "HITs", market.listings[listing]),
            shape=lambda hit: shapes.hit(market, hit),
            wanted=lambda hit: not hit.deleted,
        )

    def _extend(self, given: Json) -> None:
        self._refuse_repeat("extend", given)
        hit = self._hit(given)
        more = _number(given, "NumberOfAdditionalAssignments", 1, 1_000_000_000)
        if hit.max_assignments < 10 <= hit.max_assignments + more:
            message = "A HIT created with fewer than 10 assignments cannot have 10 or more."
            raise Refused(message, "InvalidMaximumAssignmentsIncrease")
        self._market.extend(hit, more)
        self._remember("extend", given, str(uuid.uuid4()))

    def _update_expiration(self, given: Json) -> None:
        when = given.get("ExpireAt")
        if not isinstance(when, int | float) or when > self._market.now() + _YEAR:
            raise Refused("ExpireAt must be a time within 365 days.")
        self._market.expire_at(self._hit(given), when)

    def _list_assignments(self, given: Json) -> Json:
        market, statuses = self._market, given.get("AssignmentStatuses") or HANDED_IN
        if not set(statuses) <= set(HANDED_IN):
            raise Refused(f"AssignmentStatuses can hold only {', '.join(HANDED_IN)}.")
        handed_in = (a for a in market.assignments_of[self._hit(given).id] if a.submitted_at)
        return self._page(
            *(given, "Assignments", sorted(handed_in, key=lambda a: a.submitted_at)),
            shape=lambda assignment: shapes.assignment(market, assignment),
            wanted=lambda assignment: assignment.status in statuses,
        )

    def _get_assignment(self, given: Json) -> Json:
        market = self._market
        found = market.assignment(_text(given, "AssignmentId", 64))
        hit = shapes.hit(market, market.hit(found.hit_id))
        return {"Assignment": shapes.assignment(market, found), "HIT": hit}

    def _decide(self, given: Json, status: str) -> None:
        feedback = _text(given, "RequesterFeedback", 1024, required=status == "Rejected")
        found = self._market.assignment(_text(given, "AssignmentId", 64))
        override = status == "Approved" and bool(given.get("OverrideRejection"))
        self._market.decide(found, status, override=override)
        found.feedback = feedback or None

    def _send_bonus(self, given: Json) -> None:
        self._refuse_repeat("bonus", given)
        found = self._market.assignment(_text(given, "AssignmentId", 64))
        if found.worker_id != _text(given, "WorkerId", 64):
            raise Refused("This worker did not do this assignment.", "InvalidParameterValue")
        if not (cents := to_cents(given.get("BonusAmount"))):
            raise Refused("BonusAmount must be more than zero.")
        key, reason, now = str(uuid.uuid4()), _text(given, "Reason", 4096), self._market.now()
        self._market.pay(Bonus(key, found.hit_id, found.id, found.worker_id, cents, reason, now))
        self._remember("bonus", given, key)

    def _list_bonuses(self, given: Json) -> Json:
        if ("HITId" in given) == ("AssignmentId" in given):
            raise Refused("Give either HITId or AssignmentId.")
        only = given.get("AssignmentId")
        hit_id = self._market.assignment(only).hit_id if only else self._hit(given).id
        return self._page(
            *(given, "BonusPayments", self._market.bonuses_of[hit_id]),
            shape=shapes.bonus,
            wanted=lambda bonus: only in (None, bonus.assignment_id),
        )

    def _create_qualification(self, given: Json) -> Json:
        market, name = self._market, _text(given, "Name", 255)
        if any(other.name == name for other in market.qualifications.values()):
            message = "You have already created a QualificationType with this name."
            raise Refused(message, "QualificationTypeAlreadyExists")
        if (status := given.get("QualificationTypeStatus")) not in ("Active", "Inactive"):
            raise Refused("QualificationTypeStatus must be Active or Inactive.")
        made = Qualification(
            new_id(), name, _text(given, "Description", 2000), status, market.now()
        )
        market.qualifications[made.id] = market.store.save(made)
        return {"QualificationType": shapes.qualification(made)}

    def _list_qualifications(self, given: Json) -> Json:
        sought = _text(given, "Query", 1000, required=False).lower()
        return self._page(
            *(given, "QualificationTypes", list(self._market.qualifications.values())),
            shape=shapes.qualification,
            wanted=lambda each: sought in f"{each.name} {each.description}".lower(),
        )

    def _associate(self, given: Json) -> None:
        key = f"{self._qualification(given).id} {_text(given, 'WorkerId', 64)}"
        value = _number(given, "IntegerValue", -(2**31), 2**31 - 1, default=1)
        self._market.grants[key] = self._market.store.save(Grant(key, value))

    def _hit(self, given: Json) -> Hit:
        return self._market.hit(_text(given, "HITId", 64))

    def _qualification(self, given: Json) -> Qualification:
        key = _text(given, "QualificationTypeId", 64)
        if (found := self._market.qualifications.get(key)) is None:
            raise Refused(f"{key} does not exist.", "QualificationTypeDoesNotExist")
        return found

    def _earlier(self, purpose: str, given: Json) -> str | None:
        """What came of this token, if it was used in the last 24 hours."""
        if "UniqueRequestToken" not in given:
            return None
        token = self._market.tokens.get(f"{purpose} {_text(given, 'UniqueRequestToken', 64)}")
        return token.outcome if token and self._market.now() < token.used_at + DAY else None

    def _refuse_repeat(self, purpose: str, given: Json) -> None:
        if earlier := self._earlier(purpose, given):
            message = f"The idempotency token has already been used, by request {earlier}."
            raise Refused(message, "DuplicateRequest")

    def _remember(self, purpose: str, given: Json, outcome: str) -> None:
        if "UniqueRequestToken" in given:
            token = Token(f"{purpose} {given['UniqueRequestToken']}", outcome, self._market.now())
            self._market.tokens[token.id] = self._market.store.save(token)

    def _page[T](
        self,
        given: Json,
        name: str,
        rows: Sequence[T],
        *,
        shape: Callable[[T], Json],
        wanted: Callable[[T], bool],
    ) -> Json:
        most, token = _number(given, "MaxResults", 1, 100, default=10), given.get("NextToken", "p0")
        if not (token.startswith("p") and token[1:].isdecimal()):
            raise Refused("NextToken is not one that was given out.")
        remaining = (at for at in range(int(token[1:]), len(rows)) if wanted(rows[at]))
        shown = [at for _, at in zip(range(most), remaining, strict=False)]
        reply: Json = {"NumResults": len(shown), name: [shape(rows[at]) for at in shown]}
        if shown and (self._market.token_on_last_page or next(remaining, None) is not None):
            reply["NextToken"] = f"p{shown[-1] + 1}"
        return reply


def _text(given: Json, name: str, most: int, *, required: bool = True) -> str:
    value = given.get(name, "")
    if not isinstance(value, str) or not int(required) <= len(value) <= most:
        raise Refused(f"{name} must have {int(required)} to {most} characters.")
    return value


def _number(given: Json, name: str, least: int, most: int, default: int | None = None) -> int:
    value = given.get(name, default)
    if not isinstance(value, int) or not least <= value <= most:
        raise Refused(f"{name} must be from {least} to {most}.")
    return value


def _error(kind: str, message: str, code: str = "", status: int = 400) -> Reply:
    content = {"__type": kind, "Message": message}
    if code:
        content["TurkErrorCode"] = f"AWS.MechanicalTurk.{code}"
    return json_reply(content, status, _MEDIA_TYPE)
