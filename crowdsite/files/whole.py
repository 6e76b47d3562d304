"""Writing a file so that it appears whole or not at all, also after a power cut."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from crowdsite.files.durable import sync_file, sync_folder
from crowdsite.files.errors import BadInput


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
