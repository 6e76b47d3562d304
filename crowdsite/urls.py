"""The site's addresses."""

from django.contrib.auth.views import LogoutView, PasswordChangeView
from django.urls import include, path, register_converter
from django.urls.converters import IntConverter, StringConverter

from crowdsite.studies import kinds
from crowdsite.studies.views import health
from crowdsite.studies.views.api import site
from crowdsite.studies.views.participant import joining, notices, taking, withdrawing
from crowdsite.studies.views.researcher import (
    accounts,
    design,
    files,
    findings,
    home,
    imports,
    people,
    planning,
    questions,
    recruiting,
)


class Token(StringConverter):
    regex = "[0-9a-f]{32,40}"


class Number(IntConverter):
    regex = "[0-9]{1,9}"


register_converter(Token, "token")
register_converter(Number, "number")

study_patterns = [
    path("", findings.findings, name="findings"),
    path("pictures/", findings.pictures, name="pictures"),
    path("pictures/<slug:name>.<slug:file_format>", findings.figure, name="figure"),
    path("design/", design.design, name="design"),
    path("design/basics/", design.basics, name="basics"),
    path("design/settings/", design.settings, name="settings"),
    path("design/consent/", design.consent, name="consent"),
    path("design/questions/", questions.overview, name="questions"),
    path("design/questions/<slug:name>/", questions.edit, name="question"),
    path("design/questions/<slug:when>/<slug:type_>/", questions.add, name="add-question"),
    path("design/groups/", design.grouping, name="grouping"),
    path("design/wording/", design.wording, name="wording"),
    path("rehearse/", planning.rehearse, name="rehearse"),
    path("rehearse/quality.<slug:file_format>", planning.rehearsal_figure, name="rehearsal-figure"),
    path("forecast/", planning.forecast, name="forecast"),
    path("move/", design.move, name="move"),
    path("try/", design.try_it, name="try"),
    path("clone/", design.clone, name="clone"),
    path("delete/", design.delete, name="delete"),
    path("history/", design.history, name="history"),
    path("history/undo/", design.undo, name="undo"),
    path("ethics/", design.ethics, name="ethics"),
    path("import/", imports.upload, name="upload"),
    path("import/<token:token>/", imports.import_preview, name="import-preview"),
    path("import/progress/<number:job_id>/", imports.import_progress, name="import-progress"),
    path("export/", files.exports, name="exports"),
    path("share/", files.share, name="share"),
    path("export/<str:name>", files.download, name="download"),
    path("export/progress/<number:job_id>/", files.export_progress, name="export-progress"),
    path("export/progress/<number:job_id>/file", files.export_file, name="export-file"),
    path("recruit/", recruiting.recruit, name="recruit"),
    path("recruit/qr.<slug:file_format>", recruiting.qr_code, name="qr-code"),
    path("revoke/", recruiting.revoke, name="revoke"),
    path("participants/", people.participants, name="participants"),
    path("participants/<number:number>/decide/", people.decide, name="decide"),
    path("participants/<number:number>/erase/", people.erase, name="erase"),
    path("participants/records/erase/", people.erase_record, name="erase-record"),
    path("team/", people.team, name="team"),
]

urlpatterns = [
    path("take/<slug:scope>/", taking.take, name="take"),
    path("join/<token:token>/", joining.join, name="join"),
    path("withdraw/<token:key>/", withdrawing.withdraw, name="withdraw"),
    path("results/<token:token>/", files.shared_results, name="results"),
    path("", home.home, name="home"),
    path("new/", home.new, name="new"),
    path("work/<number:job_id>/", home.work, name="work"),
    path("studies/<slug:slug>/", include(study_patterns)),
    *(path("", include(f"{name}.urls")) for name in kinds.with_participants()),
    path("sign-in/", accounts.SignIn.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path(
        "password/",
        PasswordChangeView.as_view(template_name="accounts/password.html", success_url="/"),
        name="password",
    ),
    path("account/", accounts.account, name="account"),
    path("api/v1/", site.urls()),
    path("first/<token:token>/", accounts.first, name="first"),
    path("invite/<token:token>/", accounts.invite, name="invite"),
    path("health/", health.health, name="health"),
]
handler404, handler500 = notices.not_found, notices.server_error
