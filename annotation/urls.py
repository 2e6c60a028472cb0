from django.urls import include, path

from accounts.pages import step_page
from annotation.forms import StudyForm, TableStudyForm
from annotation.views import dashboard, files, link, marketplace, money, results, review

_of_a_study = [
    path("", dashboard.study_page, name="study"),
    path("download.<slug:suffix>", dashboard.answers_download),
    path("labels/", results.labels_page, name="labels"),
    path("agreement/", results.agreement_page, name="agreement"),
    path("recruit/", money.launch_page, name="study-recruit"),
    path("rest/", money.rest_page, name="study-rest"),
    path("money/", money.money_page, name="money"),
    path("money/download.<slug:suffix>", money.ledger_download),
    path("money/<slug:action>/", money.money_action, name="money-action"),
    path("review/", review.review_page, name="review"),
    path("review/erase/", review.erase_by_id, name="erase"),
    path("review/items/<int:number>/", review.item_action, name="item-action"),
    path("annotators/<slug:pseudonym>/", review.annotator_page, name="annotator"),
    path(
        "annotators/<slug:pseudonym>/<slug:action>/",
        review.annotator_action,
        name="annotator-action",
    ),
    path("tasks/", files.tasks_download, name="study-tasks"),
    path("results/", files.results_upload, name="study-results"),
    path("<slug:action>/", dashboard.change_study, name="study-action"),
]

urlpatterns = [
    path("task/<slug:token>/<str:signed>/", link.work),
    path("task/<slug:token>/", link.invite, name="invite"),
    path("paid/<slug:token>/<str:signed>/", marketplace.work, name="paid-work"),
    path("paid/<slug:token>/", marketplace.arrive, name="arrive"),
    path("hooks/<slug:key>/", marketplace.webhook, name="webhook"),
    path("studies/", dashboard.study_list, name="studies"),
    path("studies/new/", step_page, {"form_class": StudyForm}, name="study-create"),
    path("studies/table/", step_page, {"form_class": TableStudyForm}, name="study-from-table"),
    path("studies/<int:pk>/", include(_of_a_study)),
]
