"""A bundle's container: a zip of files, with a manifest that gives its format and their checksums.

Nothing is ever extracted to disk, and no name from an archive is used as a path.
"""

import hashlib
import io
import json
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Literal

from pydantic import BaseModel, ValidationError

from tacomet.errors import InputError, quoted
from tacomet.tables import limits

FORMAT = 1
MANIFEST = "manifest.json"

_NO_DATE = (1980, 1, 1, 0, 0, 0)
_UNIX, _READABLE_BY_ALL = 3, 0o100644 << 16
_LISTED = b"PK\x01\x02"  # starts each entry of a zip's list of files
_ENCRYPTED = 1  # a flag of a zip's member
# zipfile unpacks the other methods with no bound on memory.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)


class _Heading(BaseModel):
    """What every format, past or future, begins with."""

    bundle: Literal["TaCOMET Lab"]
    format: int


class Manifest(_Heading):
    made_with: dict[str, str]  # versions, by package
    sha256: dict[str, str]  # by file


class _Allowance:
    """The same limits hold for writing, so that no bundle is made that cannot be read."""

    def __init__(self) -> None:
        self._left = limits.UNPACKED_BUNDLE_BYTES

    def take(self, name: str, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise _too_large("its files unpack to", limits.UNPACKED_BUNDLE_BYTES)
        if size > limits.BUNDLE_DOCUMENT_BYTES and not name.endswith(".jsonl"):
            raise _too_large(f"{name} unpacks to", limits.BUNDLE_DOCUMENT_BYTES)


def _too_large(what: str, limit: int) -> InputError:
    return InputError(f"{what} over {limits.in_megabytes(limit)}, which is the limit for a bundle")


def _check_zip(size: int, files: int = 0) -> None:
    if size > limits.BUNDLE_BYTES:
        raise _too_large("it comes to", limits.BUNDLE_BYTES)
    if files > limits.BUNDLE_FILES:
        raise InputError(
            f"it has over {limits.BUNDLE_FILES:,} files, which is the limit for a bundle"
        )


def packed(files: Mapping[str, bytes], made_with: dict[str, str]) -> bytes:
    """The same files give the same bytes: the zip says nothing of when or where it was made."""
    sums = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    manifest = Manifest(bundle="TaCOMET Lab", format=FORMAT, made_with=made_with, sha256=sums)
    members = {MANIFEST: f"{manifest.model_dump_json(indent=1)}\n".encode(), **files}
    buffer, allowance = io.BytesIO(), _Allowance()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            allowance.take(name, len(data))
            member = zipfile.ZipInfo(name, _NO_DATE)
            member.create_system, member.external_attr = _UNIX, _READABLE_BY_ALL
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    _check_zip(buffer.tell(), len(members))
    return buffer.getvalue()


class Archive:
    """Gives only files that match the manifest. Any others, such as a licence, are ignored."""

    def __init__(self, fetch: Callable[[str, _Allowance], bytes | None]) -> None:
        self._fetch, self._allowance = fetch, _Allowance()
        self.manifest = _manifest(fetch(MANIFEST, self._allowance))

    def read(self, name: str) -> bytes:
        if name not in self.manifest.sha256:
            raise InputError(f"{MANIFEST} does not list {name}, so the bundle was edited")
        if (data := self._fetch(name, self._allowance)) is None:
            raise InputError(f"{name} is missing")
        if hashlib.sha256(data).hexdigest() != self.manifest.sha256[name]:
            raise InputError(
                f"{name} does not match its checksum: it was edited or damaged after release "
                "(even saving it with other line endings does that)"
            )
        return data


def _manifest(data: bytes | None) -> Manifest:
    if data is None:
        raise InputError(f"this is not a release bundle, since it has no {MANIFEST}")
    try:
        given = json.loads(data)
        if (number := _Heading.model_validate(given).format) > FORMAT:
            raise InputError(
                f"this bundle has format {number}, and this TaCOMET Lab reads up to {FORMAT}. "
                "Install a newer one."
            )
        return Manifest.model_validate(given)
    except ValueError, RecursionError, ValidationError:
        raise InputError(f"{MANIFEST} is damaged, or is not that of a release bundle") from None


@contextmanager
def opened(path: Path) -> Iterator[Archive]:
    """A zip, or the folder that a browser has unpacked it to. Every refusal names the path."""
    try:
        if path.is_dir():
            yield Archive(lambda name, allowance: _from_folder(path, name, allowance))
        elif path.exists() and not path.is_file():
            raise InputError("a bundle must be a file or a folder, not a pipe or a device")
        else:
            with path.open("rb") as file:
                yield Archive(_Zip(file).fetch)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _from_folder(folder: Path, name: str, allowance: _Allowance) -> bytes | None:
    if not (path := folder / name).is_file():
        return None
    allowance.take(name, path.stat().st_size)
    return path.read_bytes()


class _Zip:
    def __init__(self, file: IO[bytes]) -> None:
        _check_zip(size := file.seek(0, io.SEEK_END))
        file.seek(0)
        _check_zip(size, file.read().count(_LISTED))  # zipfile would list them all in memory
        try:
            self._zip = zipfile.ZipFile(file)
        except (*_ZIP_ERRORS, OSError):
            file.seek(0)
            cause = "is cut short or damaged" if file.read(2) == b"PK" else "is not a zip file"
            raise InputError(f"this {cause}") from None
        members = self._zip.infolist()
        names = [member.filename.replace("\\", "/") for member in members]  # as PowerShell zips
        for name, times in Counter(names).most_common(1):
            if times > 1:
                raise InputError(f"it has {quoted(name)} twice, so it was edited")
        self._members = dict(zip(names, members, strict=True))
        # Zipping the unpacked folder again puts everything under that folder's name.
        roots = [n.removesuffix(MANIFEST) for n in names if n.rpartition("/")[2] == MANIFEST]
        if len(roots) > 1 and "" not in roots:
            raise InputError(f"it has {len(roots):,} bundles in it; unpack it and name one")
        self._root = min(roots, default="")

    def fetch(self, name: str, allowance: _Allowance) -> bytes | None:
        if (member := self._members.get(self._root + name)) is None:
            return None
        if member.flag_bits & _ENCRYPTED or member.compress_type not in _METHODS:
            raise InputError(
                f"{name} is encrypted, or compressed in an unusual way; unpack the zip and name "
                "its folder"
            )
        allowance.take(name, member.file_size)
        try:
            with self._zip.open(member) as file:
                return file.read(member.file_size + 1)  # bounded, should that size be a lie
        except (*_ZIP_ERRORS, OSError):
            raise InputError(f"{name} is damaged") from None
