"""The jobs that build and translate a dataset."""

from collections import Counter
from typing import Any

from django.urls import reverse

from accounts import stored
from generation.building.asking import Asker
from generation.building.build_plan import BuildPlan
from generation.building.engines import (
    Engine,
    check_spending,
    engine_lineage,
    is_paid,
    key_variable,
)
from generation.building.estimating import estimate, unit_of
from generation.building.ledger import Ledger
from generation.building.models import FilteredRow
from generation.building.plans import Filtered, Made, Plan
from generation.building.report import describe_estimate, reason_counts
from generation.building.steps import split_hashes
from generation.building.translation_plan import TranslationPlan
from generation.datasets import SplitRows, leak_warnings, publish_with, write_hidden
from generation.models import Dataset
from tacomet.building.options import AskingOptions, BuildOptions, TranslateOptions
from tacomet.errors import InputError, TacometError, quoted
from worker.bulk import hidden, insert_rows
from worker.running import Publish, Run

_WORRYING_SHARE = 0.2  # the published recipe lost 6%


def build(
    run: Run, name: str, dataset_id: int, engine: Engine, options: dict[str, Any], fingerprint: str
) -> Publish:
    source, chosen = Dataset.objects.get(pk=dataset_id), BuildOptions(**options)
    run.advance("Sampling events", 0, 0)
    return _carry_out(run, BuildPlan(source, chosen), source, engine, chosen, name, fingerprint)


def translate(
    run: Run, name: str, dataset_id: int, engine: Engine, options: dict[str, Any], fingerprint: str
) -> Publish:
    source, chosen = Dataset.objects.get(pk=dataset_id), TranslateOptions(**options)
    plan = TranslationPlan(source, engine, chosen)
    return _carry_out(run, plan, source, engine, chosen, name, fingerprint)


def _carry_out(
    run: Run,
    plan: Plan,
    source: Dataset,
    engine: Engine,
    options: AskingOptions,
    name: str,
    fingerprint: str,
) -> Publish:
    check_spending(run.job.project, engine, options)  # a worker has its own environment
    asked = run.job.parent or run.job
    if is_paid(engine, options) and not asked.spends:
        raise InputError(
            f"endpoint: {key_variable(engine)} is set here, but was not where this job was asked "
            "for, so no owner has allowed it to spend. Cancel it, set the key there too, and ask "
            "again."
        )

    def work() -> Publish:
        ledger = Ledger(run.job.project, engine, options, fingerprint)
        ledger.wait_for_turn(run)
        run.log(" ".join(describe_estimate(estimate(plan, engine, options, ledger))))
        with Asker(run, engine, options, ledger) as asker:
            made = plan.make(asker.ask)
        bill = None if engine["source"] else ledger.bill() | {"unit": unit_of(engine)}
        lineage = stored.lineage(
            source={"name": source.name, "splits": split_hashes(source)},
            model=engine_lineage(engine),
            settings=options.model_dump(mode="json"),
            report=_report(made) | {"reused": asker.reused, "bill": bill},
            **asker.provenance,
        )
        dataset = Dataset(
            project=run.job.project,
            name=name,
            language=plan.language,
            fingerprint=fingerprint,
            lineage=lineage,
        )
        run.advance("Storing", 0, 0)
        return _store(dataset, made, asker.seconds)

    if not engine["source"]:
        return work()
    from generation.building.local_model import model_job  # deferred: it imports torch

    return model_job(work)()


def _report(made: Made) -> dict[str, Any]:
    reasons = Counter(row.reason for row in made.filtered)
    if not made.splits:
        causes = "; ".join(f"{rows:,} {name} ({why})" for name, rows, why in reason_counts(reasons))
        raise TacometError(
            f"Every row was filtered out: {causes}. "
            f"The first reply was {quoted(made.filtered[0].reply, 200)}."
        )
    rows = {name: len(part) for name, part in made.splits.items()}
    counts = {"rows": sum(rows.values()), "splits": rows, "filtered": reasons.total()}
    return counts | {"reasons": dict(reasons.most_common())} | made.facts


def _store(dataset: Dataset, made: Made, seconds: float) -> Publish:
    report, origin = dataset.lineage["report"], dataset.lineage["source"]
    about = {"name": origin["name"], "through": dataset.lineage["model"]["name"]}
    drafts = write_hidden({name: SplitRows(rows, about) for name, rows in made.splits.items()})
    with hidden(dataset):
        insert_rows(FilteredRow, Filtered._fields, made.filtered, dataset_id=dataset.pk)
    dataset.lineage["report_page"] = reverse("dataset-report", args=[dataset.pk])
    share = report["filtered"] / (report["filtered"] + report["rows"])
    many = [f"{share:.0%} of the rows were filtered out"] * (share > _WORRYING_SHARE)

    def publish() -> dict[str, Any]:
        publish_with(dataset, drafts)
        warnings = made.warnings + many + leak_warnings(dataset)
        rest = {"page": dataset.lineage["report_page"], "seconds": seconds, "warnings": warnings}
        return stored.summary(dataset) | {"language": dataset.language, **report, **rest}

    return publish
