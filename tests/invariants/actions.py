"""Seeded, random sequences of what people and agents do, each by its real interface."""

import random

from hark.server.projects.trust import TrustLevel
from hark.server.records.models import Change
from hark.server.records.review.undo import VERDICTS
from tests.cast import ok
from tests.server.transfer.imports.samples import adr

KINDS = ["decision", "decision", "convention", "non_goal", "note", "attempt", "blocker", "phase"]
WORDS = ["invoice", "refund", "retry", "queue", "cache", "tax", "export", "login", "search", "PDF"]


class Player:
    """Any step may be refused. None may fail."""

    def __init__(self, owner, agent, seed):
        self.owner = owner
        self.agent = agent
        self.random = random.Random(seed)

    def everything(self, query="status=all"):
        address = f"projects/{self.owner.team.code}/records/?limit=200&{query}"
        return ok(self.owner.api("get", address))["results"]

    def step(self):
        steps = [self.propose] * 3 + [self.accept] * 3 + [self.decide, self.revise, self.revise]
        steps += [self.reject, self.supersede, self.edit, self.retire, self.pin, self.promote]
        steps += [self.hand_off, self.trust, self.erase, self.bring_in, self.replace]
        steps += [self.undo] * 3 + [self.amend]
        record = self.random.choice(self.everything() or [None])
        (self.random.choice(steps) if record else self.decide)(record)

    def text(self):
        return " ".join(self.random.sample(WORDS, 3))

    def tool(self, name, **arguments):
        result = self.agent.result(name, **arguments)
        assert "could not finish" not in result["content"][0]["text"]

    def press(self, verb, record, **fields):
        fields.setdefault("revision", record["revision"])
        assert (
            self.owner.browser.post(
                self.owner.url(f"records/{record['ref']}/{verb}/"), fields
            ).status_code
            < 500
        )

    def pending(self, record):
        return self.random.choice(self.everything("status=candidate") or [record])

    def propose(self, record):
        self.tool("add_journal_entry", kind=self.random.choice(KINDS), title=self.text())

    def decide(self, record):
        self.owner.write(self.random.choice(KINDS), self.text(), rationale=self.text())

    def revise(self, record):
        self.tool(
            "add_journal_entry", kind=record["kind"], title=self.text(), revises=record["ref"]
        )

    def edit(self, record):
        self.press("edit", record, title=self.text(), base_revision=record["revision"])

    def accept(self, record):
        record = self.pending(record)
        self.press("accept", record, revision=record.get("pending_revision", 1), next_steps=[0])

    def reject(self, record):
        self.press(
            "reject",
            record,
            revision=record.get("pending_revision", record["revision"]),
            reason="No.",
        )

    def replace(self, old):
        record = self.pending(old)
        replacing = f"{old['ref']}/{old['revision']}"
        self.press(
            "accept", record, revision=record.get("pending_revision", 1), replacing=replacing
        )

    def amend(self, record):
        record = self.pending(record)
        self.press("amend", record, revision=record.get("pending_revision", 1), title=self.text())

    def undo(self, record):
        verdicts = (
            Change.objects.filter(verb__in=VERDICTS).exclude(subject=None).order_by("-position")
        )
        for verdict in self.random.sample(list(verdicts[:3]), 1) if verdicts else []:
            form = {"items": f"{verdict.record_id}:{verdict.subject}"}
            assert self.owner.browser.post("/inbox/undo/", form).status_code in (302, 409)

    def supersede(self, record):
        self.tool("supersede_decision", id=record["ref"], title=self.text(), rationale="It changed")

    def retire(self, record):
        self.press("retire", record)

    def pin(self, record):
        self.press("pin", record, **({"lift": "on"} if record.get("pinned") else {}))

    def promote(self, record):
        self.press("promote", record, lesson=0)

    def hand_off(self, record):
        supersedes = record["ref"] if record["kind"] == "handoff" else ""
        texts = {"what_i_did": self.text(), "whats_next": self.text(), "lessons": [self.text()]}
        self.tool("end_session", supersedes=supersedes, **texts)

    def trust(self, record):
        self.owner.trust(self.random.choice(list(TrustLevel)))

    def erase(self, record):
        self.press("erase", record)

    def bring_in(self, record):
        status = self.random.choice(
            ["Accepted", "Rejected", "Deprecated", "Superseded by [1](1.md)"]
        )
        files = {f"adr/{self.random.randint(1, 3)}.md": adr(self.text(), status)}
        self.owner.accept_batch(self.agent.import_files(files))
