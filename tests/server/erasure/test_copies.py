"""What an erasure says of the copies that are left is so."""

import pytest

from hark.server.transfer.imports.models import Item
from tests.server.transfer.imports.samples import adr

TITLE = "The café door code is 4711"


def test_the_erase_page_names_every_record_that_quotes_the_title(owner, agent):
    owner.write("decision", TITLE)
    agent.hand_off("Did things", what_changed=f"Wrote down: {TITLE.upper()}")
    agent.import_files({"adr/0001-doors.md": adr("Doors") + f"\n## Links\n\n{TITLE}\n"})
    owner.reject(agent.write("note", "Rejected", keywords=[TITLE]))
    owner.write("note", "Revised", body=TITLE.replace(" is ", "\nis "))
    owner.write("note", "Revised", body="Clean now", revises="N-2")
    owner.write("note", "Innocent")
    page = owner.page("records/D-1/erase/")
    for ref in ("H-1", "D-2", "N-1", "N-2"):
        assert f'name="also" value="{ref}"' in page
    assert "N-3" not in page


@pytest.mark.parametrize("at_once", [True, False])
def test_the_predecessor_of_an_erased_rule_can_come_back(owner, agent, at_once):
    owner.write("decision", "Keep the provider")
    owner.accept(agent.call("supersede_decision", id="D-1", title="Leaked", rationale="Why"))
    assert owner.submit("records/D-1/reinstate/", revision=1).status_code == 409
    assert "neither is in force" in owner.page("records/D-2/erase/")
    owner.submit("records/D-2/erase/", **({"reinstate": "D-1"} if at_once else {}))
    if not at_once:
        assert not agent.brief().says("Keep the provider")
        assert "Reinstate" in owner.page("records/D-1/")
        owner.submit("records/D-1/reinstate/", revision=1)
    assert agent.brief().says("Keep the provider")
    assert agent.search("provider") == ["Keep the provider"]


def test_a_later_upload_of_erased_text_does_not_name_its_file(owner, agent):
    path = "adr/0001-zebra-4711.md"
    owner.erase(agent.import_files({path: adr("Zebra")})["items"][0])
    [skipped] = agent.import_files({path: adr("Zebra")})["skipped"]
    assert skipped["path"] == "(name withheld)"
    assert "zebra" not in str(list(Item.objects.values())).lower()
