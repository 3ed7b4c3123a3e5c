"""Work out what `apply_patch` would leave. Codex and OpenCode share its format."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

_VERBS = {"*** Add File: ": "add", "*** Update File: ": "update", "*** Delete File: ": "delete"}
_MOVE = "*** Move to: "
_AT_THE_END = "*** End of File"
# The tools themselves try each of these in turn.
_NORMALISERS: tuple[Callable[[str], str], ...] = (str, str.rstrip, str.strip)


class FilePatch(NamedTuple):
    verb: str
    path: str
    lines: list[str]

    @property
    def moved_to(self) -> str:
        is_moved = self.lines and self.lines[0].startswith(_MOVE)
        return self.lines[0].removeprefix(_MOVE).strip() if is_moved else ""

    @property
    def added_text(self) -> str:
        return "".join(f"{line[1:]}\n" for line in self.lines if line.startswith("+"))

    def applied_to(self, text: str) -> str | None:
        """Return the patched text, or None if a hunk does not fit."""
        source = text.removesuffix("\n").split("\n") if text else []
        result: list[str] = []
        appended: list[str] = []
        copied = sought_from = 0
        for anchor, hunk in _hunks(self.lines[bool(self.moved_to) :]):
            if anchor:
                if (position := _seek(source, [anchor], sought_from)) is None:
                    return None
                sought_from = position + 1
            old = [line[1:] for line in hunk if line[:1] in ("", " ", "-")]
            new = [line[1:] for line in hunk if line[:1] in ("", " ", "+")]
            if not old:
                appended += new
                continue
            last_place = max(len(source) - len(old), sought_from)
            position = _seek(source, old, last_place if _AT_THE_END in hunk else sought_from)
            if position is None:
                return None
            result += [*source[copied:position], *new]
            copied = sought_from = position + len(old)
        return "".join(f"{line}\n" for line in [*result, *source[copied:], *appended])


def read_patch(patch: str) -> list[FilePatch]:
    files: list[FilePatch] = []
    for line in patch.replace("\r\n", "\n").split("\n"):
        if line.strip() == "*** End Patch":
            break
        # Within an update, a line that starts with a space is context, whatever it says.
        is_in_an_update = bool(files) and files[-1].verb == "update"
        text = line if is_in_an_update and line.startswith(" ") else line.lstrip()
        if head := next((head for head in _VERBS if text.startswith(head)), None):
            files.append(FilePatch(_VERBS[head], text.removeprefix(head).strip(), []))
        elif files:
            files[-1].lines.append(line)
    return files


def _hunks(lines: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Yield each hunk, with the line that its `@@` says it comes after."""
    anchor = ""
    hunk: list[str] = []
    for line in [*lines, "@@"]:
        if line.startswith("@@"):
            while hunk and not hunk[-1]:
                hunk.pop()
            yield anchor, hunk
            anchor = line[2:].strip()
            hunk = []
        else:
            hunk.append(line)


def _seek(source: list[str], wanted: list[str], start: int) -> int | None:
    for normalise in _NORMALISERS:
        text = "\n".join(["", *map(normalise, source[start:]), ""])
        sought = "\n".join(["", *map(normalise, wanted), ""])
        if (offset := text.find(sought)) >= 0:
            return start + text.count("\n", 0, offset)
    return None
