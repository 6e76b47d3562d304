"""Limits on how often things may be done.

A request goes by its own process's count, so it never waits for Redis. A thread then adds it to the
count of all processes there, and the process refuses the next one if that has reached the limit.
"""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from ipaddress import ip_address, ip_network

from django.conf import settings
from django.core.cache import caches
from django.http import HttpRequest
from django.utils.crypto import salted_hmac
from limits import RateLimitItemPerSecond
from limits.storage import RedisStorage
from limits.strategies import FixedWindowRateLimiter

from crowdsite.server import broker

WITH_PORT = re.compile(r"^(?:([\d.]+)|\[(.+)\]):\d+$")
"""As some proxies write an address."""
STEPS = 50
"""Redis hears of a count in this many steps, so hardly ever of a person who answers normally."""

_sharing = ThreadPoolExecutor(1, "rates")


@dataclass(frozen=True)
class Limit:
    name: str
    times: int
    seconds: int

    def allows(self, who: str) -> bool:
        window = int(time.time() // self.seconds)
        key = salted_hmac(self.name, f"{who} {window}").hexdigest()
        # The library's own memory store has no bound, and scans all its keys every 10 ms.
        caches["rates"].add(key, 0, 2 * self.seconds)
        count = caches["rates"].incr(key)
        if count <= self.times and count % self._step == 0 and broker.is_up():
            _sharing.submit(broker.attempt, lambda: self._share(key))
        return count <= self.times

    @property
    def _step(self) -> int:
        return max(1, self.times // STEPS)

    def _share(self, key: str) -> None:
        all_but_last = RateLimitItemPerSecond(self.times - 1, self.seconds)
        if not _everywhere().hit(all_but_last, key, cost=self._step):
            caches["rates"].set(key, self.times, 2 * self.seconds)


@cache
def _everywhere() -> FixedWindowRateLimiter:
    return FixedWindowRateLimiter(RedisStorage(settings.REDIS_URL, **broker.TIMEOUTS))


ENROLMENTS = Limit("enrolments", 5000, 300)
"""For one address and study: as many as a web process has connections, all behind one router."""
ANSWERS = Limit("answers", 600, 60)
"""For one participant: ten a second, which no person keeps up."""
API_CALLS = Limit("api", 1200, 60)
"""For one account, whatever its tokens."""
WITHDRAWALS = Limit("withdrawals", 200, 300)


def address(request: HttpRequest) -> str:
    """Behind the site's proxy, the address that the proxy itself saw: the last in the header."""
    forwarded = request.headers.get("X-Forwarded-For", "") if settings.PUBLIC_URL else ""
    for text in (forwarded.rpartition(",")[2].strip(), request.META.get("REMOTE_ADDR", "")):
        with suppress(ValueError):
            found = ip_address(WITH_PORT.sub(r"\1\2", text))
            if short := found if found.version == 4 else found.ipv4_mapped:
                return str(short)
            # One household or machine has a whole /64, and can take a new address at will.
            return str(ip_network((found, 64), strict=False).network_address)
    return ""
