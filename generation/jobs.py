"""The model jobs. Only a process that runs one imports this module, and with it torch."""

import time
from collections.abc import Callable, Sequence
from functools import partial, wraps
from itertools import batched, chain
from typing import Any, cast

from django.conf import settings

from accounts import stored
from generation import estimates, sources, steps, systems
from generation.models import (
    Evaluation,
    GenerationSet,
    IntervalEstimate,
    Split,
    TrainedModel,
    quadruples,
)
from generation.sources import ModelSource
from models_ml import hardware
from models_ml.bertscore import Encoder
from models_ml.causal import CausalModel
from models_ml.checkpoints import Checkpoint
from models_ml.generate import generate as generate_tails
from models_ml.inferring import infer_intervals
from models_ml.pretrained import provenance
from models_ml.training import train_into
from tacomet.errors import InputError
from tacomet.hashing import hash_folder
from tacomet.languages import Language
from tacomet.options import GenerateOptions, TrainOptions
from tacomet.progress import Progress
from tacomet.quadruples import Quadruple
from tacomet.report.evidence import MODEL_ESTIMATE
from tacomet.stats.automatic import pairs_to_score, score_rows, summarise
from worker import storage
from worker.models import Job
from worker.parts import Work, lend_a_hand, share
from worker.running import Publish, Run

# A minute or two on a CPU, and still several full batches on a GPU.
TAILS_IN_A_PART, PAIRS_IN_A_PART = 5000, 25_000


def model_job[**P](function: Callable[P, Publish]) -> Callable[P, Publish]:
    """Free the model once the function has returned, and so has let go of it."""

    @wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> Publish:
        with hardware.model_memory():
            return function(*args, **kwargs)

    return run


def checkpoint_of(run: Run, name: str = "checkpoint") -> Checkpoint:
    """It goes through the store, so that a worker on another host can take the job over."""
    key = f"{storage.scratch_key(run.job.pk)}/{name}.pt"
    return Checkpoint(storage.latest(key), settings.CHECKPOINT_SECONDS, partial(storage.share, key))


def load_from(run: Run, source: ModelSource) -> str:
    if run.job.needs_gpu and hardware.best_device().type == "cpu":
        raise InputError("needs_gpu: torch finds no GPU here. `tacomet doctor` says why.")
    run.advance(f"Loading {source['label']}", 0, 0)
    return sources.location_of(source)


@model_job
def train(
    run: Run, name: str, split_id: int, base: ModelSource, options: dict[str, Any], fingerprint: str
) -> Publish:
    split, chosen = Split.objects.get(pk=split_id), TrainOptions(**options)
    rows, folder = list(quadruples(split.rows.all())), run.scratch / f"model-{run.job.attempt}"
    outcome, prompt_format, made_with = train_into(
        folder, load_from(run, base), rows, chosen, run, checkpoint_of(run)
    )
    content_hash = hash_folder(folder)
    trained = TrainedModel(
        project=run.job.project,
        name=name,
        split=split,
        job=run.job,
        base=base["label"],
        prompt_format=prompt_format,
        content_hash=content_hash,
        storage_key=f"models/{content_hash[:24]}",
        fingerprint=fingerprint,
        lineage=stored.lineage(
            base=sources.source_lineage(base),
            train_split=split.content_hash,
            settings=options | {"precision": outcome.precision, "format": prompt_format},
            validation_loss=outcome.validation_loss,
            **made_with,
        ),
    )
    storage.store().keep(folder, trained.storage_key)

    def publish() -> dict[str, Any]:
        stored.publish(trained)
        figures = {"examples": outcome.examples, "seconds": outcome.seconds}
        losses = {"last_loss": outcome.last_loss, "validation_loss": outcome.validation_loss}
        return stored.summary(trained) | figures | losses

    return publish


@model_job
def generate(
    run: Run,
    name: str,
    split_id: int,
    model: ModelSource,
    options: dict[str, Any],
    fingerprint: str,
) -> Publish:
    split, chosen = Split.objects.get(pk=split_id), GenerateOptions(**options)
    assert split.dataset is not None
    rows, order, work = _generating(run, split_id, model, options)
    parts = share(run, work, steps.HELP)
    written = (each for part in parts for each in zip(part["tails"], part["cut_off"], strict=True))
    # Back from the order of the parts to that of the rows, with a row's samples side by side.
    samples = dict(zip(order, batched(written, chosen.samples, strict=True), strict=True))

    system = GenerationSet(
        project=run.job.project,
        name=name,
        origin=GenerationSet.Origin.GENERATED,
        language=split.dataset.language,
        model=sources.stored_model(model),
        split=split,
        fingerprint=fingerprint,
        lineage=stored.lineage(
            model=sources.source_lineage(model),
            test_split=split.content_hash,
            settings=options | work.setup["settings"],
            **work.setup["made_with"],
        ),
    )
    outputs = [
        systems.Output(row._replace(tail=tail), row.tail, cut_off)
        for at, row in enumerate(rows)
        for tail, cut_off in samples[at]
    ]
    systems.write_hidden(system, outputs)
    figures = {
        "rows": len(outputs),
        "seconds": sum(part["seconds"] for part in parts),
        "cut_off": sum(sum(part["cut_off"]) for part in parts),
    }
    return lambda: stored.summary(stored.publish(system)) | figures


