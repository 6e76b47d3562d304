"""The keys with which Prolific signs its links.

A thread fetches them, since a participant's request shares its turn with others' answers.
"""

import logging
import threading
import time
from collections.abc import Mapping
from typing import Any

from django.conf import settings

from crowdsite.server.logs import describe

logger = logging.getLogger(__name__)

FRESH_SECONDS, USABLE_SECONDS = 3600, 24 * 3600
"""Prolific asks that they be fetched at least daily."""
REST_SECONDS = 5
"""Between two fetches, however many tokens name a key that is not known."""
TIMEOUT_SECONDS, PATIENCE = 5, 0.3


class Unavailable(Exception):
    """They cannot be had now."""


class KeySet:
    def __init__(self) -> None:
        self._keys: Mapping[str | None, Any] = {}
        self._fetched_at = self._tried_at = 0.0
        self._lock = threading.Lock()

    @property
    def age(self) -> float:
        return time.time() - self._fetched_at

    def key(self, name: str | None, signed_at: float) -> Any:
        """None only if the keys were fetched after that time, and have none of this name."""
        if name not in self._keys or self.age > FRESH_SECONDS:
            is_known = name in self._keys and self.age <= USABLE_SECONDS
            self.fetch(patience=0 if is_known else PATIENCE)
        if self.age > USABLE_SECONDS or (name not in self._keys and self._fetched_at <= signed_at):
            raise Unavailable
        return self._keys.get(name)

    def fetch(self, patience: float = 0) -> None:
        with self._lock:
            if time.time() - self._tried_at < REST_SECONDS:
                return
            self._tried_at = time.time()
        (thread := threading.Thread(target=self._fetch, daemon=True, name="keys")).start()
        thread.join(patience)

    def _fetch(self) -> None:
        from jwt import PyJWKClient  # Few sites need it, and it is slow to load.

        began = time.time()
        client = PyJWKClient(settings.PROLIFIC_KEYS, cache_jwk_set=False, timeout=TIMEOUT_SECONDS)
        try:
            self._keys = {each.key_id: each.key for each in client.get_signing_keys()}
        except Exception as error:
            logger.error("Prolific's keys could not be fetched: %s", describe(error))
        else:
            self._fetched_at = began


KEYS = KeySet()
