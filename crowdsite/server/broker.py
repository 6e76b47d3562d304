"""Redis, which the site does without for a while whenever it fails."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import redis
from django.conf import settings
from kombu.exceptions import KombuError

logger = logging.getLogger(__name__)

TIMEOUTS: dict[str, Any] = {"socket_timeout": 1.0, "socket_connect_timeout": 1.0}
RETRY_SECONDS = 5

_down_until = 0.0


@cache
def client() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, **TIMEOUTS)


def is_up() -> bool:
    return bool(settings.REDIS_URL) and time.monotonic() >= _down_until


@contextmanager
def may_fail() -> Iterator[None]:
    """A failure of Redis ends the block, and goes no further."""
    global _down_until
    try:
        yield
    except (redis.RedisError, KombuError, OSError):
        _down_until = time.monotonic() + RETRY_SECONDS
        logger.warning("Redis does not answer. Web processes run the tasks until it does.")
