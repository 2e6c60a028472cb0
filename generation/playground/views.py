from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.access import current_project
from accounts.forms import StepForm
from accounts.pages import started
from generation.models import TrainedModel
from generation.playground import asking
from generation.sources import resolve_model, stored_source
from tacomet.languages import guess_language
from worker.models import Job
from worker.services import send


class PlayForm(StepForm):
    options_class = asking.PlayOptions

    event = forms.CharField(
        max_length=asking.LONGEST_EVENT,
        widget=forms.TextInput({"placeholder": "X plants a tree"}),
        help_text="Call the person X, as the training data does.",
    )
    models = forms.ModelMultipleChoiceField(
        TrainedModel.objects.all(), required=False, widget=forms.CheckboxSelectMultiple
    )
    hub_model = forms.CharField(
        required=False, help_text="Also try a model from the Hugging Face hub, by its name."
    )

    def start(self) -> Job:
        given = self.cleaned_data
        models = [stored_source(model) for model in given["models"].order_by("id")]
        models += [resolve_model(self.project, name) for name in given["hub_model"].split()]
        options = asking.PlayOptions.checked(self.given_options())
        return send(asking.request_play(self.project, given["event"], models, options))


def playground(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    project = current_project()
    job = None if pk is None else get_object_or_404(asking.plays(project), pk=pk)
    if request.method != "POST":
        form = PlayForm(project, initial=_initial(request, job))
    elif asked := started(form := PlayForm(project, request.POST)):
        return redirect("playground-answer", asked.pk)
    context = {
        "form": form,
        "job": job,
        "timeline": job and job.result and asking.timeline(job.result),
        "language": job and guess_language([job.arguments["event"]]),
    }
    return render(request, "generation/playground.html", context)


def _initial(request: HttpRequest, job: Job | None) -> dict[str, object]:
    if job is None:
        latest = TrainedModel.objects.filter(project=current_project()).values_list("pk", flat=True)
        return {"models": request.GET.getlist("models") or list(latest[:1])}
    asked = job.arguments["models"]
    return dict(job.arguments) | {
        "models": [model["location"] for model in asked if model["kind"] == "stored"],
        "hub_model": " ".join(model["label"] for model in asked if model["kind"] == "hub"),
    }
