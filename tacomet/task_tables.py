"""From the rows of any table to what is judged: outputs, or pairs of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, combinations, islice
from math import comb
from typing import NamedTuple

from tacomet.errors import InputError, counted, quoted
from tacomet.hashing import hash_value
from tacomet.intervals import parse_interval
from tacomet.judgements import Row
from tacomet.numerals import read_number
from tacomet.spellings import Spellings
from tacomet.tables import Column, TableFile, limits, listed, name_key, read_table
from tacomet.task_files import TaskFile
from tacomet.tasks import Content, paired

_LONGEST_NAME = 100
_NO_SCORE = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")


class Judged(NamedTuple):
    content: Content | None  # None if nobody is to be shown it
    row: Row  # its item is not yet known


class _Output(NamedTuple):
    context: Content
    text: str
    row: Row


def read_judged(file: TableFile, task: TaskFile, warnings: list[str]) -> list[Judged]:
    rows = _read_outputs(file, task)
    spellings = defaultdict(list)
    for system in dict.fromkeys(output.row.system for row in rows for output in row):
        spellings[name_key(system)].append(system)
    for alike in spellings.values():
        warnings += [f"{listed(alike)} count as different systems"] * (len(alike) > 1)
    if not task.compares:
        _check_size(file, sum(map(len, rows)), "outputs")
        outputs = list(chain.from_iterable(rows))
        if blank := sum(not each.text for each in outputs):
            warnings.append(f"{counted(blank, 'blank output')} will be shown to nobody")
        key = task.output_key
        return [Judged(o.context | {key: o.text} if o.text else None, o.row) for o in outputs]
    rivals = rows if len(task.output_columns) > 1 else _by_source(chain.from_iterable(rows))
    _check_size(file, sum(comb(len(each), 2) for each in rivals), "pairs")
    pairs = [pair for each in rivals for pair in combinations(each, 2)]
    judged = [_pair(one, other) for one, other in pairs if one.text or other.text]
    if not judged:
        raise InputError(f"{file.name}: no two systems have an output for the same source")
    for number, noun, what in (
        (sum(len(each) == 1 for each in rivals), "row", "left out {}: no other system's to pair"),
        (len(pairs) - len(judged), "pair", "left out {}: both sides are blank"),
        (
            sum(not each.content for each in judged),
            "pair",
            "nobody will be shown {} with a blank side",
        ),
        (sum(a.text == b.text != "" for a, b in pairs), "pair", "in {} both sides are the same"),
    ):
        warnings += [what.format(counted(number, noun))] * (number > 0)
    return judged


def _check_size(file: TableFile, size: int, what: str) -> None:
    if size > (most := limits.JUDGED_OUTPUTS):
        raise InputError(f"{file.name}: {size:,} {what} are more than the limit of {most:,}")


def _read_outputs(file: TableFile, task: TaskFile) -> list[list[_Output]]:
    """For each row of the table, its outputs."""
    single = [list(filter(None, [column])) for column in (task.group, task.interval)]
    wanted = [task.context_columns, task.output_columns, task.system, task.facets, task.metrics]
    wanted += single
    spelled = Spellings()  # so that nobody pays twice for what looks the same

    def parse(*cells: str) -> list[_Output]:
        remaining = map(spelled, cells)
        shown, texts, systems, facets, metrics, group, interval = (
            list(islice(remaining, len(columns))) for columns in wanted
        )
        context = dict(zip(wanted[0], shown, strict=True))
        if task.vary_by:
            context[task.vary_by] = task.variant(context[task.vary_by])
        for column, cell in zip([*task.system, *single[0]], systems + group, strict=True):
            if not cell:
                raise InputError(f"the {quoted(column)} cell is empty")
        source = group or [text for column, text in context.items() if column != task.vary_by]
        row = Row(
            *("", None, _group_name(source if any(source) else texts)),
            given_seconds=parse_interval(interval[0]).seconds if any(interval) else None,
            facets={name: cell for name, cell in zip(task.facets, facets, strict=True) if cell},
            metrics=dict(_scores(task.metrics, metrics)),
        )
        return [
            _Output(context, text, row._replace(system=_system_name(system)))
            for text, system in zip(texts, systems or wanted[1], strict=True)
        ]

    return read_table(file, [Column(name) for names in wanted for name in names], parse)


def _group_name(texts: Sequence[str]) -> str:
    """A whole article would be too long a name."""
    if len(texts) == 1 and len(texts[0]) <= _LONGEST_NAME:
        return texts[0]
    return f"{texts[0][:60]}… {hash_value(texts)[:16]}"


def _system_name(cell: str) -> str:
    if len(name := " ".join(cell.split())) > _LONGEST_NAME or not name.isprintable():
        raise InputError(
            f"{quoted(cell)} cannot name a system; use up to {_LONGEST_NAME} printable characters"
        )
    return name


def _scores(names: Sequence[str], cells: Sequence[str]) -> Iterator[tuple[str, float]]:
    for name, cell in zip(names, cells, strict=True):
        if (number := read_number(cell)) is not None:
            yield name, float(number)
        elif cell.casefold() not in _NO_SCORE:
            raise InputError(f"the metric {quoted(name)} is {quoted(cell)}, which is no number")


def _by_source(outputs: Iterable[_Output]) -> list[list[_Output]]:
    """Where systems have several outputs for a source, the nth of each meet one another."""
    met: Counter[tuple[str, ...]] = Counter()
    rivals = defaultdict(list)
    for output in outputs:
        source = (output.row.group, *output.context.values())
        met[own := (output.row.system, *source)] += 1
        rivals[met[own], source].append(output)
    return list(rivals.values())


def _pair(one: _Output, other: _Output) -> Judged:
    """With one blank side there is no item, and that side's system comes first."""
    content: Content | None = None
    swapped = not other.text
    if one.text and other.text:
        content, swapped = paired(one.context, one.text, other.text)
        if one.text == other.text:  # no system may always be the first of such pairs
            swapped = paired(one.context, one.row.system, other.row.system)[1]
    first, second = (other.row, one.row) if swapped else (one.row, other.row)
    row = first._replace(
        rival=second.system,
        given_seconds=first.given_seconds if first.given_seconds == second.given_seconds else None,
        facets={
            name: cell for name, cell in first.facets.items() if second.facets.get(name) == cell
        },
        metrics=_differences(first.metrics, second.metrics),
    )
    return Judged(content, row)


def _differences(first: Mapping[str, float], second: Mapping[str, float]) -> dict[str, float]:
    return {name: score - second[name] for name, score in first.items() if name in second}
