from django.urls import path

from accounts import team_pages, views

urlpatterns = [
    path("sign-in/", views.SignedOut.as_view(), name="signed-out"),
    path("sign-in/<slug:token>/", views.sign_in, name="sign-in"),
    path("sign-out/", views.sign_out, name="sign-out"),
    path("join/<slug:token>/", views.join, name="join"),
    path("reset/", views.AskForReset.as_view(), name="reset"),
    path("reset/<uidb64>/<token>/", views.Reset.as_view(), name="reset-confirm"),
    path("settings/password/", views.password_page, name="password"),
    path("settings/project/", team_pages.switch_project, name="switch-project"),
    path("settings/team/", team_pages.team_page, name="team"),
    path("settings/team/<slug:action>/", team_pages.team_action, name="team-action"),
    path("settings/team/<slug:action>/<int:pk>/", team_pages.team_action, name="team-action"),
    path("settings/tokens/", team_pages.tokens_page, name="tokens"),
    path("settings/tokens/<int:pk>/revoke/", team_pages.revoke_token, name="token-revoke"),
    path("settings/audit/", team_pages.audit_page, name="audit"),
    path("settings/audit/download.<slug:suffix>", team_pages.audit_download),
]
