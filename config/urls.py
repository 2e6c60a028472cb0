from django.urls import include, path

urlpatterns = [
    path("", include("annotation.urls")),  # first: annotators make nearly all requests
    path("", include("accounts.urls")),
    path("", include("worker.urls")),
    path("", include("generation.urls")),
    path("", include("generation.building.urls")),
    path("", include("generation.estimate_pages")),
    path("", include("generation.playground.urls")),
    path("", include("reasoning.urls")),
    path("", include("reasoning.trip.urls")),
    path("", include("experiments.urls")),
]
