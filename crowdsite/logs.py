"""Log lines that hold no token and no personal data."""

import logging
import re
import traceback
from typing import Any

SECRET_PATH = re.compile(r"/(join|take|invite|results|first)/\S+")


class DiscreetFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s %(message)s")

    def formatMessage(self, record: logging.LogRecord) -> str:
        line = SECRET_PATH.sub(r"/\1/…", super().formatMessage(record))
        return " ".join(line.splitlines())

    def formatException(self, ei: Any) -> str:
        """Where it failed and how. An exception's own message may quote an answer or an id."""
        error, lines = ei[1], []
        while error is not None and len(lines) < 200:
            lines += [*traceback.format_tb(error.__traceback__), f"{describe(error)}\n"]
            error = error.__cause__
        return "".join(lines).rstrip()


def describe(error: BaseException) -> str:
    """An exception's type, with the database's or the system's own code for it."""
    codes = (getattr(error, name, None) for name in ("sqlite_errorname", "sqlstate", "strerror"))
    return " ".join([type(error).__name__, *(str(code) for code in codes if code)])
