"""The backup file: an uncompressed ZIP, so that common tools list it and a cut shows at once.

    backup.json               the manifest
    secret-key
    rows/TABLE.jsonl.zst      a JSON array a row
    files/KEY                 a stored file

Reading trusts nothing in it. Writing keeps to the same limits, so what is written can be read.
"""

import hashlib
import io
import re
import stat
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from compression import zstd
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from itertools import batched
from pathlib import Path
from typing import IO, Any

from pydantic import AwareDatetime, BaseModel, NonNegativeInt, ValidationError
from pydantic_core import from_json, to_json

from tacomet.errors import InputError, TacometError, quoted

FORMAT = 1
MANIFEST, SECRET_KEY, PRACTICE = "backup.json", "secret-key", "practice"
LONGEST_LINE = 128 * 2**20
LONGEST_LISTING = 16 * 2**20  # the manifest, and the ZIP's own list of members
LONGEST_SECRET = 4096
MOST_FILES = 50_000

_PIECE = 2**20
_ROWS_AT_ONCE = 100
_TEXT = re.compile(rb'"(?:[^"\\]++|\\.)*+"')
_BYTES_OF_A_NUMBER = 32
_UNREADABLE = (zipfile.BadZipFile, zstd.ZstdError, EOFError, ValueError, NotImplementedError)

Row = Sequence[Any]


class Table(BaseModel):
    columns: list[str]
    rows: NonNegativeInt = 0
    bytes: NonNegativeInt = 0  # unpacked
    last_id: NonNegativeInt | None = None  # that was handed out, though its row may be gone


class Manifest(BaseModel):
    format: int = FORMAT
    release: str
    made_at: AwareDatetime
    migrations: list[tuple[str, str]] = []
    tables: dict[str, Table] = {}
    files: dict[str, NonNegativeInt] = {}  # sizes by key
    sha256: dict[str, str] = {}  # by member

    @property
    def rows(self) -> int:
        return sum(table.rows for name, table in self.tables.items() if name != PRACTICE)


class _Version(BaseModel):
    format: int


def _rows_member(table: str) -> str:
    return f"rows/{table}.jsonl.zst"


def _file_member(key: str) -> str:
    return f"files/{key}"


def is_key(key: str) -> bool:
    """Whether it names something inside the store."""
    parts = key.split("/")
    return key.isprintable() and "\\" not in key and not {"", ".", ".."} & set(parts)


def top_key(key: str) -> str:
    """What a row would call it: the file itself, or the folder that it is in."""
    return "/".join(key.split("/")[:2])


class Writer:
    def __init__(self, archive: zipfile.ZipFile, release: str, made_at: datetime) -> None:
        self._zip, self.manifest = archive, Manifest(release=release, made_at=made_at)

    def add_secret_key(self, key: str) -> None:
        if len(key.encode()) > LONGEST_SECRET:
            raise TacometError(f"The secret key is over {LONGEST_SECRET:,} bytes.")
        self._add(SECRET_KEY, [key.encode()])

    def add_table(self, name: str, table: Table, rows: Iterable[Row]) -> None:
        def pieces() -> Iterator[bytes]:
            packer = zstd.ZstdCompressor()
            for some in batched(map(to_json, rows), _ROWS_AT_ONCE, strict=False):
                if max(map(len, some)) > LONGEST_LINE:
                    raise TacometError(f"A row of {name} is over {LONGEST_LINE // 2**20} MB.")
                lines = b"\n".join((*some, b""))
                table.rows, table.bytes = table.rows + len(some), table.bytes + len(lines)
                yield packer.compress(lines)
            yield packer.flush()

        self._add(_rows_member(name), pieces())
        self.manifest.tables[name] = table

    def add_file(self, key: str, source: IO[bytes]) -> None:
        if not is_key(key):
            raise TacometError(f"The stored file {quoted(key)} has a name that no backup can hold.")
        if len(self.manifest.files) == MOST_FILES:
            raise TacometError(f"A backup holds at most {MOST_FILES:,} files.")
        pieces = iter(partial(source.read, _PIECE), b"")
        self.manifest.files[key] = self._add(_file_member(key), pieces)

    def finish(self) -> None:
        if len(listing := self.manifest.model_dump_json().encode()) > LONGEST_LISTING:
            raise TacometError("The stored files' names are too long for one backup.")
        self._zip.writestr(MANIFEST, listing)

    def _add(self, member: str, pieces: Iterable[bytes]) -> int:
        digest, size = hashlib.sha256(), 0
        with self._zip.open(member, "w", force_zip64=True) as file:
            for piece in pieces:
                digest.update(piece)
                size += file.write(piece)
        self.manifest.sha256[member] = digest.hexdigest()
        return size


class _Sparing(io.BufferedReader):
    """zipfile reads the list of members in one piece, of whatever size the file claims."""

    def read(self, size: int | None = -1, /) -> bytes:
        if (size or 0) > LONGEST_LISTING:
            raise zipfile.BadZipFile(f"its list of members is over {LONGEST_LISTING // 2**20} MB")
        return super().read(size)


