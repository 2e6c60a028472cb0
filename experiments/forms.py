"""Making, uploading and editing an experiment."""

from typing import Any

from django import forms
from django.db import transaction

from accounts.forms import StepForm
from experiments import saved
from experiments.files import Named
from experiments.models import SavedExperiment
from experiments.sections import LONGEST_NAME
from tacomet.options import TrainOptions
from tacomet.tasks import PRESETS
from worker.file_forms import FileForm


class NewExperimentForm(FileForm):
    title = "Make an experiment"
    introduction = (
        "The whole loop in one go: finetune, generate, score, open the studies and report. You "
        "see its file, and can change any setting there, before it runs."
    )

    name = forms.CharField(max_length=LONGEST_NAME)
    train = forms.FileField(label="Train file", help_text="Such as TimeATOMIC's train.jsonl.")
    test = forms.FileField(label="Test file")
    bases = forms.CharField(
        label="Models to finetune",
        initial="openai-community/gpt2\ndistilbert/distilgpt2",
        widget=forms.Textarea({"rows": 3}),
        help_text="One a line: a stored model, or a name on the Hugging Face hub.",
    )
    epochs = forms.IntegerField(initial=TrainOptions.model_fields["epochs"].default, min_value=1)
    tasks = forms.MultipleChoiceField(
        label="Studies to open, by an unpaid link",
        choices=[(task, task.capitalize()) for task in PRESETS],
        initial=list(PRESETS),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    sample = forms.IntegerField(
        label="Heads that people judge", initial=50, min_value=1, required=False
    )

    @transaction.atomic
    def start(self) -> SavedExperiment:
        import tomlkit  # deferred: few pages write TOML

        given = self.cleaned_data
        bases = list(dict.fromkeys(filter(None, map(str.strip, given["bases"].splitlines()))))
        names = [base.rpartition("/")[2][: LONGEST_NAME - len("-tuned-99")] for base in bases]
        files = {split: self.kept[split].name for split in ("train", "test")}
        if files["train"] == files["test"]:
            files = {split: f"{split}/{name}" for split, name in files.items()}
        document = {"name": given["name"], "data": files}
        document["systems"] = [
            {
                "name": f"{name}-tuned" + f"-{at + 1}" * (names.count(name) > 1),
                "base": base,
                "train": {"epochs": given["epochs"]},
            }
            for at, (name, base) in enumerate(zip(names, bases, strict=True))
        ]
        if given["tasks"]:
            sample = {"sample": given["sample"]} if given["sample"] else {}
            document["studies"] = {"tasks": given["tasks"], **sample}
        made = saved.create(self.project, tomlkit.dumps(document))
        for split, name in files.items():
            saved.attach(made, Named("data", name).key, self.kept[split])
        return made


class ExperimentFileForm(FileForm):
    title = "Upload an experiment"
    introduction = "Its page then asks for each data file that it names."

    file = forms.FileField(label="Experiment file, in TOML")

    def start(self) -> SavedExperiment:
        return saved.create_from(self.project, self.uploaded_table())


class EditForm(StepForm):
    text = forms.CharField(
        label="Its file",
        strip=False,
        widget=forms.Textarea({"rows": 22, "class": "code", "spellcheck": "false"}),
        help_text="Nothing stored is replaced: a run does only the steps that have changed.",
    )

    def __init__(self, experiment: SavedExperiment, data: Any) -> None:
        super().__init__(experiment.project, data, initial={"text": experiment.text})
        self._experiment = experiment

    def field_at_fault(self, start_of_message: str) -> str:
        return "text"

    def start(self) -> SavedExperiment:
        saved.edit(self._experiment, self.cleaned_data["text"].replace("\r\n", "\n"))
        return self._experiment
