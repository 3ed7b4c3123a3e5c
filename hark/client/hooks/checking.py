"""Before an edit or a command: refuse what would break a check, each time."""

from itertools import accumulate

from hark.client.hooks.context import Context
from hark.client.hooks.edits import changes_of
from hark.client.hooks.event import Reply
from hark.client.hooks.stop.watching import own_baseline_folder
from hark.client.hooks.telling import note_told
from hark.common.checks.changes import Change, Read
from hark.common.checks.engine import Finding, check_change
from hark.common.selection import MAX_IN_A_REFUSAL, Item
from hark.common.text import globs
from hark.common.text.plain import excerpt

MAX_FINDINGS_PER_RULE = 5
MAX_EXCEPTIONS_OFFERED = 3


def check_edit(context: Context) -> Reply | None:
    changes = changes_of(context)
    findings = check_change(context.checked_rules, changes, before_edit=True).findings
    findings = findings and _without_undoing(context, changes, findings)
    if not findings:
        return None
    advice = (
        "Change it so that it complies, and do not work around a check. If it needs an "
        f"exception, tell the user, and ask a person for one:\n{_exception_commands(findings)}"
    )
    return _refusal(context, "edit", findings, advice)


def check_command(context: Context) -> Reply:
    from hark.common.checks import commands

    if findings := commands.check_command(context.checked_rules, context.event.text):
        advice = (
            "Do it as the rule says, and do not work around a check. If it needs an exception, "
            "ask the user."
        )
        return _refusal(context, "command", findings, advice)
    return Reply()


def explain(context: Context, rules: list[Item], findings: list[Finding], *, moment: str) -> str:
    """Return each broken rule with its directive, and the places that break it."""
    broken: list[Item] = []
    for rule in rules:
        breaches = [finding for finding in findings if finding.ref == rule["ref"]]
        lines = [_where_broken(finding) for finding in breaches[:MAX_FINDINGS_PER_RULE]]
        if more := len(breaches) - len(lines):
            lines.append(f"  And in {more} more places. `hark check` lists them.")
        if breaches:
            broken.append(rule | {"line": "\n".join([rule["line"], *lines])})
    sizes = accumulate(len(rule["line"]) + 8 for rule in broken)
    shown = broken[: sum(size <= MAX_IN_A_REFUSAL for size in sizes)]
    note_told(context, shown, moment)
    lines = [rule["line"] for rule in shown]
    if more := len(broken) - len(shown):
        lines.append(f"{more} more rules are broken.")
    return "\n".join(lines)


def _exception_commands(findings: list[Finding]) -> str:
    """Return, for each of the first few rules, the command that asks for an exception."""
    from shlex import join

    commands = []
    for ref in [*dict.fromkeys(finding.ref for finding in findings)][:MAX_EXCEPTIONS_OFFERED]:
        paths = [*dict.fromkeys(finding.path for finding in findings if finding.ref == ref)]
        words = ["hark", "propose", "--revises", ref]
        for path in paths[:MAX_EXCEPTIONS_OFFERED]:
            words += ["--except", globs.only(path)]
        commands.append(f'{excerpt(join(words), 400)} --why "…"')
    return "\n".join(commands)


def _where_broken(finding: Finding) -> str:
    from hark.common.text.for_agents import inline, quoted

    place = f"{finding.place} {finding.where}".strip()
    facts = [f"at {inline(excerpt(place, 400))}"] if finding.path else []
    facts += [f"by {quoted(excerpt(finding.text, 160))}"] if finding.text else []
    return f"  Broken {', '.join(facts)}: {inline(excerpt(finding.message, 400))}"


def _refusal(context: Context, action: str, findings: list[Finding], advice: str) -> Reply:
    rules = explain(context, context.checked_rules, findings, moment="refusal")
    verb = "questions" if context.can_ask else "refused"
    lead = f"Hark {verb} this {action}, because it would break the team's rules."
    return context.refusing(f"{lead}\n{rules}", advice=advice)


def _without_undoing(
    context: Context, changes: list[Change], findings: list[Finding]
) -> list[Finding]:
    """Drop the findings where the agent undoes its own work, or edits a file that it has made."""
    from hark.client.hooks.stop.baseline import Baseline
    from hark.common.checks.git import GitReader

    if not (folder := own_baseline_folder(context)):
        return findings
    baseline = Baseline(folder)

    def as_it_was(change: Change) -> Read | None:
        """Return the file as the conversation found it, or as it has been committed since."""
        if change.path in baseline.notes["files"]:
            return baseline.noted_file(change.path, change.after)
        return git.file_at("HEAD", change.path)

    with GitReader(baseline.root) as git:
        net_changes = [change._replace(before=as_it_was(change)) for change in changes]
        if all(a.versions() == b.versions() for a, b in zip(changes, net_changes, strict=True)):
            return findings
        broken = {finding.ref for finding in findings}
        rules = [rule for rule in context.checked_rules if rule["ref"] in broken]
        report = check_change(rules, net_changes)
    still_broken = [(finding.path, finding.check) for finding in report.findings]
    return [
        finding
        for finding in findings
        if finding.check.get("edit_only")
        or (finding.path, finding.check) in still_broken
        or finding.path in report.skipped
    ]
