"""Before an edit or a command: refuse what would break a check, each time."""

from typing import Any

from hark.checks.changes import Change
from hark.checks.engine import Finding, check_change
from hark.hooks.context import OUTPUT_LIMIT, Context, fitting
from hark.hooks.event import Reply

FINDINGS_A_RULE = 5

_EXCEPTION = (
    "Do not work around a check. If this needs an exception, tell the user, and propose a revision "
    "of the rule whose check has {}: a person decides."
)


def check_edit(context: Context) -> Reply | None:
    from hark.hooks.edits import changes_of

    rules = context.checked_rules
    changes = changes_of(context)
    findings = check_change(rules, changes, before_edit=True).findings
    if findings := findings and _besides_going_back(context, rules, changes, findings):
        lead = "Hark refused this edit, because it would break the team's rules."
        advice = f"Change it so that it complies. {_EXCEPTION.format('except_paths')}"
        return _refusal(context, lead, findings, advice)
    return None


def check_command(context: Context) -> Reply:
    from hark.checks import commands

    if findings := commands.check_command(context.checked_rules, context.event.text):
        lead = "Hark refused this command, because it would break the team's rules."
        advice = f"Do it as the rule says. {_EXCEPTION.format('unless')}"
        return _refusal(context, lead, findings, advice)
    return Reply()


def explain(context: Context, lead: str, findings: list[Finding], advice: str, *, door: str) -> str:
    """Each rule with its directive, and where it is broken."""
    from hark.text.for_agents import inline, quoted
    from hark.text.plain import excerpt

    entries = []
    for rule in context.checked_rules:
        own = [each for each in findings if each.ref == rule["ref"]]
        lines = [
            f"  Broken {f'at {inline(excerpt(each.place, 300))}' if each.path else 'by'}"
            + (
                f"{', by' if each.path else ''} {quoted(excerpt(each.text, 160))}"
                if each.text
                else ""
            )
            + f": {inline(excerpt(each.message, 400))}"
            for each in own[:FINDINGS_A_RULE]
        ]
        if more := len(own[FINDINGS_A_RULE:]):
            lines.append(f"  And in {more} more places. `hark check` lists them.")
        entries += [rule | {"line": "\n".join([rule["line"], *lines])}] if own else []
    shown = fitting(entries, OUTPUT_LIMIT - 1000)
    context.note_told(shown, door=door)
    for rule in shown:  # so that it is not told again beside the next edit
        context.conversation.is_first(context.mark("cited", rule))
    rest = [f"{len(entries) - len(shown)} more rules are broken."] if entries[len(shown) :] else []
    return "\n".join([lead, *(rule["line"] for rule in shown), *rest, advice])


def _refusal(context: Context, lead: str, findings: list[Finding], advice: str) -> Reply:
    text = explain(context, lead, findings, advice, door="refusal")
    return Reply(refusal=text, ask=context.guard_mode == "ask")


def _besides_going_back(
    context: Context, rules: list[dict[str, Any]], changes: list[Change], findings: list[Finding]
) -> list[Finding]:
    """An agent may undo its own work, and edit a protected file that it has just made."""
    from hark.checks.git import GitReader
    from hark.hooks.baseline import load_baseline
    from hark.hooks.own_changes import version_to_go_back_to

    baseline = load_baseline(context.conversation)
    if baseline is None or baseline.root != context.checkout.root:
        return findings
    with GitReader(baseline.root) as git:
        whole = [
            change._replace(before=version_to_go_back_to(git, baseline, change.path))
            for change in changes
        ]
        if all(a.versions() == b.versions() for a, b in zip(changes, whole, strict=True)):
            return findings
        holding = [(each.path, each.check) for each in check_change(rules, whole).findings]
    return [
        each
        for each in findings
        if each.check.get("edit_only") or (each.path, each.check) in holding
    ]
