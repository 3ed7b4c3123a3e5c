"""Warn where a change brings in something that a decision rejected by name.

Words cannot prove that, so this errs on the side of silence: a rule that must hold needs a check.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from hark.client.cli.check.diff import Base
from hark.common.checks.changes import Change, Version
from hark.common.checks.forbidden_lines import LONGEST_LINE
from hark.common.checks.git import GitReader
from hark.common.formats.decisions_md import Rule
from hark.common.text import globs
from hark.common.text.everyday import IN_ANY_PROMPT
from hark.common.text.words import option_named, terms

LONGEST_NAME = 3  # words; a longer option is a description, whose words meet by chance
USUAL_FROM = 3  # files; a name that so many had already is part of the code's vocabulary

_PROSE = (".md", ".mdx", ".mdc", ".rst", ".adoc", ".lock", "-lock.json", "-lock.yaml")


def warnings(
    git: GitReader, base: Base, rules: list[Rule], changes: list[Change]
) -> Iterator[dict[str, Any]]:
    """At most one for each alternative and file."""
    options = [
        (rule, alternative, name)
        for rule in rules
        for alternative in rule.rejected_alternatives
        if (name := _name_of(alternative, rule))
    ]
    code = [each for each in changes if not each.path.lower().endswith(_PROSE)] if options else []
    versions = {each.path: each.versions() or (None, None) for each in code}
    old_lines = {line.strip() for before, _ in versions.values() for line in _lines(before)}

    @cache
    def is_usual(name: str) -> bool:
        return len(_files_naming(git, base, name)) >= USUAL_FROM

    changed = globs.Paths(versions)
    by_first_word: dict[str, list[tuple[Rule, str, str, set[str] | None]]] = {}
    for rule, alternative, name in options:
        scope = changed.covered_by(rule.scope_paths) if rule.scope_paths else None
        by_first_word.setdefault(terms(name)[0], []).append((rule, alternative, name, scope))

    for path, (_, after) in versions.items():
        warned = set[tuple[str, str]]()
        for number, line in enumerate(_lines(after), 1):
            words = (
                terms(line) if line.strip() not in old_lines and len(line) <= LONGEST_LINE else []
            )
            named = (each for word in words for each in by_first_word.get(word, ()))
            for rule, alternative, name, scope in named:
                is_named = f" {' '.join(terms(name))} " in f" {' '.join(words)} "
                is_new = (rule.ref, alternative) not in warned
                if is_named and is_new and (scope is None or path in scope) and not is_usual(name):
                    warned.add((rule.ref, alternative))
                    yield {
                        "path": path,
                        "line": number,
                        "ref": rule.ref,
                        "alternative": alternative,
                    }


def _name_of(alternative: str, rule: Rule) -> str:
    name = option_named(alternative).strip()
    words = terms(name)
    is_a_name = len(name.split()) <= LONGEST_NAME and not set(words) <= IN_ANY_PROMPT
    return name if is_a_name and not set(words) <= set(terms(rule.title)) else ""


def _lines(version: Version | None) -> list[str]:
    return version.lines if version and version.is_text else []


def _files_naming(git: GitReader, base: Base, name: str) -> list[str]:
    # By stems, which may end in an i that the word does not have
    pattern = "[[:alpha:]]*[^[:alnum:]]*".join(re.sub("i$", "", term) for term in terms(name))
    options = ["-I", "--ignore-case", "--files-with-matches", "--extended-regexp", "-z"]
    found = (
        git.run("grep", *options, "-e", pattern, base.commit, may_fail=True) if base.commit else ""
    )
    paths = [each.partition(":")[2] for each in found.split("\0")[:-1]]
    return [
        path
        for path in paths
        if not path.startswith(".hark/") and not path.lower().endswith(_PROSE)
    ]
