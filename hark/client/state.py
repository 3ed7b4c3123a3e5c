"""What hooks keep on this machine: a cache and a spool for each project, and each conversation."""

import os
import re
import time
from typing import Any

from hark.client.checkout import Checkout
from hark.client.config import Server, user_folder
from hark.common import files

# Names the running sync process, whose heartbeat is its modification time.
SYNC_PROCESS = "sync-process"
# Says where each conversation's transcript is. Unlike `conversations`, it does not expire.
TRANSCRIPTS = "transcripts"
_CACHES = ("tags", "checks", "scoped", "rules", "reports", "others")


def state_folder() -> str:
    return user_folder("XDG_STATE_HOME", "LOCALAPPDATA", "~/.local/state")


def file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9-]", lambda match: f"_{ord(match[0]):x}", text)[-150:]


def unique_name() -> str:
    """Return a name that sorts after those that were made before it."""
    return f"{time.time_ns()}-{os.urandom(6).hex()}"


def baselines_folder(conversation_id: str = "") -> str:
    """Return a conversation's baselines folder. It spans projects, as a stop must find them all."""
    return os.path.join(state_folder(), "baselines", file_name(conversation_id))


def forget_server(url: str) -> None:
    for code in files.names_in(os.path.join(state_folder(), "projects", file_name(url))):
        Store(Server(url), code).forget_the_record()


class Store:
    """A store holds the files of one project of one server. Worktrees share it."""

    def __init__(self, server: Server, code: str) -> None:
        self.server = server
        self.code = code
        self.folder = os.path.join(state_folder(), "projects", file_name(server.url), code)
        # What a full or read-only folder did not take. It serves this process.
        self.unsaved: dict[str, Any] = {}
        self.problem = ""

    def path(self, *names: str) -> str:
        return os.path.join(self.folder, *names)

    def read(self, name: str) -> dict[str, Any]:
        return self.unsaved.get(name) or files.read_json(self.path(f"{name}.json"))

    def write(self, name: str, value: object) -> bool:
        """Write a JSON file, and return False if other processes will not see it."""
        try:
            files.write_json(self.path(f"{name}.json"), value)
        except OSError as error:
            self.unsaved[name] = value
            self.problem = error.strerror or "it cannot be written"
            return False
        self.unsaved.pop(name, None)
        return True

    def forget_briefs(self) -> None:
        for name in files.names_in(self.folder):
            if name.startswith("brief"):
                files.remove(self.path(name))
        for name in files.names_in(self.path("conversations")):
            for answer in files.names_in(self.path("conversations", name, "proposals")):
                files.remove(self.path("conversations", name, "proposals", answer))

    def forget_the_record(self) -> None:
        """Remove all that came from the project's record. What waits to be sent stays."""
        self.forget_briefs()
        for name in _CACHES:
            files.remove(self.path(f"{name}.json"))
            self.unsaved.pop(name, None)

    def unsaved_events(self) -> dict[str, Any]:
        return {name: entry for name, entry in self.unsaved.items() if name.startswith("spool/")}

    def spooled(self) -> list[str]:
        names = files.names_in(self.path("spool"))
        return [self.path("spool", name) for name in names if name.endswith(".json")]


class Conversation:
    def __init__(
        self, store: Store, harness: str, conversation_id: str, checkout: Checkout
    ) -> None:
        self.store = store
        self.harness = harness
        self.checkout = checkout
        self.id = conversation_id[:300]
        self.name = f"conversations/{file_name(conversation_id)}"

    def path(self, name: str) -> str:
        return self.store.path(self.name, name)

    def read(self, name: str) -> dict[str, Any]:
        return self.store.read(f"{self.name}/{name}")

    def write(self, name: str, value: object) -> bool:
        return self.store.write(f"{self.name}/{name}", value)

    def take(self, name: str) -> dict[str, Any]:
        """Read something and remove it. Of several hooks at once, one gets it."""
        value = self.read(name)
        return value if value and files.remove(self.path(f"{name}.json")) else {}

    def is_first(self, name: str) -> bool:
        return files.claim(self.path(file_name(name)))

    @property
    def digest(self) -> str:
        """Return the server's name for this conversation. It is kept: hashlib loads slowly."""
        if not (known := self.read("digest")):
            from hark.common.digests import digest

            self.write("digest", known := {"digest": digest(self.id)})
        return str(known["digest"])

    def identity(self) -> dict[str, Any]:
        """Return the fields by which this conversation names itself to the server."""
        session_id = self.read("session").get("id") or os.environ.get("HARK_SESSION", "")
        names = {"conversation": self.id, "harness": self.harness, "session_id": session_id}
        place = {"checkout": self.checkout.identifiers, "checkout_mark": self.checkout.mark}
        return {**names, **place, "branch": self.checkout.branch[:300]}

    def spool(self, kind: str, *, answer_to: str = "", **facts: str) -> None:
        """Queue an event in a file of its own: hooks run in parallel, and appends can mix.

        Whoever delivers it writes the server's answer to this conversation's file `answer_to`.
        """
        sendable = {name: text.encode(errors="replace").decode() for name, text in facts.items()}
        event = {"id": unique_name(), "kind": kind, **sendable}
        entry = {"from": self.identity(), "at": time.time(), "event": event}
        if answer_to:
            entry["answer_to"] = f"{self.name}/{answer_to}"
        self.store.write(f"spool/{event['id']}", entry)
