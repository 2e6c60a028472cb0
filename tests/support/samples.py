"""Small inputs, and stored things made from them."""

import csv
import io
from pathlib import Path

from tacomet.quadruple_files import read_dataset
from tacomet.tables import TableFile

STARTER = Path(__file__).parents[2] / "experiments" / "starter"
TRAIN_FILE = STARTER / "model-written-train.jsonl"
TEST_FILE = STARTER / "model-written-test.jsonl"
HEADER = ("head", "relation", "time", "tail")
TIMES = ("1 second", "1 hour", "3 months")


def rows_in(path):
    return read_dataset(TableFile.at(path), lambda row, _: row)


def table(rows, header=HEADER, name="rows.csv"):
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    return TableFile(name, text.getvalue().encode())


def made_up_rows(heads, writer="a"):
    """Three rows a head, no two alike."""
    return [
        (f"X does thing {head}", "xEffect", time, f"X sees {writer}{head}-{index}")
        for head in range(heads)
        for index, time in enumerate(TIMES)
    ]


def system(project, name, rows, **options):
    from generation.systems import import_generations

    return import_generations(project, table(rows), name=name, **options).system


def open_study(systems, task="interval", name="study", **options):
    from annotation import lifecycle
    from annotation.building import create_study
    from tacomet.options import StudyOptions

    study = create_study(systems, task, StudyOptions(**options), name=name).study
    lifecycle.launch(study)
    return study


def preset(name, language="en"):
    from annotation.wording import study_words
    from tacomet.options import StudyOptions
    from tacomet.tasks import Task

    return Task.model_validate(study_words(language, name, StudyOptions()))
