"""Running an experiment's steps, each as a job. One whose result is already stored is skipped."""

from collections.abc import Callable
from functools import partial
from typing import Any

from accounts import stored
from accounts.models import Stored
from worker.models import Job
from worker.running import Run


class Steps:
    def __init__(self, run: Run) -> None:
        self._run, self._project = run, run.job.project
        self.taken: list[dict[str, Any]] = []
        self.warnings: list[str] = []

    def made[S: Stored](
        self, step: str, kind: type[S], wanted: str, fingerprint: str, request: Callable[..., Job]
    ) -> S:
        before = stored.made_before(kind, self._project, fingerprint)
        name = before.name if before else stored.free_name(kind, self._project, wanted)
        result = self.take(step, name, partial(request, name=name), done=before is not None)
        return before or kind.objects.get(pk=result["id"])

    def take(
        self, step: str, name: str, request: Callable[[], Job], *, done: bool
    ) -> dict[str, Any]:
        if done:
            self._run.log(f"Skipped, as it is done already: {step} {name}.")
        result = {} if done else self._run.step(request)
        self.warnings += result.get("warnings", [])
        timing = {"seconds": result["seconds"]} if "seconds" in result else {}
        self.taken.append({"step": step, "name": name, "skipped": done} | timing)
        return result
