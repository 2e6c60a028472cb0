"""Who an annotator is: a random pseudonym, which one erasable table ties to a platform id."""

from collections.abc import Collection, Iterable

from django.core.signing import BadSignature, Signer
from django.db.models import QuerySet
from django.utils.crypto import get_random_string

from accounts.access import audit, require
from accounts.models import Role
from annotation.models import Annotator, Campaign, Person, Study

_UNMISTAKABLE = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"


def _pseudonym() -> str:
    return "A" + get_random_string(11, _UNMISTAKABLE)


def signer(study: Study) -> Signer:
    """For the identity that travels in the address of an annotator's pages."""
    return Signer(salt=f"annotator of {study.invite_token}", sep=".")


def new_pass(study: Study) -> str:
    """Nothing is stored before consent, so link previews and crawlers make no annotators."""
    return signer(study).sign(_pseudonym())


def pseudonym_in(study: Study, signed: str) -> str | None:
    try:
        return signer(study).unsign(signed)
    except BadSignature:
        return None


def enrol(study: Study, pseudonym: str) -> None:
    """Record consent. Call it under the pool's lock, for a pseudonym that is not yet there."""
    code = "C" + get_random_string(7, _UNMISTAKABLE)  # a letter first, or Excel may see a number
    Annotator.objects.create(study=study, pseudonym=pseudonym, completion_code=code)


def known_pseudonyms(campaign: Campaign, workers: Iterable[str]) -> dict[str, str]:
    """By platform id. A person has the same pseudonym in all of a project's studies."""
    people = Person.objects.filter(
        project=campaign.study.project_id, site=campaign.site, platform_id__in=list(workers)
    )
    return dict(people.values_list("platform_id", "pseudonym"))


def platform_ids(annotators: Iterable[Annotator]) -> dict[str, str]:
    """By pseudonym."""
    people = Person.objects.filter(pseudonym__in={each.pseudonym for each in annotators})
    return dict(people.values_list("pseudonym", "platform_id"))


def annotators_for(campaign: Campaign, workers: Collection[str]) -> dict[str, Annotator]:
    """By platform id, made if need be. Call it under the study's lock."""
    study, site = campaign.study, campaign.site
    pseudonyms = known_pseudonyms(campaign, workers)
    if strangers := sorted(set(workers) - set(pseudonyms)):
        people = (
            Person(project_id=study.project_id, site=site, platform_id=id_, pseudonym=_pseudonym())
            for id_ in strangers
        )
        Person.objects.bulk_create(people, ignore_conflicts=True)  # another study may be quicker
        pseudonyms = known_pseudonyms(campaign, workers)
    found = {a.pseudonym: a for a in study.annotators.filter(pseudonym__in=pseudonyms.values())}
    missing = (Annotator(study=study, pseudonym=p) for p in pseudonyms.values() if p not in found)
    found |= {made.pseudonym: made for made in Annotator.objects.bulk_create(missing)}
    return {worker: found[pseudonym] for worker, pseudonym in pseudonyms.items()}


def names_on_platforms(study: Study, annotators: QuerySet[Annotator]) -> dict[str, str]:
    """By pseudonym, for an export. Who has seen them goes into the audit log."""
    require(Role.OWNER, study.project, "see annotators' platform ids")
    audit("study.platform_ids_exported", study)
    people = Person.objects.filter(pseudonym__in=annotators.values("pseudonym"))
    return dict(people.values_list("pseudonym", "platform_id"))
