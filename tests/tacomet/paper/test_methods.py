"""The text for answers that were collected elsewhere."""

from dataclasses import replace
from datetime import date

import pytest

from tacomet.judgements import JudgedItem, Judgement, Judgements, Scale
from tacomet.paper.checklist import checklist
from tacomet.paper.methods import departures, methods_paragraph
from tacomet.paper.phrases import period
from tests.tacomet.paper.samples import simulated_study

ALPHA = "Krippendorff's alpha was .41"


def test_with_no_record_only_counts_and_agreement_are_stated():
    items = [JudgedItem(key, {}, 2) for key in "abc"]
    given = [("a", "ann"), ("a", "bob"), ("a", "bob"), ("b", "ann")]
    answers = [Judgement(*pair, "size", 1.0) for pair in given]
    answers.append(Judgement("b", "eve", "size", 9.0, excluded=True))
    study = Judgements("file", [Scale("size", "number")], items, answers, [])
    assert methods_paragraph(study, [ALPHA]) == (
        "Annotators judged 3 items. [MISSING: the instructions and questions] "
        "[MISSING: how annotators were recruited] [MISSING: how consent was obtained] "
        "[MISSING: whether and how annotators were paid] [MISSING: quality checks and exclusions] "
        "The analysis rests on 4 answers from 2 annotators (1 to 3 per answered item, 2.0 on "
        f"average). {ALPHA}. [MISSING: ethics review]"
    )
    [unknown] = departures(study)
    assert unknown.startswith("[MISSING")
    assert all("[MISSING" in answer for _, answer in checklist(study, [ALPHA]))


def test_an_item_with_several_questions_is_answered_once():
    study = simulated_study()
    everyone = [answer._replace(excluded=False) for answer in study.answers]
    paragraph = methods_paragraph(replace(study, answers=everyone), [])
    assert "12 items made from the outputs of 2 systems" in paragraph
    assert "48 answers from 9 annotators (4 per item)" in paragraph


@pytest.mark.parametrize(
    ("first", "words"),
    [
        (date(2027, 5, 3), "on 3 May 2027"),
        (date(2027, 5, 1), "from 1 to 3 May 2027"),
        (date(2027, 4, 3), "from 3 April to 3 May 2027"),
        (date(2026, 5, 3), "from 3 May 2026 to 3 May 2027"),
    ],
)
def test_a_period_repeats_nothing(first, words):
    assert period(first, date(2027, 5, 3)) == words
