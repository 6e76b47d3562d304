"""Long work as a job to poll, and requests that start one only once."""

from codecs import BOM_UTF8
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone
from ninja import Field, Router, Schema, Status
from ninja.errors import HttpError

from crowdsite.files.errors import BadField, BadInput
from crowdsite.studies import kinds
from crowdsite.studies.design import importing, making
from crowdsite.studies.design.importing import Staged
from crowdsite.studies.log.ledger import writing
from crowdsite.studies.models import FormPost, Job, Role, Study
from crowdsite.studies.results import exporting
from crowdsite.studies.views.api.access import large_body, parsed, study_of
from crowdsite.studies.views.rendering import absolute
from crowdsite.studies.views.researcher.guards import TOKEN_LIFETIME
from crowdsite.studies.views.researcher.permissions import name_of, user_of
from crowdsite.studies.workers import dispatch, export_files, jobs

router = Router(tags=["Jobs"])

PATIENCE = 3
"""For so many seconds a request works at a small job itself."""
MAX_ENTRIES = 50_000
SMALL_LIST, SMALL_STUDY = 1000, 20_000
COUNTS = ("added", "duplicates", "doubtful")


class JobOut(Schema):
    id: int
    state: Job.State
    progress: float = Field(description="From 0 to 1.")
    url: str = Field(description="Get it until the state is done or failed.")
    result: dict[str, Any] = Field(
        description="Once it is done: a study's slug, counts, or a file."
    )
    error: str | None
    field: str | None


STARTED = {200: JobOut, 202: JobOut}


@router.get("/jobs/{int:job_id}", response=JobOut, url_name="job")
def read_job(request: HttpRequest, job_id: int) -> dict[str, Any]:
    """A job that you have started."""
    return shown(request, own_job(request, job_id))


def own_job(request: HttpRequest, job_id: int) -> Job:
    user, names = user_of(request), (making.READ_FILE, "import", export_files.EXPORT)
    job = get_object_or_404(Job, pk=min(job_id, 2**62), name__in=names, arguments__user=user.pk)
    if job.study:
        role = Role(job.arguments.get("role", Role.EDITOR))
        study = study_of(request, job.study.slug, role, any_time=True)
        if job.name == export_files.EXPORT:
            return get_object_or_404(exporting.ordered_by(study, user), pk=job.pk)
    return job


def shown(request: HttpRequest, job: Job) -> dict[str, Any]:
    is_failed, result = job.state == Job.State.FAILED, dict[str, Any]()
    if job.state == Job.State.DONE and job.name == making.READ_FILE:
        result = {"slug": made.slug if (made := _made(job)) else None}
    elif job.state == Job.State.DONE and job.name == export_files.EXPORT:
        result = {"file": absolute(request, reverse("api:job-file", args=[job.pk]))}
    elif job.state == Job.State.DONE:
        result = {name: job.result.get(name, 0) for name in COUNTS}
    return {
        "id": job.pk,
        "state": job.state,
        "progress": job.progress,
        "result": result,
        "url": absolute(request, reverse("api:job", args=[job.pk])),
        "error": job.error if is_failed else None,
        "field": job.result.get("field") if is_failed else None,
    }


def started(request: HttpRequest, job: Job) -> Status[dict[str, Any]]:
    """202 while it is under way. One that has failed already is refused like any bad input."""
    if job.state == Job.State.FAILED:
        field = job.result.get("field")
        raise BadField(field, job.error) if field else BadInput(job.error)
    return Status(200 if job.is_over else 202, shown(request, job))


def read_study_file(request: HttpRequest) -> Job:
    body = large_body(request)
    if body.lstrip().startswith((b"{", b"--")):
        raise BadField("body", "Send a study file's own text, in TOML: not JSON, and not a form.")

    def stands(job: Job) -> bool:
        return not job.is_over or (job.state == Job.State.DONE and _made(job) is not None)

    staged = Staged.of(making.NO_STUDY_YET, "The study file", iter([body]))
    order = partial(jobs.order, None, making.READ_FILE)
    job, is_new = _once(request, staged, body, order, stands)
    return making.begin_reading(job, len(body), PATIENCE) if is_new else job


def add_list(request: HttpRequest, study: Study, source: str = "API") -> Job:
    """All of it or none. What the study has already is passed over, so a repeat adds nothing."""
    body = large_body(request).removeprefix(BOM_UTF8)  # The job reads it again.
    entries = parsed(body)
    if not isinstance(entries, list):
        raise BadField("body", "The body must be a list.")
    if len(entries) > MAX_ENTRIES:
        raise HttpError(413, f"The limit is {MAX_ENTRIES:,} entries a request.")
    (importer := kinds.of(study).importer).given(entries)
    today = str(timezone.localdate())
    arguments = {importing.GIVEN: len(entries), "keep_repeats": False, "by": name_of(request)}
    arguments["details"] = {"name": f"{source[:180]}, {today}", "source": source, "date": today}

    staged, order = Staged.of(study, source, iter([body])), partial(jobs.order, study, "import")
    job, is_new = _once(
        request, staged, body, partial(order, **arguments), lambda job: not job.is_over
    )
    if is_new and len(entries) <= SMALL_LIST and importer.size(study) <= SMALL_STUDY:
        return jobs.hurry(job, PATIENCE)
    dispatch.send(dispatch.JOB, job.pk)
    return job


def _once(
    request: HttpRequest,
    staged: Staged,
    body: bytes,
    order: Callable[..., Job],
    stands: Callable[[Job], bool],
) -> tuple[Job, bool]:
    """The job of the same request, if that still `stands`, or else a new one. Says which."""
    user, key = user_of(request).pk, request.headers.get("Idempotency-Key")
    digest = sha256(repr((user, request.path, key)).encode() + body).hexdigest()
    with writing():
        FormPost.objects.filter(at__lt=timezone.now() - TOKEN_LIFETIME).delete()
        post, _ = FormPost.objects.select_for_update().get_or_create(digest=digest)
        earlier = Job.objects.filter(pk=post.led_to or 0, arguments__user=user).first()
        if not (earlier and stands(earlier)):
            post.led_to = str((job := order(token=staged.token, user=user)).pk)
            post.save()
            return job, True
    staged.discard()
    return earlier, False


def _made(job: Job) -> Study | None:
    return Study.objects.filter(pk=job.result["study"]).first()
