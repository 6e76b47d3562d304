"""The Celery app: `celery -A crowdsite worker` and `celery -A crowdsite beat` find it here."""

import os
from logging.config import dictConfig

from celery import Celery, Task, signals
from celery.worker.request import Request
from django.conf import settings

from crowdsite.server import hangs, interpreter

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crowdsite.settings")

SCORES_SECONDS, JOB_SECONDS = 600, 3600
"""A task that lasts this long is taken to hang. Its process is ended, and the sweep tries again."""


class _TimedRequest(Request):
    def on_timeout(self, soft: bool, timeout: float) -> None:
        hangs.note()
        super().on_timeout(soft, timeout)


class _TimedTask(Task):  # type: ignore[type-arg]
    Request = "crowdsite.celery:_TimedRequest"


app = Celery("crowdsite", task_cls=_TimedTask)
app.conf.update(
    broker_url=settings.REDIS_URL or "memory://",
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    # The sweep sends lost tasks again. A worker that tries to hand them back to Redis when that
    # has gone away crashes instead.
    broker_transport_options={"ack_emulation": False},
    task_ignore_result=True,
    task_time_limit=SCORES_SECONDS,
    # A busy worker leaves tasks in Redis, where an idle one finds them.
    worker_disable_prefetch=True,
    worker_prefetch_multiplier=1,
    # A plain worker serves both queues. With one for each, an import never holds up the scores.
    task_queues={name: {"routing_key": name} for name in ("scores", "jobs")},
    task_default_queue="scores",
    task_routes={"studies.run_job": {"queue": "jobs"}},
    worker_enable_remote_control=False,
    beat_schedule={
        "sweep": {
            "task": "studies.sweep",
            "schedule": settings.SWEEP_SECONDS,
            "options": {"expires": settings.SWEEP_SECONDS},
        }
    },
    beat_schedule_filename=str(settings.DATA / "beat-schedule"),
)


@signals.setup_logging.connect
def log_discreetly(**_: object) -> None:
    """With this connected, Celery adds no handlers of its own."""
    dictConfig(settings.LOGGING)


@signals.worker_process_init.connect
def tune(**_: object) -> None:
    interpreter.tune_for_tasks()


@signals.worker_ready.connect
def watch_pool(**_: object) -> None:
    hangs.watch_children()
