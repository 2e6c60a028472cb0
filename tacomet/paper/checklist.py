"""Section D, on human annotators, of the ACL Responsible NLP checklist, as plain text.

The questions paraphrase aclrollingreview.org/responsibleNLPresearch, as revised in October 2024.
"""

from collections.abc import Sequence

from tacomet.judgements import Judgements
from tacomet.paper.account import Account
from tacomet.paper.phrases import country, in_quotes, listing, missing, prose


def checklist(study: Judgements, agreement: Sequence[str]) -> list[tuple[str, str]]:
    """Each question with its answer."""
    account = Account(study)
    answers = {
        "D. Did people annotate data, or otherwise take part?": [
            "No." if account.record and account.record.simulation else "Yes.",
            account.answers(),
            account.limit(),
            account.stopping(),
            account.progress(),
            account.checks(),
            account.exclusions(),
            account.agreement(agreement),
        ],
        "D1. What were they told, in full, and of what risks were they warned?": [
            _instructions(account),
            account.questions(),
            _warnings(account),
        ],
        "D2. How were they recruited and paid, and is that pay adequate where they live?": [
            account.recruitment(),
            account.pay(),
            account.spending(),
            account.declared("pay_adequacy", "why the pay is adequate"),
        ],
        "D3. Did they consent, knowing how their answers would be used?": [
            account.consent(),
            _consent_text(account),
        ],
        "D4. Did an ethics board approve the protocol, or find it exempt?": [
            account.declared("ethics", "ethics review")
        ],
        "D5. Who are the annotators, demographically and geographically?": [
            _population(account),
            account.declared("demographics", "demographics of the annotators"),
        ],
    }
    return [(question, account.stamped(*said)) for question, said in answers.items()]


def _instructions(account: Account) -> str:
    if account.record is None or not account.record.wording.instructions:
        return ""
    wording = account.record.wording
    text = in_quotes(" ".join(wording.instructions))
    if wording.agreed_by is None and not account.record.simulation:
        unknown = missing("the instructions as the site showed them")
        return f"The plan's instructions read: {text} {unknown}"
    return f"The instructions read: {text}"


def _warnings(account: Account) -> str:
    if account.record and account.record.wording.agreed_by:
        return "Any warning of risks is in the consent text, which D3 gives in full."
    return missing("any warning of risks")


def _consent_text(account: Account) -> str:
    if account.record is None or not account.record.wording.agreed_by:
        return ""
    return f"The text read: {in_quotes(account.record.wording.consent)}"


def _population(account: Account) -> str:
    if account.record is None or not (how := account.record.recruitment).site:
        return ""
    places = listing(map(country, how.countries), "or")
    return prose(
        f"By {how.site}'s records, they lived in {places}." if places else "",
        f"They had told {how.site} that they were fluent in {how.fluent_in}." * bool(how.fluent_in),
    )
