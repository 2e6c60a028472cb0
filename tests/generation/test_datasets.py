import pytest

from generation import datasets
from generation.datasets import dataset_table, import_dataset
from generation.models import Dataset, DatasetRow, GenerationSet, Split
from generation.systems import import_generations, outputs_of
from tacomet.errors import InputError
from tacomet.quadruple_files import EXPORT_COLUMNS
from tacomet.tables import TableFile, save_table
from tests.support.samples import HEADER, made_up_rows, system, table

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(("prefix", "language"), [("en/", "en"), ("ja/", "ja"), ("ja/mrph_", "ja")])
def test_the_release(project, public_data, prefix, language):
    train, test = (
        import_dataset(
            project, TableFile.at(public_data / f"timeatomic/{prefix}{s}.jsonl"), name="d"
        )
        for s in ("train", "test")
    )
    assert (train.rows, test.rows) == ({"train": 9754}, {"test": 1088})
    assert test.dataset.language == language
    assert train.warnings == []
    if language == "en":
        assert test.warnings[0].startswith("both splits have 3 heads (16 test rows)")


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx"])
def test_an_export_reads_back_equal(project, tmp_path, suffix):
    rows = [
        ("=SUM(A1)", "xNeed", "３ヶ月", "007", "train"),
        ("=SUM(A1)", "xNeed", "３ヶ月", "007", "train"),
        ('X says "hi", twice', "xEffect", "1.5 hours", "-\nY waves", "test"),
        ("X sleeps", "xWant", "", "0", "test"),
    ]
    first = import_dataset(project, table(rows, (*HEADER, "split")), name="a").dataset
    save_table(path := tmp_path / f"out{suffix}", EXPORT_COLUMNS, dataset_table(first))
    second = import_dataset(project, TableFile.at(path), name="b").dataset
    assert [(*row[:3], *row[4:]) for row in dataset_table(second)] == rows
    assert [row[3] for row in dataset_table(second)] == [7_776_000, 7_776_000, 5400, None]
    assert second.split("test").content_hash == first.split("test").content_hash


def test_every_bad_row_is_named_and_nothing_is_imported(project):
    rows = [*made_up_rows(1), ("X", "xNeed", "soon", "Y"), ("", "xNeed", "1 day", "Y")]
    with pytest.raises(InputError, match=r"rows.csv: row 5: 'soon'.*\nrows.csv: row 6: the head"):
        import_dataset(project, table(rows), name="d")
    assert not Split.objects.exists()


def test_a_fault_while_writing_leaves_nothing(project, monkeypatch):
    def write_then_fail(*arguments, **parent):
        insert(*arguments, **parent)
        assert not Dataset.objects.exists()
        raise OSError

    insert = datasets.insert_rows
    monkeypatch.setattr(datasets, "insert_rows", write_then_fail)
    with pytest.raises(OSError):  # noqa: PT011
        import_dataset(project, table(made_up_rows(2)), name="d")
    assert not DatasetRow.objects.exists()


def test_stored_rows_never_change(project):
    import_dataset(project, table(made_up_rows(2)), name="d")
    again = import_dataset(project, table(made_up_rows(2)), name="d")
    assert "nothing was added" in again.warnings[0]
    with pytest.raises(InputError, match="already has a different train split"):
        import_dataset(project, table(made_up_rows(3)), name="d")
    with pytest.raises(InputError, match="this file is in Japanese"):
        import_dataset(
            project, table([("Xが走る", "xNeed", "1日", "Xが寝る")]), name="d", split="test"
        )
    assert DatasetRow.objects.count() == 6


def test_imported_generations_find_their_references_by_prompt(project):
    rows = [
        ("h", "xNeed", "1 hour", "first"),
        ("h", "xNeed", "1 hour", "second"),
        ("h", "xNeed", "1 day", "day"),
    ]
    dataset = import_dataset(project, table(rows), name="d", split="test").dataset
    written = [
        ("h", "xNeed", "24 hours", ""),
        ("h", "xNeed", "60 min", "a"),
        ("h", "xNeed", "1h", "b"),
    ]
    outputs = outputs_of(system(project, "g", written, dataset=dataset)).values()
    assert [(o.row.tail, o.reference) for o in outputs] == [
        ("", "day"),
        ("a", "first"),
        ("b", "second"),
    ]
    with pytest.raises(InputError, match=r"row 2: d \(test\) has no row for 'other'"):
        system(project, "stray", [("other", "xNeed", "1 day", "a")], dataset=dataset)
    assert GenerationSet.objects.count() == 1


def test_generations_that_look_like_a_slip_get_a_warning(project):
    rows = made_up_rows(1)
    dataset = import_dataset(project, table(rows), name="d", split="test").dataset
    imported = import_generations(project, table(rows[:2] * 2), name="g", dataset=dataset)
    lacking, repeated, copied = imported.warnings
    assert "no generation for 1 row" in lacking
    assert "repeat in 2 rows" in repeated
    assert "in 4 rows the generation is the reference" in copied
