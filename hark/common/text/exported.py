"""The names of the files that Hark keeps in a repository, and the stamp that ends each."""

import re

HANDOFF = ".hark/HANDOFF.md"
DECISIONS = ".hark/DECISIONS.md"
AGENTS = "AGENTS.md"
CLAUDE = "CLAUDE.md"
CHECKS = ".hark/checks.json"
PROJECT = ".hark/project"
REPO = ".hark/repo"
OWN_FILES = (DECISIONS, HANDOFF, CHECKS)  # wholly Hark's, unlike AGENTS.md
FILES = (*OWN_FILES, AGENTS)
# For each agent, what comes before and after a rule's ref in the name of that rule's file
RULE_FILES = {
    "claude": (".claude/rules/hark/", ".md"),
    "cursor": (".cursor/rules/hark/", ".mdc"),
    "copilot": (".github/instructions/hark-", ".instructions.md"),
}
RULE_FOLDERS = tuple(start.rpartition("/")[0] for start, _ in RULE_FILES.values())

BEGIN = "<!-- hark:begin -->"
END = "<!-- hark:end -->"
STAMP = "<!-- hark:ledger "


def rule_file(agent: str, ref: str) -> str:
    return ref.join(RULE_FILES[agent])


def is_rule_file(path: str) -> bool:
    """Return whether the path is one that Hark would give a rule. Others may lie beside it."""
    for start, end in RULE_FILES.values():
        if path.startswith(start) and path.endswith(end):
            prefix, _, number = path[len(start) : -len(end)].rpartition("-")
            return prefix.removeprefix("WS-") in ("D", "NG", "C") and number.isdecimal()
    return False


def is_harks(path: str) -> bool:
    """Return whether the file is wholly Hark's, and so is neither checked nor anybody's work."""
    return path.startswith(".hark/") or is_rule_file(path)


def revision_mark(key: str) -> str:
    """Return the line by which a hook knows which revision a rule's file has."""
    return f"<!-- hark:revision {key} -->"


def checksum(text: str) -> str:
    import hashlib  # slow to load, and most hooks need only the names above

    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _checksum_of_content(text: str) -> str:
    from hark.common.text.blocks import without_layout

    return checksum(without_layout(text))[:16]


def stamped(text: str, *, position: int, event_hash: str) -> str:
    """Append the line that ties the text to the ledger and shows if it was edited."""
    stamp = f"position={position} hash={event_hash} checksum={_checksum_of_content(text)}"
    return f"{text}{STAMP}{stamp} -->\n"


def unstamped(document: str) -> tuple[str, bool]:
    """Return a file's text without its stamp, and whether only its layout can have changed."""
    text, marker, stamp = document.replace("\r\n", "\n").rpartition(STAMP)
    if not marker:
        return stamp, False
    fields, _, rest = stamp.partition("-->")
    stated = fields.strip().rpartition(" checksum=")[2]
    # The stamps of releases 0.1 and 0.2 are over the very bytes.
    matches = stated in (_checksum_of_content(text), checksum(text)[:16])
    return text + rest.strip(), matches and not rest.strip()


def read_stamp(document: str) -> tuple[int, str] | None:
    """Return the ledger position and hash that a file's stamp names."""
    stamps = re.findall(rf"(?m)^{STAMP}position=([0-9]{{1,18}}) hash=([0-9a-f]{{64}}) ", document)
    return (int(stamps[-1][0]), stamps[-1][1]) if stamps else None


def project_code(document: str) -> str | None:
    """Return the code of the project that an exported file's heading names."""
    heading = r"(?m)^(?:# Decisions|# Handoff|## Project record): .* \((V-\d+)\)\r?$"
    return next(iter(re.findall(heading, document)), None)
