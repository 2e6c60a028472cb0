from django.urls import path

from accounts.pages import step_page
from experiments import views
from experiments.forms import ReportForm
from experiments.planning.page import plan_page
from experiments.report import pages

_SIMULATED = {"rehearsal": True}

urlpatterns = [
    path("", views.home, name="home"),
    path("starter/", views.run_starter, name="starter"),
    path("plan/", plan_page, name="plan"),
    path("reports/", pages.report_list, name="reports"),
    path("reports/new/", step_page, {"form_class": ReportForm}, name="report-create"),
    path("reports/of-study/<int:pk>/", pages.report_on_study, name="study-report"),
    path("reports/<int:pk>/", pages.report_page, name="report"),
    path("reports/<int:pk>/download.<slug:suffix>", pages.download),
    path("reports/<int:pk>/appendix.tex", pages.appendix),
    path("reports/<int:pk>/<slug:name>.<slug:suffix>", pages.picture),
    path("reports/<int:pk>/rehearsal/", pages.report_page, _SIMULATED, name="report-rehearsal"),
    path("reports/<int:pk>/rehearsal/download.<slug:suffix>", pages.download, _SIMULATED),
    path("reports/<int:pk>/rehearsal/appendix.tex", pages.appendix, _SIMULATED),
    path("reports/<int:pk>/rehearsal/<slug:name>.<slug:suffix>", pages.picture, _SIMULATED),
]
