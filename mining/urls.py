"""The addresses of mining's own pages."""

from django.urls import include, path, re_path

from mining.views import confirmation, forest, groups, queue, rules, terms, waves

app_name = "mining"
RULE = r"(?P<rule>(?:[0-9]{1,12}-){1,3}then(?:-[0-9]{1,12}){1,3})"

study_patterns = [
    path("design/terms/", terms.terms, name="terms"),
    path("hypotheses/", groups.tested, name="tested"),
    path("groups/", groups.groups, name="groups"),
    path("groups/groups.csv", groups.groups_file, name="groups-file"),
    path("forest/", forest.page, name="forest"),
    path("forest/plot.<slug:file_format>", forest.figure, name="forest-figure"),
    path("waves/", waves.overview, name="waves"),
    path("waves/new/", waves.new, name="new-wave"),
    path("waves/steer/", waves.steer, name="steer-wave"),
    path("waves/<number:number>/invitations.csv", waves.invitations, name="invitations"),
    path("new-terms/", queue.queue, name="queue"),
    path("moderate/", terms.moderate, name="moderate"),
    path("confirm/", confirmation.confirm, name="confirm"),
    path("confirm/steer/", confirmation.steer, name="steer"),
    path("thresholds/", rules.thresholds, name="thresholds"),
    re_path(rf"^rules/{RULE}/$", rules.rule, name="rule"),
    re_path(
        rf"^rules/{RULE}/answers\.(?P<file_format>\w+)$", rules.rule_figure, name="rule-figure"
    ),
]
urlpatterns = [path("studies/<slug:slug>/", include(study_patterns))]
