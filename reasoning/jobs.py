"""The model jobs. Only a process that runs one imports this module, and with it torch."""

from typing import Any

from accounts import stored
from generation import sources
from generation.jobs import checkpoint_of, load_from, model_job
from generation.sources import ModelSource
from models_ml.causal import CausalModel
from models_ml.pretrained import provenance
from models_ml.ranking import score_actions
from reasoning import rankings
from reasoning.models import ActionTask, Ranking
from tacomet.action_prompts import RankOptions, written_in
from tacomet.ranking_panels import NO_TIME
from tacomet.stats.ranks import sample_of
from worker.running import Publish, Run


@model_job
def rank(
    run: Run, name: str, task_id: int, model: ModelSource, options: dict[str, Any], fingerprint: str
) -> Publish:
    task, chosen = ActionTask.objects.get(pk=task_id), RankOptions(**options)
    every = list(task.utterances.all())
    utterances = [every[i] for i in sample_of(len(every), chosen.sample, chosen.seed)]
    templates = chosen.templates(task.language)
    heads = [templates.head(utterance.text) for utterance in utterances]
    tails = [templates.tail(action) for action in task.actions]
    times = [written_in(task.language, time) for time in chosen.each_time]
    causal = CausalModel(load_from(run, model), chosen.format)
    outcome = score_actions(causal, heads, times, tails, chosen.precision, run, checkpoint_of(run))

    used = {
        "times_in_prompts": ", ".join(times),
        "utterance_template": templates.utterance,
        "action_template": templates.action,
        "precision": outcome.precision,
        "format": causal.format,
    }
    ranking = Ranking(
        project=run.job.project,
        name=name,
        task=task,
        model=sources.stored_model(model),
        model_label=model["label"],
        figures={"seconds": outcome.seconds, "no_time_seconds": outcome.untimed_seconds},
        fingerprint=fingerprint,
        lineage=stored.lineage(
            model=sources.source_lineage(model),
            task=task.fingerprint,
            settings=options | used,
            **provenance(causal.network),
        ),
    )
    by_time = dict(zip(chosen.each_time, outcome.timed.swapaxes(0, 1), strict=True))
    rankings.write_hidden(ranking, utterances, by_time | {NO_TIME: outcome.untimed})
    return lambda: rankings.describe(stored.publish(ranking))
