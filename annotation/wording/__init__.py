"""What annotators read, in each language."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from tacomet.options import StudyOptions
from tacomet.task_files import TaskFile
from tacomet.tasks import Task, Written


@cache
def _wording(language: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(f"{language}.toml").read_text("utf-8"))


def interface_words(language: str) -> dict[str, Any]:
    """Buttons and messages, which cannot sway an answer and so may change between releases."""
    words: dict[str, Any] = _wording(language)["interface"]
    return words


def attention_words(language: str) -> dict[str, Any]:
    words: dict[str, Any] = _wording(language)["attention"]
    return words


def study_words(language: str, task: str, options: StudyOptions) -> dict[str, Any]:
    """A preset's consent, instructions and question, which a study keeps in its plan."""
    presets = _wording(language)["presets"]
    written = TaskFile.checked({"language": language, **presets["shared"], **presets[task]})
    return task_words(written, options.consent or presets["consent"])


def task_words(written: TaskFile, consent: str | None) -> dict[str, Any]:
    """The task with every default filled in, so that no later release changes what it says."""
    usual = _wording(written.annotators_language)["usual"]
    words = written.model_dump(mode="json", include=set(Written.model_fields))
    kept = {*written.context_columns, written.output_key}
    words["show"] = [shown for shown in words["show"] if shown["column"] in kept]
    if all(shown["column"] != written.output_key for shown in words["show"]):
        words["show"].append({"column": written.output_key, "label": usual["output"]})
    for question in words["questions"]:
        labels = usual["options"].get(question["kind"], [])
        question["options"] = question["options"] or labels[: None if question["ties"] else 2]
    words |= {
        "title": written.title or usual["title"],
        "instructions": words["instructions"] or usual["instructions"],
        "output": written.output_key,
        "consent": consent or usual["consent"],
        "captions": usual["captions"],
    }
    return Task.checked(words).model_dump(mode="json")
