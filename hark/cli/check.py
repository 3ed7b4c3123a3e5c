"""`hark check`: the decisions that a diff meets."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from hark.cli.common import Exit, Failure, connected, json_option, require_checkout, show
from hark.cli.diff import Diff
from hark.formats.decisions_md import Rule, read_rules
from hark.text import exported, globs
from hark.text.plain import excerpt, one_line
from hark.text.sentences import shorten
from hark.text.words import option_named, terms

LINE_READ = 2000


@click.command()
@click.option("--base", metavar="REF", help="Default: origin's default branch, main or master.")
@click.option("--github", is_flag=True, help="Print GitHub Actions annotations.")
@click.option("--fail", is_flag=True, help="Exit 1 if a line names a rejected alternative.")
@json_option
def check(base: str | None, github: bool, fail: bool, as_json: bool) -> None:
    """List the decisions and non-goals that cover what has changed since the base."""
    checkout = require_checkout()
    diff = Diff(Path(checkout.root), base)
    document, note = _decisions(checkout.code, diff)
    rules = read_rules(document)
    # Hark's own files name every rejected alternative.
    paths = [path for path in diff.paths if not path.startswith(".hark/")]
    covered = {
        rule.ref: [p for p in paths if any(globs.covers(each, p) for each in rule.scope_paths)]
        for rule in rules
    }
    met = [
        {"ref": r.ref, "title": r.title, "rationale": r.rationale, "paths": covered[r.ref]}
        | ({"directive": r.directive} if r.directive else {})
        for r in rules
        if covered[r.ref]
    ]
    warnings = [
        warning
        for path in paths
        for warning in _warnings(
            diff, path, [r for r in rules if path in covered[r.ref] or not r.scope_paths]
        )
    ]
    result = {"base": diff.base, "note": note, "rules": met, "warnings": warnings}
    lines = _annotations(result) if github else _text(result)
    show(result, "\n".join(lines), as_json=as_json)
    if fail and warnings:
        raise SystemExit(1)


def _decisions(code: str, diff: Diff) -> tuple[str, str | None]:
    """The server's, or else the base's: the change under check must not write its own rules."""
    try:
        with connected() as client:
            return client.api("GET", f"projects/{code}/files/")["files"][exported.DECISIONS], None
    except Failure as failure:
        document = diff.at_base(exported.DECISIONS)
        if failure.exit_code == Exit.REFUSED or not document:
            raise
        note = f"{failure.message} Read {exported.DECISIONS} at {diff.base}, which may be stale."
        is_intact = exported.unstamped(document)[1]
        return document, note if is_intact else f"{note} It was edited by hand."


def _warnings(diff: Diff, path: str, rules: list[Rule]) -> Iterator[dict[str, Any]]:
    options = [
        (rule, alternative, words)
        for rule in rules
        for alternative in rule.rejected_alternatives
        if (words := set(terms(option_named(alternative))))
    ]
    for number, line in diff.added_lines(path) if options else []:
        in_line = set(terms(line[:LINE_READ]))
        for rule, alternative, words in options:
            if words <= in_line:
                yield {"path": path, "line": number, "ref": rule.ref, "alternative": alternative}


def _text(result: dict[str, Any]) -> Iterator[str]:
    if result["note"]:
        yield result["note"]
    for rule in result["rules"]:
        yield f"{rule['ref']} {one_line(rule['title'])}"
        if "directive" in rule:
            yield f"  Directive: {one_line(rule['directive'])}"
        if rule["rationale"]:
            yield f"  Why: {shorten(rule['rationale'], 600)}"
        yield f"  Covers: {excerpt(', '.join(rule['paths']), 600)}"
    if not result["rules"]:
        yield f"No decision or non-goal covers what has changed since {result['base']}."
    for each in result["warnings"]:
        yield f"Warning: {one_line(each['path'])}:{each['line']} {_names_what(each)}"


def _annotations(result: dict[str, Any]) -> Iterator[str]:
    if result["note"]:
        yield _annotation("notice", result["note"], title="Hark")
    for rule in result["rules"]:
        message = "\n".join(filter(None, map(rule.get, ["title", "directive", "rationale"])))
        yield _annotation("notice", message, file=rule["paths"][0], title=rule["ref"])
    for each in result["warnings"]:
        message = f"This line {_names_what(each)}"
        yield _annotation(
            "warning", message, file=each["path"], line=each["line"], title=each["ref"]
        )


def _names_what(warning: dict[str, Any]) -> str:
    return f"names what {warning['ref']} rejected: {excerpt(warning['alternative'], 300)}"


def _annotation(level: str, message: str, **properties: object) -> str:
    def escaped(text: object, also: str = "") -> str:
        return "".join(f"%{ord(c):02X}" if c in f"%\r\n{also}" else c for c in str(text))

    fields = ",".join(f"{name}={escaped(value, ':,')}" for name, value in properties.items())
    return f"::{level} {fields}::{escaped(message)}"
