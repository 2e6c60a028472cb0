"""Files of answers that were collected anywhere, and release bundles. Nothing is stored."""

import json
import tempfile
from pathlib import Path
from typing import Annotated

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from pydantic import Field

from accounts.pages import file_download
from config.api.app import api
from config.api.calls import (
    A_FILE,
    file_or_none,
    file_with,
    upload_with,
)
from config.api.results import ReportFormat, ResultFacts
from config.api.shapes import (
    Body,
    Facts,
    File,
    Reply,
    Several,
    TableFormat,
)
from experiments.report.downloads import report_file
from tacomet.answer_files.against_truth import Rule, correlate_files, replay_files
from tacomet.answer_files.facts import correlation_facts, label_facts, replay_facts
from tacomet.answer_files.item_rows import ItemColumns
from tacomet.answer_files.judging import judgements_in
from tacomet.answer_files.labels import Method, aggregate_file
from tacomet.batches.converting import convert_file
from tacomet.batches.submissions import ColumnChoice
from tacomet.errors import InputError
from tacomet.judgements import Kind
from tacomet.paper.rebuilding import rebuilt
from tacomet.report.evidence import Evidence
from tacomet.report.results import Results
from worker import storage

Names = Annotated[list[str], Several]


class OneFile(Body):
    file: File


class Answers(OneFile):
    question: str | None = Field(None, description="Which one, if the file has several.")


class Aggregation(Answers):
    method: Method = "majority"
    levels: Names = []
    seconds: bool = Field(False, description="Bare numbers are intervals, in seconds.")


class AgainstTruth(Answers):
    truth: File


class Replay(AgainstTruth):
    rule: Rule = "strong"
    answers: int = Field(5, ge=1, le=50)


class Reporting(OneFile):
    items: File | None = None
    questions: Names = []
    kinds: dict[str, Kind] = Field({}, description="By question. An empty key is for every one.")
    levels: dict[str, Names] = {}
    adaptive: bool = False
    system: str | None = None
    rival: str | None = None
    separator: str = Field(";", min_length=1)
    group: str | None = None
    interval: str | None = None
    facets: Names = []
    metrics: Names = []
    show: Names = []

    def results(self) -> tuple[Results, list[str]]:
        columns = {"system", "rival", "separator", "group", "interval", "facets", "metrics", "show"}
        outcome = judgements_in(
            *(file_with(self.file), file_or_none(self.items)),
            questions=self.questions,
            kinds=self.kinds,
            levels=self.levels,
            columns=ItemColumns(**self.model_dump(include=columns)),
            adaptive=self.adaptive,
        )
        evidence = Evidence(outcome.result.name, (), [outcome.result], simulated=outcome.simulated)
        return Results(evidence), outcome.warnings


class Conversion(OneFile):
    item: Names = []
    annotator: str | None = None
    answer: Names = []
    unit: str | None = None
    platform_ids: bool = False


@api.post("/answers/aggregate", response=Reply)
def aggregate(request: HttpRequest, body: Aggregation) -> Facts:
    """One label for each item. A tie has none."""
    given = body.model_dump(exclude={"file", "method"})
    outcome = aggregate_file(file_with(body.file), body.method, **given)
    return label_facts(outcome) | {"warnings": outcome.warnings}


@api.post("/answers/correlate", response=Reply)
def correlate(request: HttpRequest, body: AgainstTruth) -> Facts:
    """Each item's mean answer against its true interval."""
    outcome = correlate_files(file_with(body.file), file_with(body.truth), question=body.question)
    return correlation_facts(outcome) | {"warnings": outcome.warnings}


@api.post("/answers/replay", response=Reply)
def replay(request: HttpRequest, body: Replay) -> Facts:
    """What adaptive collection would have bought."""
    files = file_with(body.file), file_with(body.truth)
    outcome = replay_files(*files, rule=body.rule, most=body.answers, question=body.question)
    return replay_facts(outcome, body.rule) | {"warnings": outcome.warnings}


@api.post("/answers/report", response=ResultFacts)
def report_on_answers(request: HttpRequest, body: Reporting) -> Facts:
    """Figures, tests and agreement."""
    results, warnings = body.results()
    return results.as_json() | {"warnings": warnings}


@api.post("/answers/report/file", **A_FILE)
def export_report_on_answers(
    request: HttpRequest, body: Reporting, format: ReportFormat = "html"
) -> HttpResponseBase:
    """The same, as a file."""
    return report_file(body.results()[0], format)


@api.post("/answers/convert", **A_FILE)
def convert(
    request: HttpRequest, body: Conversion, format: TableFormat = "jsonl"
) -> HttpResponseBase:
    """A platform's results file as a table of item, annotator and answer."""
    choice = ColumnChoice(tuple(body.item), body.annotator, tuple(body.answer), body.unit)
    key = None if body.platform_ids else settings.SECRET_KEY
    with tempfile.TemporaryDirectory() as folder:
        done = convert_file(
            file_with(body.file), out := Path(folder, f"answers.{format}"), choice, key
        )
        response = file_download("answers", format, out.read_bytes())
    response["X-Warnings"] = json.dumps(done.warnings)
    return response


@api.post("/bundles/rebuild", response=ResultFacts)
def rebuild(request: HttpRequest, body: OneFile) -> Facts:
    """Work out a release bundle's figures again, and say whether they match."""
    upload = upload_with(body.file)
    path = storage.store().fetch(upload.storage_key)
    try:
        results, numbers, differences = rebuilt(path)
    except InputError as error:
        raise InputError(str(error).replace(str(path), upload.name)) from None
    verdict = {"matches": not differences, "numbers_compared": numbers, "differences": differences}
    return results.as_json() | verdict
