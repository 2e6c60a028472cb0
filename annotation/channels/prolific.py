"""Prolific. A posting is one of its studies, which sells places; our pages deal the items."""

import base64
import hashlib
import hmac
import html
import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from decimal import ROUND_UP, Decimal
from functools import cached_property
from typing import Any
from urllib.parse import quote

from django.conf import settings

from annotation.channels import marketplace as m
from annotation.channels.prolific_api import Api, Forbidden, NotFound
from annotation.channels.prolific_filters import filters_for
from tacomet.errors import InputError
from tacomet.money import as_decimal

_IDS = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
_STATUSES: dict[str, m.Status] = {
    "AWAITING REVIEW": "submitted",
    "APPROVED": "approved",
    "PARTIALLY APPROVED": "approved",
    "REJECTED": "rejected",
    "RETURNED": "returned",
    "TIMED-OUT": "returned",
    "SCREENED OUT": "returned",
}
_ACTIONS = {
    ("UNPUBLISHED", "open"): "PUBLISH",
    ("PAUSED", "open"): "START",
    ("ACTIVE", "paused"): "PAUSE",
    ("ACTIVE", "ended"): "STOP",
    ("PAUSED", "ended"): "STOP",
}
_CATEGORIES = {
    "checks": "FAILED_CHECK",
    "speed": "TOO_QUICKLY",
    "one-key": "LOW_EFFORT",
    "skipping": "LOW_EFFORT",
    "incomplete": "NO_DATA",
}
_NAME = "tacomet "  # and then the posting's key
_MANY = 1000  # places to price, so that one place's share shows any fraction of a cent


