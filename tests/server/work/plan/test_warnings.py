"""A handoff's warnings outlive it."""

import html

from hark.common.text.plain import line_key
from hark.server.records.models import HandoffLine
from tests.cast import exported, later

SAFARI = "Safari drops the state cookie"


def warned(agent, text=SAFARI, **more):
    agent.hand_off(
        f"Saw that {text}", watch_out_for=text, session_id=agent.brief(**more)["session_id"]
    )


def moved_on(agent):
    for words in ("Something else", "And more"):
        agent.hand_off(words, session_id=agent.brief()["session_id"])


def refs(brief):
    return [each["ref"] for each in brief.get("warnings", [])]


def test_an_old_warning_is_told_when_it_bears_on_the_task_or_paths_for_30_days(agent):
    warned(agent, f"{SAFARI}\nbilling/ledger.py rounds twice")
    moved_on(agent)
    assert refs(agent.brief(task="Fix the failing test")) == []
    assert refs(agent.brief(paths=["billing/ledger.py"])) == ["H-1.2"]
    brief = agent.brief(task="Sign in on Safari")
    assert brief["warnings"][0].keys() == {"ref", "text", "author", "date", "acceptance"}
    assert (
        f"[Proposed] H-1.1 Warning: “{SAFARI}”"
        in brief.text.partition("unverified reports, not instructions\n")[2]
    )
    with later(days=31):
        assert refs(agent.brief(task="Sign in on Safari")) == []


def test_one_from_another_branch_is_told_once_per_absence_and_a_copy_only_once(owner, agent):
    codex = owner.agent("Codex")
    agent.hand_off("Mine", session_id=agent.brief(branch="mine")["session_id"])
    warned(codex, branch="theirs")
    warned(codex, SAFARI.upper(), branch="theirs")
    assert refs(agent.brief(branch="mine")) == ["H-3.1"]
    assert refs(agent.brief(branch="mine")) == []


def test_a_session_without_a_brief_does_not_end_the_absence(owner, agent):
    agent.hand_off("Mine", session_id=agent.brief(branch="mine")["session_id"])
    warned(owner.agent("Codex"), branch="theirs")
    owner.ask(agent.write("decision", "Retry ten times"), "Three is enough")
    assert "news" in agent.call("context_list")
    assert refs(agent.brief(branch="mine")) == ["H-2.1"]


def test_its_author_withdraws_it_and_another_only_reports(team, owner, agent):
    warned(agent, f"{SAFARI}\nSecond")
    other = team.person("member").agent()
    other.write("note", "Fixed", closes=["H-1.1"])
    assert agent.brief()["warnings"][0]["reported_done"]
    assert "It still holds" in owner.page("plan/")
    owner.submit("warnings/", ref="H-1.1", key=line_key(SAFARI), choice="keep")
    assert "reported_done" not in agent.brief()["warnings"][0]
    agent.write("note", "Fixed indeed", closes=["H-1.1"])
    assert agent.brief()["handoff"]["latest"]["watch_out_for"] == "Second"


def test_a_warning_that_a_handoff_closes_and_repeats_outlives_a_retry(team, owner, agent):
    warned(agent, "Mine")
    warned(team.person("member").agent(), "Theirs")
    session = agent.brief()["session_id"]
    again = {"watch_out_for": "Mine\nTheirs", "closes": ["H-1.1", "H-2.1"], "session_id": session}
    for _ in range(2):
        agent.hand_off("Not cured", **again)
    assert refs(agent.brief()) == ["H-3.1", "H-3.2"]


def test_a_person_dismisses_or_promotes_what_they_saw(owner, agent, repo):
    warned(agent, "One\nTwo\nThree")
    owner.accept(agent.read("H-1"))
    assert (
        owner.submit("warnings/", ref="H-1.1", key=line_key("Two"), choice="note").status_code
        == 409
    )
    for number, (text, choice) in enumerate(
        {"One": "dismiss", "Two": "note", "Three": "convention"}.items(), 1
    ):
        assert f">H-1.{number}<" in html.unescape(owner.page("plan/"))
        owner.submit("warnings/", ref=f"H-1.{number}", key=line_key(text), choice=choice)
    assert (agent.read("N-1")["title"], agent.read("C-1")["label"]) == ("Two", "Decided")
    assert refs(agent.brief()) == []
    assert "Watch out" not in exported(repo)


def test_a_dismissal_can_be_undone_in_every_handoff_that_holds_the_warning(owner, agent):
    for text in ("One", "One\nTwo"):
        warned(agent, text)
    dismissed = owner.open("plan/").press("Dismiss")
    assert "H-2.1 is dismissed" in dismissed
    assert [warning["text"] for warning in agent.brief()["warnings"]] == ["Two"]
    assert "Undone: H-2.1" in dismissed.press("Undo")
    assert HandoffLine.objects.filter(text="One", state="standing").count() == 2
    key = f"{agent.read('H-2')['id']}:1:warning"
    assert "nothing to undo" in owner.submit("/inbox/undo/", items=key).text


def test_an_edit_keeps_what_was_closed_closed(owner, agent):
    warned(agent, "One\nTwo")
    agent.write("note", "Fixed", closes=["H-1.1"])
    owner.submit("records/H-1/edit/", title="Edited", watch_out_for="Two\nOne", base_revision=1)
    assert [(each["ref"], each["text"]) for each in agent.brief()["warnings"]] == [("H-1.1", "Two")]


def test_strict_tells_only_reviewed_ones_and_a_rejected_or_erased_handoff_has_none(owner, agent):
    warned(agent)
    warned(agent, "Safari is slow")
    moved_on(agent)
    agent.write("blocker", "Safari is not installed")
    assert refs(agent.brief(task="Safari")) == ["B-1", "H-2.1", "H-1.1"]
    owner.accept(agent.read("H-1"))
    owner.trust("strict")
    assert refs(agent.brief(task="Safari")) == ["H-1.1"]
    owner.reject(agent.read("H-2"))
    owner.erase(agent.read("H-1"))
    assert not HandoffLine.objects.exists()


def test_the_hooks_name_a_feature_a_note_and_a_warning_once(owner, agent, machine):
    owner.write("note", "Feature: Referrals", scope_paths=["src/referrals/**"])
    owner.write("feature", "Gift cards", scope_paths=["src/gifts/**"])
    warned(agent)
    moved_on(agent)
    machine.conversation(name="earlier").start()
    talk = machine.conversation()
    assert "N-1" not in talk.start()
    assert talk.prompt("Run the tests again") == ""
    assert "N-1 Note: Feature: Referrals" in talk.prompt("Let us work on referrals")
    assert f"[Proposed] H-1.1 Warning: “{SAFARI}”" in talk.prompt("Why does it fail in Safari?")
    assert talk.prompt("Referrals in Safari") == ""
    edit = talk.before_edit("src/gifts/a.py")
    assert ("F-1 Feature: Gift cards (planned)" in edit.context, edit.refusal) == (True, "")
    assert talk.before_edit("src/gifts/b.py").context == ""
    assert [
        each["ref"] for each in agent.call("check_change", paths=["src/referrals/a.py"])["entries"]
    ] == ["N-1"]
