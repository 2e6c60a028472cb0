"""The record of a study, and what a paper is then told."""

import json
import re

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from annotation import exclusions, lifecycle
from annotation.campaigns import amending, decisions, launching, wages
from annotation.channels import connect
from annotation.declarations import declare
from annotation.judgements import judgements_of
from annotation.models import Person
from annotation.record import record_of
from tacomet.errors import InputError
from tacomet.paper.checklist import checklist
from tacomet.paper.methods import departures, methods_paragraph
from tacomet.paper.record import Declarations
from tacomet.terms import Terms
from tests.support.samples import made_up_rows, open_study, system
from tests.support.venue import WHY, careless, mturk, prolific
from tests.support.visitor import Visitor

pytestmark = pytest.mark.django_db


def told(study):
    study.refresh_from_db()
    judgements = judgements_of(study)
    answers = {question[:2]: answer for question, answer in checklist(judgements, [])}
    undated = [line.partition(": ")[2] for line in departures(judgements)]
    return methods_paragraph(judgements, []), answers, undated


def test_a_paid_study_records_its_pay_and_every_departure_and_names_nobody(venue):
    draft = venue.draft(contact="dr.who@example.org")
    study = venue.launch(draft, check_every=1, reward="1.00", countries="GB,JP", approval_rate=90)
    venue.begin().do(careless, seconds=5)
    known, leaver = venue.begin().do(seconds=120), venue.begin().do(seconds=240)
    venue.sync()
    exclusions.exclude(study, known.row.annotator, "Alice from next door")
    exclusions.withdraw_annotator(study, leaver.row.annotator)
    amending.change_cap(study, 900)
    venue.sync()
    venue.fill(seconds=240)
    venue.sync()
    exclusions.withdraw_item(study, 1)
    lifecycle.close(study)

    paragraph, answers, departed = told(study)
    currency = venue.campaign.currency
    assert f"We paid 1.00 {currency} for a task of up to 3 items" in paragraph
    assert f"the median pay was 15.00 {currency} an hour" in paragraph
    assert "it removed 1 annotator. We excluded 1 further annotator on our own" in paragraph
    assert "all answers of 1 annotator who withdrew" in paragraph
    assert "at least 90% and lived in the United Kingdom or Japan" in paragraph
    assert ("fluent" in paragraph) == (venue.mode == "prolific")  # MTurk cannot enforce it
    assert ("had to tick" in answers["D3"]) == (venue.mode == "self-contained")
    assert study.plan["words"]["instructions"][1] in answers["D1"]
    assert departed == [
        "We excluded 1 annotator on our own judgement, not by a rule of the plan.",
        f"The cap went from 1,000.00 {currency} to 900.00 {currency}.",
        "We withdrew 1 item as broken or offensive.",
    ]
    secrets = [
        *("Alice", "dr.who", study.invite_token, venue.campaign.key, known.id),
        *Person.objects.values_list("platform_id", flat=True),
        *study.annotators.values_list("pseudonym", flat=True),
    ]
    recorded = json.dumps(record_of(study))
    assert [secret for secret in secrets if secret in recorded] == []


@prolific
def test_overruling_rejecting_and_closing_early_are_departures(venue):
    study = venue.launch(venue.draft(answers=3), check_every=1)
    spared, rejected, good = (venue.begin().do(careless) for _ in range(3))
    venue.sync()
    assert told(study)[2] == []
    exclusions.include(study, spared.row.annotator)
    exclusions.exclude(study, rejected.row.annotator, "the rule has done this already")
    decisions.reject(study, rejected.rows, WHY)
    exclusions.withdraw_item(study, 2)
    exclusions.keep_item(study, 2)
    venue.sync()
    lifecycle.close(study)
    exclusions.exclude(study, spared.row.annotator, "on second thoughts")
    exclusions.include(study, good.row.annotator)
    paragraph, answers, departed = told(study)
    assert departed == [
        "We restored 1 annotator whom the plan's rule had excluded.",
        "We rejected 1 task.",
        "We withdrew 1 item as broken or offensive.",
        "We restored 1 item that we had withdrawn.",
        "We closed the study, which leaves 6 items short of answers.",
        "We excluded 1 annotator on our own judgement, not by a rule of the plan, after closing.",
        "We restored 1 annotator whom the plan's rule had excluded, after closing.",
    ]
    assert "we list 7 departures" in paragraph
    assert "rejected 1, with 2 still to decide" in answers["D2"]


