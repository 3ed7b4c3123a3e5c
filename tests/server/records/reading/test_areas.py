import re

from hark.server.projects.models import Project
from tests.cast import titles
from tests.server.transfer.imports.history import comparable
from tests.server.work.hooks import captured


def in_area(agent, name):
    return sorted(titles(agent.call("context_list", area=name)["entries"]))


def fill(owner):
    for title, area in {
        "A": "Billing",
        "B": "billing-service",
        "C": "billing_service",
        "D": "C++",
        "E": "C#",
    }.items():
        owner.write("note", title, scope_area=area)


def test_spellings_are_one_area_and_near_names_are_offered(owner, agent):
    fill(owner)
    assert in_area(agent, "BillingService") == ["B", "C"]
    assert in_area(agent, "c#") == ["E"]
    offers = owner.page("areas/").partition("These may be the same")[2].partition("</section>")[0]
    assert offers.count("<li>") == 1
    assert all(name in offers for name in ('"Billing"', '"billing-service"'))


def test_a_merge_changes_no_record_and_can_be_undone(team, owner, agent):
    fill(owner)
    owner.submit("areas/merge/", name="billing_service", into="billing")
    owner.submit("areas/merge/", name="Billing", into="C#")
    assert in_area(agent, "billing-service") == ["A", "B", "C", "E"]
    assert owner.submit("areas/merge/", name="C#", into="billing_service").status_code == 409
    owner.submit("areas/merge/", name="Billing")
    assert in_area(agent, "Billing") == ["A", "B", "C"]
    owner.restore(agent.archive())
    assert comparable(agent.archive(f"projects/{Project.objects.last().code}")) == comparable(
        agent.archive()
    )
    owner.submit("areas/merge/", name="billing_service")
    assert in_area(agent, "Billing") == ["A"]


def test_an_area_and_a_path_each_have_a_timeline(owner, agent, repo):
    owner.write("decision", "Round half up", scope_area="Billing", scope_paths=["billing/**"])
    owner.write("decision", "Write in English", scope_area="Docs", scope_paths=["docs/**"])
    repo.commit("Fix the rounding", "billing/tax.py")
    repo.commit("Fix a typo", "docs/index.md")
    owner.sync()
    captured(agent, ["edit billing/tax.py"], harness="codex")
    captured(agent, ["edit docs/index.md"], harness="cursor")
    for address in (
        "activity/?area=billing",
        "activity/?path=billing/tax.py",
        "activity/?path=billing",
    ):
        page = owner.page(address)
        assert all(text in page for text in ("Round half up", "Fix the rounding", "Codex"))
        assert not any(text in page for text in ("in English", "a typo", "Cursor"))


def test_a_long_timeline_is_paged_without_a_gap(owner):
    for number in range(60):
        owner.write("note", f"Note {number}.")
    first = owner.page("activity/")
    pages = first + owner.page("activity/" + re.search(r'href="(\?before=.*?)"', first)[1])
    assert [pages.count(f">Note {number}.<") for number in range(60)] == [1] * 60
