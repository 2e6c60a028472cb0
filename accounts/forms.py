"""Forms that start a step, with fields drawn from the step's options."""

from typing import Any, ClassVar

from django import forms
from django.core.files.uploadedfile import UploadedFile

from accounts.models import NAME_LENGTH, Project
from tacomet.options import Options, Setting
from tacomet.tables import TableFile, check_size


class StepForm(forms.Form):
    options_class: ClassVar[type[Options]] = Options
    title: ClassVar[str]
    introduction: ClassVar[str]
    main_options: ClassVar[tuple[str, ...]] = ()  # the others are folded away
    warnings: tuple[str, ...] = ()

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""
        self.project = project
        for field in self.fields.values():
            if isinstance(field, forms.ModelChoiceField) and field.queryset is not None:
                field.queryset = field.queryset.filter(project=project)
        for setting in self.options_class.settings():
            self.fields.setdefault(setting.name, _field(setting))

    def main_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in (*self.base_fields, *self.main_options)]

    def other_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field not in self.main_fields()]

    def given_options(self) -> dict[str, Any]:
        values = {name: self.cleaned_data[name] for name in self.options_class.model_fields}
        return {name: value for name, value in values.items() if value != ""}

    def uploaded_table(self, field: str = "file") -> TableFile:
        upload: UploadedFile[bytes] = self.cleaned_data[field]
        check_size(str(upload.name), upload.size or 0)
        return TableFile(str(upload.name), upload.read())

    def start(self) -> Any:
        """Call the step's service, and return what has a page to go to. May raise InputError."""
        raise NotImplementedError


def name_field(help_text: str = "") -> forms.CharField:
    return forms.CharField(max_length=NAME_LENGTH, help_text=help_text)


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
