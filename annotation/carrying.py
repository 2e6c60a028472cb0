"""Making and launching a study that reuses an earlier one: what carries over, and when it may."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db.models import F

from accounts import stored
from accounts.models import Project
from annotation.models import Campaign, Item, Study
from annotation.reuse import originals, sources_of
from tacomet.errors import InputError, counted
from tacomet.options import StudyOptions
from tacomet.overlap import draw_overlap
from tacomet.terms import Terms
from worker.bulk import in_parts

Role = Item.Role
_MAY_DIFFER = {"consent"}  # it names whom to contact, and has no bearing on an answer


def earlier_study(project: Project, options: StudyOptions, task: str) -> Study | None:
    """The study that `reuse` names, if a study with these options can stand on it."""
    if not options.reuse:
        return None
    try:
        earlier = stored.find(Study, project, options.reuse)
    except InputError as error:
        raise InputError(f"reuse: {error}") from None
    if earlier.simulated:
        raise InputError(f"reuse: the answers of {earlier} are simulated, so none can carry over")
    if earlier.task != task:
        raise InputError(f"reuse: {earlier} has the {earlier.task} task, and this one {task}")
    if not earlier.items.to_buy().filter(counted=F("quota")).exists():
        raise InputError(f"reuse: no item of {earlier} has all its answers, so none can carry over")
    for name, why in (("answers", "labels rest on"), ("sample", "items come from")):
        theirs = earlier.plan["options"][name]
        if name in options.model_fields_set and getattr(options, name) not in (theirs, None):
            raise InputError(
                f"{name}: old and new {why} the same {name}, and that of {earlier} is "
                f"{theirs or 'everything'}. Leave it out."
            )
    return earlier


def join(draft: Study) -> None:
    """Tie an unsaved study to the one that it reuses, if they ask the same in the same words."""
    options = draft.plan["options"]
    if not options["reuse"]:
        return
    earlier = earlier_study(draft.project, StudyOptions(reuse=options["reuse"]), draft.task)
    assert earlier is not None
    ours, theirs = ({"language": s.language} | s.plan["words"] for s in (draft, earlier))
    if differences := [
        _first_difference(name, theirs.get(name), ours.get(name))
        for name in ours | theirs
        if name not in _MAY_DIFFER and ours.get(name) != theirs.get(name)
    ]:
        raise InputError(
            f"reuse: answers carry over only where the wording is the same, and that of {earlier} "
            f"differs in {'; '.join(differences)}"
        )
    draft.reuses = earlier
    draft.lineage["reuses"] = earlier.name
    options |= {name: earlier.plan["options"][name] for name in ("answers", "sample")}


def _first_difference(path: str, theirs: Any, ours: Any) -> str:
    steps: list[tuple[str, Any, Any]] = []
    if isinstance(theirs, dict) and isinstance(ours, dict):
        steps = [(f".{key}", theirs.get(key), ours.get(key)) for key in theirs | ours]
    elif isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours):
        steps = [(f"[{n}]", *pair) for n, pair in enumerate(zip(theirs, ours, strict=True), 1)]
    for step, there, here in steps:
        if there != here:
            return _first_difference(path + step, there, here)
    return f"{path} ({theirs!r:.200} there, {ours!r:.200} here)"


def check_groups(
    earlier: Study,
    groups: set[str],
    by_system: Mapping[str, set[str]],
    warnings: list[str],
    noun: str,
) -> None:
    """A system that joins is judged on the earlier study's groups, so it must have some."""
    for system, own in by_system.items():
        if not own & groups:
            raise InputError(f"reuse: {system} has no {noun} in common with {earlier}")
        if lacking := len(groups - own):
            warnings.append(f"{system} lacks {counted(lacking, noun)} of {earlier}")


