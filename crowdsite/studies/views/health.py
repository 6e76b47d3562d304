"""Whether the site is well, for a monitor to ask."""

import redis
from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.db.models import Min
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache

from crowdsite.server import broker, disk, hangs
from crowdsite.studies.models import Ledger
from crowdsite.studies.workers import scrubbing

WORRYING_LAG = 60


@never_cache
def health(request: HttpRequest) -> JsonResponse:
    """503 only where answers cannot be stored. Without the broker, the site still works."""
    queue, room = _broker(), disk.state()
    lag: float | None
    try:
        lag, erasure = _lag(), scrubbing.state()
    except (DatabaseError, InterfaceError):
        lag = erasure = None
    if lag is None or room == "full":
        status = "down"
    elif queue == "down" or lag >= WORRYING_LAG or room == "low" or erasure == "overdue":
        status = "degraded"
    else:
        status = "ok"
    report = {
        "status": status,
        "database": "down" if lag is None else "ok",
        "broker": queue,
        "disk": room,
        "erasure": erasure,
        "workers": "replaced" if hangs.latest() else "ok",
        "lag_seconds": lag,
    }
    return JsonResponse(report, status=503 if status == "down" else 200)


def _lag() -> float:
    since = Ledger.objects.aggregate(since=Min("behind_since"))["since"]
    return round((timezone.now() - since).total_seconds(), 2) if since else 0.0


def _broker() -> str:
    if not settings.REDIS_URL:
        return "embedded"
    try:
        broker.client().ping()
    except redis.RedisError:
        return "down"
    return "ok"
