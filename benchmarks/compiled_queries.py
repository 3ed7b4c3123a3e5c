"""What each `@compiled_query` and `rows.insert` saves: `python -m benchmarks.compiled_queries`."""

import gc
import os
import statistics
import tempfile
import time
from collections import defaultdict
from functools import partial
from unittest.mock import patch

import django

from benchmarks.fill import entries
from benchmarks.prose import Writer

ENTRIES = 10_000
ROUNDS = 40


def milliseconds(run):
    start = time.perf_counter()
    run()
    return (time.perf_counter() - start) * 1000


def a_session(call, writer):
    """The calls of one agent's session. Only some name it, as with real agents."""
    task = {"task": writer.sentence(), "paths": ["app1/part1/views.py"], "branch": "main"}
    session = {"session_id": call("get_agent_brief", **task).json["session_id"]}
    call("context_search", query=writer.query(), **session)
    for named in (session, {}):
        call("add_journal_entry", kind="note", title=writer.sentence(), **named)
    call("end_session", what_i_did=writer.sentence(), **session)
    call("add_journal_entry", kind="note", title=writer.sentence())
    call("get_agent_brief", conversation=writer.sentence())
    call("close_session")


def through_the_orm(query, *shape, **values):
    return list(query.declare(*shape, **values))


def time_queries(call):
    from hark.server.core.fast import compiled_query

    run = compiled_query.__call__
    times = defaultdict(list)

    def timed(query, *shape, **values):
        found = run(query, *shape, **values)  # so that both find the pages cached
        ways = (partial(run, query), partial(through_the_orm, query))
        times[query.name].append([milliseconds(partial(way, *shape, **values)) for way in ways])
        return found

    with patch.object(compiled_query, "__call__", timed):
        for number in range(ROUNDS):
            a_session(call, Writer(number))
    declared = [each.name for each in gc.get_objects() if type(each) is compiled_query]
    return {name: times[name] for name in sorted(declared)}


def time_inserts(project, user):
    from django.db import transaction

    from hark.server.core.fast import insert
    from hark.server.work.models import Session

    new = partial(Session, project=project, user=user, can_write=True)
    with transaction.atomic():
        return [
            [milliseconds(partial(insert, new())), milliseconds(new().save)] for _ in range(500)
        ]


def report(name, pairs, uses=""):
    if not pairs:
        return print(f"{name:62} not used")
    ours, plain = map(statistics.median, zip(*pairs, strict=True))
    return print(f"{name:62} {ours:6.2f} ms, ORM {plain:6.2f} ms {uses}")


def main():
    from django.core.management import call_command

    from hark.server.accounts.actor import Actor
    from hark.server.accounts.bearer import authenticate
    from hark.server.accounts.first_owner import administrator
    from hark.server.accounts.tokens import create_token
    from hark.server.mcp.tool import Call
    from hark.server.mcp.tools import TOOLS
    from hark.server.projects.actions import create_project
    from hark.server.work.sessions.lifecycle import CallInfo
    from tests.bulk import fill

    call_command("migrate", verbosity=0)
    owner = Actor.person(administrator())
    project = create_project(owner, name="Bench")
    fill(project, owner.user, entries(0, ENTRIES))
    _, secret = create_token(owner, name="Bench", can_write=True)

    def call(name, conversation="", **sent):
        info = CallInfo(session_id=sent.get("session_id", ""), conversation=conversation)
        arguments = TOOLS[name].arguments.parse({"venture": project.code, **sent})
        return TOOLS[name].run(Call(authenticate(secret), name, info), arguments)

    for name, pairs in time_queries(call).items():
        report(name, pairs, f"{len(pairs) / ROUNDS:5.1f} uses a session")
    report("hark.server.core.fast.writing_rows.insert", time_inserts(project, owner.user))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"DJANGO_SETTINGS_MODULE": "hark.settings", "HARK_DATA_DIR": folder}
        os.environ.pop("DATABASE_URL", None)
        django.setup()
        main()
