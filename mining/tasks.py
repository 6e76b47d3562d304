"""The Celery task that follows each answer."""

from crowdsite.celery import app
from crowdsite.studies.results import recomputing


@app.task(name="mining.recompute")
def recompute_grades(study_id: int) -> None:
    recomputing.run_task(study_id)
