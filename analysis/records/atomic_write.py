"""Writing a whole file, so that a reader, a crash or a full disk leaves the old one or the new one and never a part."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

RETRY_SECONDS = (0.01, 0.05, 0.2, 0.5, 1)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write to a new temporary file and then rename it, so that nothing is written through a link."""
    temporary = path.with_name(f".{path.name}.part")
    temporary.unlink(missing_ok=True)
    try:
        with temporary.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def _replace(temporary: Path, path: Path) -> None:
    """Windows refuses while another program has either file open, as a reader or a virus scanner briefly does."""
    for seconds in RETRY_SECONDS:
        with suppress(PermissionError):
            temporary.replace(path)
            return
        time.sleep(seconds)
    temporary.replace(path)
