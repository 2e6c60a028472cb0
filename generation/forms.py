from typing import Any

from django import forms

from accounts.forms import StepForm, name_field, optional_name
from accounts.models import Project
from accounts.stored import free_name
from generation import steps
from generation.datasets import import_dataset, read_splits
from generation.fetching import fetched_before, request_fetch
from generation.mapping import QuadrupleFileForm
from generation.models import Dataset, GenerationSet, TrainedModel
from generation.sources import resolve_model
from generation.systems import import_generations
from tacomet.languages import LANGUAGES
from tacomet.options import EvaluateOptions, GenerateOptions, TrainOptions
from tacomet.quadruple_files import SPLITS, read_generations
from tacomet.quadruples import Quadruple
from tacomet.releases import RELEASES, TERMS
from tacomet.tables import TableFile
from worker.models import Job
from worker.services import send

_SUGGESTED_BASES = ["openai-community/gpt2", "distilbert/distilgpt2"]
_MODEL_HELP = "A stored model, or the name of any causal model on the Hugging Face hub."


def language_field() -> forms.ChoiceField:
    choices = [("", "Tell from the text"), *LANGUAGES.items()]
    return forms.ChoiceField(choices=choices, required=False)


def dataset_field(split: str) -> forms.ModelChoiceField[Dataset]:
    return forms.ModelChoiceField(
        Dataset.objects.filter(splits__name=split),
        empty_label=None,
        help_text=f"Its {split} split is used. Datasets without one are not listed.",
    )


class ModelNamingForm(StepForm):
    def suggestions(self) -> list[str]:
        models = TrainedModel.objects.filter(project=self.project, archived=False)
        return [*models.values_list("name", flat=True), *_SUGGESTED_BASES]


def model_field(initial: str = "") -> forms.CharField:
    widget = forms.TextInput({"list": "suggestions"})
    return forms.CharField(initial=initial, help_text=_MODEL_HELP, widget=widget)


class DatasetForm(QuadrupleFileForm):
    title = "Import a dataset"
    introduction = (
        "TimeATOMIC, ATOMIC 2019, ATOMIC-2020 or the Japanese graph as released, or a JSONL, CSV, "
        "TSV or Excel table with the columns head, relation, time and tail."
    )

    name = name_field("To add the other split to a dataset, give that dataset's name.")
    split = forms.ChoiceField(
        choices=[("", "Tell from the file"), *((split, split) for split in SPLITS)],
        required=False,
        help_text="From the file: its split column, or else the word train or test in its name.",
    )
    language = language_field()

    def read(self, file: TableFile) -> dict[str, list[Quadruple]]:
        splits = read_splits(file, self.cleaned_data.get("split") or None)
        return {f"{name} row": part.rows for name, part in splits.items()}

    def start(self) -> Dataset:
        given = self.cleaned_data
        imported = import_dataset(
            self.project,
            self.uploaded_table(),
            name=given["name"],
            split=given["split"] or None,
            language=given["language"] or None,
        )
        self.warnings = tuple(imported.warnings)
        return imported.dataset


class FetchForm(StepForm):
    title = "Fetch TimeATOMIC"
    introduction = f"Both splits are downloaded from GitHub and checked by checksum. {TERMS}"

    release = forms.ChoiceField(choices=[(name, r.title) for name, r in RELEASES.items()])
    name = optional_name("By default the release's own, such as timeatomic-en.")

    def start(self) -> Dataset | Job:
        release, name = self.cleaned_data["release"], self.cleaned_data["name"]
        if dataset := fetched_before(self.project, release, name=name or release):
            self.warnings = (f"{dataset} is here already, so nothing was downloaded",)
            return dataset
        return send(request_fetch(self.project, release, name=name))


class TrainForm(ModelNamingForm):
    title = "Finetune a model"
    introduction = "The result is an ordinary Hugging Face folder that carries its prompt format."
    options_class = TrainOptions

    dataset = dataset_field("train")
    base = model_field(_SUGGESTED_BASES[0])
    name = name_field("What to call the finetuned model.")

    def start(self) -> Job:
        given = self.cleaned_data
        base = resolve_model(self.project, given["base"])
        options = TrainOptions.checked(self.given_options())
        return send(steps.request_training(given["dataset"], base, options, name=given["name"]))


class GenerateForm(ModelNamingForm):
    title = "Generate"
    introduction = "The model writes a tail for each head, relation and interval of a test split."
    options_class = GenerateOptions

    model = model_field()
    dataset = dataset_field("test")
    name = name_field("What to call this system in studies and reports.")

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(project, *args, **kwargs)
        if (model := str(self.initial.get("model", ""))) and model.isprintable():
            self.initial.setdefault("name", free_name(GenerationSet, project, model))

    def start(self) -> Job:
        given = self.cleaned_data
        model = resolve_model(self.project, given["model"])
        options = GenerateOptions.checked(self.given_options())
        return send(steps.request_generation(given["dataset"], model, options, name=given["name"]))


class GenerationsForm(QuadrupleFileForm):
    title = "Import generations"
    introduction = (
        "Any system's output, as a JSONL, CSV, TSV or Excel table with the columns head, relation, "
        "time and tail, where tail is what the system wrote."
    )

    name = name_field("What to call this system in studies and reports.")
    dataset = forms.ModelChoiceField(
        Dataset.objects.filter(splits__name="test"),
        required=False,
        empty_label="None",
        help_text="Its test split gives the references for GEN-REF. A study needs none.",
    )
    language = language_field()

    def read(self, file: TableFile) -> dict[str, list[Quadruple]]:
        return {"generation": read_generations(file, lambda row, *_: row)}

    def start(self) -> GenerationSet:
        given = self.cleaned_data
        imported = import_generations(
            self.project,
            self.uploaded_table(),
            name=given["name"],
            dataset=given["dataset"],
            language=given["language"] or None,
        )
        self.warnings = tuple(imported.warnings)
        return imported.system


class EvaluateForm(StepForm):
    title = "Score with BERTScore"
    introduction = (
        "GEN-REF says how close generations are to their references. "
        "INNER says how little they change with the interval, so lower is better."
    )
    options_class = EvaluateOptions

    generations = forms.ModelChoiceField(GenerationSet.objects.all(), empty_label=None)

    def start(self) -> Job:
        system = self.cleaned_data["generations"]
        options = EvaluateOptions.checked(self.given_options())
        encoder, layer = steps.choose_encoder(self.project, system.language, options)
        return send(steps.request_evaluation(system, encoder, layer))
