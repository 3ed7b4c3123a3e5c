"""Six places, one name for each thing, and badges that say where a record stands now."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
OLD_NAMES = r"(?i)\b(feed|decision log|take back|bring back|send back|sparks?|queue|reopen)\b"


def badges(person, page):
    return re.findall(r'class="label [\w-]+">(.*?)<', person.page(page))


def test_the_sidebar_has_six_places_and_four_other_controls(owner):
    sidebar = owner.page().partition('class="sidebar"')[2].partition('id="account-menu"')[0]
    controls = re.findall(r"<(?:a|button) [^>]*>(?: ?<\w+[^>]*>)* ?([A-Z][a-z ]*[a-z])", sidebar)
    assert controls == [
        *("Hark", "Inbox", "Projects"),
        *("Overview", "Review", "Rules", "Plan", "Activity", "Settings"),
        "Team and account",
    ]


def test_a_places_link_and_heading_agree(owner):
    for name in ("Review", "Rules", "Plan", "Activity", "Settings"):
        assert f"<h1>{name}</h1>" in owner.open().follow(name)


def test_the_menu_leads_to_the_members_and_the_workspaces_rules(owner):
    for page in ("", "/inbox/"):
        assert "Invite someone" in owner.open(page).follow("Members")
        assert "They apply in every project" in owner.open(page).follow("Workspace rules")


def test_no_page_uses_a_name_that_the_glossary_has_replaced():
    for template in (ROOT / "templates").rglob("*.html"):
        words = re.sub(r"(?s)\{[%{#].*?[%}#]\}|<[^>]*>", " ", template.read_text())
        assert re.findall(OLD_NAMES, words) == [], template


def test_a_badge_says_where_a_record_stands_now(owner, agent):
    owner.write("blocker", "No sandbox")
    agent.hand_off("Worked")
    for title in ("Stays", "Goes", "Leaked"):
        rule = owner.write("decision", title)
    owner.submit("records/D-2/retire/", revision=1)
    owner.erase(rule)
    agent.write("decision", "Waits")
    expected = {"B-1": ["Open"], "H-1": [], "D-1": ["Decided"], "D-2": ["Retired"]}
    expected |= {"D-3": ["Erased"], "D-4": ["Proposed", "Proposed"]}
    assert {ref: badges(owner, f"records/{ref}/") for ref in expected} == expected
    assert badges(owner, "rules/") == badges(owner, "plan/") == badges(owner, "review/") == []
    assert "[Decided] B-1" in agent.brief().text  # agents' labels stay


@pytest.mark.parametrize(
    ("kind", "typed", "said"),
    [
        ("decision", {"scope_paths": "x" * 1001}, "“Applies to” has 1,001 characters"),
        ("decision", {"scope_repos": "nowhere"}, "“Repositories”"),
        ("next_up", {"parent": "Nothing"}, "“Feature”: V-"),
    ],
)
def test_an_error_names_the_label_and_no_tool(owner, kind, typed, said):
    page = owner.submit(f"records/new/?kind={kind}", title="Words", **typed).text
    [error] = re.findall(r'role="alert">(.*?)</p>', page)
    assert said in error
    assert not re.search(r"[a-z]_[a-z]|Send ", error)


def test_the_preview_of_a_brief_tells_a_person_to_call_no_tool(owner):
    for number in range(60):
        owner.write("decision", f"Rule {number} " + "of some length " * 5)
    left_out = owner.page("brief/").partition("<h2>Left out")[2]
    assert "60 rules" in left_out
    assert not re.search("context_list|get_agent_brief", left_out)


def test_earlier_imports_have_names_and_counts(owner):
    owner.import_files({"AGENTS.md": "# Style\nUse tabs.\n\n# Tests\nRun them.", "b.png": "x"})
    page = owner.page("imports/").partition("Earlier imports")[2]
    assert "</bdi> and 1 more file" in page
    assert "2 records" in page
