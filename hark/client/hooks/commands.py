"""Around a shell command. Its commits and test results are spooled, never its text or output."""

import re

from hark.client.hooks import commits, places, turns
from hark.client.hooks.context import Context
from hark.client.hooks.event import Reply
from hark.client.hooks.stop.watching import watch

_RUNNER = (
    r"(?:^|[;&|(\n])\s*(?:\w+=\S*\s+)*(?:(?:uv|poetry|pdm|pipenv) run |npx |bundle exec |time )?"
    r"(?:[\w.~/-]*/)?(?:python[\d.]* (?:-m )?(?:\./)?)?"
    r"(pytest|unittest|tox|nox|manage\.py test|jest|vitest|mocha|playwright test|rspec|phpunit"
    r"|ctest|(?:npm|pnpm|yarn|bun)(?: run)? test|(?:go|cargo|dotnet|mix|swift|deno|rake|rails) test"
    r"|(?:make|just) (?:test|check)|(?:mvnw?|gradlew?) test)(?![\w.])"
)
MAX_COMMAND_LENGTH = 2000


def before_a_command(context: Context) -> Reply:
    reply = Reply()
    if any("forbid_command" in check for rule in context.checked_rules for check in rule["checks"]):
        from hark.client.hooks.checking import check_command

        reply = check_command(context)
    if reply.ask or not reply.refusal:
        commits.before_a_command(_watch_its_checkouts(context))
    return reply


def after_a_command(context: Context) -> Reply:
    event, conversation = context.event, context.conversation
    known = conversation.read("commits")
    commits.after_a_command(_watch_its_checkouts(context))
    has_committed = bool(conversation.read("commits").keys() - known.keys())
    turns.note(context, "changed" if has_committed else "ran")
    if "/H-" in event.output and re.search(r"\bhark handoff\b", event.text[:MAX_COMMAND_LENGTH]):
        conversation.spool("handoff")
    if runner := find_test_run(event.text):
        conversation.spool("test", value=runner[1], result=_result(runner, event.exit_code))

    reply = Reply()
    if context.paths:
        from hark.client.hooks.telling import about_the_files

        reply = about_the_files(context)
    if "hark" in event.text and " propose " in event.text:
        from hark.client.hooks.proposals import after_a_write

        reply = reply.joined(after_a_write(context))
    if has_committed:
        from hark.client.hooks.reminders import at_the_first_commit

        reply = reply.joined(Reply(at_the_first_commit(context)))
    return reply


def _watch_its_checkouts(context: Context) -> list[Context]:
    """Watch and return the checkout that the command runs in, and then those that it reaches."""
    watch(context)
    others = places.reached_by_the_command(context)
    for other in others:
        watch(other, is_visit=True)
    return [context, *others]


def find_test_run(command: str) -> re.Match[str] | None:
    # Most commands are no test run, and should not pay for compiling the pattern.
    words = ("test", "tox", "nox", "jest", "mocha", "rspec", "phpunit", "check")
    command = command[:MAX_COMMAND_LENGTH]
    if not any(word in command for word in words):
        return None
    # What is quoted, or fed in by a here-document, is text and no command.
    command = re.sub(r"(?s)<<.*|'[^']*'|\"[^\"]*\"", "''", command)
    only_asks = re.search(r" --(?:version|help|collect-only|co|list\w*|no-run)\b", command)
    return None if only_asks else re.search(_RUNNER, command)


def _result(runner: re.Match[str], exit_code: int | None) -> str:
    """Return how the tests ended: unknown, if another command could have set the exit code."""
    before = re.sub(r"\bcd [^;&|]*(?:&&?|;|$)", "", runner.string[: runner.start() + 1])
    after = re.sub(r"\d?>&\d|&>", "", runner.string[runner.end() :]).strip()
    if exit_code is None or re.search(r"[|;\n]|(?<!&)&(?!&)", after) or "||" in before:
        return "unknown"
    if exit_code == 0:
        return "passed"
    return "unknown" if "&&" in before + after else "failed"
