from typing import Any

from django import forms
from pydantic import Field

from accounts.forms import StepForm, name_field
from annotation.building import create_study
from annotation.models import Study
from annotation.systems import System
from annotation.table_studies import create_table_study
from tacomet.errors import InputError
from tacomet.options import StudyOptions
from tacomet.questions import KINDS
from tacomet.task_files import QuickTask, read_task


def _study_options(given: dict[str, Any]) -> StudyOptions:
    """The form comes with `answers` filled in, which must not clash with a reused study's."""
    if given.get("reuse") and given["answers"] == StudyOptions().answers:
        given = given | {"answers": None}
    return StudyOptions.checked(given)


class StudyForm(StepForm):
    title = "Make a study"
    introduction = (
        "Generations that look the same become one item, so nobody judges the same thing twice. "
        "Nobody sees the study until you launch it."
    )
    options_class = StudyOptions
    main_options = ("answers", "sample", "references")

    name = name_field()
    task = forms.ChoiceField(
        choices=[
            ("interval", "Interval: how much time passes between the two events?"),
            ("validity", "Validity: does the inference make sense?"),
        ],
        widget=forms.RadioSelect,
    )
    generations = forms.ModelMultipleChoiceField(
        System.objects.order_by("id"), widget=forms.CheckboxSelectMultiple
    )

    def start(self) -> Study:
        given = self.cleaned_data
        options = _study_options(self.given_options())
        created = create_study(
            list(given["generations"]), given["task"], options, name=given["name"]
        )
        self.warnings = tuple(created.warnings)
        return created.study


class _TableSettings(StudyOptions, QuickTask):
    sample: int | None = Field(None, description="Judge only this many groups, or sources.")


class TableStudyForm(StepForm):
    title = "Make a study from a table"
    introduction = (
        "People judge the texts of any table. Give a task file, or else say here what to show "
        "and ask one question. Nobody sees the study until you launch it."
    )
    options_class = _TableSettings
    main_options = ("question", "options", "show", "output", "system", "answers", "sample")

    name = name_field()
    file = forms.FileField(label="Table", help_text="CSV, TSV, JSONL or Excel.")
    task = forms.FileField(
        label="Task file", required=False, help_text="A TOML file, which can ask several questions."
    )
    kind = forms.ChoiceField(
        label="Or one question, of this kind",
        choices=[("", "none"), *((kind, kind) for kind in KINDS)],
        required=False,
    )

    def other_fields(self) -> list[forms.BoundField]:
        return [field for field in super().other_fields() if field.name != "references"]

    def start(self) -> Study:
        kind, upload = self.cleaned_data["kind"], self.cleaned_data["task"]
        if bool(kind) == bool(upload):
            raise InputError("task: give either a task file or the kind of one question")
        source = kind or self.uploaded_table("task")
        given = self.given_options()
        quick = QuickTask.checked({key: given.pop(key, None) for key in QuickTask.model_fields})
        task = read_task(source, quick)
        created = create_table_study(
            *(self.project, self.uploaded_table(), task, _study_options(given)),
            name=self.cleaned_data["name"],
        )
        self.warnings = tuple(created.warnings)
        return created.study
