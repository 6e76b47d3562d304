"""Giving each term the vector of its meaning, in a job, where the site has the model."""

import logging
from datetime import timedelta
from enum import StrEnum

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput
from crowdsite.server.logs import describe
from crowdsite.simulator import Progress
from crowdsite.studies.log.ledger import locked
from crowdsite.studies.models import Job, Study
from crowdsite.studies.workers import jobs
from mining.analysis import encoder
from mining.models import Term

logger = logging.getLogger(__name__)

JOB = "meanings"
BATCH = 100
RETRY_AFTER = timedelta(minutes=10)


class Basis(StrEnum):
    """What a study's suggestions rest on."""

    MEANING = "meaning"
    READING = "reading"
    NO_MODEL = "no model"
    OTHER_LANGUAGE = "other language"
    FAILED = "failed"


def are_used(study: Study) -> bool:
    is_on = settings.MEANING_MODEL != "off" and study.language == encoder.LANGUAGE
    return is_on and encoder.is_installed()


def catch_up(study: Study) -> Basis:
    """Order the job if some term lacks its vector. It waits for nothing."""
    if not are_used(study):
        return Basis.NO_MODEL if study.language == encoder.LANGUAGE else Basis.OTHER_LANGUAGE
    if not _unread(study).exists():
        return Basis.MEANING
    if last := jobs.latest(study, JOB):
        if last.state in (Job.State.WAITING, Job.State.RUNNING):
            return Basis.READING
        if last.state == Job.State.FAILED and last.heartbeat > timezone.now() - RETRY_AFTER:
            return Basis.FAILED
        last.delete()
    jobs.start(study, JOB)
    return Basis.READING


@jobs.work(JOB)
def run(job: Job, progress: Progress) -> Plain:
    assert job.study is not None
    try:
        model = encoder.Encoder(settings.MEANING_MODEL)
    except Exception as error:  # Three libraries, each with errors of its own.
        why = str(error) if isinstance(error, BadInput) else describe(error)
        logger.error("The model for meanings could not be loaded. %s", why)
        raise BadInput("The model could not be loaded.") from error
    terms = list(_unread(job.study).values_list("pk", "text"))
    for start in range(0, len(terms), BATCH):
        progress(start, len(terms))
        some = terms[start : start + BATCH]
        vectors = model.vectors([text for _, text in some])
        with locked(job.study):
            for (pk, text), vector in zip(some, vectors, strict=True):
                Term.objects.filter(pk=pk, text=text).update(vector=vector)
    return {}


def _unread(study: Study) -> QuerySet[Term]:
    return study.terms.filter(vector=None).exclude(status=Term.Status.REJECTED)
