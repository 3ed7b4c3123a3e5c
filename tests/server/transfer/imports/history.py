"""A project with one of everything, and a way to compare it with its restored self."""

import json
import re

from tests.server.transfer.imports.samples import INSTRUCTIONS, adr


def make_history(owner, agent, commit):
    """By any `owner` and `agent` that have the cast's methods."""
    owner.write("decision", "Retry payments for ever", scope_paths=["billing/**"])
    owner.submit("records/D-1/pin/", revision=1)
    session = {"session_id": agent.brief(branch="main")["session_id"]}
    successor = {"id": "D-1", "title": "Retry payments thrice", "rationale": "Banks complain"}
    owner.accept(agent.call("supersede_decision", **successor, **session))
    agent.write("decision", "Retry payments twice", revises="D-2", **session)
    agent.write("decision", "Refund within a day", **session)
    owner.reject(agent.write("non_goal", "No invoices", **session), "We need them")
    agent.write("ship", "Shipped charging", evidence=[commit], **session)
    owner.write("next_up", "Write the docs", review_by="2099-01-01")
    owner.submit("records/NX-1/retire/", revision=1, done="on")
    owner.erase(owner.write("note", "The door code is 4711", key="door"))
    owner.accept_batch(
        agent.import_files({"AGENTS.md": INSTRUCTIONS, "adr/1.md": adr("Use cents")})
    )
    agent.hand_off("Made charging safe — ça marche", whats_next="Refunds", **session)


def lines_of(archive):
    return [json.loads(line) for line in archive.splitlines()]


def comparable(value):
    text = value.decode() if isinstance(value, bytes) else json.dumps(value)
    return re.sub(r"[0-9a-f]{8}-[0-9a-f-]{27}|V-\d+", "", text).splitlines()
