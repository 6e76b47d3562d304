"""Log lines that hold no token and no personal data."""

import logging
import re
import traceback
from collections.abc import Mapping
from copy import copy
from typing import Any

HIDDEN = "…"
SECRETS = re.compile(
    "|".join(
        [
            r"(?:(?<=/join/)|(?<=/take/)|(?<=/invite/)|(?<=/results/)|(?<=/first/))\S+",
            r"eyJ[\w-]+\.[\w.-]*",  # A signed token.
            r"[0-9a-f]{32,}",  # Any other token.
            r"(?<=\?)\S+",  # A query holds a platform id, or a search.
            r"(?<=request from ).*",  # aiohttp on a bad request: who sent it.
            r"(?<=://)[^/\s]+(?=@)",  # A service's password.
        ]
    )
)
LONGEST_LINE = 1000
MOST_FRAMES = 200


class DiscreetFormatter(logging.Formatter):
    """An exception's own message may quote an answer or an id, so only its type is written."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        record = copy(record)
        record.exc_text = None  # Another handler may have left its own there.
        if isinstance(record.args, Mapping):
            # Celery passes a failed task's exception as text.
            record.args = {**record.args, "exc": HIDDEN, "traceback": HIDDEN}
        elif record.args:
            record.args = tuple(map(_without_message, record.args))
        record.msg = _without_message(record.msg)
        return super().format(record)

    def formatMessage(self, record: logging.LogRecord) -> str:
        line = SECRETS.sub(HIDDEN, super().formatMessage(record))[:LONGEST_LINE]
        # A visitor's text must not start a line of its own, or steer a terminal.
        return "".join(character if character.isprintable() else " " for character in line)

    def formatException(self, ei: Any) -> str:
        error = ei[1]
        lines: list[str] = []
        while error is not None and len(lines) < MOST_FRAMES:
            lines += [*traceback.format_tb(error.__traceback__), f"{describe(error)}\n"]
            error = error.__cause__
        return "".join(lines).rstrip()


def describe(error: BaseException) -> str:
    """An exception's type, with the database's or the system's own code for it."""
    codes = (getattr(error, name, None) for name in ("sqlite_errorname", "sqlstate", "strerror"))
    return " ".join([type(error).__name__, *(str(code) for code in codes if code)])


def _without_message(value: object) -> object:
    return describe(value) if isinstance(value, BaseException) else value
