"""Trying other thresholds on a study's answers. That refits the model, so a job does it."""

from base64 import b64decode, b64encode

from crowdsite.analysis import Plain, Results
from crowdsite.simulator import Progress
from crowdsite.studies.log.ledger import locked
from crowdsite.studies.models import Job, Study
from crowdsite.studies.results.recomputing import rebuilt_results
from crowdsite.studies.workers import jobs

TRIAL = "thresholds"
"""An erasure deletes these jobs, since they hold estimates. See `design.forgetting`."""
KEPT_TRIALS = 5
"""Enough for a few people to compare at once. Each holds a whole table of results."""


def start(study: Study, support: float, confidence: float) -> None:
    with locked(study) as ledger:
        older = study.jobs.filter(name=TRIAL).order_by("-pk").values_list("pk", flat=True)
        study.jobs.filter(pk__in=list(older[KEPT_TRIALS - 1 :])).delete()
        tried = {"support": support, "confidence": confidence}
        jobs.start(study, TRIAL, tried=tried, spent=ledger.spent)


def latest(study: Study, support: float, confidence: float) -> Job | None:
    tried = {"support": support, "confidence": confidence}
    trials = study.jobs.filter(name=TRIAL).order_by("-pk").defer("result")
    return next((job for job in trials if job.arguments["tried"] == tried), None)


@jobs.work(TRIAL)
def run(job: Job, progress: Progress) -> Plain:
    assert job.study is not None
    found = rebuilt_results(job.study, **job.arguments["tried"])
    packed = Results(columns=found.columns).pack()
    return {"summary": found.summary, "columns": b64encode(packed).decode()}


def results_of(job: Job | None) -> Results | None:
    if job is None or job.state != Job.State.DONE:
        return None
    return Results.unpack(job.result["summary"], {}, b64decode(job.result["columns"]))
