"""Files of predictions, a row for each pair, and matching them with the gold pairs."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from tacomet.errors import InputError, counted, quoted
from tacomet.files import is_same_file, replacing
from tacomet.tables import TABLE_SUFFIXES, Column, TableFile, listed, read_table, write_table
from tacomet.tables.nested import load_json
from tacomet.trip.as_json import prediction_as_json
from tacomet.trip.attributes import ATTRIBUTES, attribute_index
from tacomet.trip.pairs import Example, Prediction, States
from tacomet.trip.records import index, items, text
from tacomet.trip.scoring import gold_prediction

_with_numbers_as_text = json.JSONDecoder(parse_int=str, parse_float=str).decode
_SEEN = "seen_in_training"
_PREDICTED = ("prediction", "pred", "predicted_label")
_COLUMNS = (
    Column("example_id", aliases=("id",)),
    Column("label", overriding=_PREDICTED),
    Column("conflict", required=False),
    Column("effects", required=False),
    Column("preconditions", required=False),
    Column(_SEEN, required=False),
)


class Answer(NamedTuple):
    example_id: str
    prediction: Prediction
    seen: bool = False  # whether the model was trained on one of the pair's stories


class Matched(NamedTuple):
    answers: list[Answer | None]  # in the order of the gold pairs
    warnings: list[str]


def check_predictions_path(path: Path, inputs: Iterable[Path]) -> None:
    if path.suffix.lower() not in (".json", *TABLE_SUFFIXES):
        raise InputError(f"{path}: the name must end in one of {', '.join(TABLE_SUFFIXES)}")
    if any(is_same_file(path, each) for each in inputs):
        raise InputError(f"{path}: this command reads that file; choose another name")


def save_predictions(path: Path, answers: Iterable[Answer]) -> None:
    with replacing(path) as file:
        write_predictions(file, path.suffix.lower(), answers)


def write_predictions(file: IO[bytes], suffix: str, answers: Iterable[Answer]) -> None:
    """In a table, a cell that holds a list or an object holds it as JSON."""
    records = (
        {"example_id": example_id, **prediction_as_json(prediction), _SEEN: seen}
        for example_id, prediction, seen in answers
    )
    if suffix in (".json", ".jsonl"):
        file.writelines(f"{json.dumps(each, ensure_ascii=False)}\n".encode() for each in records)
    else:
        rows = ([_flat(value) for value in record.values()] for record in records)
        write_table(file, suffix, [column.name for column in _COLUMNS], rows)


def _flat(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def read_predictions(
    file: TableFile, gold: Sequence[Example], *, allow_missing: bool = False
) -> Matched:
    """Every pair must be answered once. With `allow_missing`, one that is not counts as wrong."""
    lengths = {example.example_id: len(example.states[0]) for example in gold}
    rows: dict[str, int] = {}

    def parse(row: int, example_id: str, *cells: str) -> Answer:
        label, conflict, effects, preconditions, seen = cells
        example_id = text(example_id, "example_id")
        if example_id not in lengths:
            raise InputError(f"the gold file has no pair with the id {quoted(example_id)}")
        if (first := rows.setdefault(example_id, row)) != row:
            raise InputError(f"{quoted(example_id)} was already answered in row {first}")
        prediction = Prediction(
            index(label, "label", 2),
            _conflict(_parsed(conflict, "conflict"), lengths[example_id]),
            _states(effects, "effects"),
            _states(preconditions, "preconditions"),
        )
        return Answer(example_id, prediction, seen.lower() in ("true", "1"))

    is_bare_pair: set[bool] = set()

    def flattened(record: dict[str, Any]) -> list[dict[str, Any]]:
        is_bare_pair.add("stories" in record and not record.keys() & {"conflict", *_PREDICTED})
        return [{key: _flat(value) for key, value in record.items() if key != "stories"}]

    read = read_table(file, _COLUMNS, parse, unnest=flattened, numbered=True)
    truth = {example.example_id: gold_prediction(example) for example in gold}
    # Only a file that nobody has answered in may stand for its own conflicts and states.
    if is_bare_pair == {True} and all(
        a.prediction.label == truth[a.example_id].label for a in read
    ):
        read = [Answer(answer.example_id, truth[answer.example_id]) for answer in read]
        warnings = [
            f"{file.name} holds the pairs themselves, so these are the gold answers' scores"
        ]
    else:
        warnings = list(_shortfalls(file.name, read))
    if missing := [example_id for example_id in lengths if example_id not in rows]:
        lack = f"{file.name}: no answer for {len(missing):,} of {len(gold):,} pairs"
        if not allow_missing:
            raise InputError(f"{lack}: {listed(missing)}. --allow-missing counts them as wrong.")
        warnings.append(f"{lack}, which count as wrong: {listed(missing)}")
    by_id = {answer.example_id: answer for answer in read}
    return Matched([by_id.get(example_id) for example_id in lengths], warnings)


def _parsed(cell: str, name: str) -> Any:
    return load_json(cell or "null", f"{name} is {quoted(cell)}, which", _with_numbers_as_text)


def _conflict(value: Any, sentences: int) -> tuple[int, int] | None:
    pair = items(value, "conflict")
    if len(pair) == 1 and isinstance(pair[0], list):  # as TRIP writes its own
        pair = pair[0]
    if not pair:
        return None
    if len(pair) != 2:
        raise InputError("conflict must be two sentence indices, such as [1, 3]")
    evidence, last = sorted(index(at, "a sentence of conflict", sentences) for at in pair)
    return evidence, last


def _states(cell: str, name: str) -> States:
    entities = _parsed(cell, name) or {}
    if not isinstance(entities, dict) or not all(isinstance(v, dict) for v in entities.values()):
        raise InputError(f'{name} must be an object such as {{"door": {{"open": 2}}}}')
    states = {}
    for entity, values in entities.items():
        for attribute, value in values.items():
            at = attribute_index(attribute)
            about = f"{attribute} of {quoted(entity)}"
            states[text(entity, "an entity"), at] = index(value, about, len(ATTRIBUTES[at].words))
    return states


def _shortfalls(name: str, answers: Sequence[Answer]) -> Iterator[str]:
    predictions = [answer.prediction for answer in answers]
    if not any(each.conflict for each in predictions):
        yield f"{name} gives no conflicts, so only accuracy is measured; the other scores are 0"
    elif not any(each.effects or each.preconditions for each in predictions):
        yield f"{name} gives no states, so verifiability is 0"
    if seen := sum(answer.seen for answer in answers):
        yield seen_warning(seen, len(answers))


def seen_warning(seen: int, pairs: int) -> str:
    return (
        f"the model was trained on the base stories of {seen:,} of these {counted(pairs, 'pair')}, "
        "so its scores on them are no test of it"
    )
