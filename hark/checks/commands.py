"""The `forbid_command` check: split a shell command into its simple commands, and test each."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from hark.checks.engine import Finding, Rule
from hark.checks.patterns import Sieve, compiled

_QUOTED = r"""\$'(?:\\.|[^'\\])*'?|'[^']*'?|"(?:\\.|[^"\\])*"?|\\.?"""
_PIECE = rf"""(?s)([;&|()\n])|(?<![^\s;&|()])(\#[^\n]*)|{_QUOTED}|[^;&|()\n'"\\$\#]+|."""
_LEAD = rf"""(?s)(?:(?:sudo(?!\S)|[A-Za-z_]\w*=(?:{_QUOTED}|\S)*)\s*)*"""
_HEREDOC = r"""(?<!<)<<-?[ \t]*+(?:'([^']++)'|"([^"]++)"|\\?([\w.-]++))"""


def check_command(rules: Iterable[Rule], command: str) -> list[Finding]:
    checks = [
        (rule["ref"], check)
        for rule in rules
        for check in rule["checks"]
        if "forbid_command" in check
    ]
    sieve = Sieve(check["forbid_command"] for _, check in checks)
    findings: dict[int, Finding] = {}
    for part in dict.fromkeys(parts_of(command)):
        suspects = sieve.matching(part)
        for at, (ref, check) in enumerate(checks if suspects else []):
            pattern = check["forbid_command"]
            if at in findings or pattern not in suspects or not compiled(pattern).match(part):
                continue
            if not (check.get("unless") and compiled(check["unless"]).search(part)):
                findings[at] = Finding(ref, "", None, check, part)
    return list(findings.values())


def parts_of(command: str) -> Iterator[str]:
    pieces: list[str] = []
    text = _without_heredocs(command.replace("\r\n", "\n"))
    for piece in [*re.finditer(_PIECE, text), None]:
        if piece is None or piece[1]:
            if part := _without_lead("".join(pieces).strip()):
                yield part
            pieces = []
        elif not piece[2] and piece[0] != "\\\n":
            pieces.append(piece[0])


def _without_lead(part: str) -> str:
    # Most commands have none, and should not pay for compiling the pattern.
    if "=" in part.partition(" ")[0] or part.startswith("sudo"):
        return re.sub(_LEAD, "", part, count=1)
    return part


def _without_heredocs(command: str) -> str:
    """A `<<` whose word never stands alone on a later line is a shift, or text."""
    if "<<" not in command:
        return command
    lines = command.split("\n")
    places: dict[str, list[int]] = {}
    for number, line in enumerate(lines):
        places.setdefault(line.strip(), []).append(number)
    kept = []
    last_read = -1
    for number, line in enumerate(lines):
        if number > last_read:
            kept.append(line)
            last_read = number
            for spellings in re.findall(_HEREDOC, line):
                ends = places.get("".join(spellings), [])
                following = bisect_right(ends, last_read)
                last_read = ends[following] if following < len(ends) else last_read
    return "\n".join(kept)