@contextmanager
def opened(path: Path) -> Iterator[Reader]:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    try:
        raw = io.FileIO(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from None
    with _Sparing(raw) as file:
        try:
            archive = zipfile.ZipFile(file)
        except (*_UNREADABLE, OSError) as error:
            raise InputError(f"{path} is not a backup, or is cut short ({error}).") from None
        with archive:
            yield Reader(path, archive)


class Reader:
    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        self.path, self._zip = path, archive
        if MANIFEST not in archive.NameToInfo:
            raise InputError(f"{path} is not a backup: it has no {MANIFEST}.")
        for member in archive.infolist():
            is_plain = stat.S_IFMT(member.external_attr >> 16) in (0, stat.S_IFREG)
            is_stored = member.compress_type == zipfile.ZIP_STORED and not member.flag_bits & 1
            if not is_plain or not is_stored or member.file_size != member.compress_size:
                raise self.damaged(f"{quoted(member.filename)} is not a plain file")
        self.manifest = self._read_manifest()
        self._check_members()

    def damaged(self, cause: object) -> InputError:
        return InputError(f"{self.path} is damaged: {cause}.")

    def check_hashes(self) -> None:
        for name, expected in self.manifest.sha256.items():
            with self._member(name) as file:
                found = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
            if found != expected:
                raise self.damaged(f"{quoted(name)} does not match its hash")

    def secret_key(self) -> str:
        with self._member(SECRET_KEY) as file:
            if not 0 < len(key := file.read(LONGEST_SECRET + 1)) <= LONGEST_SECRET:
                raise ValueError(f"it is empty, or over {LONGEST_SECRET:,} bytes")
            return key.decode()

    def file(self, key: str) -> IO[bytes]:
        return self._zip.open(_file_member(key))

    def rows(self, name: str) -> Iterator[Row]:
        table = self.manifest.tables[name]
        width, rows, unpacked, start = len(table.columns), 0, 0, bytearray()
        with self._member(_rows_member(name)) as packed, zstd.ZstdFile(packed) as file:
            while piece := file.read(_PIECE):
                if (unpacked := unpacked + len(piece)) > table.bytes:
                    raise ValueError("it unpacks to more than it declares")
                end, *lines = piece.split(b"\n")
                start += end
                if len(start) > LONGEST_LINE:
                    raise ValueError(f"a line is over {LONGEST_LINE // 2**20} MB")
                if not lines:
                    continue
                # Only texts may be long. Parsed, anything else would take many times its size.
                if len(_TEXT.sub(b"", start, count=width)) > width * _BYTES_OF_A_NUMBER:
                    raise ValueError("a line is not a row")
                found = from_json(b"[%b]" % b",".join([start, *lines[:-1]]), cache_strings=False)
                if any(type(row) is not list or len(row) != width for row in found):
                    raise ValueError("a line is not a row")
                rows, start = rows + len(found), bytearray(lines[-1])
                yield from found
            if start or (rows, unpacked) != (table.rows, table.bytes):
                raise ValueError("it does not hold the rows that it declares")

    @contextmanager
    def _member(self, name: str) -> Iterator[IO[bytes]]:
        try:
            with self._zip.open(name) as file:
                yield file
        except (*_UNREADABLE, OSError) as error:
            raise self.damaged(f"{quoted(name)}: {error}") from None

    def _read_manifest(self) -> Manifest:
        if self._zip.getinfo(MANIFEST).file_size > LONGEST_LISTING:
            raise self.damaged(f"{MANIFEST} is over {LONGEST_LISTING // 2**20} MB")
        with self._member(MANIFEST) as file:
            text = file.read(LONGEST_LISTING)
        try:
            if (version := _Version.model_validate_json(text).format) > FORMAT:
                raise InputError(
                    f"{self.path} is from a newer release (format {version}). "
                    "Upgrade tacomet-lab to restore it."
                )
            return Manifest.model_validate_json(text)
        except ValidationError as error:
            first = error.errors()[0]
            where = "".join(f"{quoted(str(part))}: " for part in first["loc"])
            raise self.damaged(f"{MANIFEST}: {where}{first['msg']}") from None

    def _check_members(self) -> None:
        manifest = self.manifest
        if len(manifest.files) > MOST_FILES:
            raise self.damaged(f"it lists over {MOST_FILES:,} files")
        for key in manifest.files:
            if not is_key(key):
                raise self.damaged(f"{quoted(key)} would lie outside the store")
        listed = {SECRET_KEY, *map(_rows_member, manifest.tables)}
        listed.update(map(_file_member, manifest.files))
        held = [name for name in self._zip.namelist() if name != MANIFEST]
        if odd := (listed ^ set(held)) | (listed ^ set(manifest.sha256)):
            raise self.damaged(f"its members and its manifest disagree on {quoted(min(odd))}")
        if len(self._zip.filelist) != len(listed) + 1:
            raise self.damaged("it has two members of one name")
        if sum(each.file_size for each in self._zip.filelist) > self.path.stat().st_size:
            raise self.damaged("its members are larger than the file")
        for key, size in manifest.files.items():
            if self._zip.getinfo(_file_member(key)).file_size != size:
                raise self.damaged(f"{quoted(key)} is not of the size that it declares")
