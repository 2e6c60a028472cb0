from django.urls import path

from accounts.pages import step_page
from reasoning.trip import forms, views

urlpatterns = [
    path("trip/", views.overview, name="trip"),
    path("trip/files/new/", step_page, {"form_class": forms.DataForm}, name="trip-import"),
    path("trip/files/<int:pk>/", views.data_page, name="trip-data"),
    path("trip/train/", views.train_page, name="trip-train"),
    path("trip/train/<slug:variant>/", views.train_page, name="trip-train"),
    path("trip/trained/<int:pk>/", views.model_page, name="trip-model"),
    path("trip/runs/new/", step_page, {"form_class": forms.PredictForm}, name="trip-predict"),
    path("trip/runs/import/", step_page, {"form_class": forms.ImportRunForm}, name="trip-run-new"),
    path("trip/runs/<int:pk>/", views.run_page, name="trip-run"),
    path("trip/runs/<int:pk>/download.<slug:suffix>", views.run_download),
    path("trip/runs/<int:pk>/pairs/<int:answer_pk>/", views.pair_page, name="trip-pair"),
    path("trip/comparisons/new/", views.compare, name="trip-compare"),
    path("trip/comparisons/<int:pk>/", views.comparison_page, name="trip-comparison"),
    path("trip/comparisons/<int:pk>/download.<slug:suffix>", views.comparison_download),
    path("trip/check/", views.check_page, name="trip-check"),
    path("trip/check/<int:pk>/", views.check_page, name="trip-check-answer"),
]
