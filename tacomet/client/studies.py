"""A handle on a study. A method that can spend money takes an idempotency `key` of your own,
which makes it safe to run the same cell twice. Without one, it is still safe against lost replies.
"""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any, Literal, Self

from tacomet.client.connection import Facts, Source
from tacomet.client.jobs import Job
from tacomet.client.tables import Table
from tacomet.client.things import Thing
from tacomet.client.watching import Position, watch

type Amount = Decimal | str | int
type Environment = Literal["practice", "sandbox", "live"]


class Study(Thing):
    collection = "studies"

    @property
    def invite_url(self) -> str | None:
        """For a study that was launched by link."""
        url: str | None = self.facts["invite_url"]
        return url

    def status(self) -> Facts:
        return self.refresh().facts

    def wait(self, *, timeout: float | None = None, progress: bool = True) -> Self:
        """Until every item that is being asked has its answers, or the study is not open."""
        watch(self.name, self.status, _position, timeout=timeout, progress=progress)
        return self

    def answers(self, *, everything: bool = False, platform_ids: bool = False) -> Table:
        """Those that count or, with `everything`, also the surplus and excluded ones."""
        path = f"{self._path}/answers"
        return Table(self._connection, path, everything=everything, platform_ids=platform_ids)

    def ledger(self) -> Table:
        return Table(self._connection, f"{self._path}/ledger")

    def rehearse(self) -> Job[Study]:
        """A copy, answered by simulated annotators."""
        job = self._connection.call("POST", f"{self._path}/rehearse")
        return Study.made_by(self._connection, job)

    def quote(
        self,
        channel: Literal["prolific", "mturk"] = "prolific",
        *,
        environment: Environment = "live",
        **terms: Any,
    ) -> Facts:
        body = {"channel": channel, "environment": environment, "terms": terms}
        return dict(self._connection.call("POST", f"{self._path}/quote", body))

    def launch(
        self,
        channel: Literal["link", "prolific", "mturk", "file"] = "link",
        *,
        environment: Environment | None = None,
        confirm: bool = False,
        gold: Source | None = None,
        key: str | None = None,
        **terms: Any,
    ) -> Study:
        """On a marketplace it launches a practice copy, and returns that.

        To spend real money, give environment="live", a cap and confirm=True.
        """
        body: Facts = {
            "channel": channel,
            "environment": environment,
            "confirm": confirm,
            "terms": terms,
        }
        body["gold"] = None if gold is None else self._connection.upload(gold)
        launched = self._connection.spend(f"{self._path}/launch", body, key)
        return self.refresh() if launched["id"] == self.id else Study(self._connection, launched)

    def pause(self) -> Self:
        return self._do("PUT", "/state/pause")

    def resume(self) -> Self:
        return self._do("PUT", "/state/resume")

    def close(self) -> Self:
        """For good."""
        return self._do("PUT", "/state/close")

    def review(self) -> Facts:
        return dict(self._connection.call("GET", f"{self._path}/review"))

    def exclude(self, annotator: str, reason: str) -> Self:
        return self._do("POST", "/exclude", {"annotator": annotator, "reason": reason})

    def include(self, annotator: str) -> Self:
        return self._do("POST", "/annotators/include", {"annotator": annotator})

    def approve(
        self, annotators: Sequence[str] | Literal["all"], *, key: str | None = None
    ) -> Self:
        return self._spend("approve", key, annotators=annotators)

    def reject(self, annotator: str, message: str, *, key: str | None = None) -> Self:
        return self._spend("reject", key, annotator=annotator, message=message)

    def bonus(
        self,
        annotator: str,
        amount: Amount,
        reason: str,
        *,
        confirm: bool = False,
        key: str | None = None,
    ) -> Self:
        given = {"annotator": annotator, "amount": amount, "reason": reason}
        return self._spend("bonuses", key, confirm=confirm, **given)

    def amend(
        self, *, cap: Amount | None = None, most_places: int | None = None, key: str | None = None
    ) -> Self:
        return self._spend("amend", key, cap=cap, most_places=most_places)

    def launch_the_rest(
        self, *, cap: Amount | None = None, confirm: bool = False, key: str | None = None
    ) -> Self:
        """After a pilot."""
        return self._spend("continue", key, cap=cap, confirm=confirm)

    def sync(self) -> Job[Facts]:
        return Job(self._connection, self._connection.call("POST", f"{self._path}/sync"), dict)

    def _spend(self, action: str, key: str | None, **body: Any) -> Self:
        self.facts = self._connection.spend(f"{self._path}/{action}", body, key)
        return self


def _position(study: Facts) -> Position:
    given, wanted, is_open = study["answers"], study["answers_wanted"], study["state"] == "open"
    note = f"{given:,} of {wanted:,} answers" + ("" if is_open else f", {study['state']}")
    return Position(given, wanted, note, not is_open or study["is_full"])
