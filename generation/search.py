"""Searching the rows of a dataset, or of some generations."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.core.paginator import Page
from django.db.models import Q, QuerySet, TextField, Value
from django.db.models.functions import Replace
from django.db.models.lookups import IContains
from django.http import HttpRequest

from accounts.pages import page_of
from generation.models import Generation, GenerationSet, Row
from tacomet.profiles import BANDS, Profile
from tacomet.quadruples import DIRECTION_OF

_MATCHES_LISTED = 2000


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

    def page[R: Row](
        self,
        request: HttpRequest,
        rows: QuerySet[R],
        count: int,
        language: str,
        also_in: Sequence[GenerationSet] = (),
    ) -> Page[R]:
        """Of the `count` rows. A head also matches if `also_in` wrote the text for it."""
        if not self.is_used():
            return page_of(request, rows, count)
        # A search reads every row, so it is done in one pass: list the first, and count the rest.
        matches = self._narrow(rows, language, also_in)
        first = list(matches.values_list("pk", flat=True)[:_MATCHES_LISTED])
        rest = matches.filter(pk__gt=first[-1]).count() if len(first) == _MATCHES_LISTED else 0
        page = page_of(request, matches, len(first) + rest)
        if page.end_index() <= len(first):
            page.object_list = rows.filter(pk__in=first[page.start_index() - 1 : page.end_index()])
        return page

    def _narrow[R: Row](
        self, rows: QuerySet[R], language: str, also_in: Sequence[GenerationSet]
    ) -> QuerySet[R]:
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
