"""A researcher who keeps a study open on each channel and a finetune running, through the API."""

import time
from collections import Counter
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

from annotation.models import Answer, Assignment, Campaign, Study
from annotation.selectors import is_full
from generation.models import TrainedModel
from tacomet import client
from tacomet.client.connection import ApiError
from worker.models import Job

type Channel = Literal["prolific", "mturk", "link"]

BONUS_CENTS = 37
FINETUNE: dict[str, Any] = {
    "epochs": 15,
    "batch_size": 8,
    "precision": "fp32",
    "learning_rate": 1e-3,
}
_TASKS: dict[Channel, Literal["interval", "validity"]] = {
    "prolific": "interval",
    "mturk": "validity",
    "link": "validity",
}
_HEADS, _TIMES = 25, ("1 second", "1 hour", "1 day", "3 months")
_ROOM_IN_THE_CAP = Decimal("1.2")  # less than the bonuses want, so that each cap is reached


class Researcher:
    """Every step looks at what is stored first, so one that a fault cut short is taken again."""

    def __init__(self, api: client.Lab, folder: Path) -> None:
        self._api, self._folder = api, folder
        self._rounds = dict.fromkeys(_TASKS, 0)
        self._seen: dict[int, float] = {}  # when each study was first seen open
        self.starts_new_work = True
        self.refused_by_cap: set[tuple[int, str]] = set()
        self.failures: Counter[str] = Counter()

    def look_after_everything(self) -> None:
        for job in Job.objects.filter(state=Job.State.FAILED):
            self._api.job(job.pk).resume()
            self.failures[f"{job.kind}: {job.error}"] += 1
        if self.starts_new_work:
            if not Job.objects.filter(kind="train", state__in=Job.ACTIVE).exists():
                name = f"tuned-{TrainedModel.objects.count()}"
                self._api.train("data", base="base", name=name, **FINETUNE)
            for channel in _TASKS:
                self._keep_one_open(channel)
        for campaign in Campaign.objects.exclude(next_sync_at=None).select_related("study"):
            self._pay(campaign)
        for study in Study.objects.filter(state=Study.State.OPEN):
            is_capped = Campaign.objects.filter(study=study).exclude(shortfall="").exists()
            is_quiet = not study.assignments.filter(state__in=Assignment.LIVE).exists()
            is_old = time.monotonic() - self._seen.setdefault(study.pk, time.monotonic()) > 120
            if not self.starts_new_work or is_old or (is_quiet and (is_capped or is_full(study))):
                self._api.get(client.Study, study.name).close()

    def _keep_one_open(self, channel: Channel) -> None:
        name = f"{channel}-{self._rounds[channel]}"
        launched = Study.objects.filter(name__in=[name, f"{name}-practice"], channel=channel)
        # The next one opens early, so that people have work while the last places fill.
        is_well_on = Answer.objects.filter(study__in=launched).count() > _HEADS * len(_TIMES) * 2
        if is_well_on or launched.filter(state=Study.State.CLOSED).exists():
            self._rounds[channel] += 1
        elif paused := launched.filter(state=Study.State.PAUSED).first():
            self._api.get(client.Study, paused.name).resume()
        elif not launched.exclude(state=Study.State.DRAFT).exists():
            study = self._draft(name, channel)
            terms: dict[str, Any] = {}
            if channel != "link":
                terms = {"items_per_task": 10, "check_every": 10}
                terms |= {"page": "hosted"} if channel == "mturk" else {}
                cost = Decimal(study.quote(channel, environment="practice", **terms)["cost"])
                terms["cap"] = round(cost * _ROOM_IN_THE_CAP, 2)
            study.launch(channel, **terms)

    def _draft(self, name: str, channel: Channel) -> client.Study:
        if Study.objects.filter(name=name).exists():
            return self._api.get(client.Study, name)
        if name not in (each.name for each in self._api.every(client.Generations)):
            rows = (
                f"X does {name} {head},xEffect,{when},X sees {head} after {when}"
                for head in range(_HEADS)
                for when in _TIMES
            )
            (file := self._folder / "rows.csv").write_text(
                "\n".join(["head,relation,time,tail", *rows])
            )
            self._api.import_generations(file, name=name)
        return self._api.make_study([name], _TASKS[channel], name=name, answers=3)

    def _pay(self, campaign: Campaign) -> None:
        """All work is approved, and everyone who is paid gets one bonus while the cap allows."""
        study = self._api.get(client.Study, campaign.study.name)
        if study.facts["to_review"]:
            study.approve("all")
        paid = campaign.study.annotators.filter(assignments__state=Assignment.State.APPROVED)
        for who in paid.exclude(assignments__bonuses__isnull=False).distinct():
            if (campaign.pk, who.pseudonym) not in self.refused_by_cap:
                try:
                    study.bonus(who.pseudonym, Decimal(BONUS_CENTS) / 100, "Thank you")
                except ApiError as refusal:
                    if "cap" not in str(refusal):
                        raise
                    self.refused_by_cap.add((campaign.pk, who.pseudonym))
