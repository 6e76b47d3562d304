"""The jobs that make a study, as a clone or from an uploaded study file."""

from collections.abc import Callable, Iterator
from functools import partial

from django.contrib.auth.models import User

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput
from crowdsite.simulator import Progress
from crowdsite.studies import kinds
from crowdsite.studies.design import studyfile
from crowdsite.studies.design.importing import Staged
from crowdsite.studies.log.ledger import snapshot
from crowdsite.studies.models import Job, Study
from crowdsite.studies.workers import dispatch, jobs

CLONE, READ_FILE = "clone", "study file"
SMALL_FILE = 200_000
"""Bytes. A larger one takes too long to parse for a request to try it."""
NO_STUDY_YET = Study(key="new")


def start_clone(study: Study, owner: User) -> Job:
    """Its result has the copy's id, as `study`."""
    return jobs.hurry(jobs.order(None, CLONE, source=study.key, user=owner.pk))


def start_reading(name: str, size: int, content: Iterator[bytes], owner: User) -> Job:
    """Its result has the new study's id, as `study`."""
    token = Staged.of(NO_STUDY_YET, name, content).token
    return begin_reading(jobs.order(None, READ_FILE, token=token, user=owner.pk), size)


def begin_reading(job: Job, size: int, seconds: float | None = None) -> Job:
    if size <= SMALL_FILE:
        return jobs.hurry(job, seconds)
    dispatch.send(dispatch.JOB, job.pk)
    return job


def clone(
    study: Study,
    owner: User | None = None,
    progress: Progress = lambda done, total: None,
    then: Callable[[Study], object] = bool,
) -> Study:
    with snapshot():
        source = _found(study.key)
        document = {**studyfile.settings_of(source), "title": f"{source.title[:140]} (copy)"}
        fill = kinds.of(source).contents.copier(source)
    del document["seed"]
    return studyfile.create(document, owner, progress=progress, fill=fill, then=then)


@jobs.work(CLONE)
def run_clone(job: Job, progress: Progress) -> Plain:
    source = _found(job.arguments["source"])
    return _result(clone(source, _owner(job), progress, partial(_finish, job)))


@jobs.work(READ_FILE)
def run_reading(job: Job, progress: Progress) -> Plain:
    staged = Staged(NO_STUDY_YET, job.arguments["token"])
    try:
        document = studyfile.parse(staged.content(), staged.name)
        made = studyfile.create(
            document, _owner(job), progress=progress, then=partial(_finish, job)
        )
    except BadInput:
        staged.discard()
        raise
    staged.discard()
    return _result(made)


def _found(key: str) -> Study:
    if (study := Study.objects.filter(key=key).first()) is None:
        raise BadInput("The study has been deleted meanwhile.")
    jobs.check_whole(study)
    return study


def _owner(job: Job) -> User | None:
    return User.objects.filter(pk=job.arguments["user"]).first()


def _finish(job: Job, study: Study) -> None:
    jobs.finish(job, _result(study))


def _result(study: Study) -> Plain:
    return {"study": study.pk}
