"""The rules in memory are held to those in the database."""

import random

import pytest

from hark.server.projects.models import Project
from hark.server.records.kinds import RULES
from hark.server.records.search import candidates, rule_index
from tests.cast import ok

WORDS = ["cent", "queu", "retri", "mail", "cach", "font"]


@pytest.mark.parametrize("seed", range(2))
def test_it_finds_what_the_database_finds_whatever_happens_to_the_rules(owner, agent, seed):
    rng = random.Random(seed)
    project = Project.objects.get()
    ids = candidates.id_range(project.chain_id, rules=True)
    rules = []

    def title():
        return " ".join([*rng.sample(WORDS, 3), f"n{rng.randrange(999)}"])

    for step in range(16):
        action = rng.choice(["add", "revise", "supersede", "erase"]) if step > 4 else "add"
        old = rules.pop(rng.randrange(len(rules))) if rules and action != "add" else None
        if old is None:
            rules.append(owner.write(rng.choice(RULES), title()))
        elif action == "revise":
            rules.append(owner.write(old["kind"], title(), revises=old["ref"]))
        elif action == "supersede":
            new = agent.call("supersede_decision", id=old["ref"], title=title(), rationale="Why")
            rules.append(owner.accept(new))
        else:
            ok(owner.api("post", f"records/{old['id']}/erase/", {"reason": "Leaked"}))
        kinds = rng.sample(RULES, 3)
        searches = [
            candidates.Search([rng.sample(WORDS, 2) for _ in range(groups)], 3, 10)
            for groups in (1, 2)
        ]
        found = rule_index.index_of(project).newest_holding(kinds, searches, repo=None)
        stored = candidates.newest_holding(ids, kinds, searches, repo=None)
        assert [(row[0], *row[2:]) for row in found] == [(row[0], *row[2:]) for row in stored]


def test_rules_that_do_not_fit_are_still_found(owner, agent, monkeypatch):
    monkeypatch.setattr(rule_index, "ROOM", 5)
    owner.write("decision", "Keep amounts in cents")
    assert agent.search("cents") == ["Keep amounts in cents"]
    assert rule_index.index_of(Project.objects.get()) is None
