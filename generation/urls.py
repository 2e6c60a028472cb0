from django.urls import path

from accounts.pages import step_page
from generation import forms, views

urlpatterns = [
    path("datasets/", views.dataset_list, name="datasets"),
    path("datasets/import/", step_page, {"form_class": forms.DatasetForm}, name="dataset-import"),
    path("datasets/fetch/", step_page, {"form_class": forms.FetchForm}, name="dataset-fetch"),
    path("datasets/<int:pk>/", views.dataset_page, name="dataset"),
    path("datasets/<int:pk>/download.<slug:suffix>", views.dataset_download),
    path("models/", views.model_list, name="models"),
    path("models/train/", step_page, {"form_class": forms.TrainForm}, name="train"),
    path("models/<int:pk>/", views.model_page, name="model"),
    path("generations/", views.system_list, name="systems"),
    path("generations/new/", step_page, {"form_class": forms.GenerateForm}, name="generate"),
    path(
        "generations/import/",
        step_page,
        {"form_class": forms.GenerationsForm},
        name="generations-import",
    ),
    path("generations/score/", step_page, {"form_class": forms.EvaluateForm}, name="evaluate"),
    path("generations/<int:pk>/", views.system_page, name="generations"),
    path("generations/<int:pk>/download.<slug:suffix>", views.system_download),
]
