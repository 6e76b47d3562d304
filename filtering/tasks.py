"""The Celery task that follows each vote."""

from crowdsite.studies.results import recomputing

recomputing.register_task("filtering")
