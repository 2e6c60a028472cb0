"""Making studies, running them, and reading their answers."""

import json
from io import BytesIO
from typing import Annotated, Literal

from django.http import HttpRequest, HttpResponseBase
from pydantic import Field

from accounts.access import current_project
from accounts.pages import file_download, one_in_project
from annotation import declarations, erasure, exclusions, lifecycle, links, review
from annotation.building import create_study
from annotation.campaigns import files
from annotation.models import Study
from annotation.rehearsal import request_rehearsal
from annotation.selectors import answer_columns, answers_table
from annotation.table_studies import create_table_study
from config.api.app import api
from config.api.calls import (
    A_FILE,
    file_or_none,
    file_with,
    named,
    queued,
    table_reply,
)
from config.api.shapes import (
    Body,
    Facts,
    File,
    JobFacts,
    Name,
    Ref,
    Reply,
    Several,
    StudyFacts,
    TableFormat,
)
from config.api.things import facts_of
from generation.models import GenerationSet
from tacomet.batches.yahoo import ResultColumns
from tacomet.judgements import Kind
from tacomet.options import StudyOptions
from tacomet.paper.record import Declarations
from tacomet.task_files import QuickTask, read_task


class NewStudy(Body):
    name: Name
    generations: Annotated[list[Ref], Several, Field(min_length=1)]
    task: Literal["interval", "validity"]
    settings: StudyOptions = StudyOptions()


class TableStudy(Body):
    name: Name
    file: File
    task: File | Kind = Field(description="A task file's upload, or the kind of the one question.")
    asking: QuickTask = Field(QuickTask(), description="The question, and the table's columns.")
    settings: StudyOptions = StudyOptions()


class Who(Body):
    annotator: str = Field(description="A pseudonym, or a platform id.")


class Exclusion(Who):
    reason: str = Field(max_length=1000)


class Renewal(Body):
    days: int = Field(links.USUAL_DAYS, description="From now.")
    replace: bool = Field(False, description="End the link that is out, and make another.")


class TaskFile(Body):
    template: File | None = Field(None, description="The empty file from Yahoo's site.")
    reissue: bool = Field(False, description="Earlier files are off the site.")


class Results(Body):
    file: File
    question_column: str | None = None
    annotator_column: str | None = None
    answer_column: str | None = None
    amount_column: str | None = None


@api.post("/studies", response=StudyFacts)
def make_study(request: HttpRequest, body: NewStudy) -> Facts:
    """Of generations. Nobody sees it until it is launched."""
    systems = [named(GenerationSet, ref) for ref in body.generations]
    created = create_study(systems, body.task, body.settings, name=body.name)
    return facts_of(created.study, created.warnings)


@api.post("/studies/table", response=StudyFacts)
def make_table_study(request: HttpRequest, body: TableStudy) -> Facts:
    """Of any table, with your own questions."""
    task = read_task(body.task if isinstance(body.task, str) else file_with(body.task), body.asking)
    created = create_table_study(
        current_project(), file_with(body.file), task, body.settings, name=body.name
    )
    return facts_of(created.study, created.warnings)


@api.put("/studies/{int:pk}/state/{action}", response=StudyFacts)
def move_study(request: HttpRequest, pk: int, action: Literal["pause", "resume", "close"]) -> Facts:
    """Closing is for good. A marketplace hears of it at the next sync, within seconds."""
    lifecycle.ACTIONS[action](study := one_in_project(Study, pk))
    return facts_of(study)


@api.post("/studies/{int:pk}/link", response=StudyFacts)
def renew_link(request: HttpRequest, pk: int, body: Renewal) -> Facts:
    """Set when the invite link expires. Those who have joined keep their places."""
    links.renew_invite(study := one_in_project(Study, pk), body.days, replace=body.replace)
    return facts_of(study)


@api.post("/studies/{int:pk}/rehearse", response=JobFacts)
def rehearse(request: HttpRequest, pk: int) -> Facts:
    """Answer a copy with simulated annotators."""
    return queued(request_rehearsal(one_in_project(Study, pk)))


