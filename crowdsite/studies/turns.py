"""Whose request the embedded server takes next."""

from collections import deque
from typing import Any

from waitress.task import ThreadedTaskDispatcher

PARTICIPANTS = ("/take/", "/join/")


class Dispatcher:
    """Participants have threads of their own, so that they and researchers share no queue."""

    def __init__(self, participants: int, others: int) -> None:
        self._participants, self._others = ThreadedTaskDispatcher(), ThreadedTaskDispatcher()
        self._participants.queue = RoundRobin()  # type: ignore[assignment]
        self._participants.set_thread_count(participants)
        self._others.set_thread_count(others)

    def add_task(self, channel: Any) -> None:
        is_participant = _path(channel).startswith(PARTICIPANTS)
        (self._participants if is_participant else self._others).add_task(channel)

    def shutdown(self) -> None:
        self._participants.shutdown()
        self._others.shutdown()


class RoundRobin:
    """A queue in which addresses, and so studies, take turns, however many people each has."""

    def __init__(self) -> None:
        self._by_path: dict[str, deque[Any]] = {}

    def __len__(self) -> int:
        return sum(map(len, self._by_path.values()))

    def append(self, channel: Any) -> None:
        self._by_path.setdefault(_path(channel), deque()).append(channel)

    def popleft(self) -> Any:
        path = next(iter(self._by_path))
        waiting = self._by_path.pop(path)
        channel = waiting.popleft()
        if waiting:
            self._by_path[path] = waiting
        return channel


def _path(channel: Any) -> str:
    """A request that could not be read has none."""
    return getattr(channel.requests[0], "path", "") if channel.requests else ""
