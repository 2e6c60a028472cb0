from importlib import import_module

from django.contrib.auth.decorators import login_not_required
from django.urls import include, path
from django.views.generic import RedirectView

from config.api.app import api
from config.api.docs import docs_page

for _name in (
    "team",
    "data",
    "models",
    "studies",
    "money",
    "results",
    "experiments",
    "reasoning",
    "answers",
    "jobs",
):
    import_module(f"config.api.{_name}")  # each adds its routes

_routes = api.urls
for _route in _routes[0]:
    vars(_route.callback)["login_required"] = False  # a token stands in for the session

urlpatterns = [
    path("api/", login_not_required(RedirectView.as_view(url="docs"))),
    path("api/docs", docs_page),
    path("api/", _routes),
    path("", include("config.urls")),  # replies give the addresses of pages
]
