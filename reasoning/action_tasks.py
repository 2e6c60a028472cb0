"""Storing a ranking task from its two files."""

import json
from pathlib import PurePath

from accounts import stored
from accounts.models import NAME_LENGTH, Project
from generation.datasets import file_lineage
from reasoning.models import ActionTask, Utterance
from tacomet.action_files import read_actions, read_requests
from tacomet.hashing import hash_rows, hash_value
from tacomet.languages import Language, guess_language
from tacomet.tables import TableFile
from worker.bulk import hidden, insert_rows


def store_task(
    project: Project,
    utterances: TableFile,
    actions: TableFile,
    *,
    name: str = "",
    language: Language | None = None,
) -> ActionTask:
    """The task with this content, whatever its name. A new one is named after its file."""
    listed = read_actions(actions)
    requests = read_requests(utterances, listed, actions.name)
    language = language or guess_language([request.utterance for request in requests])
    texts = [action.text for action in listed]
    fingerprint = hash_value(["actions", language, texts, hash_rows(requests)])
    if task := stored.made_before(ActionTask, project, fingerprint):
        return task
    name = name or as_name(PurePath(utterances.name).stem)
    stored.check_name(name)
    task = ActionTask(
        project=project,
        name=name,
        language=language,
        actions=texts,
        row_count=len(requests),
        fingerprint=fingerprint,
        lineage=stored.lineage(utterances=file_lineage(utterances), actions=file_lineage(actions)),
    )
    with hidden(task):
        rows = ((text, answer, json.dumps(further)) for text, answer, further in requests)
        insert_rows(Utterance, ("text", "answer", "acceptable"), rows, task_id=task.pk)
    return stored.publish(task)


def as_name(text: str) -> str:
    """A usable name, from text that nobody chose to be one."""
    return "".join(c if c.isprintable() else " " for c in text)[:NAME_LENGTH].strip() or "unnamed"
