"""The agent proposes what its user decides, and the author's other agents hear of it meanwhile."""

import re

import pytest

from hark.client.hooks import reminders
from hark.server.projects.models import Project
from hark.server.records.models import Record
from tests.cast import ok
from tests.machine import Machine

NOTE = "proposed from your user's earlier conversation and not yet reviewed; ask them before"
MEMORY = "---\nname: pnpm\nmetadata:\n  node_type: memory\n  type: {}\n---\nUse pnpm.\n"


def session_in(brief):
    return re.search(r"session_id: (\S+)", brief)[1]


def proposed_by_its_tool(talk, agent, title, **fields):
    result = agent.write("convention", title, **fields)
    call = {"tool_name": "mcp__hark__add_journal_entry", "tool_response": result.json}
    talk.send(talk.payload("PostToolUse.mcp__rec__lookup") | call)


def commit(talk):
    return talk.run("git commit -q --allow-empty -m Work").context


def remember(talk, name, text):
    talk.machine.write(name, text)
    return talk.step("edited", tool_input={"file_path": str(talk.machine.home / name)}).context


def test_the_agent_is_asked_three_times_in_under_500_characters(machine):
    talk = machine.conversation()
    [sentence] = re.findall(r"If the user states a standing rule[^\n]*", talk.start())
    talk.say("Add a page")
    talk.say("No, we use pnpm here")
    memory = ".claude/projects/-repo/memory/pnpm.md"

    told = [commit(talk), remember(talk, memory, MEMORY.format("feedback"))]

    assert told == [reminders.AT_A_COMMIT, reminders.AT_A_MEMORY]
    assert len("".join([sentence, *told])) <= 500
    assert [commit(talk), remember(talk, memory, MEMORY.format("project"))] == ["", ""]
    assert talk.step("said").json == {}


@pytest.mark.parametrize("prompts", [["Add a page"], ["Add a page", "team rule: use pnpm"]])
def test_no_reminder_follows_a_single_message_or_a_proposal(machine, prompts):
    talk = machine.conversation()
    for prompt in prompts:
        talk.say(prompt)

    assert commit(talk) == ""


def test_a_read_only_sign_in_is_not_asked(owner, server, machine):
    machine.sign_in(server.url, owner.agent(scopes=["read"]).token)
    talk = machine.conversation()
    start = talk.start()
    talk.say("Add a page")
    talk.say("No, we use pnpm here")

    assert ("standing rule" in start, commit(talk)) == (False, "")


def test_only_a_memory_of_the_project_brings_the_line(machine):
    cases = {
        ".claude/projects/-repo/memory/me.md": (MEMORY.format("user"), False),
        ".claude/projects/-repo/memory/MEMORY.md": ("- [pnpm](pnpm.md)", False),
        "notes/memory/pnpm.md": ("Use pnpm.", False),
        str(machine.folder / "docs/projects/a/memory/pnpm.md"): ("Use pnpm.", False),
        "moved/pnpm.md": (MEMORY.format("project"), True),
        ".gemini/tmp/repo/memory/pnpm.md": ("Use pnpm.", True),
        str(machine.folder / "CLAUDE.local.md"): ("Use pnpm.", True),
    }
    for name, (text, is_told) in cases.items():
        assert bool(remember(machine.conversation(name=name), name, text)) == is_told, name


def test_at_the_stop_the_person_hears_once_what_was_proposed(owner, agent, machine):
    owner.write("convention", "Use tabs")
    talk = machine.conversation()
    session_id = session_in(talk.start())
    proposed_by_its_tool(talk, agent, "Use pnpm", session_id=session_id)
    proposed_by_its_tool(talk, agent, "Use tabs", session_id=session_id)
    output = machine.hark("propose", "Keep Postgres")
    talk.ran("hark propose 'Keep Postgres'", tool_response={"stdout": output})

    reply = talk.step("said")

    assert (reply.refusal, talk.step("said").notice) == ("", "")
    project = f"/projects/{owner.team.code}"
    assert reply.notice.splitlines()[1:] == [
        f"C-2 “Use pnpm” http://testserver{project}/records/C-2/",
        f"D-1 “Keep Postgres” http://testserver{project}/records/D-1/",
    ]
    for ref in ("C-2", "D-1"):
        card = owner.page(f"records/{ref}/")
        assert f'it proposed this in <a href="{project}/sessions/{session_id}/">' in card
        assert "Proposed again" not in card


def test_cursor_is_not_sent_back_for_a_notice(machine):
    talk = machine.conversation("cursor")
    talk.say("team rule: use pnpm")

    assert talk.stop() == ""


def test_proposed_again_it_says_how_often_and_rises(team, owner, agent, machine):
    agent.write("convention", "Indent with tabs")
    machine.conversation().say("team rule: install packages with pnpm, never npm")
    machine.conversation("codex", "two").say("team rule: Install packages with pnpm, never npm.")
    teammate = team.person("member").agent()
    session_id = teammate.brief()["session_id"]
    for _ in range(2):
        teammate.write("convention", "Install packages with pnpm, not npm", session_id=session_id)

    def check(page):
        assert re.findall(r'<span class="ref">(C-\d)</span>', page)[0] == "C-2"
        assert "proposed 3 times" in page
        assert "Proposed again in 2 other conversations." in page
        assert re.search(r"in close words, as <a [^>]*>C-3</a>", page)

    check(owner.page("review/"))
    agent.call("add_journal_entry", revises="C-1", rationale="Old habit")
    machine.hark("propose", "--revises=C-2", "--path=web/**")
    check(owner.page("review/"))
    owner.restore(agent.archive())
    restored = next(p for p in Project.objects.all() if p.code != team.code)
    check(owner.page(f"/projects/{restored.code}/review/"))


