"""The form that prices a launch, and carries it out when it is sent again."""

from typing import Any

from django import forms

from annotation import lifecycle
from annotation.campaigns import launching
from annotation.campaigns.quoting import Quote
from annotation.campaigns.requests import request_sync
from annotation.channels import DEFAULT_MARKETPLACE
from annotation.models import Study
from tacomet.errors import InputError
from tacomet.terms import Terms
from worker.file_forms import FileForm
from worker.services import send


class LaunchForm(FileForm):
    options_class = Terms
    main_options = ("cap", "hourly", "pilot")

    channel = forms.ChoiceField(
        choices=[
            ("prolific", "Prolific"),
            ("mturk", "MTurk (Amazon gave 2026-09-30 as its closing date)"),
            ("file", "Files, for Yahoo! Crowdsourcing or MTurk's batch upload"),
            ("link", "An invite link, unpaid"),
        ],
        initial=DEFAULT_MARKETPLACE,
        widget=forms.RadioSelect,
    )
    environment = forms.ChoiceField(
        label="How",
        choices=[
            ("practice", "Practice: a copy, with simulated annotators and no real money"),
            ("sandbox", "Sandbox: a copy, on MTurk's test site"),
            ("live", "Live: the study itself, with real people"),
        ],
        initial="practice",
        widget=forms.RadioSelect,
    )
    gold = forms.FileField(
        required=False,
        help_text="Your own checks: head, relation and tail, with answer, or low and high.",
    )

    def __init__(self, study: Study, *args: Any, **kwargs: Any) -> None:
        super().__init__(study.project, *args, **kwargs)
        self.study = study
        self.quote: Quote | None = None

    @property
    def is_live(self) -> bool:
        return bool(self.cleaned_data["environment"] == "live")

    @property
    def priced(self) -> str:
        """What the researcher has seen. A launch that differs from it is priced again instead."""
        given = self.cleaned_data
        return f"{given['channel']} {given['environment']} {self.quote and self.quote.total}"

    def start(self) -> Study | None:
        """None if it has only been priced."""
        channel, terms = self.cleaned_data["channel"], Terms.checked(self.given_options())
        environment = self.cleaned_data["environment"]
        if channel in ("link", "file") and environment != "live":
            raise InputError("environment: a link or files open the study itself, so choose Live")
        if channel == "link":
            lifecycle.launch(self.study, terms, self.table("gold"))
            return self.study
        wanted = "launch" in self.data or channel == "file"
        proposal = launching.propose(
            *(self.study, channel, terms),
            environment=environment,
            gold=self.table("gold"),
            only_asking=not wanted,
        )
        self.quote = proposal.quote
        if self.quote and (not wanted or self.data["launch"] != self.priced):
            return None
        launched = launching.launch(proposal, confirmed="confirm" in self.data)
        if self.quote:
            send(request_sync(launched, "now"))
        return launched
