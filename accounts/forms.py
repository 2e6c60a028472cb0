"""Forms that start a step, with fields drawn from the step's options."""

import re
from typing import Any, ClassVar

from django import forms
from django.db.models import Q

from accounts.models import NAME_LENGTH, Project
from tacomet.options import Options, Setting


def is_id(text: str) -> bool:
    """Digits, and few enough for any database's integers."""
    return text.isdecimal() and len(text) < 10


class StepForm(forms.Form):
    options_class: ClassVar[type[Options]] = Options
    title: ClassVar[str]
    introduction: ClassVar[str]
    main_options: ClassVar[tuple[str, ...]] = ()  # the others are folded away
    template: ClassVar[str] = "step.html"
    warnings: tuple[str, ...] = ()

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""
        self.project = project
        for name, field in self.fields.items():
            if isinstance(field, forms.ModelChoiceField) and field.queryset is not None:
                # An archived thing is offered only where its own page has sent us here.
                shown = Q(archived=False) | Q(pk__in=self._ids_given(name))
                field.queryset = field.queryset.filter(shown, project=project)
        for setting in self.options_class.settings():
            self.fields.setdefault(setting.name, _field(setting))

    def _ids_given(self, name: str) -> list[str]:
        given = self.fields[name].widget.value_from_datadict(self.data or self.initial, {}, name)
        each = map(str, given if isinstance(given, list) else [given])
        return list(filter(is_id, each))

    def keep_quiet(self) -> None:
        """For a preview, where a field that is not filled in yet is no mistake."""
        self.errors.clear()

    def field_at_fault(self, start_of_message: str) -> str | None:
        """For a message that does not start with the name of a field."""
        if "name" in self.fields and re.match(
            "There is already a |'.*' cannot be a name", start_of_message
        ):
            return "name"
        return None

    def main_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in (*self.base_fields, *self.main_options)]

    def other_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field not in self.main_fields()]

    def has_other_errors(self) -> bool:
        return any(field.errors for field in self.other_fields())

    def given_options(self) -> dict[str, Any]:
        values = {name: self.cleaned_data.get(name) for name in self.options_class.model_fields}
        return {name: value for name, value in values.items() if value != ""}

    def start(self) -> Any:
        """Call the step's service, and return what has a page to go to. May raise InputError."""
        raise NotImplementedError


def name_field(help_text: str = "") -> forms.CharField:
    return forms.CharField(max_length=NAME_LENGTH, help_text=help_text)


def optional_name(help_text: str) -> forms.CharField:
    return forms.CharField(max_length=NAME_LENGTH, required=False, help_text=help_text)


def _field(setting: Setting) -> forms.Field:
    common: dict[str, Any] = {
        "required": False,
        "initial": setting.default,
        "help_text": setting.help,
    }
    if setting.choices:
        blank = [("", "default")] if setting.default is None else []
        return forms.ChoiceField(choices=blank + [(c, c) for c in setting.choices], **common)
    if setting.kind is bool:
        return forms.BooleanField(**common)
    if setting.kind is int:
        return forms.IntegerField(**common)
    if setting.kind is float:
        return forms.FloatField(**common)
    return forms.CharField(widget=forms.Textarea({"rows": 6}) if setting.long else None, **common)
