"""What one conversation has been told. Each subagent counts as a conversation of its own."""

import os
from collections.abc import Mapping

from hark.client.state import Conversation, file_name, state_folder
from hark.common import files


def forget_in_every_project(conversation_id: str, subagent: str) -> None:
    """Clear a conversation's logs. It may have worked in projects other than its own folder's."""
    from glob import escape, glob

    log = f"{file_name(conversation_id)}/{file_name(f'told-{subagent}')}"
    for path in glob(f"{escape(state_folder())}/projects/*/*/conversations/{log}"):
        files.remove(path)


class ToldLog:
    """Each line of the log has a subject, its key, and the hook run that wrote it."""

    def __init__(self, conversation: Conversation, subagent: str) -> None:
        self.store = conversation.store
        self.path = conversation.path(file_name(f"told-{subagent}"))
        self._earlier = self._lines()

    def read(self) -> dict[str, str]:
        """Return the last key of each subject."""
        return {subject: key for subject, key, _ in self._earlier}

    def clear(self) -> None:
        files.remove(self.path)
        self._earlier = []

    def add(self, keys: Mapping[str, str]) -> set[str]:
        """Return the subjects that no hook running beside this one has just told."""
        run = os.urandom(4).hex()
        lines = [f"{subject} {key} {run}\n" for subject, key in keys.items()]
        try:
            files.append(self.path, "".join(lines))
        except OSError as error:
            self.store.problem = error.strerror or "it cannot be written"
            return set(keys)
        first_runs = {line[0]: line[2] for line in reversed(self._lines()[len(self._earlier) :])}
        return {subject for subject in keys if first_runs.get(subject, run) == run}

    def _lines(self) -> list[list[str]]:
        lines = (line.split() for line in files.read_text(self.path).split("\n"))
        return [line for line in lines if len(line) == 3]
