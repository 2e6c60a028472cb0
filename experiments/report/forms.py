from django import forms

from accounts.forms import StepForm, optional_name
from annotation.models import Study
from experiments.models import Report
from experiments.report.saving import report_for
from generation.models import GenerationSet
from reasoning.models import Ranking


class ReportForm(StepForm):
    title = "Make a report"
    introduction = "The results table for some systems. It stays up to date as answers arrive."

    generations = forms.ModelMultipleChoiceField(
        GenerationSet.objects.order_by("id"), required=False, widget=forms.CheckboxSelectMultiple
    )
    studies = forms.ModelMultipleChoiceField(
        Study.objects.filter(rehearsal_of=None).order_by("id"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none ticked, the studies that judge the most of them are used. With no "
        "generations ticked, the report is on all that the studies judge.",
    )
    rankings = forms.ModelMultipleChoiceField(
        Ranking.objects.order_by("id"), required=False, widget=forms.CheckboxSelectMultiple
    )
    published = forms.BooleanField(required=False, label="Add the paper's table")
    name = optional_name("By default, the systems' names.")

    def start(self) -> Report:
        given = self.cleaned_data
        return report_for(
            *(list(given[kind]) for kind in ("generations", "studies", "rankings")),
            name=given["name"],
            beside_published=given["published"],
        )
