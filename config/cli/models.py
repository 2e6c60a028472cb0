from pathlib import Path
from typing import Any

import click

from accounts.models import Project
from accounts.stored import find
from config.cli.common import in_store, options_from, queue_option
from config.cli.following import run_job
from config.cli.output import Said
from generation import steps
from generation.models import Dataset, GenerationSet, TrainedModel
from generation.sources import location_of, resolve_model, stored_source
from tacomet.errors import counted
from tacomet.options import TRAIN_PRESETS, EvaluateOptions, GenerateOptions, TrainOptions
from tacomet.stats.figure import decimal

_MODEL_HELP = "A stored model, a Hugging Face hub name, or a folder."


@click.command()
@click.option("--data", required=True, help="The dataset whose train split is used.")
@click.option("--base", required=True, help=_MODEL_HELP)
@click.option("--name", required=True, help="What to call the finetuned model.")
@click.option(
    "--preset", type=click.Choice(list(TRAIN_PRESETS)), help="Start from published settings."
)
@options_from(TrainOptions)
@queue_option
@in_store
def train(
    project: Project, data: str, base: str, name: str, preset: str | None, queue: bool, **given: Any
) -> Said:
    """Finetune a causal model. After Ctrl-C or a crash, the same command goes on from there."""
    given = {key: value for key, value in given.items() if value is not None}
    options = TrainOptions.checked((TRAIN_PRESETS[preset] if preset else {}) | given)
    dataset, source = find(Dataset, project, data), resolve_model(project, base, folders_in=Path())

    def say(result: dict[str, Any]) -> Said:
        path = location_of(stored_source(TrainedModel.objects.get(pk=result["id"])))
        work = f"{counted(result['examples'], 'example')} in {result['seconds']:.1f} s"
        return Said(result | {"path": path}, f"Trained {result['name']} on {work}. It is in {path}")

    return run_job(steps.request_training(dataset, source, options, name=name), say, queue=queue)


@click.command()
@click.option("--model", required=True, help=_MODEL_HELP)
@click.option("--data", required=True, help="The dataset whose test split is used.")
@click.option("--name", required=True, help="What to call this system in studies and reports.")
@options_from(GenerateOptions)
@queue_option
@in_store
def generate(project: Project, model: str, data: str, name: str, queue: bool, **given: Any) -> Said:
    """Generate a tail for each row of a dataset's test split."""
    options = GenerateOptions.checked(given)
    dataset, source = find(Dataset, project, data), resolve_model(project, model, folders_in=Path())

    def say(result: dict[str, Any]) -> Said:
        work = f"{counted(result['rows'], 'row')} in {result['seconds']:.1f} s"
        text = f"Generated {work}, as {result['name']}."
        limit = f"the limit of {options.max_new_tokens} new tokens"
        cut_off = f"{counted(result['cut_off'], 'row')} reached {limit}"
        return Said(result, text, [cut_off] if result["cut_off"] else [])

    return run_job(steps.request_generation(dataset, source, options, name=name), say, queue=queue)


@click.command()
@click.argument("system", metavar="GENERATIONS")
@options_from(EvaluateOptions)
@queue_option
@in_store
def evaluate(project: Project, system: str, queue: bool, **given: Any) -> Said:
    """Score generations with BERTScore: GEN-REF, and INNER (lower is better)."""
    found = find(GenerationSet, project, system)
    options = EvaluateOptions.checked(given)
    encoder, layer = steps.choose_encoder(project, found.language, options, folders_in=Path())

    def say(result: dict[str, Any]) -> Said:
        def line(label: str, key: str) -> str:
            mean, sd, n = (result[key][part] for part in ("mean", "sd", "n"))
            if mean is None:
                return f"{label:<9}n/a: {result['undefined'][key]}"
            return f"{label:<9}{decimal(mean)} ± {decimal(sd)}  (n = {n:,})"

        lines = [line("GEN-REF", "gen_ref"), line("INNER", "inner")]
        if result["identical_pairs"] is not None:
            lines.append(f"{result['identical_pairs']:.1%} of INNER's pairs are the same text.")
        lines.append(
            f"Scored with {result['encoder']}, layer {layer}, in {result['seconds']:.1f} s."
        )
        return Said(result, "\n".join(lines))

    return run_job(steps.request_evaluation(found, encoder, layer), say, queue=queue)