def carry(study: Study, systems: Iterable[set[str]], warnings: list[str]) -> None:
    """Mark the items of a study that is being made. Each system is its items' content hashes."""
    earlier, options = study.reuses, study.plan["options"]
    assert earlier is not None
    numbers = dict(study.items.values_list("content_hash", "number"))
    crowds = {source: keys & numbers.keys() for source, keys in _complete(earlier).items()}
    overlap = draw_overlap(list(crowds.values()), systems, options["overlap"], options["seed"])
    for source, keys in crowds.items():
        again, kept = ([numbers[key] for key in some] for some in (keys & overlap, keys - overlap))
        _update(study, again, carried_from=source, in_overlap=True)
        _update(study, kept, carried_from=source, role=Role.CARRIED)
    withdrawn = earlier.items.filter(role=Role.WITHDRAWN).values("content_hash")
    study.items.filter(content_hash__in=withdrawn).update(role=Role.WITHDRAWN)
    old = earlier.items.filter(quota__gt=0).values("content_hash")
    if afresh := study.items.to_buy().filter(content_hash__in=old, carried_from=None).count():
        warnings.append(f"bought afresh: {counted(afresh, 'item')} that {earlier} left incomplete")
    if not study.items.filter(role=Role.CARRIED).exists():
        warnings.append(
            f"reuse saves nothing here: the overlap takes all {counted(len(overlap), 'old item')}"
        )


def _complete(study: Study) -> dict[int, set[str]]:
    """By the id of the first study that gave an item all its answers, the items' hashes."""
    crowds: dict[int, set[str]] = defaultdict(set)
    whole = {number for number, item in originals(study) if item.counted == item.quota}
    items = study.items.filter(quota__gt=0).exclude(role=Role.WITHDRAWN)
    for number, key, source, quota, answers in items.values_list(
        "number", "content_hash", "carried_from", "quota", "counted"
    ):
        if number in whole:
            crowds[source].add(key)
        elif answers == quota:
            crowds[study.pk].add(key)
    return crowds


def _update(study: Study, numbers: Sequence[int], **fields: Any) -> None:
    for some in in_parts(numbers):
        study.items.filter(number__in=some).update(**fields)


def _lost(study: Study) -> list[int]:
    """Items that have lost an answer in their own study since this one was made."""
    return [number for number, item in originals(study) if item.counted < item.quota]


def items_to_buy(study: Study) -> int:
    """As a launch would find them."""
    if study.reuses_id is None:
        return study.item_count
    carried = study.items.filter(role=Role.CARRIED).values_list("number", flat=True)
    lost = set(_lost(study)).intersection(carried) if not study.annotators.exists() else ()
    return max(study.items.to_buy().count() + len(lost), 1)


def drop_what_is_lost(study: Study) -> None:
    """At launch: such items are bought afresh, as they would have been at the start."""
    if lost := _lost(study):
        _update(study, lost, carried_from=None, in_overlap=False, role=Role.ASKED)
        text = f"Bought afresh: {counted(len(lost), 'item')} whose earlier answers are incomplete."
        study.events.create(kind="reuse", text=text)


def objection_to(study: Study, channel: str, terms: Terms) -> str | None:
    if not (earlier := study.reuses):
        return None
    campaign = Campaign.objects.filter(study=earlier).first()
    theirs = _channel_name(earlier.channel, campaign.terms if campaign else Terms())
    if (ours := _channel_name(channel, terms)) == theirs:
        return None
    return (
        f"{study} reuses {earlier}, whose channel was {theirs}, not {ours}. Answers carry over "
        "only on the same channel: launch it there, or make a study without reuse."
    )


def _channel_name(channel: str, terms: Terms) -> str:
    return f"file with the {terms.layout} layout" if channel == "file" else channel


def check_channel(study: Study, channel: str, terms: Terms) -> None:
    if objection := objection_to(study, channel, terms):
        raise InputError(objection)


def mirror(study: Study, copy: Study, *, as_live: bool) -> None:
    """Make a simulated copy carry from simulated copies of the earlier studies, never from people.

    Where there is no finished one, those items are asked too. If the copy is to cost what the
    live study would, they go without answers instead.
    """
    lost = set(_lost(study))
    for source in sources_of(study):
        stand_in = next(filter(_is_finished, source.rehearsals.order_by("-id")), None)
        if stand_in is None and not as_live:
            continue
        copy.reuses = copy.reuses or stand_in
        for role, again in ((Role.CARRIED, False), (Role.ASKED, True)):
            items = study.items.filter(carried_from=source, in_overlap=again)
            numbers = [n for n in items.values_list("number", flat=True) if n not in lost]
            _update(copy, numbers, carried_from=stand_in, in_overlap=again, role=role)
    withdrawn = study.items.filter(role=Role.WITHDRAWN, quota__gt=0).values("number")
    copy.items.filter(number__in=withdrawn).update(role=Role.WITHDRAWN)
    copy.save()


def _is_finished(copy: Study) -> bool:
    return copy.published and not copy.items.to_buy().filter(counted__lt=F("quota")).exists()
