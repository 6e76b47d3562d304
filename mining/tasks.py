"""The Celery task that follows each answer."""

from crowdsite.studies.results import recomputing
from mining.results import trials  # noqa: F401 (a worker must know its job)

recomputing.register_task("mining")
