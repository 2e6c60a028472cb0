"""The job that runs an experiment. A step whose result is already stored is skipped."""

from functools import cached_property, partial
from typing import Any

from accounts import stored
from annotation import lifecycle
from annotation.building import create_study
from annotation.carrying import objection_to
from annotation.models import Study
from annotation.rehearsal import request_rehearsal
from annotation.systems import systems_to_judge
from experiments.definition import Experiment
from experiments.preparing import Inputs, earlier_studies, study_options
from experiments.report.saving import report_for
from experiments.sections import System, part_of
from experiments.stepping import Steps
from experiments.trip import TripInputs, run_trip
from generation import estimates, fetching, steps
from generation.building import steps as building
from generation.models import Dataset, GenerationSet, TrainedModel
from generation.sources import ModelSource, stored_source
from reasoning.models import ActionTask, Ranking
from reasoning.steps import ranking_fingerprint, request_ranking
from tacomet.action_prompts import RankOptions
from tacomet.building.options import BuildOptions, TranslateOptions
from tacomet.hashing import hash_value
from tacomet.options import TrainOptions
from tacomet.terms import Terms
from worker.running import Publish, Run


def run_experiment(
    run: Run, definition: dict[str, Any], inputs: Inputs | None, trip: TripInputs | None = None
) -> Publish:
    experiment, taken = Experiment(**definition), Steps(run)
    result: dict[str, Any] = {}
    models: dict[str, ModelSource] = {}
    if inputs:
        loop = _Loop(run, taken, experiment, inputs)
        result, models = _report(run, loop, experiment, inputs), loop.models
    if trip:
        comparisons = run_trip(taken, experiment, trip, models)
        result = result or stored.summary(comparisons[0])
        result |= {"trip": [each.pk for each in comparisons]}
    return lambda: result | {"steps": taken.taken, "warnings": taken.warnings}


def _report(run: Run, loop: _Loop, experiment: Experiment, inputs: Inputs) -> dict[str, Any]:
    encoder, layer = inputs["encoder"], inputs["layer"]
    systems = [loop.generations(system) for system in experiment.systems]
    reused = earlier_studies(run.job.project, experiment.studies)
    old = [system for study in reused for system in study.systems.order_by("id")]
    systems = systems_to_judge([*old, *systems], references=experiment.studies.references)
    for scored in systems:
        loop.score(scored, encoder, layer)
    judge = loop.estimate(systems)
    rankings = loop.rankings()
    studies = [loop.study(systems, task) for task in dict.fromkeys(experiment.studies.tasks)]
    report = report_for(
        systems,
        studies,
        rankings,
        name=experiment.name,
        encoder_identity=encoder["identity"],
        layer=layer,
        judge_identity=judge["identity"] if judge else "",
        beside_published=experiment.report.published,
    )
    rehearsed = bool(studies) and experiment.studies.rehearse
    result = stored.summary(report)
    if rehearsed and not any(study.answers.exists() for study in studies):
        result["page"] = report.rehearsal_url
    return result | {"rehearsed": rehearsed}


