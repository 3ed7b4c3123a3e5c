"""When the agent stops: catch what came through the shell, and send it back once for each."""

from hark.checks.engine import Finding, check_change
from hark.checks.git import GitReader
from hark.hooks.baseline import load_baseline
from hark.hooks.context import Context
from hark.hooks.event import Reply
from hark.hooks.own_changes import own_changes

MOST_IN_A_ROW = 3  # an agent that breaks a rule anew with each fix must still be able to stop
MOST_REPORTED = 30

_LEAD = "Hark: before you stop, note that changes made in this conversation break the team's rules."
_ADVICE = (
    "Fix that now. If a change is not yours, leave it and tell the user. If it needs an exception, "
    "tell the user, and propose a revision of the rule whose check has except_paths. You will not "
    "be sent back for these again, and what remains goes into the handoff."
)


def check_at_stop(context: Context) -> Reply:
    findings = report_findings(context)
    if findings is None:
        return Reply()
    last = context.conversation.read("sent-back")
    known = set(last.get("findings", []))
    new = [each for each in findings if each.identity not in known]
    in_a_row = last.get("in_a_row", 0)
    sends_back = bool(new) and in_a_row < MOST_IN_A_ROW
    if findings or last:
        now = {
            "findings": [each.identity for each in findings],
            "in_a_row": (in_a_row + 1) * sends_back,
        }
        # Sending it back without remembering that would loop.
        sends_back &= context.conversation.write("sent-back", now)
    if not sends_back:
        return Reply()
    from hark.hooks.checking import explain

    return Reply(refusal=explain(context, _LEAD, new, _ADVICE, door="stop"))


def report_findings(context: Context) -> list[Finding] | None:
    """Spool the refs and paths of what is broken now. None if that cannot be told."""
    conversation = context.conversation
    if (baseline := load_baseline(conversation)) is None:
        return None
    with GitReader(baseline.root) as git:
        if (changes := own_changes(git, baseline)) is None:
            return None
        findings = check_change(context.checked_rules, changes).findings
    places = [*dict.fromkeys(f"{each.ref} {each.path}" for each in findings)][:MOST_REPORTED]
    if places != conversation.read("broken").get("places", []):
        context.spool("broken", value="\n".join(places))
        conversation.write("broken", {"places": places})
    return findings
