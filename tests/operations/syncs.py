"""Seeing what is synced to the disk."""

import os
from contextlib import contextmanager
from unittest import mock

from crowdsite.files import durable


def identity(path):
    """A file's includes its size, so that a sync before the last write does not count."""
    found = os.stat(path)  # noqa: PTH116
    return found.st_ino, None if os.path.isdir(path) else found.st_size  # noqa: PTH112


@contextmanager
def syncs():
    seen = []
    with mock.patch.object(durable, "_sync", lambda each: seen.append(identity(each))):
        yield seen
