"""Gunicorn's settings and worker: `gunicorn --config python:crowdsite.gunicorn`."""

import os

from gunicorn.workers import base

from crowdsite.server import listening
from crowdsite.settings import LOGGING

MOST_WORKERS = 6
"""By default. They then stay within PostgreSQL's 100 connections."""


class Worker(base.Worker):  # type: ignore[misc]
    """Gunicorn starts and watches the processes. Each runs the same server as `serve`."""

    def run(self) -> None:
        listening.run(self.wsgi, [each.sock for each in self.sockets], self._goes_on)

    def _goes_on(self) -> bool:
        self.notify()
        return bool(self.alive and self.ppid == os.getppid())


wsgi_app = "crowdsite.wsgi"
bind = "127.0.0.1:8000"
workers = int(os.environ.get("WEB_CONCURRENCY") or min(os.cpu_count() or 1, MOST_WORKERS))
worker_class = "crowdsite.gunicorn.Worker"
graceful_timeout = 8
control_socket_disable = True
logconfig_dict = {
    **LOGGING,
    "loggers": {"gunicorn.error": {"level": "WARNING", "propagate": True}},
}