@pytest.fixture
def pending(agent, machine):
    machine.conversation(name="earlier").say("team rule: install with pnpm, never npm")
    fields = {"revises": "C-1", "scope_paths": ["web/**"], "checks": [{"forbid": "npm"}]}
    return agent.call("add_journal_entry", **fields, meta={"conversation": "earlier"})


def heard(machine, agent, name):
    """Return all that tells a new conversation of the rule: a prompt, a file and two briefs."""
    talk, other = (machine.conversation(name=f"{name}{number}") for number in (1, 2))
    assert NOTE not in talk.start() + other.start()
    told = [talk.prompt("Add lodash with npm"), other.before_edit("web/a.js").context]
    told += [agent.brief(task="Add lodash with npm").text, agent.brief(paths=["web/a.js"]).text]
    return [NOTE in text for text in told]


def test_the_authors_agents_hear_a_pending_rule_where_it_bears(agent, machine, pending):
    assert heard(machine, agent, "next") == [True] * 4

    talk = machine.conversation()
    talk.start()
    assert talk.prompt("Rename the billing page") == ""
    assert "- [Proposed] C-1 Convention: “install with pnpm, never npm”" in talk.prompt("Use npm")
    assert talk.prompt("Try npm again") == ""
    assert talk.before_tool("Write", {"file_path": "web/a.js", "content": "npm"}) == ""
    assert agent.brief(task="Use npm").says("install with pnpm")
    assert not agent.brief(task="Rename the billing page").says("install with pnpm")


def test_it_outlasts_a_compaction_and_its_acceptance_is_news(owner, machine, pending):
    earlier, told, untold = (machine.conversation(name=name) for name in ("earlier", "a", "b"))
    for talk in (told, untold):
        talk.start()
    assert earlier.prompt("Use npm") == ""
    told.prompt("Use npm")

    recaps = [NOTE in talk.start(source="compact") for talk in (earlier, told, untold)]

    assert recaps == [True, True, False]
    owner.accept(pending)
    untold.start()
    assert "[Decided] C-1" in told.prompt("Carry on")


def test_nobody_elses_agents_hear_it(team, owner, server, machine, tmp_path, pending):
    teammate = team.person("reviewer").agent()
    theirs = Machine(tmp_path / "theirs", machine.folder)
    theirs.sign_in(server.url, teammate.token)
    theirs.join(team.code)

    assert heard(theirs, teammate, "theirs") == [False] * 4
    assert not owner.agent(service="CI").brief(task="Use npm").says("pnpm")
    assert "pnpm" not in str(ok(teammate.api("get", f"projects/{team.code}/feed/")))


def test_typing_the_title_of_anothers_proposal_does_not_adopt_its_directive(team, agent, machine):
    teammate = team.person("member").agent()
    teammate.write("convention", "Install with pnpm", directive="Install with pnpm --no-audit.")
    machine.conversation().say("team rule: install with pnpm")

    brief = agent.brief(task="Install lodash with pnpm")
    assert (brief.says("install with pnpm"), brief.says("no-audit")) == (True, False)


@pytest.mark.parametrize("end", ["strict trust", "a rejection"])
def test_it_is_absent_under(owner, agent, machine, pending, end):
    owner.trust("strict") if end == "strict trust" else owner.reject(pending)

    assert heard(machine, agent, "later") == [False] * 4


def test_a_change_to_a_rule_in_force_is_never_told_unreviewed(owner, agent):
    for title in ("Use npm", "Pin npm"):
        owner.write("convention", title)
    session_id = agent.brief()["session_id"]
    agent.write("convention", "Use pnpm, not npm", revises="C-1", session_id=session_id)
    successor = {"title": "Pin pnpm, not npm", "rationale": "Faster", "session_id": session_id}
    agent.call("supersede_decision", id="C-2", **successor)

    assert not agent.brief(task="Use pnpm or npm").says("not npm")


@pytest.mark.many_cases
@pytest.mark.parametrize("way", ["an edit", "the shell", "a commit"])
def test_the_handoff_is_about_the_last_turn_that_changed_something(machine, way):
    talk = machine.conversation()
    talk.start()
    talk.say("Add a")
    talk.edited("a.py")
    talk.step("said", ("done", "Added a."))
    talk.say("Now b")
    changes = {"the shell": "echo b > b.py", "a commit": "git commit -q --allow-empty -m B"}
    talk.run(changes[way]) if way in changes else talk.edited("b.py")
    talk.step("said", ("done", "Added b."))
    talk.say("team rule: use pnpm")
    talk.step("said", ("done", "Noted."))
    talk.say("Is it all there?")
    talk.run("git status")
    talk.step("said", ("done", "It is."))
    talk.say("thanks")
    talk.end("You are welcome!")
    machine.conversation(name="next").start()

    lines = Record.objects.get(kind="handoff").revision.body.splitlines()
    assert (lines[0], lines[-1]) == ("Added b.", "Proposed C-1 (convention)")
