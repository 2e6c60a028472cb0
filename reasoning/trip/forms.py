from functools import cache
from typing import Any, ClassVar

from django import forms
from django.urls import reverse

from accounts.forms import StepForm, name_field, optional_name
from accounts.models import Project
from generation.forms import ModelNamingForm
from reasoning.trip import steps
from reasoning.trip.data import store_data
from reasoning.trip.models import TripData, TripModel, TripRun
from reasoning.trip.runs import import_run
from tacomet.trip import TripOptions, trip_options
from tacomet.trip.options import VARIANTS, WikihowOptions
from tacomet.trip.pairs import LONGEST_SENTENCE, MOST_SENTENCES
from tacomet.trip.reading import SPLITS
from tacomet.trip.typed import typed_problem
from worker.file_forms import FileForm
from worker.models import Job
from worker.services import send


def _answered_data(help_text: str) -> forms.ModelChoiceField[TripData]:
    """With none chosen beforehand: the latest file is as likely to be the test split."""
    answered = TripData.objects.filter(no_answers="")
    return forms.ModelChoiceField(answered, help_text=help_text)


class DataForm(FileForm):
    title = "Import pairs"
    introduction = "Pairs of stories. To train on them or score them, they need gold answers."

    file = forms.FileField(
        help_text="JSONL with a pair on each line, or the official release's www_2s_new.json."
    )
    split = forms.ChoiceField(
        choices=[("", "none"), *((split, split) for split in SPLITS)],
        required=False,
        help_text="For the official release's file, which holds all three.",
    )
    name = optional_name("By default, the file's name.")

    def start(self) -> TripData:
        name, split = self.cleaned_data["name"], self.cleaned_data["split"] or None
        data, warnings = store_data(self.project, self.uploaded_table(), split, name=name)
        self.warnings = (*warnings, *[f"It is stored as {data}."] * (name not in ("", data.name)))
        return data


class TrainForm(ModelNamingForm, FileForm):
    """Each variant has a form of its own, which shows only the settings that it reads."""

    title = "Train on TRIP"
    options_class: ClassVar[type[TripOptions]]
    main_options = ("seed",)

    pairs = _answered_data("Files without gold answers are not listed.")
    base = forms.CharField(
        widget=forms.TextInput({"list": "suggestions"}),
        help_text="The model to start from: a stored one, or a name on the Hugging Face hub.",
    )
    wikihow = forms.FileField(
        label="wikiHow file",
        help_text="A table with the columns goal and step, or the official goal-inference file.",
    )
    name = name_field()

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(project, *args, **kwargs)
        self.fields["base"].initial = self.options_class.default_base
        if not issubclass(self.options_class, WikihowOptions):
            del self.fields["wikihow"]

    def tabs(self) -> list[tuple[str, str, bool]]:
        return [
            (name, reverse("trip-train", args=[name]), kind is self.options_class)
            for name, kind in VARIANTS.items()
        ]

    def start(self) -> Job:
        given = self.cleaned_data
        options = trip_options(self.options_class.variant, self.given_options())
        base = steps.choose_base(self.project, options, given["base"])
        file = self.uploaded_table("wikihow") if "wikihow" in given else None
        training = steps.Training(given["pairs"], options, base, steps.keep_wikihow(options, file))
        return send(steps.request_training(training, name=given["name"]))


_INTRODUCTIONS = {
    "joint": "Reads both stories whole, and decides story, conflict and states together.",
    "tiered": "The published baseline: states of each entity, then conflicts, then the story.",
    "comet": "The baseline's tiers over the embeddings of a stored COMET or TaCOMET model.",
    "wikihow": "The baseline, whose encoder first learns to pick the goal of a wikiHow step.",
    "entnet": "A recurrent entity network as it was published, with a head for each attribute.",
    "entnet-shared": "One entity network for all attributes, with a memory cell for each entity.",
}


@cache
def train_form(variant: str) -> type[TrainForm]:
    own = {"options_class": VARIANTS[variant], "introduction": _INTRODUCTIONS[variant]}
    return type(TrainForm.__name__, (TrainForm,), own)


class PredictForm(StepForm):
    title = "Predict"
    introduction = "The model reads only sentences and entity names, and judges each pair alone."

    model = forms.ModelChoiceField(TripModel.objects.all(), empty_label=None)
    pairs = forms.ModelChoiceField(TripData.objects.all(), empty_label=None)
    name = optional_name("By default, the names of the model and the pairs.")

    def start(self) -> Job:
        given = self.cleaned_data
        return send(steps.request_run(given["model"], given["pairs"], name=given["name"]))


class ImportRunForm(FileForm):
    title = "Import predictions"
    introduction = "Score answers that were made elsewhere, and compare them with those made here."

    file = forms.FileField(
        help_text="JSONL, CSV or Excel with example_id and label, and perhaps conflict, effects "
        "and preconditions."
    )
    pairs = _answered_data("The gold answers. Each of these pairs must be answered once.")
    name = optional_name("By default, the file's name.")
    system = optional_name("Runs with the same system are averaged, as its seeds.")
    trained_on = optional_name("Shown beside its figures.")

    def start(self) -> TripRun:
        labels = {key: self.cleaned_data[key] for key in ("name", "system", "trained_on")}
        run, warnings = import_run(self.cleaned_data["pairs"], self.uploaded_table(), **labels)
        self.warnings = tuple(warnings)
        return run


def _story_field(example: str) -> forms.CharField:
    widget = forms.Textarea({"rows": 5, "placeholder": example})
    return forms.CharField(max_length=2 * MOST_SENTENCES * LONGEST_SENTENCE, widget=widget)


class CheckForm(StepForm):
    first_story = _story_field("Ann plugged in the lamp.\nAnn sat down.\nAnn turned the lamp on.")
    second_story = _story_field("Ann unplugged the lamp.\nAnn sat down.\nAnn turned the lamp on.")
    model = forms.ModelChoiceField(TripModel.objects.all(), empty_label=None)

    def start(self) -> Job:
        given = self.cleaned_data
        problem = typed_problem(given["first_story"], given["second_story"])
        return send(steps.request_check(given["model"], problem))
