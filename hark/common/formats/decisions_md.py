"""Read the rules back out of an exported `DECISIONS.md`."""

import re
from dataclasses import dataclass, field

_HEADING = re.compile(r"### ((?:WS-)?(?:D|NG|C)-\d+) (.*)")
_KINDS = {"D": "decision", "NG": "non_goal", "C": "convention"}
_ESCAPE = re.compile(r"\\([^\w\s]|_)|`([^`]+)`|&lt;")


@dataclass
class Rule:
    ref: str
    title: str
    rationale: str = ""
    scope_paths: list[str] = field(default_factory=list)
    rejected_alternatives: list[str] = field(default_factory=list)
    directive: str = ""
    body: str = ""
    kind: str = ""


def read_rules(document: str) -> list[Rule]:
    """Return the decisions and non-goals, without the conventions."""
    return [rule for rule in read_every_rule(document) if rule.kind != "convention"]


def read_every_rule(document: str) -> list[Rule]:
    rules: list[Rule] = []
    rule = None
    is_reason = False
    for line in document.splitlines():
        if line.startswith("#"):
            heading = _HEADING.match(line)
            is_reason = False
            rule = Rule(heading[1], _plain(heading[2])) if heading else None
            if rule:
                rule.kind = _KINDS[rule.ref.split("-")[-2]]
                rules.append(rule)
        elif rule is None:
            continue
        elif line.startswith("- Directive: "):
            rule.directive = _plain(line.removeprefix("- Directive: "))
        elif line.startswith("- Scope: "):
            scope = line.removeprefix("- Scope: ").strip()
            rule.scope_paths.append(scope[1:-1] if scope.startswith("`") else _plain(scope))
        elif line.startswith("- Rejected: "):
            rule.rejected_alternatives.append(_plain(line.removeprefix("- Rejected: ")))
        elif line.rstrip() == "Why:":
            is_reason = True
        elif is_reason and line.startswith(">"):
            rule.rationale = f"{rule.rationale} {_plain(line[1:])}".strip()
        elif line.startswith(">"):
            rule.body = f"{rule.body}\n{_plain(line[1:])}".lstrip()
    return rules


def _plain(markdown: str) -> str:
    return _ESCAPE.sub(lambda match: match[1] or match[2] or "<", markdown.strip())
