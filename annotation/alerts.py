"""What about a study needs its researchers, for the home page and for notices."""

from collections.abc import Collection, Iterator

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.models import Assignment, Bonus, Campaign, Item, Study
from tacomet.money import money
from worker import notices

NEARLY_PERCENT = 90


def under_way(studies: QuerySet[Study]) -> QuerySet[Study]:
    """Those that are open or still owe money, with what they wait for, in one query."""
    items = Item.objects.filter(study=OuterRef("pk"))
    waiting = Q(state=Assignment.State.SUBMITTED, screened=True, decision="")
    flagged = Bonus.objects.filter(campaign=OuterRef("pk"), state=Bonus.State.FLAGGED)
    is_running = Q(state__in=[Study.State.OPEN, Study.State.PAUSED])
    return (
        studies.filter(is_running | Q(campaign__promised__gt=0))
        .select_related("campaign")
        .defer("plan", "lineage")
        .annotate(
            lacks_answers=Exists(items.lacking()),
            has_work_to_review=Exists(Assignment.objects.filter(waiting, study=OuterRef("pk"))),
            has_wish_to_withdraw=Exists(
                Assignment.objects.filter(Assignment.ASKS_TO_WITHDRAW, study=OuterRef("pk"))
            ),
            has_flagged_bonuses=Exists(flagged),
        )
    )


def cap_warning(study: Study) -> str:
    campaign: Campaign | None = getattr(study, "campaign", None)
    if not (campaign and campaign.pays) or study.state == Study.State.CLOSED:
        return ""
    used = campaign.paid + campaign.promised
    if 100 * used < NEARLY_PERCENT * campaign.cap:
        return ""
    cap = money(campaign.cap, campaign.currency)
    return f"{money(used)} of its cap of {cap} is paid or promised"


def needs(study: Study) -> Iterator[tuple[str, str, str]]:
    """Of a study from `under_way`: what is the matter, what to do, and the page to do it on."""
    facts, page = vars(study), study.get_absolute_url()
    if study.on_marketplace:
        if facts["has_work_to_review"]:
            yield "work waits for your review", "Review", f"{page}review/"
        if facts["has_wish_to_withdraw"]:
            yield "someone asks to withdraw", "Review", f"{page}review/"
        if facts["has_flagged_bonuses"]:
            yield "bonuses are flagged", "Settle them", f"{page}money/"
        for problem in filter(None, [*study.campaign.problems[:1], study.campaign.shortfall]):
            yield problem.rstrip("."), "Look", f"{page}money/"
        if facts["lacks_answers"] and (warning := cap_warning(study)):
            yield warning, "See the money", f"{page}money/"
    if study.state == Study.State.OPEN and facts["lacks_answers"] and study.invite_has_expired:
        yield "its invite link has expired", "Renew it", page
    if study.state == Study.State.OPEN and not facts["lacks_answers"]:
        yield "every item that is being asked has its answers", "Open the study", page


def post_alerts(projects: Collection[int]) -> None:
    for study in under_way(Study.objects.filter(project__in=projects, state=Study.State.OPEN)):
        name, page = study.name + " (simulated)" * study.simulated, study.get_absolute_url()
        if not vars(study)["lacks_answers"]:
            is_pilot = study.items.filter(role=Item.Role.LATER).exists()
            text = f"{name}: every item{' of the pilot' * is_pilot} has its answers"
            notices.post(study.project_id, "study.full", f"full {study.pk} {is_pilot}", text, page)
        elif warning := cap_warning(study):
            key = f"cap {study.pk} {study.campaign.cap}"
            notices.post(study.project_id, "study.cap", key, f"{name}: {warning}", f"{page}money/")