@api.get("/studies/{int:pk}/answers", **A_FILE)
def export_answers(
    request: HttpRequest,
    pk: int,
    format: TableFormat = "jsonl",
    everything: bool = False,
    platform_ids: bool = False,
) -> HttpResponseBase:
    """Streamed. `everything` adds those that do not count. Only an owner gets platform ids."""
    study = one_in_project(Study, pk)
    rows = answers_table(study, everything=everything, platform_ids=platform_ids)
    return table_reply(f"{study} answers", format, answer_columns(study), rows)


@api.get("/studies/{int:pk}/review", response=Reply)
def read_review(request: HttpRequest, pk: int) -> Facts:
    """Flags, undecided work, reported items and comments."""
    return review.describe_review(one_in_project(Study, pk))


@api.post("/studies/{int:pk}/exclude", response=StudyFacts)
def exclude(request: HttpRequest, pk: int, body: Exclusion) -> Facts:
    """Leave an annotator out of the analysis, and reopen their items. Their pay is unchanged."""
    study = one_in_project(Study, pk)
    exclusions.exclude(study, exclusions.annotator_named(study, body.annotator), body.reason)
    return facts_of(study)


@api.post("/studies/{int:pk}/annotators/{action}", response=StudyFacts)
def act_on_annotator(
    request: HttpRequest,
    pk: int,
    action: Literal["include", "withdraw", "revoke", "erase"],
    body: Who,
) -> Facts:
    """Undo an exclusion or, for good, withdraw answers, revoke an address or erase someone."""
    study = one_in_project(Study, pk)
    if action == "erase":
        return facts_of(study) | {"erased": erasure.erase(study, body.annotator)}
    act = {
        "include": exclusions.include,
        "withdraw": exclusions.withdraw_annotator,
        "revoke": links.revoke_address,
    }[action]
    act(study, exclusions.annotator_named(study, body.annotator))
    return facts_of(study)


@api.post("/studies/{int:pk}/items/{int:number}/{action}", response=StudyFacts)
def act_on_item(
    request: HttpRequest, pk: int, number: int, action: Literal["withdraw", "keep"]
) -> Facts:
    """Show an item to nobody else, or ask about a held or withdrawn one again."""
    study = one_in_project(Study, pk)
    (exclusions.keep_item if action == "keep" else exclusions.withdraw_item)(study, number)
    return facts_of(study)


@api.patch("/studies/{int:pk}/declarations", response=Reply)
def declare(request: HttpRequest, pk: int, body: Declarations) -> Facts:
    """State what only you know, for the methods text. Returns all that stands."""
    declarations.declare(study := one_in_project(Study, pk), body)
    return {topic: said.model_dump() for topic, said in declarations.declared_of(study).items()}


@api.post("/studies/{int:pk}/tasks", **A_FILE)
def export_tasks(request: HttpRequest, pk: int, body: TaskFile) -> HttpResponseBase:
    """For a study launched with files. X-Answers-Each says how many answers to ask the site for."""
    study, file = one_in_project(Study, pk), BytesIO()
    done = files.export_tasks(
        study, file, template=file_or_none(body.template), reissue=body.reissue
    )
    suffix = files.SUFFIXES[study.campaign.terms.layout]
    response = file_download(f"{study} tasks", suffix, file.getvalue())
    response["X-Answers-Each"], response["X-Warnings"] = (
        done.answers_each,
        json.dumps(done.warnings),
    )
    return response


@api.get("/studies/{int:pk}/design", **A_FILE)
def export_design(request: HttpRequest, pk: int) -> HttpResponseBase:
    """The page to paste into MTurk's batch project."""
    study = one_in_project(Study, pk)
    return file_download(f"{study} design", "html", files.page_template(study).encode())


@api.post("/studies/{int:pk}/results", response=StudyFacts)
def import_results(request: HttpRequest, pk: int, body: Results) -> Facts:
    """Read a site's results file. Reading it again adds nothing."""
    study, columns = one_in_project(Study, pk), body.model_dump(exclude={"file"})
    done = files.import_results(study, file_with(body.file), ResultColumns(*columns.values()))
    counts = {"assignments": done.assignments, "new_assignments": done.new, "added": done.answers}
    return facts_of(study, done.warnings) | counts
