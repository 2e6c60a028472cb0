from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts import stored
from accounts.access import require
from accounts.forms import StepForm, name_field
from accounts.models import Role, Stored
from accounts.pages import act, one_in_project, started
from experiments.keeping.deleting import Deletion, delete
from experiments.models import KINDS
from tacomet.errors import InputError
from worker.services import send

_BY_PAGE = {kind.page: kind for kind in KINDS.values()}


class RenameForm(StepForm):
    name = name_field("Links, and what was made from it, stay as they are.")

    def __init__(self, thing: Stored, request: HttpRequest) -> None:
        sent = request.POST if "name" in request.POST else None
        super().__init__(thing.project, sent, initial={"name": thing.name})
        self._thing = thing

    def start(self) -> Stored:
        stored.rename(self._thing, self.cleaned_data["name"])
        return self._thing


def manage_page(request: HttpRequest, kind: str, pk: int) -> HttpResponse:
    if kind not in _BY_PAGE:
        raise Http404
    thing, sent = one_in_project(_BY_PAGE[kind], pk), request.POST
    require(Role.RESEARCHER, thing.project, "rename, archive or delete things")
    if started(form := RenameForm(thing, request)):
        return redirect(thing)
    if "archived" in sent:
        return act(request, thing, lambda: stored.set_archived(thing, sent["archived"] == "yes"))
    deletion = Deletion(thing)

    def delete_it() -> str:
        if deletion.is_peoples_work and sent.get("typed", "").strip() != thing.name:
            raise InputError("Nothing was deleted. To give up people's answers, type the name.")
        send(delete(thing, sent["digest"]))
        messages.success(request, f"Deleted {thing}.")
        return "home"

    if "digest" in sent:
        return act(request, request.path, delete_it)
    context = {"thing": thing, "form": form, "deletion": deletion}
    return render(request, "experiments/manage.html", context)
