"""`tacomet trip`. Scoring a file needs no database, so Django is loaded only for the rest."""

from importlib import import_module
from pathlib import Path

import click

from config.cli import command_in
from config.cli.output import FILE, Decorator, Said, prints, text_table
from tacomet.errors import counted
from tacomet.tables import TableFile
from tacomet.trip import gold_prediction
from tacomet.trip.prediction_files import (
    Answer,
    check_predictions_path,
    save_predictions,
)
from tacomet.trip.reading import SPLITS, read_with_answers
from tacomet.trip.scoring import TIERS

_IN_STORE = ("train", "predict", "import", "compare", "check")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_IN_STORE[:2], *self.commands, *_IN_STORE[2:]]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _IN_STORE:
            return super().get_command(ctx, cmd_name)
        import_module("config.startup").load_django()
        return command_in("trip_models", cmd_name)


@click.group(cls=_Commands)
def trip() -> None:
    """Pick the plausible one of two stories, find the conflict in the other, and say why."""


def split_option(usual: str) -> Decorator:
    return click.option(
        "--split",
        type=click.Choice(SPLITS),
        help=f"Of the official release's file, which holds all three.  [default: {usual}]",
    )


@trip.command()
@click.argument("predictions", type=FILE)
@click.option("--gold", type=FILE, required=True, help="The pairs, with their answers.")
@split_option("test")
@click.option("--allow-missing", is_flag=True, help="Count a pair that has no answer as wrong.")
@prints
def score(predictions: Path, gold: Path, split: str | None, allow_missing: bool) -> Said:
    """Score a file of predictions, made here or elsewhere."""
    from tacomet.trip.file_scores import score_file  # deferred: numpy
    from tacomet.trip.tables import sample_note, score_cell

    compared, facts, warnings = score_file(
        TableFile.at(predictions), TableFile.at(gold), split, allow_missing=allow_missing
    )
    rows = [(tier, *score_cell(compared, compared.systems[0], tier)) for tier in TIERS]
    text = f"{text_table(('score', '%', 'interval'), rows, labels=1)}\n"
    return Said(facts, text + sample_note(compared.story_ids), warnings)


@trip.command("gold")
@click.argument("file", type=FILE)
@click.option("--out", type=FILE, required=True, help="A .jsonl, .csv or .xlsx file.")
@split_option("test")
@prints
def write_gold(file: Path, out: Path, split: str | None) -> Said:
    """Write the gold answers as a file of predictions."""
    check_predictions_path(out, [file])
    found = read_with_answers(TableFile.at(file), split, "test")
    save_predictions(out, (Answer(each.example_id, gold_prediction(each)) for each in found.pairs))
    text = f"Wrote {counted(len(found.pairs), 'answer')} to {out}"
    return Said({"pairs": len(found.pairs), "path": str(out)}, text, found.warnings)
