"""Who an annotator is: a random pseudonym, which one erasable table ties to a platform id."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from django.core.signing import BadSignature, Signer
from django.db.models import Q, QuerySet
from django.utils.crypto import get_random_string, salted_hmac

from accounts.access import audit, require
from accounts.models import Role
from annotation.models import Annotator, Campaign, Erased, Person, Study

_UNMISTAKABLE = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"


class Pass(NamedTuple):
    pseudonym: str
    invite_key: str  # of the link that it came from


def _pseudonym() -> str:
    return "A" + get_random_string(11, _UNMISTAKABLE)


def signer(study: Study) -> Signer:
    """For the identity that travels in the address of an annotator's pages."""
    return Signer(salt=f"annotator of {study.invite_token}", sep=".")


def new_pass(study: Study) -> str:
    """Nothing is stored before consent, so link previews and crawlers make no annotators."""
    return signer(study).sign("-".join(filter(None, [_pseudonym(), study.invite_key])))


def read_pass(study: Study, signed: str) -> Pass | None:
    try:
        pseudonym, _, invite_key = signer(study).unsign(signed).partition("-")
    except BadSignature:
        return None
    return Pass(pseudonym, invite_key)


def enrol(study: Study, pseudonym: str) -> None:
    """Record consent. Call it under the pool's lock, for a pseudonym that is not yet there."""
    code = "C" + get_random_string(7, _UNMISTAKABLE)  # a letter first, or Excel may see a number
    Annotator.objects.create(study=study, pseudonym=pseudonym, completion_code=code)


def fingerprint(platform_id: str) -> str:
    """With the secret key, it can confirm a guess at an id. It cannot give the id back."""
    return salted_hmac("erased", platform_id.casefold(), algorithm="sha256").hexdigest()


def known_pseudonyms(campaign: Campaign, workers: Iterable[str]) -> dict[str, str]:
    """By platform id. A person has the same pseudonym in all of a project's studies.

    One who was erased keeps it only where they have worked or are kept out. If they consent to
    another study, they are someone new, who can be paid.
    """
    among, workers = {"project": campaign.study.project_id, "site": campaign.site}, set(workers)
    people = Person.objects.filter(**among, platform_id__in=workers)
    known = dict(people.values_list("platform_id", "pseudonym"))
    if others := {fingerprint(worker): worker for worker in workers - known.keys()}:
        near = Q(study=campaign.study) | Q(study__in=campaign.apart_from.values("pk"))
        met = Annotator.objects.filter(near).values("pseudonym")
        erased = Erased.objects.filter(**among, fingerprint__in=others, pseudonym__in=met)
        known |= {others[each.fingerprint]: each.pseudonym for each in erased}
    return known


def pseudonyms_named(project_id: int, platform_id: str) -> list[str]:
    """Of whoever has that id on any site, or had it until it was erased."""
    if not platform_id.isprintable():
        return []
    people = Person.objects.filter(project=project_id, platform_id__iexact=platform_id)
    erased = Erased.objects.filter(project=project_id, fingerprint=fingerprint(platform_id))
    return [each.pseudonym for rows in (people, erased) for each in rows]


def find_annotator(study: Study, name: str) -> Annotator | None:
    """By pseudonym or, for someone who has written in, by platform id."""
    theirs = pseudonyms_named(study.project_id, name)
    named = study.annotators.filter(Q(pseudonym__iexact=name) | Q(pseudonym__in=theirs))
    return named.first() if name.isprintable() else None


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