class _Loop:
    def __init__(self, run: Run, taken: Steps, experiment: Experiment, inputs: Inputs) -> None:
        self._run, self._experiment, self._project = run, experiment, run.job.project
        self._steps, self._inputs = taken, inputs
        self.models: dict[str, ModelSource] = {}  # by system

    @cached_property
    def _atomic(self) -> Dataset:
        return Dataset.objects.get(pk=str(self._inputs["atomic"]))

    @cached_property
    def _dataset(self) -> Dataset:
        data, name = self._experiment.data, self._experiment.name
        assert data is not None  # the definition sees to that
        engines = self._inputs["engines"]
        if data.fetch:
            dataset = self._fetched(data.fetch)
        elif data.build:
            build = self._atomic, engines["build"], part_of(data.build, BuildOptions)
            fingerprint = building.build_fingerprint(*build)
            request = partial(building.request_build, *build)
            dataset = self._steps.made("build", Dataset, name, fingerprint, request)
        else:
            dataset = Dataset.objects.get(pk=str(self._inputs["dataset"]))
        if not data.translate:
            return dataset
        work = dataset, engines["translate"], part_of(data.translate, TranslateOptions)
        fingerprint = building.translation_fingerprint(*work)
        request = partial(building.request_translation, *work)
        return self._steps.made("translate", Dataset, f"{name}-translated", fingerprint, request)

    def _fetched(self, release: str) -> Dataset:
        before = fetching.fetched_before(self._project, release)
        name = before.name if before else stored.free_name(Dataset, self._project, release)
        request = partial(fetching.request_fetch, self._project, release, name=name)
        result = self._steps.take("fetch", name, request, done=before is not None)
        return before or Dataset.objects.get(pk=result["id"])

    def generations(self, system: System) -> GenerationSet:
        if system.file:
            return GenerationSet.objects.get(pk=self._inputs["imported"][system.name])
        dataset, earlier = self._dataset, self._experiment.starts_from(system)
        model = self.models[earlier.name] if earlier else self._inputs["models"][system.name]
        if system.base:
            rows = self._atomic if system.train_on == "atomic" else dataset
            model = self._trained(system.name, rows, model, system.train)
        self.models[system.name] = model
        work = dataset, model, system.generate
        return self._steps.made(
            "generate",
            GenerationSet,
            system.name,
            steps.generation_fingerprint(*work, system.name),
            partial(steps.request_generation, *work, label=system.name),
        )

    def _trained(
        self, name: str, dataset: Dataset, base: ModelSource, options: TrainOptions
    ) -> ModelSource:
        fingerprint = steps.training_fingerprint(dataset, base, options)
        request = partial(steps.request_training, dataset, base, options)
        name = f"{self._experiment.name}-{name}"
        return stored_source(self._steps.made("train", TrainedModel, name, fingerprint, request))

    def estimate(self, systems: list[GenerationSet]) -> ModelSource | None:
        section, judge = self._experiment.judge, self._inputs["judge"]
        if not section or not judge:
            return None
        if section.base:
            judge = self._trained("judge", self._dataset, judge, section.train)
        for system in systems:
            if objection := estimates.objection_to(system, judge):
                self._steps.warnings.append(f"{system.name} has no estimate ({objection})")
            else:
                done = estimates.estimated_before(system, judge) is not None
                request = partial(estimates.request_estimate, system, judge)
                self._steps.take("estimate", system.name, request, done=done)
        return judge

    def rankings(self) -> list[Ranking]:
        """One for each model. Decoding plays no part in it, so systems that share one get one."""
        if not self._experiment.rank:
            return []
        task = ActionTask.objects.get(pk=str(self._inputs["task"]))
        shared, rankings = part_of(self._experiment.rank, RankOptions), {}
        for system in self._experiment.systems:
            name, form = system.name, shared.format or system.generate.format
            if (model := self.models.get(name)) and (model["identity"], form) not in rankings:
                work = task, model, shared.model_copy(update={"format": form})
                fingerprint = ranking_fingerprint(*work, name)
                request = partial(request_ranking, *work, label=name)
                ranking = self._steps.made("rank", Ranking, name, fingerprint, request)
                rankings[model["identity"], form] = ranking
        return list(rankings.values())

    def score(self, system: GenerationSet, encoder: ModelSource, layer: int) -> None:
        done = steps.evaluated_before(system, encoder, layer) is not None
        request = partial(steps.request_evaluation, system, encoder, layer)
        self._steps.take("evaluate", system.name, request, done=done)

    def study(self, systems: list[GenerationSet], task: str) -> Study:
        plan, wanted = self._experiment.studies, f"{self._experiment.name}-{task}"
        judged = sorted(system.pk for system in systems)
        options = study_options(self._project, plan, task)
        fingerprint = hash_value(["study", wanted, judged, options.changed()])
        study = stored.made_before(Study, self._project, fingerprint)
        self._run.stop_if_asked()
        skipped = study is not None
        if study is None:
            name = stored.free_name(Study, self._project, wanted)
            created = create_study(systems, task, options, name=name, fingerprint=fingerprint)
            study = created.study
            if name != wanted:
                created.warnings.append(
                    f"{name} is a new study with a new link, since its systems or settings differ "
                    f"from those of {wanted}, which keeps its answers"
                )
            self._steps.warnings += created.warnings
        self._steps.taken.append({"step": "study", "name": study.name, "skipped": skipped})
        if plan.launch and study.state == Study.State.DRAFT:
            if objection := objection_to(study, "link", Terms()):
                self._steps.warnings.append(f"not launched. {objection}")
            else:
                lifecycle.launch(study)
        if plan.rehearse:
            done = study.rehearsals.exists()
            self._steps.take("rehearse", study.name, partial(request_rehearsal, study), done=done)
        return study
