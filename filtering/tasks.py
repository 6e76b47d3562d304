"""The Celery task that follows each vote."""

from crowdsite.celery import app
from crowdsite.studies.results import recomputing


@app.task(name="filtering.recompute")
def recompute_consensus_and_tickets(study_id: int) -> None:
    recomputing.run_task(study_id)
