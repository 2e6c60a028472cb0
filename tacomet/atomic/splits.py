"""From ATOMIC's three splits to our two."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from tacomet.atomic.layouts import find_layout
from tacomet.atomic.triples import Triples
from tacomet.errors import InputError, counted, quoted
from tacomet.languages import folded
from tacomet.quadruple_files import read_split
from tacomet.quadruples import make_quadruple
from tacomet.tables import TableFile, limits
from tacomet.tables.json_lines import check_unfolded

_DEV = ("dev", "development", "val", "valid", "validation")


def read_atomic(file: TableFile, split: str | None, default: str) -> dict[str, Triples]:
    """The file's triples by split, or nothing if it is in none of ATOMIC's layouts.

    Dev rows count as train, so the test split stays the published one, and unmarked rows go to
    `default`. `split` takes all of a file that holds one split, and its own part of any other.
    """
    if not (layout := find_layout(file)):
        return {}
    parts: dict[str, Triples] = {}
    marks: Counter[str] = Counter()
    unfolded = 0

    def add(head: str, relation: str, tails: Sequence[str], cell: str) -> None:
        nonlocal unfolded
        check_unfolded(unfolded := unfolded + len(head) * len(tails))
        make_quadruple(head, relation, "", "")
        mark = _mark(cell)
        marks[mark] += len(tails)
        name = "train" if mark == "dev" else mark or default
        if name not in parts:
            parts[name] = Triples(layout.name, layout.english)
        parts[name].add(head, relation, tails)
        if len(parts[name]) > limits.ROWS:
            raise InputError(f"there are more triples than the limit of {limits.ROWS:,}")

    layout.read(file, add)
    if "" in marks and len(marks) > 1:
        raise InputError(
            f"{file.name}: some rows name their split and some do not; fill in all or none"
        )
    if "dev" in marks:
        parts["train"].notes.append(
            f"there is no dev split here, so its {counted(marks['dev'], 'answer')} went to this one"
        )
    kept = {name: part for name, part in _chosen(parts, split).items() if part}
    if not kept:
        raise InputError(f'{file.name}: there are no rows with an answer other than "none"')
    return kept


@lru_cache(maxsize=16)
def _mark(cell: str) -> str:
    try:
        return "dev" if folded(cell) in _DEV else read_split(cell)
    except InputError:
        raise InputError(f"the split is {quoted(cell)}, but must be trn, dev or tst") from None


def _chosen(parts: dict[str, Triples], split: str | None) -> dict[str, Triples]:
    other = next((name for name in parts if name != split), None)
    if split is None or other is None:
        return parts
    if split in parts:
        parts[split].notes.append(f"left out {counted(len(parts[other]), f'{other} row')}")
        return {split: parts[split]}
    if not parts[other].notes:
        parts[other].notes.append(f"the file marks these rows as {other}")
    return {split: parts[other]}