@prolific
def test_bonuses_count_in_the_pay_and_more_people_take_no_more_queries(venue):
    study = venue.launch(reward="1.00")
    venue.begin().do(seconds=600)
    venue.sync()
    with CaptureQueriesContext(connection) as few:
        assert record_of(study)["pay"]["hourly"] == 600
    venue.fill(seconds=600)
    venue.sync()
    wages.top_up(study, 1200)
    assert "bonuses that are paid or owed, the median pay was 12.00" in told(study)[0]
    venue.sync()
    venue.sync()  # a bonus is paid once the marketplace is seen to have it
    with CaptureQueriesContext(connection) as many:
        pay = record_of(study)["pay"]
    assert (pay["rewards"], pay["bonuses"], pay["bonuses_owed"]) == (400, 400, 0)
    assert len(many) == len(few)


def test_what_a_link_cannot_know_is_missing_until_it_is_declared(project):
    study = open_study([system(project, "g", made_up_rows(1))], answers=1)
    Visitor(Client(), study.invite_path).finish()
    paragraph, answers, _ = told(study)
    assert "rests on 3 answers from 1 annotator (1 per item)" in paragraph
    assert paragraph.count("[MISSING") == 4  # with agreement, which was not given
    assert "rule" not in paragraph  # with no checks it is never applied
    assert answers["D4"] == "[MISSING: ethics review]"

    stated = {name: f"about {name}" for name in Declarations.model_fields}
    declare(study, Declarations(**stated))
    declare(study, Declarations(ethics="Our board found\nthe study exempt."))
    paragraph, answers, departed = told(study)
    assert "About recruitment." in paragraph
    assert "[MISSING" not in "".join(answers[f"D{n}"] for n in range(1, 6))
    assert (answers["D4"], departed) == ("Our board found the study exempt.", [])

    someone = study.annotators.get().pseudonym
    for bad in f"All but {someone.lower()} are students.", "red \x1b[31m":
        with pytest.raises(InputError, match=r"^demographics: "):
            declare(study, Declarations(ethics="", demographics=bad))
    assert told(study)[1]["D4"] == answers["D4"]
    declare(study, Declarations(ethics=""))
    assert told(study)[1]["D4"] == "[MISSING: ethics review]"


@prolific
def test_nothing_is_claimed_of_what_another_site_showed_or_enforced(venue):
    proposal = launching.propose(venue.draft(), "file", Terms(layout="yahoo"), environment="live")
    paragraph, answers, _ = told(launching.launch(proposal))
    assert "batch files for Yahoo! Crowdsourcing. [MISSING: how annotators were" in paragraph
    assert "lived in" not in paragraph + answers["D5"]
    assert answers["D3"] == "[MISSING: how consent was obtained]"
    assert "[MISSING: the instructions as the site showed them]" in answers["D1"]


@mturk
def test_a_rejection_on_the_site_itself_is_listed_though_undated(venue):
    study = venue.launch(manual_approval=True)
    task = venue.begin().do()
    venue.sync()
    connect(venue.campaign).reject(task.id, "attention", WHY)
    venue.sync(thorough=True)
    assert "We left out all answers of 1 rejected task." in told(study)[0]
    assert departures(judgements_of(study)) == ["Undated: On the site itself, we rejected 1 task."]


def test_carried_answers_bring_their_own_studys_departures(project):
    old, new = (system(project, name, made_up_rows(2, name)) for name in ("old", "new"))
    first = open_study([old], "validity", "first", answers=1)
    for _ in range(2):
        Visitor(Client(), first.invite_path).finish()
        exclusions.exclude(first, first.annotators.first(), "a test")
    second = open_study([new], "validity", "second", reuse="first")
    Visitor(Client(), second.invite_path).finish()
    paragraph, _, departed = told(second)
    assert "Of these answers, 6 were carried over from an earlier study" in paragraph
    assert re.search("The earlier study “first” ran on .* and excluded 1 annotator", paragraph)
    assert "also judged 6 of the earlier items" in paragraph
    assert ", in “first”: We excluded 1 annotator" in departures(judgements_of(second))[0]
    assert len(departed) == 1


def test_an_item_that_adaptive_collection_settled_is_not_short_of_answers(project):
    study = open_study([system(project, "g", made_up_rows(1))], "validity", adaptive="exact")
    for _ in range(3):
        assert "[PROVISIONAL" in told(study)[0]
        Visitor(Client(), study.invite_path).finish()
    lifecycle.close(study)
    paragraph, _, departed = told(study)
    assert "once the majority of 5 could no longer change" in paragraph
    assert ("(3 per item)" in paragraph, "fewer" in paragraph, departed) == (True, False, [])
