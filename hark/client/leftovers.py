"""Clear what conversations leave on this machine when they are killed before their end."""

import os
import time

from hark.client.state import Store, baselines_folder, state_folder
from hark.common import files

DEAD_SECONDS = 12 * 3600  # one that does go on takes a new baseline at its next prompt
FORGET_SECONDS = 30 * 24 * 3600
_LEFT_BEHIND = {
    "conversations/*/last-message.json": DEAD_SECONDS,
    # Release 0.2 wrote these. They may hold secrets, or text that has since been erased.
    **dict.fromkeys(
        ["conversations/*/baseline.bin", "recall.json", "reminders.json", "guards.json"], 0
    ),
}


def forget_dead_baselines() -> None:
    for name in files.names_in(baselines_folder()):
        _remove_if_older(os.path.join(baselines_folder(), name), DEAD_SECONDS)


def forget_the_old(store: Store) -> None:
    from glob import glob

    forget_dead_baselines()
    for kind in ("conversations", "spool", "refused"):
        for name in files.names_in(store.path(kind)):
            _remove_if_older(store.path(kind, name), FORGET_SECONDS)
    for pattern, seconds in _LEFT_BEHIND.items():
        for path in glob(f"projects/*/*/{pattern}", root_dir=state_folder()):
            _remove_if_older(os.path.join(state_folder(), path), seconds)


def forget_everything() -> int:
    """Only events that have not been delivered stay. Return how many those are."""
    from glob import glob

    def found(pattern: str) -> list[str]:
        return [os.path.join(state_folder(), p) for p in glob(pattern, root_dir=state_folder())]

    for path in [baselines_folder(), *found("projects/*/*/*")]:
        if os.path.basename(path) != "spool":
            remove(path)
    return len(found("projects/*/*/spool/*.json"))


def remove(path: str) -> None:
    if not files.remove(path) and os.path.isdir(path):
        import shutil

        shutil.rmtree(path, ignore_errors=True)


def _remove_if_older(path: str, seconds: float) -> None:
    if time.time() - files.modified(path) >= seconds:
        remove(path)
