from functools import cached_property
from typing import Any

from django import forms
from pydantic import Field

from accounts.forms import name_field
from accounts.models import Project
from annotation.building import create_study, draft_study
from annotation.models import Study
from annotation.previewing import preview_of
from annotation.systems import System
from annotation.table_studies import create_table_study, draft_table_study
from tacomet.errors import InputError
from tacomet.options import StudyOptions
from tacomet.task_files import QuickTask, TaskFile, read_task
from worker.file_forms import FileForm, refreshing


def _study_options(given: dict[str, Any]) -> StudyOptions:
    """The form comes with `answers` filled in, which must not clash with a reused study's."""
    if given.get("reuse") and given.get("answers") == StudyOptions().answers:
        given = given | {"answers": None}
    return StudyOptions.checked(given)


class _Builder(FileForm):
    """Its page shows the annotator's page and the cost, as the fields are filled in."""

    template = "annotation/builder.html"

    def draft_preview(self) -> dict[str, Any]:
        """Empty until enough is filled in."""
        raise NotImplementedError

    @cached_property
    def live_preview(self) -> dict[str, Any]:
        try:
            return self.draft_preview() if self.is_bound else {}
        except InputError as error:
            return {"problems": str(error).splitlines()}


class StudyForm(_Builder):
    title = "Make a study"
    introduction = (
        "Generations that look the same become one item, so nobody judges the same thing twice. "
        "Nobody sees the study until you launch it."
    )
    options_class = StudyOptions
    main_options = ("answers", "sample", "references")

    generations = forms.ModelMultipleChoiceField(
        System.objects.order_by("id"), widget=forms.CheckboxSelectMultiple
    )
    task = forms.ChoiceField(
        choices=[
            ("interval", "Interval: how much time passes between the two events?"),
            ("validity", "Validity: does the inference make sense?"),
        ],
        initial="interval",
        widget=forms.RadioSelect,
    )
    name = name_field()

    def draft_preview(self) -> dict[str, Any]:
        given, options = self.cleaned_data, _study_options(self.given_options())
        if not (given.get("generations") and given.get("task")):
            return {}
        plain = options.model_copy(update={"references": False})
        draft = draft_study(list(given["generations"]), given["task"], plain)
        return preview_of(draft, with_references=options.references)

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


class _Columns(forms.MultipleChoiceField):
    """Gives the ticked columns as one text, as a command line would."""

    widget = forms.CheckboxSelectMultiple

    def valid_value(self, value: str) -> bool:
        return True  # reading the table says which one it lacks

    def clean(self, value: Any) -> str:
        names, known = super().clean(value), [name for name, _ in self.widget.choices]
        return "".join(f"{name}|" if name in known else f"{name}," for name in names)


_KIND_LABELS = {
    "preference": "A/B: which of two outputs is better",
    "yes-no": "Yes or no",
    "choice": "One of several options",
    "likert": "A rating scale",
    "number": "A number",
    "interval": "A length of time",
    "text": "Free text",
}


class TableStudyForm(_Builder):
    title = "Make a study from a table"
    introduction = (
        "People judge the texts of any table, such as a spreadsheet of several systems' outputs. "
        "Nobody sees the study until you launch it."
    )
    options_class = _TableSettings
    main_options = ("options", "answers", "sample")
    preview_template = "annotation/table_preview.html"
    column_fields = ("show", "output", "system")

    file = forms.FileField(label="Table", help_text="CSV, TSV, JSONL or Excel.")
    kind = forms.ChoiceField(
        label="Kind of question",
        choices=[("", "Choose one"), *_KIND_LABELS.items()],
        required=False,
    )
    question = forms.CharField(required=False, help_text="What annotators are asked.")
    task = forms.FileField(
        label="Or a task file", required=False, help_text="In TOML. It can ask several questions."
    )
    name = name_field()
    show = _Columns(label="Columns shown as context", required=False)
    output = _Columns(
        label="Columns to judge",
        required=False,
        help_text="One for each system, or one that holds the outputs of all.",
    )
    system = _Columns(
        label="Columns that name the systems",
        required=False,
        help_text="Only if the judged columns are not themselves named after their systems.",
    )
    field_order = ("file", "kind", "question", "options", "task", "name")

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(project, *args, **kwargs)
        self.fields["task"].widget.attrs |= refreshing("field-task")
        self.order_fields(self.field_order)
        for name in self.column_fields:
            field = self.fields[name]
            assert isinstance(field, _Columns)
            field.choices = [(column, column) for column in self.peek.header]

    def other_fields(self) -> list[forms.BoundField]:
        return [field for field in super().other_fields() if field.name != "references"]

    def _task_and_options(self) -> tuple[TaskFile, StudyOptions]:
        kind, upload = self.cleaned_data.get("kind"), self.table("task")
        if bool(kind) == bool(upload):
            raise InputError("task: give either a task file or the kind of one question")
        given = self.given_options()
        quick = QuickTask.checked({key: given.pop(key, None) for key in QuickTask.model_fields})
        return read_task(upload or str(kind), quick), _study_options(given)

    def draft_preview(self) -> dict[str, Any]:
        given, file = self.cleaned_data, self.table()
        is_asked = given.get("kind") and given.get("question")
        if file and ("task" in self.kept or (is_asked and (given["show"] or given["output"]))):
            return preview_of(draft_table_study(self.project, file, *self._task_and_options()))
        return {}

    def start(self) -> Study:
        created = create_table_study(
            *(self.project, self.uploaded_table(), *self._task_and_options()),
            name=self.cleaned_data["name"],
        )
        self.warnings = tuple(created.warnings)
        return created.study
