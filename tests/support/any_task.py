"""Studies of tables, and a simulated person who answers their real pages."""

from pathlib import Path

from django.test import Client

from annotation.practice.pages import Page
from annotation.practice.people import Person
from annotation.practice_key import AnswerKey
from annotation.table_studies import create_table_study
from tacomet.options import StudyOptions
from tacomet.task_files import TaskFile
from tests.support.samples import table
from tests.support.visitor import Visitor

EXAMPLES = Path(__file__).parents[2] / "examples" / "tasks"
QUESTIONS = {
    "yes-no": {"name": "true"},
    "choice": {"name": "tone", "options": ["Calm", "Angry", "<b>Both</b>"]},
    "likert": {"name": "q1", "options": ["Bad", "", "Good"]},
    "number": {"name": "score", "low": -5, "high": 5},
    "interval": {"name": "wait"},
    "preference": {"name": "better"},
    "text": {"name": "why"},
}
KINDS = tuple(QUESTIONS)
HEADER = ("question", "model", "answer")


def written(*kinds, **settings):
    questions = [{"kind": kind, "text": f"The {kind}?"} | QUESTIONS[kind] for kind in kinds]
    usual = {"show": ["question", "answer"], "system": "model", "questions": questions}
    return TaskFile.checked(usual | settings)


def outputs(sources=3, systems=("secret-x", "secret-y")):
    return [
        (f"Source {source}", system, f"Output {source} of number {at}")
        for source in range(sources)
        for at, system in enumerate(systems)
    ]


def table_study(project, *kinds, rows=None, name="study", task=None, **options):
    file, options = table(rows or outputs(), HEADER), StudyOptions(**{"answers": 1} | options)
    return create_table_study(project, file, task or written(*kinds), options, name=name).study


def person_for(study, number=1, careless=0):
    key = AnswerKey()
    key.learn(study)
    return Person(number, 0, careless, key)


def filled_in(markup, person):
    form = Page("http://127.0.0.1/", markup).forms["task"]
    return form.fields | {k: v for item in form.items for k, v in person.answer(item).items()}


def work_through(visitor, person):
    """Returns the pages that were answered."""
    pages = []
    while visitor.fields:
        pages.append(visitor.page)
        assert visitor.post(filled_in(visitor.page, person)).status == 200
    return pages


def visit(study):
    return Visitor(Client(), study.invite_path)
