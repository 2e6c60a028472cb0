"""A file that a user gave: its bytes, within the limit on size, as text or as sheets."""

import io
import re
import stat
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self, TextIO

import chardet

from tacomet.errors import InputError, quoted
from tacomet.tables import limits
from tacomet.tables.columns import Column
from tacomet.tables.sheets import SIGNATURES, Sheet, open_sheets

# What editors and spreadsheets write for English and Japanese. Fewer candidates, fewer wrong ones.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp932", "euc-jp", "cp1252"),
)
_FENCE = re.compile(rb"(?:\xef\xbb\xbf)?\s*```\w*[ \t]*(?=[\r\n])")
_JSON_START = re.compile(
    r'(?:\s|(?://|#).*+)*+(?:(?:\[\s*)?(?:\{\s*["}]|\]\s*$)|\{.*\}\s*$)', re.MULTILINE
)


@dataclass(frozen=True)
class TableFile:
    name: str
    data: bytes
    # The user's word on which of its columns a reader's column is. "" says that it has none.
    mapping: Mapping[str, str] = field(default_factory=dict, compare=False)

    @classmethod
    def at(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file:
                check_size(str(path), (facts := path.stat()).st_size)
                # A pipe or a device has no size, and may have no end.
                data = file.read(-1 if stat.S_ISREG(facts.st_mode) else limits.FILE_BYTES + 1)
        except OSError as error:
            raise InputError(f"{path}: cannot be read ({error.strerror})") from None
        check_size(str(path), len(data))
        return cls(str(path), data)

    def mapped(self, columns: Sequence[Column]) -> list[Column]:
        names = [column.name for column in columns]
        if unknown := [name for name in self.mapping if name not in names]:
            raise InputError(f"{quoted(unknown[0])} cannot be mapped; use {', '.join(names)}")
        return [
            column
            if (name := self.mapping.get(column.name)) is None
            else Column(name, exact=True)
            if name
            else replace(column, name=f"(no {column.name})", aliases=(), overriding=(), exact=True)
            for column in columns
        ]

    def open_text(self) -> TextIO:
        if self._encoding is None:
            raise InputError(
                "this is not a JSONL, CSV, TSV or Excel file, or it is full of control codes"
            )
        return io.TextIOWrapper(io.BytesIO(self._unfenced), encoding=self._encoding)

    @property
    def is_json(self) -> bool:
        return bool(_JSON_START.match(self.open_text().read(4096)))

    @property
    def sheets(self) -> Sequence[Sheet]:
        """Empty unless this is a workbook."""
        if isinstance(self._opened, InputError):
            raise self._opened
        return self._opened

    @cached_property
    def _opened(self) -> Sequence[Sheet] | InputError:
        """A refusal is kept too, since it may have taken as long as the limits allow."""
        try:
            return open_sheets(self.data) if self.data.startswith(SIGNATURES) else []
        except InputError as error:
            return error

    @cached_property
    def _unfenced(self) -> bytes:
        """Text that was copied from a chat or a README has ``` above and below it."""
        if (fence := _FENCE.match(self.data)) and (text := self.data.rstrip()).endswith(b"\n```"):
            return text[fence.end() : -len("```")]
        return self.data

    @cached_property
    def _encoding(self) -> str | None:
        whole = len(self.data) + 1
        return chardet.detect(self.data, max_bytes=whole, include_encodings=_ENCODINGS)["encoding"]


def check_size(name: str, size: int) -> None:
    if size > limits.FILE_BYTES:
        limit = limits.in_megabytes(limits.FILE_BYTES)
        raise InputError(f"{name}: the file is larger than the limit of {limit}")
