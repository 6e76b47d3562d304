"""Writing files so that they appear whole or not at all, also after a power cut."""

import errno
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from crowdsite.files.errors import BadInput


def sync_file(file: IO[Any]) -> None:
    file.flush()
    _sync(file.fileno())


def sync_folder(folder: Path) -> None:
    """A new or renamed file can vanish in a power cut until its folder is synced too."""
    if sys.platform == "win32":  # A folder cannot be opened there.
        return
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except PermissionError:  # One may be allowed to add to a folder, and not to read it.
        return
    try:
        _sync(descriptor)
    finally:
        os.close(descriptor)


def make_folder(folder: Path, mode: int = 0o777) -> None:
    """With any folders above it that are missing."""
    if not folder.is_dir():
        if folder.parent != folder:
            make_folder(folder.parent)
        folder.mkdir(mode, exist_ok=True)
        sync_folder(folder.parent)


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # There, fsync stops at the drive's cache. Not every file system has the stronger call.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Shared folders may have none.
            raise


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
        partial = Path(folder) / "file"
        partial.touch(mode=0o600)
        with partial.open("wb") as file:
            yield file
            sync_file(file)
        partial.replace(path)
    sync_folder(path.parent)


@contextmanager
def written_whole(path: Path) -> Iterator[IO[bytes]]:
    """For a command, whose user may be told the path."""
    try:
        with replacing(path) as file:
            yield file
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}.") from error
