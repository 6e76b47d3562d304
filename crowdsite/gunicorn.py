"""Gunicorn's settings: `gunicorn --config python:crowdsite.gunicorn`."""

import os

from crowdsite.server import open_files
from crowdsite.settings import LOGGING, SERVER_THREADS

MOST_WORKERS = 6
"""By default. They then stay within PostgreSQL's 100 connections."""

wsgi_app = "crowdsite.wsgi"
bind = "127.0.0.1:8000"
workers = int(os.environ.get("WEB_CONCURRENCY") or min(os.cpu_count() or 1, MOST_WORKERS))
worker_class = "gthread"
# The workers inherit the raised limit.
worker_connections = open_files.make_room(3 * SERVER_THREADS)
threads = worker_connections // 3  # Gunicorn keeps only the rest open between requests.
# Longer than a proxy keeps an idle connection, or it could send an answer into a closing one.
keepalive = 150
graceful_timeout = 8
control_socket_disable = True
logconfig_dict = {
    **LOGGING,
    "loggers": {
        "gunicorn.error": {"level": "WARNING", "propagate": True},
        "gunicorn.access": {"level": "CRITICAL"},
    },
}
