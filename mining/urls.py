"""The addresses of mining's own pages."""

from django.urls import include, path, re_path

from mining import confirm_views, views

app_name = "mining"
RULE = r"(?P<rule>(?:[0-9]{1,12}-){1,3}then(?:-[0-9]{1,12}){1,3})"

study_patterns = [
    path("design/terms/", views.terms, name="terms"),
    path("new-terms/", views.queue, name="queue"),
    path("moderate/", views.moderate, name="moderate"),
    path("confirm/", confirm_views.confirm, name="confirm"),
    path("confirm/steer/", confirm_views.steer, name="steer"),
    path("thresholds/", views.thresholds, name="thresholds"),
    re_path(rf"^rules/{RULE}/$", views.rule, name="rule"),
    re_path(
        rf"^rules/{RULE}/answers\.(?P<file_format>\w+)$", views.rule_figure, name="rule-figure"
    ),
]
urlpatterns = [path("studies/<slug:slug>/", include(study_patterns))]
