"""What the `study` commands print of a study."""

from collections.abc import Sequence
from typing import Any

from annotation.campaigns.requests import request_sync
from annotation.campaigns.selectors import needs_attention
from annotation.models import Study
from annotation.savings import savings_in_words, savings_of
from annotation.selectors import describe
from config.cli.following import run_job
from config.cli.output import Said
from tacomet.errors import TacometError, counted


def status_text(facts: dict[str, Any]) -> str:
    is_rehearsal = facts["simulated"] and not facts["channel"]
    marks = [
        facts["task"],
        *["simulated"] * facts["simulated"],
        *[facts["state"]] * (not is_rehearsal),
    ]
    lines = [
        f"{facts['name']} ({', '.join(marks)}): {facts['answers']:,} of "
        f"{counted(facts['answers_wanted'], 'answer')} "
        f"from {counted(facts['annotators'], 'annotator')}; "
        f"{facts['complete_items']:,} of {counted(facts['items'], 'item')} complete."
    ]
    if facts["url"] and facts["state"] != "closed":
        lines.append(f"Invite link: {facts['url']}")
    if "cap" in facts:
        hourly = f" Median pay is {facts['hourly']} an hour." if facts["hourly"] else ""
        lines += [
            f"On {facts['channel']}, {facts['environment']}: "
            f"{counted(facts['open_places'], 'place')} open, "
            f"{counted(facts['tasks']['approved'], 'task')} approved, "
            f"{facts['unconfirmed_tasks']:,} saved but unconfirmed.",
            f"Paid {facts['paid']} and promised {facts['promised']}, "
            f"under a cap of {facts['cap']} {facts['currency']}.{hourly}",
            *needs_attention(facts),
        ]
    if facts.get("pilot"):
        lines.append("This is a pilot. `tacomet study continue` launches the rest.")
    return "\n".join(lines)


def status(study: Study, warnings: Sequence[str] = ()) -> Said:
    study.refresh_from_db()
    facts = describe(study) | savings_of(study)
    lines = [status_text(facts), *savings_in_words(facts)]
    if study.simulated and study.channel and study.original.on_marketplace:
        live = describe(study.original)
        places = counted(live["open_places"], "place")
        lines.append(
            f"Its original, {live['name']}, is live and {live['state']}, with {places} open."
        )
    return Said(facts, "\n".join(lines), warnings)


def synced(study: Study, *, queue: bool, thorough: bool = False) -> Said:
    """The status, once the marketplace has heard of what has just been decided."""
    if not study.on_marketplace:
        return status(study)

    def say(result: dict[str, Any]) -> Said:
        if result["problems"]:
            raise TacometError(
                "\n".join(result["problems"]) + f"\nWhat you asked of {study.name} is stored. A "
                "running server keeps trying, and `tacomet study sync` tries now."
            )
        return status(study)

    said = run_job(request_sync(study, "thorough" if thorough else "now"), say, queue=queue)
    return Said(status(study).facts | said.facts, said.text) if queue else said
