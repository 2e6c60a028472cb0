"""Forms with files. A browser sends a file once, so it is kept for when the form is sent again."""

from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from django import forms

from accounts.forms import StepForm, is_id
from accounts.models import Project
from accounts.pages import PREVIEW
from tacomet.errors import InputError
from tacomet.tables import Column, TableFile, first_rows, read_header
from worker import uploads
from worker.models import Upload

ROWS_PREVIEWED = 5
_MOST_COLUMNS = 200


class Peek(NamedTuple):
    header: list[str]
    rows: list[Any]


def peek(file: TableFile, landmarks: tuple[Column, ...] = ()) -> Peek:
    """Empty for a file that is no table."""
    with suppress(InputError):
        header = list(dict.fromkeys(read_header(file, landmarks)))[:_MOST_COLUMNS]
        header = list(filter(str.isprintable, header))
        return Peek(header, first_rows(file, header, ROWS_PREVIEWED) if header else [])
    return Peek([], [])


def refreshing(part: str) -> dict[str, str]:
    """A control's attributes, by which changing it sends its form and redraws that one part."""
    swap = {"hx-target": f"#{part}", "hx-select": f"#{part}", "hx-swap": "outerHTML"}
    sent = {"hx-post": "", "hx-vals": f'{{"{PREVIEW}": 1}}', "hx-encoding": "multipart/form-data"}
    return sent | swap


class FileForm(StepForm):
    """The field named `file` may have a preview, with the fields that choose among its columns."""

    preview_template: ClassVar[str] = ""
    column_fields: ClassVar[tuple[str, ...]] = ()
    landmarks: ClassVar[tuple[Column, ...]] = ()

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(project, *args, **kwargs)
        self.kept: dict[str, Upload] = {}
        self._refusals: dict[str, str] = {}
        self._opened: dict[Upload, TableFile] = {}  # so that the store is read once, if at all
        for name, field in self.fields.items():
            if isinstance(field, forms.FileField) and (upload := self._keep(name)):
                self.kept[name] = upload
                vars(field).update(kept=upload, is_optional=not field.required)
                field.required = False
        if self.preview_template:
            self.fields["file"].widget.attrs |= refreshing("upload")
        if "file" in self.files and self.data.get("file_kept"):  # another file has other columns
            self.data = self.data.copy()  # type: ignore[attr-defined]
            for name in self.column_fields:
                self.data.pop(name, None)

    def _keep(self, name: str) -> Upload | None:
        if (sent := self.files.get(name)) and sent.size:
            try:
                upload = uploads.keep(self.project, file := uploads.table_in(sent))
            except InputError as error:
                self._refusals[name] = str(error)
                return None
            self._opened[upload] = TableFile(upload.name, file.data)
            return upload
        if not (pk := str(self.data.get(f"{name}_kept", ""))) or f"{name}_dropped" in self.data:
            return None
        if not (kept := uploads.usable(self.project).filter(pk=pk).first() if is_id(pk) else None):
            self._refusals[name] = "That file is no longer kept. Choose it again."
        return kept

    def clean(self) -> None:
        for name, refusal in self._refusals.items():
            self.add_error(name, refusal)

    def keep_quiet(self) -> None:
        for name in self.errors.keys() - self._refusals.keys():
            del self.errors[name]

    def table(self, field: str = "file") -> TableFile | None:
        if (upload := self.kept.get(field)) is None:
            return None
        if upload not in self._opened:
            self._opened[upload] = uploads.opened(upload)
        return self._opened[upload]

    def uploaded_table(self, field: str = "file") -> TableFile:
        if (file := self.table(field)) is None:
            raise InputError(f"{field}: choose a file")
        return file

    def field_at_fault(self, start_of_message: str) -> str | None:
        named = (key for key, upload in self.kept.items() if upload.name == start_of_message)
        return next(named, None) or super().field_at_fault(start_of_message)

    @cached_property
    def peek(self) -> Peek:
        file = self.table()
        return peek(file, self.landmarks) if file else Peek([], [])

    def main_fields(self) -> list[forms.BoundField]:
        return [field for field in super().main_fields() if field.name not in self.column_fields]

    def other_fields(self) -> list[forms.BoundField]:
        return [field for field in super().other_fields() if field.name not in self.column_fields]

    def fields_for_columns(self) -> list[forms.BoundField]:
        return [self[name] for name in self.column_fields]
