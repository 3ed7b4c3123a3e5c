"""Put one file in another's place."""

import os
import time
from contextlib import suppress

PAUSES = (0.01, 0.03, 0.1, 0.3)  # seconds


def replace(new: str | os.PathLike[str], old: str | os.PathLike[str]) -> None:
    """Replace the file, retrying: Windows refuses while a reader or virus scanner has it open."""
    for pause in PAUSES:
        with suppress(PermissionError):
            return os.replace(new, old)  # noqa: PTH105 (hooks work with plain strings)
        time.sleep(pause)
    return os.replace(new, old)  # noqa: PTH105
