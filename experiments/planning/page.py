from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts.access import current_actor, current_project
from accounts.middleware import open_to_viewers
from accounts.models import Role
from accounts.pages import started
from annotation.models import Study
from tacomet.errors import InputError
from tacomet.planning.options import PlanOptions
from worker.file_forms import FileForm


class PlanForm(FileForm):
    options_class = PlanOptions
    title = "Plan a study"
    introduction = (
        "Give a difference to see what it takes to detect it, or heads or a budget to see what "
        "they can detect. Nothing is spent."
    )
    main_options = ("figure", "difference", "baseline", "heads", "budget", "most_heads", "systems")

    pilot = forms.ModelChoiceField(
        Study.objects.exclude(state=Study.State.DRAFT),
        required=False,
        empty_label="none",
        help_text="A study with some answers. Without a pilot, the plan rests on assumptions.",
    )
    file = forms.FileField(
        required=False,
        label="Or a file of answers",
        help_text="With the columns item, annotator and answer, and if possible system and group.",
    )

    def start(self) -> dict[str, Any]:
        # Deferred: the task pages share this process, and need no scipy.
        from experiments.planning.service import plan_study
        from tacomet.planning import telling

        source = self.cleaned_data["pilot"]
        if "file" in self.kept:
            if source:
                raise InputError("file: choose a study or a file, not both")
            source = self.uploaded_table()
        plan, _, warnings = plan_study(PlanOptions.checked(self.given_options()), source)
        return {
            "warnings": warnings,
            "headline": telling.headline(plan),
            "table": telling.table(plan),
            "notes": list(telling.notes(plan)),
            "assumptions": telling.assumptions(plan),
        }


@open_to_viewers
def plan_page(request: HttpRequest) -> HttpResponse:
    project = current_project()
    may_upload = current_actor().role_in(project.pk) != Role.VIEWER
    if request.method != "POST":
        form = PlanForm(project, initial=request.GET.dict())
    else:
        form = PlanForm(project, request.POST, request.FILES if may_upload else None)
    if not may_upload:
        del form.fields["file"]
    return render(request, "experiments/plan.html", (started(form) or {}) | {"form": form})
