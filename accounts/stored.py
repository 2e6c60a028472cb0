"""Naming, finding and publishing stored things."""

from importlib.metadata import version
from itertools import count
from typing import Any

from django.db import transaction

from accounts.access import audit
from accounts.models import NAME_LENGTH, Project, Stored
from tacomet.errors import InputError, quoted

_NAMES_LISTED = 10


def default_project() -> Project:
    """The first one, whatever it is called by now."""
    return (
        Project.objects.order_by("id").first() or Project.objects.get_or_create(name="default")[0]
    )


def project_named(name: str) -> Project:
    if name.isprintable() and (found := Project.objects.filter(name=name).first()):
        return found
    names = ", ".join(Project.objects.values_list("name", flat=True)[:_NAMES_LISTED])
    raise InputError(f"There is no project named {quoted(name)}. There are: {names or 'none'}.")


def lock_names(project: Project) -> None:
    """Until the transaction ends, nobody else publishes in this project."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)


def lineage(**facts: Any) -> dict[str, Any]:
    return facts | {"tacomet_lab": version("tacomet-lab")}


def summary(thing: Stored) -> dict[str, Any]:
    """How a job's result points at what it made."""
    return {"id": thing.pk, "name": thing.name, "page": thing.get_absolute_url()}


def find[S: Stored](kind: type[S], project: Project, name: str) -> S:
    things = kind.objects.filter(project=project)
    if name.isprintable() and (found := things.filter(name=name).first()):
        return found
    names = ", ".join(things.values_list("name", flat=True)[:_NAMES_LISTED])
    known = f"The latest are: {names}." if names else "None is stored yet."
    raise InputError(f"There is no {kind._meta.verbose_name} named {quoted(name)}. {known}")


def made_before[S: Stored](kind: type[S], project: Project, fingerprint: str) -> S | None:
    return kind.objects.filter(project=project, fingerprint=fingerprint).first()


def check_name(name: str) -> None:
    if not 0 < len(name) <= NAME_LENGTH or name != name.strip() or not name.isprintable():
        raise InputError(
            f"{quoted(name)} cannot be a name. Use 1 to {NAME_LENGTH} printable characters, "
            "with no space at either end."
        )


def check_new_name(kind: type[Stored], project: Project, name: str) -> None:
    check_name(name)
    if kind.objects.filter(project=project, name=name).exists():
        raise InputError(
            f"There is already a {kind._meta.verbose_name} named {quoted(name)}. "
            "Choose another name."
        )


def free_name(kind: type[Stored], project: Project, wanted: str) -> str:
    """`wanted`, or else the first of `wanted-2`, `wanted-3`… that is free."""
    things = kind.objects.filter(project=project)
    endings = ("" if number == 1 else f"-{number}" for number in count(1))
    names = (wanted[: NAME_LENGTH - len(ending)] + ending for ending in endings)
    return next(name for name in names if not things.filter(name=name).exists())


@transaction.atomic
def publish[S: Stored](thing: S) -> S:
    """Show a finished thing. If its name was taken meanwhile it gets a number: no work is lost."""
    lock_names(thing.project)
    thing.name = free_name(type(thing), thing.project, thing.name)
    thing.published = True
    thing.save()
    audit(f"{thing.page}.made", thing)
    return thing


@transaction.atomic
def rename(thing: Stored, name: str) -> None:
    """Things refer to one another by id, so nothing else changes."""
    lock_names(thing.project)
    if name != thing.name:
        check_new_name(type(thing), thing.project, name)
        was, thing.name = thing.name, name
        thing.save(update_fields=["name"])
        audit(f"{thing.page}.renamed", thing, f"It was {was}.")


@transaction.atomic
def set_archived(thing: Stored, archived: bool) -> None:
    if archived and (reason := thing.reason_to_stay_listed()):
        raise InputError(reason)
    if archived != thing.archived:
        thing.archived = archived
        thing.save(update_fields=["archived"])
        audit(f"{thing.page}.{'archived' if archived else 'restored'}", thing)
