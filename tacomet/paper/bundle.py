"""A release bundle: a report's evidence and its figures, as open files in a zip.

Each file holds the fields of one class under their own names, so a field that a class gains
travels with no change here. `bundle_readme.md` describes them for whoever opens the zip.
"""

from collections.abc import Iterator
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import IO, Any

from tacomet.errors import InputError
from tacomet.judgements import JudgedItem, Judgement, Judgements, Row
from tacomet.paper import archive
from tacomet.paper.anonymity import for_release
from tacomet.paper.plain_data import as_document, as_lines, built, fields_of, from_lines, parsed
from tacomet.paper.record import Record
from tacomet.paper.soundness import check_study
from tacomet.report.evidence import Evidence, System

_README, _FIGURES, _REPORT = "README.md", "figures.json", "report.json"
_TABLES: dict[str, type[Any]] = {"items": JudgedItem, "answers": Judgement, "rows": Row}
_PACKAGES = ("tacomet-lab", "numpy", "scipy")
_SIMULATED = "**SIMULATED. These answers are not those of a real crowd.**\n\n"


def versions() -> dict[str, str]:
    """Of what works out the figures."""
    return {package: version(package) for package in _PACKAGES}


def write_bundle(evidence: Evidence, figures: dict[str, Any], file: IO[bytes]) -> None:
    """Whole or not at all. Annotators get new names, and their free text stays behind."""
    try:
        contents = dict(_contents(for_release(evidence), figures))
        file.write(archive.packed(contents, versions()))
    except InputError as error:
        raise InputError(f"This report cannot be bundled: {error}.") from None


def _contents(evidence: Evidence, figures: dict[str, Any]) -> Iterator[tuple[str, bytes]]:
    readme = files(__package__).joinpath("bundle_readme.md").read_text("utf-8")
    yield _README, (_SIMULATED * evidence.simulated + readme).encode()
    yield _FIGURES, as_document(figures)
    counts = {"systems": len(evidence.systems), "studies": len(evidence.studies)}
    yield _REPORT, as_document(fields_of(evidence) | counts)
    for number, system in enumerate(evidence.systems, start=1):
        yield f"systems/{number}.json", as_document(system)
    for number, study in enumerate(evidence.studies, start=1):
        check_study(study, f"studies/{number}")
        about = fields_of(study)
        for table in _TABLES:
            yield f"studies/{number}/{table}.jsonl", as_lines(about.pop(table))
        yield f"studies/{number}/record.json", as_document(about.pop("record"))
        yield f"studies/{number}/study.json", as_document(about)


def read_bundle(path: Path) -> tuple[Evidence, dict[str, Any]]:
    """The evidence, and the figures as they were released."""
    with archive.opened(path) as bundle:
        bundle.read(_README)  # for its checksum
        figures, report = _document(bundle, _FIGURES), _document(bundle, _REPORT)
        names = (f"systems/{number}.json" for number in _numbers(report, "systems"))
        parts = {
            "systems": [built(System, _document(bundle, name), name) for name in names],
            "studies": [_study(bundle, f"studies/{n}") for n in _numbers(report, "studies")],
        }
        return built(Evidence, report | parts, _REPORT), figures


def made_with(path: Path) -> dict[str, str]:
    with archive.opened(path) as bundle:
        return bundle.manifest.made_with


def _document(bundle: archive.Archive, name: str) -> dict[str, Any]:
    return parsed(bundle.read(name), name)


def _numbers(report: dict[str, Any], key: str) -> range:
    if not isinstance(count := report.get(key), int):
        raise InputError(f"{_REPORT} does not say how many {key} there are")
    return range(1, count + 1)


def _study(bundle: archive.Archive, folder: str) -> Judgements:
    parts: dict[str, Any] = {"record": _document(bundle, name := f"{folder}/record.json")}
    if parts["record"]:
        built(Record, parts["record"], name)
    for table, kind in _TABLES.items():
        parts[table] = from_lines(kind, bundle.read(name := f"{folder}/{table}.jsonl"), name)
    study = built(Judgements, _document(bundle, name := f"{folder}/study.json") | parts, name)
    check_study(study, folder)
    return study
