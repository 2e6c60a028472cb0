from django import forms

from accounts.forms import optional_name
from generation.forms import ModelNamingForm, language_field, model_field
from generation.sources import resolve_model
from reasoning.action_tasks import store_task
from reasoning.models import ActionTask
from reasoning.steps import request_ranking
from tacomet.action_prompts import RankOptions
from worker.file_forms import FileForm
from worker.models import Job
from worker.services import send


class TaskForm(FileForm):
    title = "Import a ranking task"
    introduction = "Things that people say, each with the action that it calls for."

    file = forms.FileField(
        label="Utterances",
        help_text="A JSONL, CSV, TSV or Excel table with the columns utterance and action, "
        "or ARTA's test.json.",
    )
    actions = forms.FileField(
        help_text="One action a line, or a table with an action or response column."
    )
    name = optional_name("By default, the name of the utterances' file.")
    language = language_field()

    def start(self) -> ActionTask:
        given = self.cleaned_data
        task = store_task(
            self.project,
            self.uploaded_table(),
            self.uploaded_table("actions"),
            name=given["name"],
            language=given["language"] or None,
        )
        if given["name"] not in ("", task.name):
            self.warnings = (f"These files are stored as {task.name}.",)
        return task


class RankForm(ModelNamingForm):
    title = "Rank actions"
    introduction = (
        "The model scores every action as what follows each utterance, at each time and with none."
    )
    options_class = RankOptions
    main_options = ("times", "sample")

    task = forms.ModelChoiceField(ActionTask.objects.all(), empty_label=None)
    model = model_field()
    name = optional_name("What to call this system in charts. By default, its model and task.")

    def start(self) -> Job:
        given = self.cleaned_data
        model = resolve_model(self.project, given["model"])
        options = RankOptions.checked(self.given_options())
        return send(request_ranking(given["task"], model, options, name=given["name"]))
