"""The job that runs an experiment. A step whose result is already stored is skipped."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from accounts import stored
from accounts.models import Stored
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
from worker.models import Job
from worker.running import Publish, Run


def run_experiment(run: Run, definition: dict[str, Any], inputs: Inputs) -> Publish:
    experiment = Experiment(**definition)
    loop, encoder, layer = _Loop(run, experiment, inputs), inputs["encoder"], inputs["layer"]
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
    result = stored.summary(report) | {"steps": loop.steps, "warnings": loop.warnings}
    if rehearsed and not any(study.answers.exists() for study in studies):
        result["page"] = report.rehearsal_url
    return lambda: result | {"rehearsed": rehearsed}


class _Loop:
    def __init__(self, run: Run, experiment: Experiment, inputs: Inputs) -> None:
        self._run, self._experiment, self._project = run, experiment, run.job.project
        self._inputs = inputs
        self._models: dict[str, ModelSource] = {}  # by system
        self.steps: list[dict[str, Any]] = []
        self.warnings: list[str] = []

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
            dataset = self._made("build", Dataset, name, fingerprint, request)
        else:
            dataset = Dataset.objects.get(pk=str(self._inputs["dataset"]))
        if not data.translate:
            return dataset
        work = dataset, engines["translate"], part_of(data.translate, TranslateOptions)
        fingerprint = building.translation_fingerprint(*work)
        request = partial(building.request_translation, *work)
        return self._made("translate", Dataset, f"{name}-translated", fingerprint, request)

    def _fetched(self, release: str) -> Dataset:
        before = fetching.fetched_before(self._project, release)
        name = before.name if before else stored.free_name(Dataset, self._project, release)
        request = partial(fetching.request_fetch, self._project, release, name=name)
        result = self._step("fetch", name, request, done=before is not None)
        return before or Dataset.objects.get(pk=result["id"])

    def generations(self, system: System) -> GenerationSet:
        if system.file:
            return GenerationSet.objects.get(pk=self._inputs["imported"][system.name])
        dataset, earlier = self._dataset, self._experiment.starts_from(system)
        model = self._models[earlier.name] if earlier else self._inputs["models"][system.name]
        if system.base:
            rows = self._atomic if system.train_on == "atomic" else dataset
            model = self._trained(system.name, rows, model, system.train)
        self._models[system.name] = model
        work = dataset, model, system.generate
        return self._made(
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
        return stored_source(self._made("train", TrainedModel, name, fingerprint, request))

    def estimate(self, systems: list[GenerationSet]) -> ModelSource | None:
        section, judge = self._experiment.judge, self._inputs["judge"]
        if not section or not judge:
            return None
        if section.base:
            judge = self._trained("judge", self._dataset, judge, section.train)
        for system in systems:
            if objection := estimates.objection_to(system, judge):
                self.warnings.append(f"{system.name} has no estimate ({objection})")
            else:
                done = estimates.estimated_before(system, judge) is not None
                request = partial(estimates.request_estimate, system, judge)
                self._step("estimate", system.name, request, done=done)
        return judge

    def rankings(self) -> list[Ranking]:
        """One for each model. Decoding plays no part in it, so systems that share one get one."""
        if not self._experiment.rank:
            return []
        task = ActionTask.objects.get(pk=str(self._inputs["task"]))
        shared, rankings = part_of(self._experiment.rank, RankOptions), {}
        for system in self._experiment.systems:
            name, form = system.name, shared.format or system.generate.format
            if (model := self._models.get(name)) and (model["identity"], form) not in rankings:
                work = task, model, shared.model_copy(update={"format": form})
                fingerprint = ranking_fingerprint(*work, name)
                request = partial(request_ranking, *work, label=name)
                ranking = self._made("rank", Ranking, name, fingerprint, request)
                rankings[model["identity"], form] = ranking
        return list(rankings.values())

    def score(self, system: GenerationSet, encoder: ModelSource, layer: int) -> None:
        done = steps.evaluated_before(system, encoder, layer) is not None
        request = partial(steps.request_evaluation, system, encoder, layer)
        self._step("evaluate", system.name, request, done=done)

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
            self.warnings += created.warnings
        self.steps.append({"step": "study", "name": study.name, "skipped": skipped})
        if plan.launch and study.state == Study.State.DRAFT:
            if objection := objection_to(study, "link", Terms()):
                self.warnings.append(f"not launched. {objection}")
            else:
                lifecycle.launch(study)
        if plan.rehearse:
            done = study.rehearsals.exists()
            self._step("rehearse", study.name, partial(request_rehearsal, study), done=done)
        return study

    def _made[S: Stored](
        self, step: str, kind: type[S], wanted: str, fingerprint: str, request: Callable[..., Job]
    ) -> S:
        before = stored.made_before(kind, self._project, fingerprint)
        name = before.name if before else stored.free_name(kind, self._project, wanted)
        result = self._step(step, name, partial(request, name=name), done=before is not None)
        return before or kind.objects.get(pk=result["id"])

    def _step(
        self, step: str, name: str, request: Callable[[], Job], *, done: bool
    ) -> dict[str, Any]:
        if done:
            self._run.log(f"Skipped, as it is done already: {step} {name}.")
        result = {} if done else self._run.step(request)
        self.warnings += result.get("warnings", [])
        timing = {"seconds": result["seconds"]} if "seconds" in result else {}
        self.steps.append({"step": step, "name": name, "skipped": done} | timing)
        return result
