"""Clear what conversations leave on this machine when they are killed before their end."""

import os
import time

from hark.client.state import Store, baselines_folder, state_folder
from hark.common import files

DEAD_SECONDS = 12 * 3600  # one that does go on takes a new baseline at its next prompt
FORGET_SECONDS = 30 * 24 * 3600
_MAX_AGES = {
    "conversations/*/last-message.json": DEAD_SECONDS,
    # Release 0.2 wrote these. They may hold secrets, or text that has since been erased.
    **dict.fromkeys(["recall.json", "reminders.json", "guards.json"], 0),
    **dict.fromkeys(["conversations/*/baseline.bin", "conversations/*/brief-waiting.json"], 0),
}


def forget_dead_baselines() -> None:
    for name in files.names_in(baselines_folder()):
        _remove_if_older(os.path.join(baselines_folder(), name), DEAD_SECONDS)


def forget_the_old(store: Store) -> None:
    forget_dead_baselines()
    for kind in ("conversations", "spool", "refused"):
        for name in files.names_in(store.path(kind)):
            _remove_if_older(store.path(kind, name), FORGET_SECONDS)
    for pattern, seconds in _MAX_AGES.items():
        for path in _state_files(f"projects/*/*/{pattern}"):
            _remove_if_older(path, seconds)


def forget_everything() -> int:
    """Remove all but the events that have not been delivered, and return how many those are."""
    for path in [baselines_folder(), *_state_files("projects/*/*/*")]:
        if os.path.basename(path) != "spool":
            remove(path)
    return len(_state_files("projects/*/*/spool/*.json"))


def remove(path: str) -> None:
    if not files.remove(path) and os.path.isdir(path):
        import shutil

        shutil.rmtree(path, ignore_errors=True)


def _state_files(pattern: str) -> list[str]:
    from glob import glob

    return [os.path.join(state_folder(), path) for path in glob(pattern, root_dir=state_folder())]


def _remove_if_older(path: str, seconds: float) -> None:
    if time.time() - files.modified(path) >= seconds:
        remove(path)
