"""Whether the site is well, for a monitor to ask."""

import redis
from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.db.models import Min
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache

from crowdsite.studies import dispatch
from crowdsite.studies.models import Ledger

WORRYING_LAG = 60


@never_cache
def health(request: HttpRequest) -> JsonResponse:
    """503 only where answers cannot be stored. Without the broker, the site still works."""
    broker, lag = _broker(), _lag()
    well = broker != "down" and lag is not None and lag < WORRYING_LAG
    report = {
        "status": "down" if lag is None else "ok" if well else "degraded",
        "database": "down" if lag is None else "ok",
        "broker": broker,
        "lag_seconds": lag,
    }
    return JsonResponse(report, status=503 if lag is None else 200)


def _lag() -> float | None:
    try:
        since = Ledger.objects.aggregate(since=Min("behind_since"))["since"]
    except (DatabaseError, InterfaceError):
        return None
    return round((timezone.now() - since).total_seconds(), 2) if since else 0.0


def _broker() -> str:
    if not settings.REDIS_URL:
        return "embedded"
    try:
        dispatch.broker().ping()
    except redis.RedisError:
        return "down"
    return "ok"
