"""Deleting must know of every id that a job is given, or it would take a thing from under it."""

import dataclasses
import re
from annotationlib import Format, get_annotations

import pytest
from django.urls import get_resolver
from django.utils.module_loading import import_string

from experiments.keeping.holdings import ID_KEYS
from experiments.preparing import Inputs
from experiments.trip import TripInputs
from worker import kinds
from worker.snapshots import Costly

pytestmark = pytest.mark.any_database
# `things` are hidden already, and the job that a helper names has the ids itself.
NOT_IDS = {"layer", "fold", "things", "job_id"}


def possible_ids(holder):
    annotations = get_annotations(holder, format=Format.STRING)
    return {
        name
        for name, kind in annotations.items()
        if re.search(r"_(ids?|pk)$", name) or re.search(r"\bint\b", kind)
    } - {"return"}


def test_every_id_in_a_jobs_arguments_is_known():
    assert get_resolver().url_patterns  # which imports each kind of costly page
    functions = {kind.function for kind in kinds._KINDS.values()}
    own = [import_string(path) for path in functions if not path.startswith("test")]
    given = set().union(*map(possible_ids, [*own, Inputs, TripInputs]))
    for page in Costly.__subclasses__():
        given |= {field.name for field in dataclasses.fields(page) if field.type is int}
    known = {key for keys in ID_KEYS.values() for key in keys} - {"location"}
    assert given - NOT_IDS == known
