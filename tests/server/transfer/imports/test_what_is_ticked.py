"""A batch does what was ticked, and starts with no tick that would undo a person's work."""

import re

import pytest

from hark.common.formats.documents import reader
from hark.server.transfer.imports.models import Item
from tests.cast import later, ok, run_jobs, titles
from tests.server.transfer.imports.samples import INSTRUCTIONS, adr

TWO = {"adr/1-a.md": adr("Use queues"), "adr/2-b.md": adr("Store cents")}
LOG = (
    "# Decisions\n\n## ADR-1: Poll\n\nStatus: superseded by ADR-2\n\nWe poll.\n\n"
    "## ADR-2: Push\n\nStatus: accepted\n\nWe push.\n\n"
    "## ADR-3: Sign\n\nStatus: accepted\n\nWe sign."
)


def page_of(batch):
    return f"imports/{batch['batch']}/"


def ticks(person, batch):
    boxes = re.findall(r'aria-label="([A-Z]+-\d+)"\s*(checked)?', person.page(page_of(batch)))
    return {ref: bool(checked) for ref, checked in boxes}


def accept_rows(person, batch, rows, **fields):
    shown = [item.pk for item in Item.objects.filter(batch=batch["batch"])]
    fields |= {"shown-accepted": " ".join(map(str, shown)), "accepted": [shown[at] for at in rows]}
    person.submit(page_of(batch), **fields)
    run_jobs()


def in_force(agent):
    return sorted(titles(agent.call("context_list")["entries"]))


def test_rows_ticked_by_hand_are_accepted_without_all(owner, agent):
    accept_rows(owner, agent.import_files(TWO), [0, 1])
    assert in_force(agent) == ["Store cents", "Use queues"]


def test_a_row_left_out_stays_unticked_even_in_the_next_import(owner, agent):
    batch = agent.import_files(TWO)
    accept_rows(owner, batch, [0], groups="accepted")
    assert ticks(owner, batch) == ticks(owner, agent.import_files(TWO)) == {"D-2": False}
    owner.accept_batch(batch)
    assert in_force(agent) == ["Use queues"]
    accept_rows(owner, batch, [1])
    assert in_force(agent) == ["Store cents", "Use queues"]


def test_a_changed_file_undoes_nothing_that_a_person_did(owner, agent):
    first = agent.import_files(TWO | {"adr/3-c.md": adr("Sign tags")})
    owner.accept_batch(first)
    owner.submit("records/D-1/retire/", revision=1)
    owner.write("decision", "Store cents", revises="D-2", rationale="Floats lost money")
    changed = {"adr/3-c.md": adr("Sign tags"), **TWO}
    batch = agent.import_files(
        {path: text.replace("do it", "do so") for path, text in changed.items()}
    )
    assert ticks(owner, batch) == {"D-1": False, "D-2": False, "D-3": True}
    page = owner.page(page_of(batch))
    assert "D-1 was retired" in page
    assert "Floats lost money" in page
    owner.accept_batch(batch, include_unknown=True)
    assert in_force(agent) == ["Sign tags", "Store cents"]
    assert agent.read("D-2")["rationale"] == "Floats lost money"


def test_one_agents_file_starts_unticked_beside_agents_md(owner, agent):
    own = {".github/copilot-instructions.md": INSTRUCTIONS + "\n## Tools\n\nUse npm.\n"}
    batch = agent.import_files(own | {"AGENTS.md": INSTRUCTIONS})
    assert ticks(owner, batch) == {"C-1": True, "C-2": True, "C-3": False}
    owner.accept_batch(batch)
    assert in_force(agent) == ["Commit messages", "Indentation"]
    assert ticks(owner, agent.import_files({"GEMINI.md": "Use yarn."})) == {"C-4": False}


def test_a_file_uploaded_with_and_without_its_folder_is_one(owner):
    assert "web/**" in owner.page(page_of(owner.import_files({"web/AGENTS.md": INSTRUCTIONS})))
    again = owner.import_files({"AGENTS.md": INSTRUCTIONS})
    assert {item["outcome"] for item in again["items"]} == {"unchanged"}


def test_a_row_without_a_directive_shows_its_text(owner):
    batch = owner.import_files({"SKILL.md": "---\nname: release\n---\nPush the tag by force.\n"})
    assert "Push the tag by force." in owner.page(page_of(batch))


def test_decisions_are_numbered_in_their_files_order(agent):
    batch = agent.import_files({f"adr/{n}-x.md": adr(f"Rule of {n}x") for n in (10, 2, 1)})
    assert [item["ref"] for item in batch["items"]] == ["D-3", "D-2", "D-1"]


def test_an_interrupted_upload_says_so(owner):
    part = {"skipped": [{"path": "a.md", "reason": "large"}], "more": True}
    batch = ok(owner.api("post", f"projects/{owner.team.code}/imports/", part))
    assert "waits for the rest" in owner.page(page_of(batch))
    with later(minutes=3):
        assert "The upload stopped after 1 file," in owner.page(page_of(batch))


@pytest.mark.parametrize("was_accepted", [True, False])
def test_a_log_stored_as_one_record_is_split(owner, agent, monkeypatch, was_accepted):
    with monkeypatch.context() as release_0_1:
        release_0_1.setattr(reader, "read_log", lambda *_: [])
        whole = agent.import_files({"DECISIONS.md": LOG}, read_as="decision")
    if was_accepted:
        owner.accept(agent.read(whole["items"][0]["ref"]))
    for _ in range(2):
        owner.accept_batch(agent.import_files({"DECISIONS.md": LOG}))
        assert in_force(agent) == ["Push", "Sign"]
        assert agent.call("list_candidates")["entries"] == []
    assert agent.read("D-1")["superseded_by_ref"] == agent.read("D-2")["superseded_by_ref"] == "D-3"


@pytest.mark.parametrize("kind", ["note", "skill", "convention", "decision"])
def test_any_document_can_be_imported_as_a_kind(owner, agent, kind):
    files = {"docs/manifesto.md": "# Stay small\n\nWe never add a daemon.\n"}
    assert agent.import_files(files)["items"] == []
    batch = agent.import_files(files, read_as=kind)
    assert [item["kind"] for item in batch["items"]] == [kind]
    owner.accept_batch(batch, include_unknown=True)
    assert "Stay small" in agent.brief().text
