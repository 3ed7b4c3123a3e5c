"""`hark why`, and the same story for agents and for people."""

import json
import re

import pytest

from hark.server.work.models import Session
from tests.cast import ok, run_jobs
from tests.machine import Machine
from tests.repo import Repo

SAID = "The bank throttles us, so the retry loop now backs off."
RETRY = "def pay():\n    retry(times=2)\n"
BACK_OFF = "def pay():\n    retry(times=5, back_off=True)\n"


@pytest.fixture
def work(owner, machine, checkout):
    """A rule covers pay/, and this has an agent change pay/retry.py on a branch."""

    def work(command="git commit -qam 'Back off' -m 'It failed at noon.'"):
        checkout.git("switch", "--create", "backoff")
        talk = machine.conversation()
        talk.start()
        checkout.write({"pay/retry.py": BACK_OFF})
        talk.edited("pay/retry.py")
        if command:
            talk.run(command)
        talk.end(SAID)
        return talk

    checkout.commit_all("Add payments", {"pay/retry.py": RETRY})
    owner.link(checkout, export=False)
    owner.write("decision", "Retry only what is idempotent", scope_paths=["pay/**"])
    return work


def sessions_of(story):
    return [(each["client"], each["link"], "handoff" in each) for each in story.get("sessions", [])]


@pytest.mark.slow
def test_people_and_agents_get_the_same_story(owner, agent, machine, checkout, work):
    work()
    session = Session.objects.get()
    tried = {"outcome": "It still failed", "session_id": str(session.pk)}
    agent.write("attempt", "Retry at once", **tried)
    agent.write("note", "My own secret habit", personal=True, session_id=str(session.pk))
    checkout.git("switch", "main")
    checkout.git("merge", "--no-ff", "-m", "Merge pull request #7 from acme/backoff", "backoff")

    answer = machine.json("why", "pay/retry.py:2")
    [story] = answer["commits"]
    assert [rule["ref"] for rule in answer["rules"]] == ["D-1"]
    assert (story["subject"], story["body"]) == ("Back off", "It failed at noon.")
    assert story["pull_request"] == {"name": "Pull request 7"}
    [part] = story["sessions"]
    assert (part["client"], part["link"], part["person"]) == (
        "Claude Code",
        "certain",
        "Test Owner",
    )
    assert (part["handoff"]["label"], part["handoff"]["what_i_did"][0]) == ("Proposed", SAID)
    assert [each["ref"] for each in part["told"] + part["wrote"]] == ["D-1", "A-1"]

    read = agent.call("context_read", id=story["sha"][:9])
    activity = agent.call("get_repo_activity", paths=["pay/retry.py"])
    assert (read["sessions"], read["body"]) == (story["sessions"], story["body"])
    texts = [machine.hark("why", "pay/retry.py"), read.text, activity.text]
    texts += [owner.page(f"commits/{story['sha']}/"), owner.page("why/?path=pay/retry.py")]
    for text in texts:
        assert all(said in text for said in (SAID, "It failed at noon.", "D-1", "Retry at once"))
        assert "secret habit" not in text
    assert "no proof that anyone approved" in texts[0]
    assert f"/commits/{story['sha']}/" in owner.page(f"sessions/{session.pk}/")
    assert SAID in owner.open(f"/search/?q={story['sha'][:8]}")
    assert SAID in owner.open("/search/?q=pay/retry.py:2").follow("Why pay/retry.py is as it is")


SQUASH = ["switch main", "merge --squash backoff", "commit -m Squashed", "branch -D backoff"]
REBASE = ["switch main", "commit --allow-empty -m Other", "switch backoff", "rebase main"]
AMEND = ["rm -q app.py", "commit --amend -m Amended"]


@pytest.mark.many_cases
@pytest.mark.parametrize("steps", [SQUASH, [*REBASE, "switch main", "merge backoff"], AMEND])
def test_the_link_survives_what_a_person_does_later(owner, machine, checkout, work, steps):
    work()
    made = checkout.git("rev-parse", "HEAD")
    for step in steps:
        checkout.git(*step.split(), GIT_COMMITTER_DATE="2099-01-01T00:00:00Z")
    [story] = machine.json("why", "pay/retry.py:2")["commits"]
    assert story["sha"] != made
    assert sessions_of(story) == [("Claude Code", "certain", True)]


def test_the_link_survives_a_rebase_of_what_the_agent_had_amended(owner, machine, checkout, work):
    work("git commit -qam 'Back off' --date=2020-01-01T00:00:00Z")  # an amend keeps the first date
    owner.sync()
    for step in REBASE:
        checkout.git(*step.split(), GIT_COMMITTER_DATE="2099-01-01T00:00:00Z")
    [story] = machine.json("why", "pay/retry.py:2")["commits"]
    assert sessions_of(story) == [("Claude Code", "certain", True)]


def test_what_a_person_commits_afterwards_is_probable_and_their_next_commit_is_not(
    owner, machine, checkout, work
):
    work(command="")
    sha = checkout.commit_all("Take the agent's change", {})
    checkout.commit_all("My own", {"pay/retry.py": f"{BACK_OFF}# Mine\n"})
    stories = machine.json("why", "pay/retry.py:1-3")["commits"]
    assert {story["subject"]: sessions_of(story) for story in stories} == {
        "My own": [],
        "Take the agent's change": [("Claude Code", "probable", True)],
        "Add payments": [],
    }
    page = owner.page(f"sessions/{Session.objects.get().pk}/")
    assert (sha in page, "Probable" in page, "My own" in page) == (True, True, False)


