"""The Celery tasks that all kinds share."""

from crowdsite.celery import JOB_SECONDS, app
from crowdsite.studies import kinds
from crowdsite.studies.answers import sittings
from crowdsite.studies.participants import secure_links
from crowdsite.studies.results import exporting, recomputing  # noqa: F401 (it registers its job)
from crowdsite.studies.workers import dispatch, export_files, jobs

# The task that follows each answer, under the name that `task_of` gives.
for kind in kinds.KINDS:
    app.task(name=f"{kind}.recompute")(recomputing.run_task)


@app.task(name=dispatch.SWEEP)
def sweep() -> None:
    sittings.note_absences()
    recomputing.wake_laggards()
    jobs.revive()
    secure_links.keep_keys_fresh()
    export_files.tidy()


@app.task(name=dispatch.JOB, time_limit=JOB_SECONDS)
def run_job(job_id: int) -> None:
    jobs.run(job_id)
