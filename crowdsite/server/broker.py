"""Redis, which the site does without for a while whenever it fails."""

import logging
import time
from collections.abc import Callable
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


def attempt(action: Callable[[], object]) -> bool:
    """Whether something that needs Redis was done. After a failure, nothing is tried a while."""
    global _down_until
    if not is_up():
        return False
    try:
        action()
    except (redis.RedisError, KombuError, OSError):
        _down_until = time.monotonic() + RETRY_SECONDS
        logger.warning("Redis does not answer. Web processes run the tasks until it does.")
        return False
    return True
