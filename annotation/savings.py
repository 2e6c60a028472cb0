"""What reuse and adaptive collection do for a study, for its status and its page."""

from typing import Any

from annotation.adaptive import adaptive_facts
from annotation.models import Study
from annotation.reuse import reuse_facts
from tacomet.errors import counted


def savings_of(study: Study) -> dict[str, Any]:
    """As JSON. Each is null where the study does without it."""
    return {"reuse": reuse_facts(study) or None, "adaptive": adaptive_facts(study) or None}


def savings_in_words(savings: dict[str, Any]) -> list[str]:
    lines = []
    if reuse := savings["reuse"]:
        lines.append(
            f"Reuses {reuse['study']}: {counted(reuse['carried_answers'], 'answer')} to "
            f"{counted(reuse['carried_items'], 'item')} carried over, which saves "
            f"{reuse['share_saved']:.0%} of the work. It asks "
            f"{counted(reuse['new_items'], 'item')} afresh, and "
            f"{reuse['overlap_items']:,} again to measure the crowd's drift."
        )
        if incomplete := reuse["incomplete_carried_items"]:
            lines.append(f"Carried items that have lost an answer since: {incomplete:,}.")
    if adaptive := savings["adaptive"]:
        line = (
            f"Adaptive ({adaptive['form']}): an item gets {adaptive['fewest_answers']} to "
            f"{adaptive['most_answers']} answers, so more are wanted as people disagree."
        )
        if adaptive["fewest_answers"] == adaptive["most_answers"]:
            line = "Adaptive collection saves nothing, since no item can stop with so few answers."
        elif adaptive["settled_items"]:
            line += (
                f" Those settled took {adaptive['answers_per_item']:.2f} on average, which saved "
                f"{counted(adaptive['answers_saved'], 'answer')}."
            )
        lines.append(line)
    return lines
