"""How a study that is under way is going: its pace, and how far its annotators agree."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.utils import timezone

from annotation.judgements import judgements_of
from annotation.models import Answer, Study
from annotation.selectors import Status
from annotation.stamps import OfStudy

_ANSWERS_TIMED, _FEWEST_TIMED = 300, 5
_RECENT = timedelta(hours=6)


def seconds_left(study: Study, status: Status) -> float | None:
    """At the pace of the latest answers, counted up to now, so that it grows while nobody works."""
    lacking, now = status.answers_wanted - status.answers, timezone.now()
    latest = study.answers.order_by("-id").values_list("answered_at", "state")[:_ANSWERS_TIMED]
    useful = (Answer.State.COUNTED, Answer.State.UNCONFIRMED)
    times = [at for at, state in latest if state in useful and now - at < _RECENT]
    if study.state != Study.State.OPEN or lacking <= 0 or len(times) < _FEWEST_TIMED:
        return None
    return float(lacking * (now - min(times)).total_seconds() / (len(times) - 1))


@dataclass(frozen=True)
class Agreement(OfStudy):
    """For each question, the coefficient that a report quotes first."""

    def work_out(self) -> list[dict[str, Any]]:
        from tacomet.analysis.agreeing import TITLES  # deferred: numpy is slow to import
        from tacomet.analysis.question import Analysis

        judgements, found = judgements_of(self.subject), []
        for scale in judgements.scales if judgements.answers else ():
            if scale.kind != "text":
                key, figure = next(iter(Analysis(judgements, scale).agreement.items()))
                found.append({"question": scale.name, "title": TITLES[key]} | figure.as_json())
        return found
