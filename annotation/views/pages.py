"""What annotators' views share. Their pages need no cookie, no script and no sign-in.

The signed address is the credential, so there is no ambient one for a forged request to ride on.
"""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.views.decorators.cache import cache_control
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csrf import csrf_exempt

from annotation.flow import Page
from annotation.models import Study
from annotation.presenting import examples_of, expected_view, item_texts, item_view, page_facts
from annotation.questions import task_of
from tacomet.questions import LONGEST_TEXT

View = Callable[..., HttpResponse]

_LARGEST_FORM_BYTES = 100_000  # five free texts, at up to twelve bytes a character


def public(view: View) -> View:
    @wraps(view)
    def limited(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if int(request.headers.get("Content-Length") or 0) > _LARGEST_FORM_BYTES:
            return HttpResponse("That is too large for an answer.", "text/plain", status=413)
        return view(request, **arguments)

    uncached = cache_control(private=True, no_store=True)
    return login_not_required(csrf_exempt(xframe_options_exempt(uncached(limited))))


def launched(token: str) -> Study:
    return get_object_or_404(Study.objects.exclude(channel__in=["", "file"]), invite_token=token)


# A launched study's plan and items never change. Its state does, so that is read under the lock.
as_planned = lru_cache(maxsize=64)(launched)


def show(request: HttpRequest, study: Study, address: str, page: Page) -> HttpResponse:
    name, context = page
    context |= page_facts(study) | {"address": address, "paid": study.channel != "link"}
    says = context["says"]
    if "progress" in context:
        context["answered"], context["most"] = answered, most = context["progress"]
        numbers = {"answered": f"{answered:,}", "most": f"{most:,}"}
        context["tally"] = says["progress" if name == "item" else "answered"].format(**numbers)
    elif "practice" in context:
        context["tally"] = says["practice"].format(**context["practice"])
    if "item" in context:
        _add_item(study, context)
    elif name == "instructions":
        context["examples"] = examples_of(study)
    elif name == "ending":
        context["ending"] = says["endings"][context["reason"]]
    status = 422 if "problems" in context else 200
    return render(request, f"annotation/task/{name}.html", context, status=status)


def _add_item(study: Study, context: dict[str, Any]) -> None:
    task, says, swapped = task_of(study), context["says"], context["swapped"]
    texts = item_texts(task, context["item"].content)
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
    if not faulty:
        # Empty questions are the same on most pages, and take longer to render than all the rest.
        rendered = vars(study).setdefault("_rendered_questions", {})
        if (key := (swapped, *(asked["text"] for asked in view["asked"]))) not in rendered:
            rendered[key] = render_to_string("annotation/task/asked.html", context)
        view["markup"] = rendered[key]
    if "expected" in context:
        context["expected"] = expected_view(task, context["expected"], swapped=swapped)
