"""A study in sentences, topic by topic. The methods paragraph and the checklist both use them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from statistics import fmean

from tacomet.errors import counted
from tacomet.judgements import Judgement, Judgements
from tacomet.money import hourly_pay, money
from tacomet.paper.phrases import (
    country,
    in_quotes,
    listing,
    missing,
    period,
    prose,
    sentence,
    was,
)
from tacomet.paper.record import Pay, Record, record_in

_STAMPS = {
    "rehearsal": "[SIMULATED: a rehearsal, which no person answered]",
    "practice": "[SIMULATED: a practice marketplace, with no real crowd or money]",
    "sandbox": "[SIMULATED: a marketplace's sandbox, with no real crowd or money]",
}
_AGREED_BY = {
    "button": "Annotators read a consent text, and agreed to it, before they saw any item.",
    "box": "Each task began with a consent text, and a box that annotators had to tick to agree.",
    "exported": "The task page that we made for the site begins with a consent text, and a box "
    "that annotators must tick to agree.",
}
_STOPPING = {
    "exact": "Collection was adaptive: an item got no more answers once the majority of {} could "
    "no longer change.",
    "strong": "Collection was adaptive: an item got up to {} answers, and no more once a model of "
    "each annotator's accuracy found its label sure enough.",
}


class Account:
    """Each method gives whole sentences, or nothing. What nobody recorded is marked missing."""

    def __init__(self, study: Judgements) -> None:
        self.study = study
        self.record: Record | None = record_in(study)

    def stamped(self, *sentences: str) -> str:
        simulation = self.record and self.record.simulation
        return prose(_STAMPS[simulation] if simulation else "", *sentences)

    def declared(self, topic: str, otherwise: str = "") -> str:
        """The researcher's words. `otherwise` names the gap, if it must be marked."""
        if self.record and (said := self.record.declared.get(topic)):
            return sentence(said.text)
        return otherwise and missing(otherwise)

    def material(self) -> str:
        study, record = self.study, self.record
        judged = counted(len(study.items), "item")
        systems = {name for row in study.rows for name in (row.system, row.rival) if name}
        if len(systems) > 1:
            judged += f" made from the outputs of {len(systems):,} systems"
        if record is None:
            return f"Annotators judged {judged}."
        first, last = record.recruitment.first_answer, record.recruitment.last_answer
        if not (first and last):
            return f"The study has {judged}."
        uses = Counter(row.item for row in study.rows if row.item is not None)
        return prose(
            sentence(f"{period(first, last)}, we collected judgements of {judged}"),
            "Outputs that looked the same shared one item." * (max(uses.values(), default=0) > 1),
        )

    def questions(self) -> str:
        if self.record is None:
            return missing("the instructions and questions")
        asked = [in_quotes(question) for question in self.record.wording.questions]
        return sentence(
            f"Annotators were asked, in {self.record.wording.language}, {listing(asked)}"
        )

    def recruitment(self) -> str:
        how = self.record and self.record.recruitment
        if not how or how.channel is None:
            return self.declared("recruitment", "how annotators were recruited")
        if how.channel != "marketplace":
            route = {
                "link": "Annotators took part through an invitation link.",
                "file": f"The tasks were exported as batch files for {how.site}.",
            }
            return prose(
                route[how.channel], self.declared("recruitment", "how annotators were recruited")
            )
        conditions = [
            *([f"lived in {listing(map(country, how.countries), 'or')}"] if how.countries else []),
            *([f"were fluent in {how.fluent_in}"] if how.fluent_in else []),
            *([f"had an approval rate of at least {how.approval_rate}%"] * bool(how.approval_rate)),
        ]
        if how.countries and len(conditions) > 1:  # its own list would run into this one
            conditions.append(conditions.pop(0))
        among = f", among people who {listing(conditions)}" if conditions else ""
        return prose(f"We recruited annotators on {how.site}{among}.", self.declared("recruitment"))

    def consent(self) -> str:
        if self.record and (agreed_by := self.record.wording.agreed_by):
            return prose(_AGREED_BY[agreed_by], self.declared("consent"))
        return self.declared("consent", "how consent was obtained")

    def pay(self) -> str:
        if not self.record or not (pay := self.record.pay):
            return self.declared("pay", "whether and how annotators were paid")
        rates = dict.fromkeys(
            f"{money(rate.reward, pay.currency)} for a task of up to {counted(rate.items, 'item')}"
            for rate in pay.rates
        )
        offer = f"We paid {', and later '.join(rates)}"
        if pay.hourly is None:
            untimed = missing("pay per hour, since no finished task was timed")
            return prose(f"{offer}.", untimed, self.declared("pay"))
        bonuses = ""
        if pay.bonuses or pay.bonuses_owed:
            bonuses = " and counting bonuses" + " that are paid or owed" * bool(pay.bonuses_owed)
        return prose(
            f"{offer}; by the platform's clock{bonuses}, the median pay was "
            f"{money(pay.hourly, pay.currency)} an hour.",
            self.declared("pay"),
        )

    def spending(self) -> str:
        if not self.record or not (pay := self.record.pay):
            return ""
        return prose(_expected_pay(pay), _totals(pay, self.record.counts.rejected_tasks))

    def checks(self) -> str:
        if self.record is None:
            return missing("quality checks and exclusions")
        checks, counts = self.record.checks, self.record.counts
        kinds = {"gold items": checks.gold, "attention checks": checks.attention}
        pool = listing(f"{kind} (a pool of {size:,})" for kind, size in kinds.items() if size)
        said = [f"We mixed {pool} in among the items." if pool else ""]
        if pool and checks.dealt_by_site:
            said = [missing("which checks the site showed, and whom it removed for failing them")]
        if checks.screened:
            said.append(
                f"Annotators first took a test of {counted(checks.qualification, 'question')}, "
                f"which {counts.unqualified or 'none'} of them failed."
            )
        return prose(*said) or "No gold items or attention checks were used."

    def exclusions(self) -> str:
        if self.record is None:
            return ""
        rule, counts = self.record.checks.rule, self.record.counts
        by_rule, by_hand = counts.excluded_by_rule, counts.excluded_by_researcher
        said = []
        if rule:
            removed = counted(by_rule, "annotator") if by_rule else "nobody"
            said.append(
                f"A rule fixed before launch excluded anyone who {rule}; it removed {removed}."
            )
        if by_hand:
            people = counted(by_hand, "further annotator" if by_rule else "annotator")
            said.append(f"We excluded {people} on our own judgement.")
        elif not rule:
            said.append("No annotator was excluded.")
        left_out = {
            f"{counted(counts.withdrew, 'annotator')} who withdrew": counts.withdrew,
            counted(counts.rejected_tasks, "rejected task"): counts.rejected_tasks,
        }
        if whose := listing((words for words, number in left_out.items() if number), "and of"):
            said.append(f"We left out all answers of {whose}.")
        return prose(*said)

    def answers(self) -> str:
        study, given = self.study, self._given
        if not given:
            return "No answer counts yet."
        per_item = Counter(answer.item for answer in given).values()
        fewest, most = min(per_item), max(per_item)
        each = f"{most:,} per item"
        if fewest != most:
            each = f"{fewest:,} to {each}, {fmean(per_item):.1f} on average"
        if len(per_item) < len(self._asked):
            each = each.replace("per item", "per answered item")
        people = counted(len({answer.annotator for answer in given}), "annotator")
        said = [f"The analysis rests on {counted(len(given), 'answer')} from {people} ({each})."]
        said += self._reuse()
        if withdrawn := len(study.items) - len(self._asked):
            said.append(f"We withdrew {counted(withdrawn, 'item')} as broken or offensive.")
        return prose(*said)

    def _reuse(self) -> Iterator[str]:
        carried = Counter(answer.carried_from for answer in self._given if answer.carried_from)
        if not carried:
            return
        total = carried.total()
        source = "an earlier study" if len(carried) == 1 else f"{len(carried)} earlier studies"
        yield (
            f"Of these answers, {total:,} {was(total)} carried over from {source} with the same "
            "question, wording and channel."
        )
        if self.record is None:
            return
        yield from (_earlier_crowd(name, each) for name, each in self.record.earlier.items())
        if again := self.record.items_asked_again:
            yield (
                f"The new crowd also judged {again:,} of the earlier items, drawn at random, to "
                "measure how far the crowds differ."
            )
        if returning := self.record.returning_annotators:
            yield f"Of the new crowd, {returning:,} had also been in an earlier one."

    def stopping(self) -> str:
        if self.record is None or self.record.adaptive is None:
            return ""
        return _STOPPING[self.record.adaptive].format(self.record.counts.answers_each)

    def limit(self) -> str:
        most = self.record and self.record.recruitment.most_items_each
        if not most or most >= len(self._asked):
            return ""
        return f"One annotator could answer at most {counted(most, 'item')}."

    def progress(self) -> str:
        if not self.record or not (short := self.record.counts.items_short):
            return ""
        items = counted(short, "item")
        if self.record.closed_on:
            return f"Collection ended with fewer answers than planned for {items}."
        return f"[PROVISIONAL: collection has not ended, and answers are lacking for {items}]"

    def agreement(self, clauses: Sequence[str]) -> str:
        return sentence("; ".join(clauses)) or missing("agreement between annotators")

    @cached_property
    def _asked(self) -> set[str]:
        return {item.key for item in self.study.items if not item.withdrawn}

    @cached_property
    def _given(self) -> list[Judgement]:
        """One for each time that someone answered an item, however many questions it has."""
        kept = [a for a in self.study.answers if not a.excluded and a.item in self._asked]
        if len(self.study.scales) == 1:
            return kept
        return list({(a.item, a.annotator, a.carried_from): a for a in kept}.values())