def _generating(
    run: Run, split_id: int, model: ModelSource, options: dict[str, Any], **_: object
) -> tuple[list[Quadruple], list[int], Work]:
    """The rows, the order in which the parts take them, and the work."""
    chosen = GenerateOptions(**options)
    causal = CausalModel(load_from(run, model), chosen.format)
    rows = list(quadruples(Split.objects.get(pk=split_id).rows.all()))
    order, size = list(range(len(rows))), max(1, TAILS_IN_A_PART // chosen.samples)
    if len(rows) > size:
        causal.prompts(rows, chosen.max_new_tokens)  # so that a long row is named by its own number
        order.sort(key=lambda at: rows[at].head)  # rows of one head share their computing

    def do(part: Sequence[int], progress: Progress, checkpoint: Checkpoint) -> dict[str, Any]:
        own = [rows[at] for at in part]
        return vars(generate_tails(causal, own, chosen, progress, checkpoint))

    used = {"precision": causal.make_ready(chosen.precision), "format": causal.format}
    setup = {"settings": used, "made_with": provenance(causal.network)}
    return rows, order, _in_parts(run, order, size, setup, do)


def _scoring(
    run: Run, system_id: int, encoder: ModelSource, layer: int
) -> tuple[list[Quadruple], list[str], Work]:
    """The rows, their references, and the work of scoring the pairs of texts that they need."""
    system = GenerationSet.objects.get(pk=system_id)
    outputs = systems.outputs_of(system).values()
    rows, references = [o.row for o in outputs], [o.reference for o in outputs]
    pairs = pairs_to_score(rows, references)
    scorer = Encoder(load_from(run, encoder), layer, cast(Language, system.language))
    setup = provenance(scorer.network)
    return rows, references, _in_parts(run, pairs, PAIRS_IN_A_PART, setup, scorer.f1)


def _in_parts[T](
    run: Run,
    things: list[T],
    size: int,
    setup: dict[str, Any],
    do: Callable[[Sequence[T], Progress, Checkpoint], Any],
) -> Work:
    parts = list(batched(things, size, strict=False)) or [()]

    def do_part(number: int, progress: Progress) -> Any:
        checkpoint = checkpoint_of(run, f"part-{number}") if parts[1:] else checkpoint_of(run)
        return do(parts[number], progress, checkpoint)

    return Work(list(map(len, parts)), setup, do_part)


@model_job
def help_with(run: Run, job_id: int, **_: object) -> Publish:
    def prepare(job: Job) -> Work:
        preparing = _generating if job.kind == steps.GENERATE.name else _scoring
        return preparing(run, **job.arguments)[-1]

    return lend_a_hand(run, job_id, prepare)


@model_job
def evaluate(run: Run, system_id: int, encoder: ModelSource, layer: int) -> Publish:
    system = GenerationSet.objects.get(pk=system_id)
    rows, references, work = _scoring(run, system_id, encoder, layer)
    started = time.perf_counter()
    scores = score_rows(rows, references, lambda _: [*chain(*share(run, work, steps.HELP))])
    figures = summarise(rows, scores).as_json()
    about = {"encoder": encoder["label"], "layer": layer, "seconds": time.perf_counter() - started}

    evaluation = Evaluation(
        system=system,
        encoder=encoder["label"],
        encoder_identity=encoder["identity"],
        layer=layer,
        figures=figures,
        row_scores=vars(scores),
        lineage=stored.lineage(
            encoder=sources.source_lineage(encoder),
            generations=system.content_hash,
            **work.setup,
        ),
    )

    def publish() -> dict[str, Any]:
        evaluation.save()
        return stored.summary(system) | figures | about

    return publish


@model_job
def estimate(run: Run, system_id: int, judge: ModelSource) -> Publish:
    system = GenerationSet.objects.get(pk=system_id)
    outputs = list(systems.outputs_of(system).values())
    model = CausalModel(load_from(run, judge))
    precision, started = model.make_ready("auto"), time.perf_counter()
    rows = [output.row for output in outputs if estimates.can_be_judged(output)]
    guesses = iter(infer_intervals(model, rows, run, checkpoint_of(run)))
    chances = [next(guesses) if estimates.can_be_judged(output) else None for output in outputs]
    about = {"judge": judge["label"], "seconds": time.perf_counter() - started}
    found = vars(estimates.correlations_of(outputs, chances))
    figures = {name: figure.value for name, figure in found.items()} | {
        "n": len(rows),
        "undefined": {name: f.reason for name, f in found.items() if f.value is None},
    }
    saved = IntervalEstimate(
        system=system,
        judge=judge["label"],
        judge_identity=judge["identity"],
        figures=figures,
        chances=chances,
        lineage=stored.lineage(
            judge=sources.source_lineage(judge),
            generations=system.content_hash,
            settings={"precision": precision, "format": model.format},
            **provenance(model.network),
        ),
    )

    def publish() -> dict[str, Any]:
        saved.save()
        label = {"estimate": saved.pk, "label": MODEL_ESTIMATE}
        return stored.summary(system) | figures | about | label

    return publish
