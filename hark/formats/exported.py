"""The names of the files that Hark keeps in a repository, and the stamp that ends each."""

import hashlib

HANDOFF = ".hark/HANDOFF.md"
DECISIONS = ".hark/DECISIONS.md"
AGENTS = "AGENTS.md"
PROJECT = ".hark/project"


def checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def stamped(text: str, *, position: int, event_hash: str) -> str:
    """Append the line that ties the text to the ledger and shows if it was edited."""
    stamp = f"position={position} hash={event_hash} checksum={checksum(text)[:16]}"
    return f"{text}<!-- hark:ledger {stamp} -->\n"