@pytest.mark.slow
def test_a_story_holds_nothing_unreviewed_under_strict_nor_erased_nor_of_other_projects(
    owner, agent, machine, checkout, work
):
    work()
    sha = checkout.git("rev-parse", "HEAD")
    session = str(Session.objects.get().pk)
    proposal = agent.write("decision", "Always back off", session_id=session)
    other = ok(owner.api("post", "projects/", {"name": "Other"}))["code"]
    assert "no such commit" in agent.refused("context_read", venture=other, id=sha)

    def told():
        activity = agent.call("get_repo_activity", paths=["pay/**"], session_id=session)
        answers = [agent.call("context_read", id=sha), activity]
        return f"{machine.json('why', 'pay/retry.py')} {[each.text for each in answers]}"

    ok(owner.api("patch", f"projects/{owner.team.code}/", {"trust_level": "strict"}))
    assert ("Claude Code" in told(), "throttles" in told(), "Always" in told()) == (
        True,
        False,
        False,
    )
    ok(owner.api("patch", f"projects/{owner.team.code}/", {"trust_level": "standard"}))
    assert all(word in told() for word in ("throttles", "Always", "idempotent"))
    for record in (proposal, agent.read("H-1"), agent.read("D-1")):
        owner.erase(record)
    shown = told() + owner.page(f"commits/{sha}/")
    assert re.findall("throttles|Always|idempotent|Told:|Wrote:|Handoff", shown) == []


def test_prompts_come_from_this_machines_transcript_and_are_not_sent(machine, server, work):
    transcript = machine.home / "transcript.jsonl"
    typed = {"type": "user", "message": {"role": "user", "content": "Mind the\x1b[2J marzipan"}}
    transcript.write_text(json.dumps(typed) + "\n")
    work().step("prompt", transcript_path=str(transcript))

    assert "marzipan" not in machine.hark("why", "pay/retry.py:2")
    text = machine.hark("why", "pay/retry.py:2", "--prompts")
    assert re.search("The user typed: “Mind the.* marzipan”\n.*claude --resume one", text)
    assert ("\x1b" in text, b"marzipan" in b"".join(server.sent)) == (False, False)


def test_a_secret_can_be_erased_from_a_commits_message(owner, agent, repo):
    sha = repo.commit_all("Connect\n\nThe gate opens to marzipan-otter.", {"a.py": "1\n"})
    owner.sync()
    assert "marzipan-otter" in agent.call("context_read", id=sha).text
    found = owner.open("find-text/").press("Look for it", secret="marzipan-otter")
    found.press("Replace it in the selected places")
    assert "The gate opens to [erased]." in agent.call("context_read", id=sha).text


def test_git_alone_knows_of_renames_and_of_what_to_ignore(tmp_path):
    repo = Repo(tmp_path / "plain")
    machine = Machine(tmp_path / "home", repo.path)
    repo.commit_all("Add it (#12)\n\nWith a reason.\x1b[2J", {"old.py": RETRY})
    repo.commit_all("Move it", {"old.py": None, "n[e]w: é.py": RETRY})
    formatted = repo.commit_all("Format", {"n[e]w: é.py": RETRY.replace("=", " = ")})
    repo.commit_all("Ignore that", {".git-blame-ignore-revs": formatted})

    text = machine.hark("why", "n[e]w: é.py:1-9")
    assert all(said in text for said in ("With a reason.", "Pull request 12", "no Hark project"))
    assert ("Format" in text, "\x1b" in text) == (False, False)
    subjects = [each["subject"] for each in machine.json("why", "n[e]w: é.py")["commits"]]
    assert subjects == ["Format", "Move it", "Add it (#12)"]

    repo.write({"app.py": "changed\n", "untracked.py": "1\n"})
    for place, code, said in [
        ("gone.py", 2, "There is no file gone.py"),
        ("app.py:9", 2, "app.py has only 1 line."),
        ("app.py:0", 2, "Lines count from 1"),
        ("app.py:x", 2, "Give a line or a range"),
        ("/:1", 2, "in no git repository"),
        ("app.py:1", 1, "That line has not been committed yet."),
        ("untracked.py:1", 1, "untracked.py has not been committed yet."),
    ]:
        result = machine.run("hark", "why", place)
        assert (result.returncode, said in result.stdout + result.stderr) == (code, True), place


def test_without_the_server_the_exported_files_give_the_rules(owner, machine, repo):
    owner.write("decision", "Keep it short", rationale="It is read often.", scope_paths=["app.py"])
    owner.write("decision", "Elsewhere", scope_paths=["docs/**"])
    run_jobs()
    machine.hark("logout")
    text = machine.hark("why", "app.py:1")
    assert text.startswith("Rules for app.py:\n- [Decided] D-1 Keep it short\n  Why: It is read")
    assert ("Elsewhere" in text, "only what git and the exported files know" in text) == (
        False,
        True,
    )
