"""Making evidence fit for release, in ways that change no figure."""

from dataclasses import replace

from tacomet.judgements import Judgements
from tacomet.report.evidence import Evidence

WITHHELD = "[withheld]"


def for_release(evidence: Evidence) -> Evidence:
    """Annotators are numbered as they appear, so no name links them to the lab or another bundle.

    What they typed freely can say who they are, and no figure reads it. Only its place is kept.
    """
    numbers: dict[str, str] = {}

    def number_of(pseudonym: str) -> str:
        return numbers.setdefault(pseudonym, f"a{len(numbers) + 1}")

    def released(study: Judgements) -> Judgements:
        free = {scale.name for scale in study.scales if scale.kind == "text"}
        answers = [
            answer._replace(
                annotator=number_of(answer.annotator),
                value=WITHHELD if answer.question in free else answer.value,
            )
            for answer in study.answers
        ]
        return replace(study, answers=answers)

    return replace(evidence, studies=list(map(released, evidence.studies)))
