"""Zeroing the unused middle of SQLite's pages, where copies of deleted rows linger.

`secure_delete` zeroes a row where it is when it is deleted, and every page that is freed. But when
SQLite rearranges a b-tree page, it leaves the old image of the rows in the gap between the page's
cell pointers and its cells. Only VACUUM would remove those, by writing the whole file under one
lock. SQLite never reads a gap, nor copies one to another page. So each can be zeroed in place, a
few at a time, and a write that is cut off does no harm. See https://sqlite.org/fileformat.html.
"""

import os
import struct
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from django.db.backends.base.base import BaseDatabaseWrapper

from crowdsite.database.sqlite import wal

HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
"""By the first byte of a b-tree page."""
MAX_PAGES = 2**25
"""Any other page starts with a page's number. Below this, its first byte is thus 0 or 1."""
PAGES_A_STEP = 1024


def can_zero(database: BaseDatabaseWrapper) -> bool:
    """Windows locks part of the file, and auto-vacuum adds pages that look like a b-tree's."""
    is_plain = not _pragma(database, "auto_vacuum")
    return os.name == "posix" and is_plain and _pragma(database, "page_count") < MAX_PAGES // 2


def zero(database: BaseDatabaseWrapper, progress: Callable[[int, int], None]) -> None:
    """Afterwards the main file holds nothing of what was deleted before. The log still may."""
    path, size = Path(database.settings_dict["NAME"]), _pragma(database, "page_size")
    file = _opened(path, path.stat().st_ino)
    with wal.all_in_file(database, partial(progress, 0, 1)):
        end = os.fstat(file).st_size
    # With no lock: what is deleted cannot get into a page that is free of it.
    found: list[int] = []
    for start in range(size, end, PAGES_A_STEP * size):  # The first page has only the schema.
        progress(start, 2 * end)
        pages = os.pread(file, PAGES_A_STEP * size, start)
        found += (start + at for at in range(0, len(pages), size) if _gap(pages[at : at + size]))
    for done in range(0, len(found), PAGES_A_STEP):
        report = partial(progress, len(found) + done, 2 * len(found))
        report()
        time.sleep(wal.HOLD_SECONDS if done else 0)  # Other processes' writers only poll.
        with wal.all_in_file(database, report):
            for start in found[done : done + PAGES_A_STEP]:
                if gap := _gap(os.pread(file, size, start)):
                    os.pwrite(file, bytes(len(gap)), start + gap.start)
        os.fsync(file)


def _gap(page: bytes) -> range | None:
    """Its gap, if it is a b-tree page and anything is written there."""
    if not page or page[0] not in HEADER_BYTES:
        return None
    cells, content = struct.unpack_from(">HH", page, 3)
    gap = range(HEADER_BYTES[page[0]] + 2 * cells, content or 2**16)
    is_written = gap.stop <= len(page) and page[gap.start : gap.stop] != bytes(len(gap))
    return gap if is_written else None


@cache
def _opened(path: Path, inode: int) -> int:
    """Never closed, since that would drop the locks of all of this process's connections."""
    return os.open(path, os.O_RDWR)


def _pragma(database: BaseDatabaseWrapper, name: str) -> int:
    with database.cursor() as cursor:
        return int(cursor.execute(f"PRAGMA {name}").fetchone()[0])
