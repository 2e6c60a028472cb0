"""Generations as a study sees them. No other module here knows the generation app."""

from collections.abc import Sequence

from annotation.models import Study
from generation.models import GenerationSet
from generation.systems import check_comparable, outputs_of, references_as_system
from tacomet.errors import InputError
from tacomet.judgements import Row
from tacomet.languages import readable
from tacomet.quadruples import Quadruple

System = GenerationSet


def systems_to_judge(given: Sequence[System], *, references: bool) -> list[System]:
    check_comparable(given)
    if not references:
        return list(dict.fromkeys(given))
    splits = {system.split.identity: system.split for system in given if system.split}
    if len(splits) != 1:
        cause = "are for different datasets" if splits else "were imported without a dataset"
        raise InputError(f"references: these generations {cause}, so none can be added")
    return list(dict.fromkeys([*given, references_as_system(*splits.values())]))


def rows_of(system: System) -> dict[int, Quadruple]:
    """By generation id."""
    return {pk: output.row for pk, output in outputs_of(system).items()}


def generation_rows(study: Study) -> dict[int, Row]:
    """Each generation in the study, by id, as the statistics need it."""
    names = dict(study.original.systems.values_list("id", "name"))
    sources = study.original.sources.order_by("id").values_list(
        *("generation", "item_number", "generation__system", "generation__head"),
        *("generation__relation", "generation__seconds"),
    )
    return {
        pk: Row(
            *(names[system], number and str(number), readable(head, study.language)),
            given_seconds=seconds,
            facets={"relation": relation},
        )
        for pk, number, system, head, relation, seconds in sources
    }
