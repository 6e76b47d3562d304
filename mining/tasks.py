"""The Celery task that follows each answer."""

from crowdsite.studies.results import recomputing

recomputing.register_task("mining")
