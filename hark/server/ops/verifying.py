"""What `hark verify` does once Django is loaded."""

from collections.abc import Iterator
from pathlib import Path

import click

from hark.common.errors import Invalid
from hark.common.text import exported
from hark.server.core.ledger.verify import check_stamp, verify_chain
from hark.server.projects.models import Project


def verify_projects() -> int:
    """Print what each project's check finds, and return the number of problems."""
    problems = 0
    for project in Project.objects.all():
        report = verify_chain(project.chain_id, with_rows=project.is_reachable)
        summary = f"{project.code}: {report.events} events, {len(report.problems)} problems"
        if not project.is_reachable:
            summary += f" ({project.state}, so its rows were not compared)"
        click.echo(summary)
        for problem in report.problems:
            click.echo(f"  {problem}")
        problems += len(report.problems)
    return problems


def verify_checkout(root: Path) -> int:
    findings = list(_findings(root))
    if not findings:
        raise Invalid(f"{root} holds no file that Hark exported.")
    for path, problem in findings:
        click.echo(f"{path}: {problem or 'its stamp is in the ledger'}")
    return sum(problem is not None for _, problem in findings)


def _findings(root: Path) -> Iterator[tuple[Path, str | None]]:
    for name in (exported.DECISIONS, exported.HANDOFF, exported.AGENTS):
        path = root / name
        text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
        code = exported.project_code(text)
        stamp = exported.read_stamp(text)
        if not (code and stamp):
            continue
        if project := Project.objects.filter(code=code).first():
            yield path, check_stamp(project.chain_id, *stamp)
        else:
            yield path, f"there is no {code} here"