def _earlier_crowd(name: str, record: Record) -> str:
    how, pay, counts = record.recruitment, record.pay, record.counts
    excluded = counts.excluded_by_rule + counts.excluded_by_researcher
    facts = [f"excluded {counted(excluded, 'annotator') if excluded else 'nobody'}"]
    if pay and pay.hourly is not None:
        facts.insert(0, f"paid a median of {money(pay.hourly, pay.currency)} an hour")
    if record.adaptive:
        facts.insert(0, "collected answers adaptively")
    if how.first_answer and how.last_answer:
        facts.insert(0, f"ran {period(how.first_answer, how.last_answer)}")
    return f"The earlier study {in_quotes(name)} {listing(facts)}."


def _expected_pay(pay: Pay) -> str:
    rate = pay.rates[-1]
    hourly = money(hourly_pay(rate.reward, rate.expected_seconds), pay.currency)
    return (
        f"The reward was set for an expected {rate.expected_seconds / 60:.1f} minutes a task, "
        f"which is {hourly} an hour."
    )


def _totals(pay: Pay, rejected: int) -> str:
    sums = {"in rewards": pay.rewards, "in bonuses": pay.bonuses}
    paid = listing(
        f"{money(amount, pay.currency)} {what}" for what, amount in sums.items() if amount
    )
    return prose(
        f"We approved {counted(pay.approved_tasks, 'task')} and rejected "
        f"{f'{rejected:,}' if rejected else 'none'}"
        + (f", with {pay.undecided_tasks:,} still to decide." if pay.undecided_tasks else "."),
        f"In all, annotators received {paid}." if paid else "",
        f"Bonuses of {money(pay.bonuses_owed, pay.currency)} are still owed."
        * bool(pay.bonuses_owed),
    )
