"""Uploading quadruples: a preview of how the file is read, and a choice of its columns."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from django import forms

from accounts.models import Project
from tacomet.errors import InputError, counted
from tacomet.quadruple_files import HEAD, RELATION, TAIL
from tacomet.quadruples import Quadruple
from tacomet.tables import TableFile
from worker.file_forms import ROWS_PREVIEWED, FileForm, refreshing

_LABELS = {
    "head": "Head",
    "relation": "Relation",
    "tail": "Tail",
    "time": "Interval, such as 3 days",
    "unit": "Its unit, if that is apart",
    "split": "Split",
}
_OPTIONAL = ("time", "unit", "split")
_NAMED = "="  # before a column's name, which may be any text at all


class QuadrupleFileForm(FileForm):
    preview_template = "generation/upload_preview.html"
    column_fields = tuple(f"{name}_column" for name in _LABELS)
    landmarks = (HEAD, RELATION, TAIL)

    file = forms.FileField()

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(project, *args, **kwargs)
        columns = [(_NAMED + name, name) for name in self.peek.header]
        for name, label in _LABELS.items():
            choices = [("", "Tell from the header"), *columns]
            choices += [(_NAMED, "None")] * (name in _OPTIONAL)
            field = forms.ChoiceField(label=label, choices=choices, required=False)
            field.widget.attrs |= refreshing("upload")
            self.fields[f"{name}_column"] = field

    def uploaded_table(self, field: str = "file") -> TableFile:
        chosen = {name: self.cleaned_data.get(f"{name}_column") for name in _LABELS}
        mapping = {name: column.removeprefix(_NAMED) for name, column in chosen.items() if column}
        return replace(super().uploaded_table(field), mapping=mapping)

    def read(self, file: TableFile) -> dict[str, list[Quadruple]]:
        """The rows that importing would store, by what one of them is called."""
        raise NotImplementedError

    @cached_property
    def preview(self) -> dict[str, Any]:
        try:
            file = self.uploaded_table()
            found = self.read(file)
        except InputError as error:
            return {"problems": str(error).splitlines()}
        return {
            "size": " and ".join(counted(len(rows), noun) for noun, rows in found.items()),
            "rows": next(iter(found.values()))[:ROWS_PREVIEWED],
            "is_mapped": bool(file.mapping),
        }
