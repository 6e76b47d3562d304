"""A study's results, answers and files."""

from typing import Any

from django.http import Http404, HttpRequest
from django.urls import reverse
from ninja import Field, Query, Router, Schema, Status

from crowdsite.files.errors import BadField
from crowdsite.studies import kinds
from crowdsite.studies.accounts.access import require
from crowdsite.studies.kinds.results import number_of
from crowdsite.studies.log.ledger import snapshot
from crowdsite.studies.models import Role
from crowdsite.studies.results import bundling, exporting, exports
from crowdsite.studies.results.recomputing import stored_results
from crowdsite.studies.views.api import work
from crowdsite.studies.views.api.access import study_of
from crowdsite.studies.views.api.paging import Page, Paging
from crowdsite.studies.views.rendering import absolute
from crowdsite.studies.views.researcher.files import attachment
from crowdsite.studies.views.researcher.permissions import user_of
from crowdsite.studies.workers import export_files

router = Router(tags=["Findings"])
A_FILE = {"responses": {200: {"description": "The file", "content": {"*/*": {}}}}}


class Results(Page):
    results: list[dict[str, Any]] = Field(description="With the computed columns of results.csv.")
    current: bool = Field(description="Whether they follow every answer and decision.")
    simulated: bool


class Answers(Page):
    answers: list[dict[str, Any]] = Field(
        description="With the columns of answers.csv but not_counted."
    )


class File(Schema):
    name: str
    label: str
    about: str
    url: str


class Files(Schema):
    exports: list[File]


@router.get("/studies/{slug:slug}/results", response=Results)
def results(request: HttpRequest, slug: str, paging: Query[Paging]) -> dict[str, Any]:
    """A row for each item or rule, as the dashboard has it now."""
    with snapshot():
        study = study_of(request, slug)
        found, after = stored_results(study), kinds.of(study).exports.results_after
        rows = after(study, found, paging.cursor, paging.wanted) if found else []
        about = {"current": not study.ledger.is_behind, "simulated": study.simulated}
    return paging.page("results", rows) | about


@router.get("/studies/{slug:slug}/answers", response=Answers)
def answers(
    request: HttpRequest, slug: str, paging: Query[Paging], undone: bool = False
) -> dict[str, Any]:
    """The log, oldest first. Keep the cursor, and send it later to get only what is new.

    A person can undo an answer after you have read it. With `undone`, only those are listed.
    """
    with snapshot():
        study, cursor = study_of(request, slug, Role.EDITOR), number_of(paging.cursor)
        if cursor > study.ledger.last_seq:  # The next answers would be passed over.
            raise BadField(
                "cursor", "It is past the log's end: another study's, or from before a restore."
            )
        rows = exports.answers_after(study, cursor, paging.wanted, only_undone=undone)
    return paging.page("answers", rows)


@router.get("/studies/{slug:slug}/exports", response=Files)
def list_exports(request: HttpRequest, slug: str) -> dict[str, Any]:
    """The files that your role may download."""
    study = study_of(request, slug)
    return {
        "exports": [
            {"name": each.name, "label": each.label, "about": each.help}
            | {"url": absolute(request, reverse("api:export", args=[slug, each.name]))}
            for each in bundling.downloads(study)
            if study.role >= each.role
        ]
    }


@router.get(
    "/studies/{slug:slug}/exports/{name}",
    response={202: work.JobOut},
    url_name="export",
    openapi_extra=A_FILE,
)
def export(request: HttpRequest, slug: str, name: str) -> Any:
    """The file, or for a long one a job, whose result has the file's address."""
    study, order = study_of(request, slug), exporting.Order(name)
    if (file := order.download(study)) is None:
        raise Http404
    require(study, file.role)
    if exporting.is_small(study, file):
        return attachment(study, name, exporting.at_once(study, file))
    return Status(202, work.shown(request, exporting.start(study, user_of(request), order, file)))


@router.get("/jobs/{int:job_id}/file", url_name="job-file", openapi_extra=A_FILE)
def job_file(request: HttpRequest, job_id: int) -> Any:
    """A long export. It is kept for an hour, or until somebody is erased."""
    job = work.own_job(request, job_id)
    if not (job.study and job.name == export_files.EXPORT and (file := exporting.opened(job))):
        raise Http404
    return attachment(job.study, job.arguments["file"], file)
