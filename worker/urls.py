from django.urls import path

from worker import notice_pages, views

urlpatterns = [
    path("jobs/", views.job_list, name="jobs"),
    path("models/losses/", views.losses_page, name="losses"),
    path("settings/notices/", notice_pages.notices_page, name="notices"),
    path("jobs/<int:pk>/", views.job_page, name="job"),
    path("jobs/<int:pk>/cancel/", views.cancel_job, name="job-cancel"),
    path("jobs/<int:pk>/resume/", views.resume_job, name="job-resume"),
]
