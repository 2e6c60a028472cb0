from django.urls import path

from accounts.pages import step_page
from experiments import editing, forms, views
from experiments.keeping.pages import manage_page
from experiments.planning.page import plan_page
from experiments.report import pages
from experiments.report.downloads import APPENDIX
from experiments.report.forms import ReportForm
from experiments.side_by_side import compare_page

_SIMULATED: dict[str, object] = {"rehearsal": True}
_APPENDIX: dict[str, object] = {"suffix": APPENDIX}

urlpatterns = [
    path("", views.home, name="home"),
    path("starter/", views.run_starter, name="starter"),
    path("experiments/", editing.experiment_list, name="experiments"),
    path(
        "experiments/new/",
        step_page,
        {"form_class": forms.NewExperimentForm},
        name="experiment-new",
    ),
    path(
        "experiments/upload/",
        step_page,
        {"form_class": forms.ExperimentFileForm},
        name="experiment-upload",
    ),
    path("experiments/<int:pk>/", editing.experiment_page, name="experiment"),
    path("experiments/<int:pk>/download.toml", editing.experiment_download),
    path("experiments/<int:pk>/<slug:action>/", editing.experiment_action),
    path("generations/compare/", compare_page, name="side-by-side"),
    path("manage/<slug:kind>/<int:pk>/", manage_page, name="manage"),
    path("plan/", plan_page, name="plan"),
    path("reports/", pages.report_list, name="reports"),
    path("reports/new/", step_page, {"form_class": ReportForm}, name="report-create"),
    path("reports/of-study/<int:pk>/", pages.report_on_study, name="study-report"),
    path("reports/<int:pk>/", pages.report_page, name="report"),
    path("reports/<int:pk>/download.<slug:suffix>", pages.download),
    path("reports/<int:pk>/appendix.tex", pages.download, _APPENDIX),
    path("reports/<int:pk>/<slug:name>.<slug:suffix>", pages.picture),
    path("reports/<int:pk>/rehearsal/", pages.report_page, _SIMULATED, name="report-rehearsal"),
    path("reports/<int:pk>/rehearsal/download.<slug:suffix>", pages.download, _SIMULATED),
    path("reports/<int:pk>/rehearsal/appendix.tex", pages.download, _APPENDIX | _SIMULATED),
    path("reports/<int:pk>/rehearsal/<slug:name>.<slug:suffix>", pages.picture, _SIMULATED),
]