class Prolific(m.Marketplace):
    rules = m.Rules(
        title="Prolific",
        endpoints={"live": "https://api.prolific.com"},
        items_per_task=60,
        reading_seconds=90,
        time_step=60,
        usual_fee_rate=Decimal("0.428"),  # the corporate rate; the academic one is lower
        lowest_hourly={"USD": 800, "GBP": 600},
        one_posting=True,
        self_contained=False,
        reopens_rejected=True,
        knows_languages=True,
        asks_to_return=True,
        bonus_keys=False,
    )

    @cached_property
    def _api(self) -> Api:
        practice = self.environment == "practice"
        return Api(self.endpoint, "practice" if practice else settings.PROLIFIC_TOKEN)

    @cached_property
    def _filters(self) -> list[dict[str, Any]]:
        return list(self._api.get("filters/", workspace_id=self.setup["workspace"])["results"])

    def account(self) -> m.Account:
        if "workspace" not in self.setup:
            self.setup |= self._workspace()
        funds = self._api.get(f"workspaces/{self.setup['workspace']}/balance/")
        rate = Decimal(self.place_cost(10_000, 1) - 10_000) / 10_000
        rate = rate.quantize(Decimal("0.0001"), ROUND_UP)
        return m.Account(funds["currency_code"], funds["available_balance"], rate)

    def _workspace(self) -> dict[str, str]:
        wanted = "" if self.environment == "practice" else settings.PROLIFIC_WORKSPACE
        every = self._api.get("workspaces/")["results"]
        matching = [space for space in every if wanted in ("", space["id"], space["title"])]
        if len(matching) != 1:
            names = ", ".join(f"{space['title']} ({space['id']})" for space in every)
            raise InputError(f"Set PROLIFIC_WORKSPACE to the one that is to pay: {names}.")
        workspace = matching[0]["id"]
        if not (projects := self._api.get(f"workspaces/{workspace}/projects/")["results"]):
            raise InputError(f"Make a project in the Prolific workspace {matching[0]['title']}.")
        return {"workspace": workspace, "project": projects[0]["id"]}

    def place_cost(self, reward: int, places: int) -> int:
        asked = {"reward": reward, "total_available_places": _MANY}
        return math.ceil(float(self._post("study-cost-calculator/", asked)["total_cost"]) / _MANY)

    def check(self, offer: m.Offer) -> None:
        filters_for(offer, self._filters)

    def prepare(self, hook_url: str | None) -> None:
        if hook_url:
            with suppress(m.ChannelError, LookupError, ValueError):  # polling finds it all too
                self._subscribe(hook_url)

    def _subscribe(self, hook_url: str) -> None:
        workspace = {"workspace_id": self.setup["workspace"]}
        secrets = self._api.get("hooks/secrets/", **workspace)["results"]
        # Making a secret replaces the one that the workspace's other tools may be using.
        secret = next((s for s in secrets if s["workspace_id"] == self.setup["workspace"]), None)
        self.setup["secret"] = (secret or self._post("hooks/secrets/", workspace))["value"]
        self.setup["hook_url"] = hook_url
        self._unsubscribe()  # an earlier attempt's
        wanted = workspace | {"event_type": "submission.status.change", "target_url": hook_url}
        response = self._api.exchange("POST", "hooks/subscriptions/", wanted, once=True)
        made = response.json()
        made = made["results"][0] if "results" in made else made
        confirmation = {"secret": response.headers.get("X-Hook-Secret", "")}
        self._post(f"hooks/subscriptions/{made['id']}/", confirmation)

    def finish(self) -> None:
        with suppress(m.Refused, LookupError):
            self._unsubscribe()

    def _unsubscribe(self) -> None:
        for enabled in ("true", "false") if "hook_url" in self.setup else ():
            query = {"workspace_id": self.setup["workspace"], "is_enabled": enabled}
            for hook in self._api.get("hooks/subscriptions/", **query)["results"]:
                if hook["target_url"] == self.setup["hook_url"]:
                    with suppress(NotFound):
                        self._api.exchange("DELETE", f"hooks/subscriptions/{hook['id']}/")

    def create(self, offer: m.Offer) -> tuple[str, bool]:
        """Only a draft. Its id is stored before it is published, so a twin is never opened."""
        for posting, key in self.postings().items() if offer.tried_at else ():
            if key == offer.key:
                return posting, False
        code = {"code": self._code, "code_type": "COMPLETED"}
        draft = {
            "name": offer.title,
            "internal_name": _NAME + offer.key,
            "description": html.escape(offer.description, quote=False),
            "project": self.setup["project"],
            "external_study_url": f"{offer.url}?{_IDS}",
            "prolific_id_option": "url_parameters",
            "completion_codes": [code | {"actions": [{"action": "MANUALLY_REVIEW"}]}],
            "total_available_places": offer.places,
            "estimated_completion_time": math.ceil(offer.seconds / 60),
            "maximum_allowed_time": math.ceil(offer.allowed_seconds / 60),
            "reward": offer.reward,
            "filters": filters_for(offer, self._filters),
            "study_labels": ["annotation"],
        }
        return self._api.send("POST", "studies/", draft, once=True)["id"], False

    def postings(self) -> dict[str, str]:
        every = self._api.pages(f"projects/{self.setup['project']}/studies/")
        ours = [row for row in every if str(row.get("internal_name")).startswith(_NAME + self.key)]
        ours.sort(key=lambda row: row["status"] == "UNPUBLISHED")
        keys = {row["id"]: row["internal_name"].removeprefix(_NAME) for row in ours}
        # A copy made on Prolific's site has a longer name, and is not ours to open or stop.
        return {posting: key for posting, key in keys.items() if key.isalnum()}

    def listed(self, posting: str) -> m.Listed:
        study = self._study(posting)
        reward, places = round(study["reward"]), int(study["total_available_places"])
        cost = 0
        with suppress(m.Refused):
            cost = math.ceil(sum(self._costs(posting, "rewards", projected=True)) / places)
        cost = cost if cost > reward else self.place_cost(reward, places)
        is_draft = study["status"] == "UNPUBLISHED"
        return m.Listed(reward, cost, places, study["external_study_url"], is_draft=is_draft)

    @staticmethod
    def most_places(places: int) -> int:
        return 2**31

    def set_places(self, posting: str, places: int) -> None:
        if self._study(posting)["total_available_places"] < places:
            self._api.send("PATCH", f"studies/{posting}/", {"total_available_places": places})

    def set_state(self, posting: str, state: str, cost: int) -> None:
        if action := self._action(posting, state):
            if action == "PUBLISH" and (real := self._draft_cost(posting)) != cost:
                raise m.Repriced(real)
            try:
                self._post(f"studies/{posting}/transition/", {"action": action})
            except m.Refused:
                if self._action(posting, state):  # or else an earlier attempt worked
                    raise

    def _draft_cost(self, posting: str) -> int:
        """The calculator knows the account's fee and tax, and the workspace's may differ."""
        study, total = self._study(posting), 0
        with suppress(m.Refused):
            total = sum(self._costs(posting, "rewards", "bonuses", projected=True))
        total, places = max(total, study.get("total_cost") or 0), study["total_available_places"]
        if total < places * study["reward"]:
            raise m.Refused("Prolific does not say what the draft costs, so it was not published.")
        return math.ceil(total / int(places))

    def _study(self, posting: str) -> dict[str, Any]:
        try:
            return dict(self._api.get(f"studies/{posting}/"))
        except NotFound:
            self._api.get(f"workspaces/{self.setup['workspace']}/balance/")  # is it our token?
            raise m.Gone(f"Prolific no longer has the study {posting}.") from None

    def _action(self, posting: str, state: str) -> str | None:
        status = self._study(posting)["status"]
        if status == "PUBLISHING" and state != "open":
            raise m.NotSent("Prolific is still publishing the study.")
        return _ACTIONS.get((status, state))

    def _costs(self, posting: str, *kinds: str, projected: bool) -> tuple[int, int]:
        """What goes to annotators, and what to fees and tax."""
        cost = self._api.get(f"studies/{posting}/cost/", is_projected=str(projected).lower())
        parts = [cost.get(kind) or {} for kind in kinds]

        def total(*names: str) -> int:
            return round(sum((p.get(n) or {}).get("amount", 0) for p in parts for n in names))

        return total("rewards"), total("fees", "tax")

    def look(self, posting: m.Watched) -> m.Standing:
        study = self._study(posting.id)
        counts = self._api.get(f"studies/{posting.id}/submissions/counts/")

        def number(*statuses: str) -> int:
            return int(sum(counts.get(status, 0) for status in statuses))

        working = number("ACTIVE", "RESERVED")
        decided = number("APPROVED", "PARTIALLY APPROVED", "REJECTED")
        found = self._changed(posting, working, number("AWAITING REVIEW"), decided)
        places = int(study["total_available_places"])
        filled = number("AWAITING REVIEW", "APPROVED", "PARTIALLY APPROVED")
        recruiting = study["status"] in ("ACTIVE", "PUBLISHING")
        finished = study["status"] in ("AWAITING REVIEW", "COMPLETED")
        stopped_there = finished and places > filled + working
        if stopped_there:  # unless a place was given back between the two requests
            stopped_there = self._study(posting.id)["status"] == study["status"]
        over = not recruiting and (posting.state == "ended" or stopped_there)
        waiting = working if over or finished else max(places - filled, 0)
        return m.Standing(found, waiting, recruiting, over, places, study["status"] == "PAUSED")

    def _changed(
        self, posting: m.Watched, working: int, awaiting: int, decided: int
    ) -> list[m.Submission]:
        found: dict[str, m.Submission] = {}
        if posting.thorough:
            found = self._listed(posting.id)
        else:
            found |= self._listed(posting.id, status="ACTIVE") if working else {}
            found |= self._listed(posting.id, status="AWAITING_REVIEW") if awaiting else {}
        for missing in set(posting.unsettled) - set(found):
            found[missing] = self.submission(missing, posting.id)
        nameless = any(s.status != "returned" and not s.worker for s in found.values())
        newly = sum(each.status in ("approved", "rejected") for each in found.values())
        if nameless or (not posting.thorough and posting.decided + newly < decided):
            found |= self._listed(posting.id)  # some were decided that we have never seen
        return list(found.values())

    def _listed(self, posting: str, **query: str) -> dict[str, m.Submission]:
        rows = self._api.pages("submissions/", study=posting, ordering="started_at", **query)
        return {row["id"]: _submission(row, row["participant_id"]) for row in rows}

    def submission(self, submission: str, posting: str | None = None) -> m.Submission:
        try:
            row = self._api.get(f"submissions/{quote(submission, safe='')}/")
        except Forbidden:
            self._api.get(f"workspaces/{self.setup['workspace']}/balance/")  # is it our token?
            row = None
        except m.Refused:  # the specification has 400 for every refusal, an unknown id included
            row = None
        if not row or posting not in (None, row["study_id"]):
            return m.Submission(submission, "", "returned")
        return _submission(row, row.get("participant", ""))

    def approve(self, submission: str) -> m.Status:
        return self._transition(submission, {"action": "APPROVE"})

    def reject(self, submission: str, ground: str, message: str) -> m.Status:
        rejection = {"message": message, "rejection_category": _CATEGORIES[ground]}
        return self._transition(submission, {"action": "REJECT"} | rejection)

    def _transition(self, submission: str, body: dict[str, str]) -> m.Status:
        return _submission(self._post(f"submissions/{submission}/transition/", body), "").status

    def bar(self, worker: str) -> None:
        """A published study's filters are frozen, so our own first page turns them away."""

    def bonuses(self, order: m.BonusOrder) -> list[int]:
        row = self._api.get(f"submissions/{order.submission}/")
        if (row.get("participant") or order.worker) != order.worker:
            raise m.Refused("Prolific has this submission under another participant.")
        return _bonuses(row)

    def price_bonus(self, order: m.BonusOrder) -> m.PricedBonus:
        line = f"{order.submission},{as_decimal(order.amount)}"  # in currency, not in cents
        bulk = self._post(
            "submissions/bonus-payments/", {"study_id": order.posting, "csv_bonuses": line}
        )
        if round(bulk.get("amount", order.amount)) != order.amount:
            raise m.Refused(f"Prolific read the bonus as {bulk['amount']} cents.")
        return m.PricedBonus(order, math.ceil(bulk["total_amount"]), bulk["id"])

    def send_bonus(self, bonus: m.PricedBonus) -> bool:
        self._api.exchange("POST", f"bulk-bonus-payments/{bonus.handle}/pay/", once=True)
        return False

    def record(self, posting: str) -> m.Record:
        reward = round(self._study(posting)["reward"])
        found = self._listed(posting)
        bonuses = {each: _bonuses(self._api.get(f"submissions/{each}/")) for each in found}
        _, fees = self._costs(posting, "rewards", "bonuses", projected=False)
        return m.Record(list(found.values()), reward, bonuses, fees)

    def arrival(self, query: Mapping[str, str]) -> m.Arrival | None:
        ids = [query.get(name, "") for name in ("STUDY_ID", "SESSION_ID", "PROLIFIC_PID")]
        return m.Arrival(*ids) if all(ids) else None

    def hand_off(self, submission: str) -> m.HandOff:
        site = self._site({"live": "https://app.prolific.com"})
        return m.HandOff(f"{site}/submissions/complete?cc={self._code}")

    def is_genuine(self, headers: Mapping[str, str], body: bytes) -> bool:
        if "secret" not in self.setup:
            return False
        signed = headers.get("X-Prolific-Request-Timestamp", "").encode() + body
        expected = base64.b64encode(hmac.digest(self.setup["secret"].encode(), signed, "sha256"))
        given = headers.get("X-Prolific-Request-Signature", "").encode()
        return hmac.compare_digest(expected, given)

    @property
    def _code(self) -> str:
        """It proves nothing, as anyone can pass it on. Our stored answers decide."""
        return "C" + hashlib.sha256(self.key.encode()).hexdigest()[:7].upper()

    def _post(self, path: str, body: Any) -> Any:
        return self._api.send("POST", path, body)


def _bonuses(row: Mapping[str, Any]) -> list[int]:
    return [round(amount) for amount in row.get("bonus_payments") or ()]


def _submission(row: Mapping[str, Any], participant: str) -> m.Submission:
    began, ended = (
        datetime.fromisoformat(row[name]) if row.get(name) else None
        for name in ("started_at", "completed_at")
    )
    seconds = (ended - began).total_seconds() if began and ended else None
    status = _STATUSES.get(row["status"], "working")
    return m.Submission(row["id"], participant, status, seconds, ended)
