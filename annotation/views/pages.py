"""What annotators' views share. Their pages need no cookie, no script and no sign-in.

The signed address is the credential, so there is no ambient one for a forged request to ride on.
"""

from collections.abc import Callable
from functools import lru_cache, partial, wraps
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.views.decorators.cache import cache_control
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csp import csp_override
from django.views.decorators.csrf import csrf_exempt

from accounts import rates
from annotation.flow import Page
from annotation.models import Study
from annotation.presenting import examples_of, expected_view, item_texts, item_view, page_facts
from annotation.questions import task_of
from annotation.stencil import Stencil
from annotation.wording import interface_words
from tacomet.questions import LONGEST_TEXT
from worker.transactions import turn_to_write

View = Callable[..., HttpResponse]

_LARGEST_FORM_BYTES = 100_000  # five free texts, at up to twelve bytes a character
_USUAL = {"item", "progress", "swapped", "label"}
_STATUSES = {"expired": 410, "revoked": 410}
_TEXT = "text "  # before the name of an item's text, which its study chose
_FRAMED = {rule: own for rule, own in settings.SECURE_CSP.items() if rule != "frame-ancestors"}


def public(view: View) -> View:
    return _open_to_all(view, _FRAMED)


def public_and_paid(view: View) -> View:
    """The last form goes to the marketplace, which may send it on to another of its hosts."""
    return _open_to_all(view, _FRAMED | {"form-action": []})


def _open_to_all(view: View, policy: dict[str, list[str]]) -> View:
    @wraps(view)
    def limited(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if int(request.headers.get("Content-Length") or 0) > _LARGEST_FORM_BYTES:
            return HttpResponse("That is too large for an answer.", "text/plain", status=413)
        return view(request, **arguments)

    uncached = cache_control(private=True, no_store=True)
    framed = xframe_options_exempt(csp_override(policy)(uncached(limited)))
    return login_not_required(csrf_exempt(framed))


def count_newcomer(request: HttpRequest, study: Study) -> None:
    if not study.simulated:
        with turn_to_write():
            rates.NEWCOMERS.count(study.pk, rates.network_of(request))


def launched(token: str) -> Study:
    return get_object_or_404(Study.objects.exclude(channel__in=["", "file"]), invite_token=token)


# A launched study's plan and items never change. Its state does, so that is read under the lock.
as_planned = lru_cache(maxsize=64)(launched)


def show(request: HttpRequest, study: Study, address: str, page: Page) -> HttpResponse:
    name, context = page
    says = interface_words(study.language)
    # All that differs between one person's item and the next person's.
    values = {"address": address}
    if "progress" in context:
        answered, most = context["progress"]
        tally = says["progress" if name == "item" else "answered"]
        values |= {"answered": str(answered), "most": str(most)}
        values["tally"] = tally.format(answered=f"{answered:,}", most=f"{most:,}")
    elif "practice" in context:
        values["tally"] = says["practice"].format(**context["practice"])
    if item := context.get("item"):
        values["item_label"] = context["label"]
        texts = item_texts(task_of(study), item.content)
        values |= {_TEXT + key: text for key, text in texts.items()}
    render = partial(_rendered, request, study, page)
    if not _is_usual(page):
        status = 422 if "problems" in context else _STATUSES.get(context.get("reason", ""), 200)
        return HttpResponse(render(values), status=status)
    # Rendering would take half of the time that an answer takes.
    stencils = vars(study).setdefault("_stencils", {})
    if (swapped := context["swapped"]) not in stencils:
        stencils[swapped] = Stencil(values, render)
    return HttpResponse(stencils[swapped].filled(values))


def _is_usual(page: Page) -> bool:
    """An item to answer, with no complaint or notice."""
    name, context = page
    return name == "item" and {key for key in context if context[key]} <= _USUAL


def _rendered(request: HttpRequest, study: Study, page: Page, values: dict[str, str]) -> str:
    name = page[0]
    context = {**page[1], **page_facts(study), **values, "paid": study.channel != "link"}
    if "item" in context:
        texts = {k.removeprefix(_TEXT): text for k, text in values.items() if k.startswith(_TEXT)}
        _add_item(study, texts, context)
    elif name == "instructions":
        context["examples"] = examples_of(study)
    elif name == "ending":
        context["ending"] = context["says"]["endings"][context["reason"]]
    return render_to_string(f"annotation/task/{name}.html", context, request)


def _add_item(study: Study, texts: dict[str, str], context: dict[str, Any]) -> None:
    task, says, swapped = task_of(study), context["says"], context["swapped"]
    context["q"] = view = item_view(task, texts, swapped=swapped, form=context.get("form"))
    first, *others = view["asked"]
    context["heading"] = "h2" if others else "h1"
    context["keys"] = says["keys"].get("several" if others else first["kind"], "")
    faulty = [asked for asked in view["asked"] if asked["name"] in context.get("problems", ())]
    for asked in faulty:
        complaint = says["problems"][context["problems"][asked["name"]]]
        asked["complaint"] = complaint.format(longest=f"{LONGEST_TEXT:,}")
    if faulty or not context["long"]:  # focus would scroll past a long text
        (faulty or [first])[0]["focus"] = True
    if "expected" in context:
        context["expected"] = expected_view(task, context["expected"], swapped=swapped)
