"""The command's options, and what each has it compare."""

import os
from pathlib import Path
from typing import Any

import click

from hark.client.cli.check import alternatives, diff, hand_edits, reports, rules
from hark.client.cli.check.reports import FORMATS, Result
from hark.client.cli.shared import Exit, Failure, here, json_option
from hark.common.checks import others_work
from hark.common.checks.changes import Change
from hark.common.checks.engine import check_change
from hark.common.checks.git import GitFailed, GitReader
from hark.common.text import exported, globs
from hark.common.text.plain import one_line


@click.command()
@click.option("--base", metavar="REF", help="Default: origin's default branch, main or master.")
@click.option("--staged", is_flag=True, help="Check what is staged, for a commit hook.")
@click.option(
    "--history",
    type=click.IntRange(1, 10**6),
    metavar="N",
    help="Check each of the last N commits.",
)
@click.option("--rule", metavar="REF", help="Only this rule's checks, even if they are pending.")
@click.option(
    "--checks",
    "checks_file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Only the checks in this JSON list. It needs no server and no project.",
)
@click.option("--format", "form", type=click.Choice(list(FORMATS), case_sensitive=False))
@click.option("--github", is_flag=True, help="The same as --format github.")
@click.option("--fail", is_flag=True, help="Exit 1 on a finding or a warning.")
@json_option
def check(form: str | None, github: bool, fail: bool, as_json: bool, **options: Any) -> None:
    """Test what has changed since the base against the rules' checks, and list the decisions
    that cover it."""
    form = form or ("json" if as_json else "github" if github else "text")
    click.get_current_context().params["as_json"] = form == "json"  # for a failure
    try:
        with GitReader(_root()) as git:
            result = _result(git, **options)
    except GitFailed as failure:
        raise Failure(f"git cannot tell what has changed. It says: {failure}", Exit.USAGE) from None
    click.echo(FORMATS[form](result))
    if form in ("sarif", "gitlab"):  # the report goes to a file, and the job's log must say why
        click.echo(reports.as_text(result), err=True)
    if fail and (result.findings or result.warnings):
        raise SystemExit(1)


def _root() -> str:
    """Return the project's folder, or else the repository's: the base may still name a project."""
    if checkout := here():
        # A worktree's hooks get GIT_DIR, with which git takes whatever folder it is in for the top.
        if "GIT_DIR" in os.environ and checkout.top != checkout.root:
            os.environ.setdefault("GIT_WORK_TREE", checkout.top)
        return checkout.root
    return GitReader(".").run("rev-parse", "--show-toplevel").rstrip("\n")


def _result(
    git: GitReader,
    *,
    base: str | None,
    staged: bool,
    history: int | None,
    rule: str | None,
    checks_file: Path | None,
) -> Result:
    if sum(map(bool, (base, staged, history))) > 1:
        raise Failure("Give only one of --base, --staged and --history.", Exit.USAGE)
    if rule and checks_file:
        raise Failure("Give only one of --rule and --checks.", Exit.USAGE)
    prefix = git.run("rev-parse", "--show-prefix").rstrip("\n")
    if staged or history:
        start = diff.Base("HEAD", git.commit_named("HEAD"))
    else:
        start = diff.find_base(git, base)
    if checks_file:
        chosen = rules.of_a_file(checks_file)
    else:
        chosen = rules.of_one_rule(rule) if rule else rules.in_force(git, start)
    if history:
        result = Result(start.name, chosen._replace(decisions=[]), prefix)
        _add_history(result, git, history, start.commit)
        return result

    whole = git.changes(git.differences("diff", "--cached")) if staged else diff.since(git, start)
    arriving = diff.arriving(git) if staged else []
    changes = others_work.without_others_work(whole, arriving)
    if arriving:
        changes = [change for change in changes if change.versions()]
    if remark := hand_edits.remark(changes):
        chosen = chosen._replace(note=f"{chosen.note or ''} {remark}".strip())
    # Hark's own files name every rejected alternative.
    changes = [change.legible() for change in changes if not exported.is_harks(change.path)]
    changes.sort(key=lambda change: change.path)
    report = check_change(chosen.checked, changes)
    indexed = set(git.fields("ls-files", "-z")) if arriving else set()
    findings = others_work.without_renamed_lines(
        report.findings, whole, arriving, indexed.__contains__
    )
    checked = {checked_rule["ref"] for checked_rule in chosen.checked}
    unchecked = [decision for decision in chosen.decisions if decision.ref not in checked]
    return Result(
        start.name,
        chosen,
        prefix,
        findings=[(finding, "") for finding in findings],
        skipped=report.skipped,
        covering=_covering_decisions(chosen, changes),
        warnings=list(alternatives.warnings(git, start, unchecked, changes)),
    )


def _add_history(result: Result, git: GitReader, count: int, tip: str) -> None:
    result.commits = 0
    skipped = set[str]()
    for commit, changes in git.commits("--no-merges", f"--max-count={count}", tip) if tip else []:
        report = check_change(result.rules.checked, changes)
        result.findings += [(finding, commit) for finding in report.findings]
        result.commits += 1
        skipped.update(report.skipped)
    result.skipped = sorted(skipped)


def _covering_decisions(chosen: rules.Rules, changes: list[Change]) -> list[dict[str, Any]]:
    covering = []
    changed = globs.Paths(change.path for change in changes)
    for rule in chosen.decisions:
        paths = sorted(changed.covered_by(rule.scope_paths))
        rationale = one_line(rule.rationale)
        entry = {"ref": rule.ref, "title": rule.title, "rationale": rationale, "paths": paths}
        if paths:
            covering.append(entry | ({"directive": rule.directive} if rule.directive else {}))
    return covering
