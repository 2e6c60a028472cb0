"""Fetching a dataset, and searching one."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.db.models import Q, QuerySet, TextField, Value
from django.db.models.functions import Replace
from django.db.models.lookups import IContains

from accounts.forms import StepForm
from accounts.models import NAME_LENGTH
from generation.fetching import fetched_before, request_fetch
from generation.models import Dataset, Generation, GenerationSet, Row
from tacomet.profiles import BANDS, Profile
from tacomet.quadruples import DIRECTION_OF
from tacomet.releases import RELEASES, TERMS
from worker.models import Job
from worker.services import send


class FetchForm(StepForm):
    title = "Fetch TimeATOMIC"
    introduction = f"Both splits are downloaded from GitHub and checked by checksum. {TERMS}"

    release = forms.ChoiceField(choices=[(name, r.title) for name, r in RELEASES.items()])
    name = forms.CharField(
        max_length=NAME_LENGTH,
        required=False,
        help_text="By default the release's own, such as timeatomic-en.",
    )

    def start(self) -> Dataset | Job:
        release, name = self.cleaned_data["release"], self.cleaned_data["name"]
        if dataset := fetched_before(self.project, release, name=name or release):
            self.warnings = (f"{dataset} is here already, so nothing was downloaded",)
            return dataset
        return send(request_fetch(self.project, release, name=name))


class RowSearch(forms.Form):
    """A field that is not valid is left out of the search."""

    q = forms.CharField(
        label="Head or tail holds",
        required=False,
        max_length=500,
        widget=forms.TextInput({"inputmode": "search"}),
    )
    interval = forms.ChoiceField(
        required=False, choices=[("", "Any"), *((band.name, band.name) for band in BANDS)]
    )

    def __init__(self, query: Any, profile: Profile | None = None) -> None:
        super().__init__(query, label_suffix="")
        choices = [(name, name) for name in DIRECTION_OF]
        if profile:
            choices = [(name, f"{name} ({n:,})") for name, n in profile["relations"]]
        self.fields["relation"] = forms.ChoiceField(required=False, choices=[("", "Any"), *choices])
        self.full_clean()

    def is_used(self) -> bool:
        return any(self.cleaned_data.values())

    def narrow[R: Row](
        self, rows: QuerySet[R], language: str, also_in: Sequence[GenerationSet] = ()
    ) -> QuerySet[R]:
        """A head is also kept if the text is in what `also_in` wrote for it."""
        given = self.cleaned_data
        if relation := given.get("relation"):
            rows = rows.filter(relation=relation)
        if band := next((band for band in BANDS if band.name == given.get("interval")), None):
            rows = rows.filter(seconds__gte=band.start, seconds__lt=band.end)
        if text := given.get("q"):
            holding = _holding(text, language)
            if also_in:
                others = Generation.objects.filter(holding, system__in=also_in)
                holding |= Q(head__in=others.order_by().values("head"))
            rows = rows.filter(holding)
        return rows


def _holding(text: str, language: str) -> Q:
    if language != "ja":
        return Q(head__icontains=text) | Q(tail__icontains=text)
    # The rows or the search may be split into words.
    head, tail = (Replace(name, Value(" "), output_field=TextField()) for name in ("head", "tail"))
    joined = "".join(text.split())
    return Q(IContains(head, joined)) | Q(IContains(tail, joined))
