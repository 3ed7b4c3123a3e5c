import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hark.client import sync
from hark.client.config import Server
from hark.client.hooks.commands import _result, find_test_run
from hark.client.state import SYNC_PROCESS, Store
from hark.common.formats.closing_message import read_closing_message
from hark.common.formats.code_blocks import without_code_blocks
from hark.server.records.models import Record
from hark.server.work.models import Activity, Session
from tests.cast import at_once, later, run_task
from tests.journeys.harness import eventually
from tests.races import interrupted
from tests.repo import Repo


def session_in(brief):
    return re.search(r"session_id: (\S+)", brief)[1]


def handoffs():
    return [each.revision for each in Record.objects.filter(kind="handoff").order_by("number")]


def test_a_conversation_that_did_nothing_just_closes(machine):
    talk = machine.conversation()
    talk.start()
    talk.end("The answer is 42.")
    assert (handoffs(), Session.objects.get().ending) == ([], "closed")


@pytest.mark.many_cases
@pytest.mark.parametrize("route", ["by id", "by its harness's name", "seen by the hook"])
def test_an_agents_own_handoff_is_the_only_one(owner, machine, route):
    talk = machine.conversation()
    session_id = session_in(talk.start())
    talk.edited("a.py")
    if route != "seen by the hook":  # which dates the handoff as it does the edit
        talk.think()
    agent = owner.agent(name="Claude Code (hark)" if route == "by its harness's name" else "Other")
    result = agent.hand_off("My own words", session_id=session_id if route == "by id" else None)
    if route == "seen by the hook":
        call = {"tool_name": "mcp__hark__end_session", "tool_response": result.json}
        talk.send(talk.payload("PostToolUse.mcp__rec__lookup") | call)
    talk.step("commit")
    talk.end()
    assert [each.body for each in handoffs()] == ["My own words"]


def test_so_is_one_made_with_the_command(machine):
    talk = machine.conversation()
    talk.start()
    machine.conversation(name="two").start()
    talk.edited("a.py")
    output = machine.hark("handoff", "My own words")
    talk.ran("hark handoff 'My own words'", tool_response={"stdout": output})
    talk.end()
    assert [each.body for each in handoffs()] == ["My own words"]


def test_a_long_message_keeps_its_next_steps_and_loses_its_code(machine):
    talk = machine.conversation()
    talk.edited("a.py")
    talk.end("Here it is:\n    zqcode\n" + "A long story. " * 300 + "\nNext steps:\n- Ship it")
    assert (handoffs()[0].whats_next, "zqcode" in handoffs()[0].body) == ("Ship it", False)


def test_a_long_message_without_a_line_break_keeps_its_end(machine):
    talk = machine.conversation()
    talk.edited("a.py")
    talk.end("A long story. " * 300 + "The tests still fail.")
    assert "The tests still fail." in handoffs()[0].body


def test_an_event_that_the_server_refuses_takes_no_other_with_it(machine):
    talk = machine.conversation()
    for path in ("a.py", "b.py", "caf\udce9.py"):
        talk.edited(path)
    spoiled = machine.spooled()[1]
    spoiled.write_text(spoiled.read_text().replace('"edit"', '"unheard of"'))
    talk.end()
    assert handoffs()[0].what_changed == "a.py\ncaf?.py"
    assert "refused some captured events" in machine.hark("doctor", exits=1)


def test_edits_after_a_handoff_are_a_new_piece_of_work(agent, machine):
    talk = machine.conversation()
    session_id = session_in(talk.start())
    talk.edited("a.py")
    talk.think()
    agent.hand_off("The first piece", session_id=session_id)
    talk.edited("b.py")
    talk.end()
    assert [each.what_changed for each in handoffs()] == ["", "b.py"]


def test_a_killed_agent_leaves_a_draft_that_names_its_files(agent, machine):
    talk = machine.conversation()
    talk.has_sync_process = True
    talk.start()
    talk.edited("pay/api.py")
    eventually(Activity.objects.exists)
    with later(minutes=46):
        run_task("work.sweep")
    assert agent.brief()["handoff"]["draft"]["what_changed"] == "pay/api.py"


@pytest.mark.parametrize("look", [1, 2], ids=["as it delivers", "as it decides to exit"])
def test_an_idle_sync_process_delivers_what_is_spooled_just_after_it_looked(
    team, agent, machine, server, monkeypatch, look
):
    monkeypatch.setenv("XDG_STATE_HOME", str(machine.state.parent))
    monkeypatch.setattr(sync, "TICK_SECONDS", 0)
    store = Store(Server(server.url, agent.token), team.code)
    talk = machine.conversation()
    talk.has_sync_process = True  # the one that runs here
    with interrupted(
        after="hark.client.state.Store.spooled", call=look, by=lambda: talk.edited("a.py")
    ):
        sync.run(store)
    assert [each.value for each in Activity.objects.all()] == ["a.py"]
    assert (store.spooled(), store.read(SYNC_PROCESS)) == ([], {})


def test_a_commit_is_told_in_the_repositorys_words(machine, repo):
    talk = machine.conversation()
    talk.start()
    repo.commit("Add previews")
    talk.ran("git commit -qm 'Add previews'")
    talk.end()
    assert "Test Author wrote: “Add previews”" in handoffs()[0].body


def test_a_second_harness_joins_by_id_and_the_two_leave_one_handoff(machine):
    first = machine.conversation()
    session_id = session_in(first.start())
    first.edited("a.py")
    first.ran("make test")
    second = machine.conversation("codex", "two", HARK_SESSION=session_id)
    assert "This session: edited “a.py”; ran make test: passed" in second.start()
    second.edited("b.py")
    second.end()
    first.end()
    assert [each.what_changed for each in handoffs()] == ["a.py\nb.py"]


def test_a_brief_mentions_open_sessions_on_the_same_files(team, machine):
    talk = machine.conversation()
    talk.start()
    talk.edited("pay/api.py")
    assert "Claude Code, for Test Owner" in machine.conversation("gemini", "two").start()
    teammate = team.person("member").agent()
    [other] = teammate.brief(paths=["pay/"])["sessions"]
    assert (other["edited"], "session_id" in other) == (["pay/api.py"], False)
    assert teammate.brief(paths=["docs/"])["sessions"] == []


def test_parallel_hooks_lose_nothing_and_double_nothing(machine):
    talk = machine.conversation()
    paths = [f"file{number:02}.py" for number in range(16)]
    at_once(talk.edited, paths)
    at_once(lambda _: talk.step("end"), range(3))
    machine.conversation(name="two").start()
    [handoff] = handoffs()
    assert sorted(handoff.what_changed.split()) == paths
    assert Activity.objects.filter(kind="edit").count() == 16


@pytest.mark.parametrize(
    ("command", "exit_code", "expected"),
    [
        ("cd api && CI=1 .venv/bin/python -m pytest -q 2>&1", 1, ("pytest", "failed")),
        ("uv run pytest && git status", 0, ("pytest", "passed")),
        ("npm run test | tail", 0, ("npm run test", "unknown")),
        ("go test ./... || true", 0, ("go test", "unknown")),
        ("make build && make test", 2, ("make test", "unknown")),
        ("python manage.py test", None, ("manage.py test", "unknown")),
        ("pip install pytest", 0, None),
        ("cat pytest.ini", 0, None),
        ('grep -E "ruff|pytest" pyproject.toml', 0, None),
        ("git commit -m 'chore(jest): bump'", 0, None),
        ("tox --version", 0, None),
    ],
)
def test_what_a_command_says_about_tests(command, exit_code, expected):
    runner = find_test_run(command)
    assert (runner and (runner[1], _result(runner, exit_code))) == expected


@pytest.mark.many_cases
@pytest.mark.parametrize(
    "label", ["Next steps:\n\n", "## Next steps\n", "**Next steps:**\n", "**Next steps**\n\n"]
)
def test_the_closing_message_is_read_as_markdown_and_none_of_it_is_lost(label, machine):
    talk = machine.conversation()
    talk.edited("a.py")

    talk.end(
        f"Added retries.\n\n{label}1. Wire it up\n\n2. Test it:\n    - with a timeout\n\n"
        "3. Ship it\n\n    On a Monday.\n\n**Warning:** staging is down.\n\nAsk if in doubt."
    )

    [handoff] = handoffs()
    assert handoff.whats_next == "Wire it up\nTest it: with a timeout\nShip it On a Monday."
    assert handoff.watch_out_for == "staging is down."
    assert handoff.body.startswith("Added retries.\nAsk if in doubt.")


PIECES = ["Next steps:", "Warning: ", "## ", "- ", "1. ", "> ", "\n", "\n\n", "\n  ", "word "]


@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_each_word_of_any_closing_message_is_in_exactly_one_part(pieces):
    message = "".join(pieces)

    assert str(read_closing_message(message)).count("word") == message.count("word")


def credited():
    return [each.value for each in Activity.objects.filter(kind="commit")]


@pytest.fixture
def teammate(checkout, tmp_path):
    """A teammate's commit waits at the remote."""
    theirs = Repo(tmp_path / "theirs")
    checkout.commit_all("Join")
    theirs.git("pull", "--quiet", "--rebase", checkout.path, "main")
    theirs.git("reset", "--hard", "FETCH_HEAD")
    theirs.commit("A teammate's", "theirs.py")
    checkout.git("remote", "add", "origin", theirs.path)
    checkout.git("fetch", "origin")
    checkout.git("branch", "--set-upstream-to=origin/main")
    return theirs


@pytest.mark.parametrize(
    ("commands", "names"),
    [
        (["git switch -c own && git commit -qam Own && git checkout main && git pull"], ["own"]),
        (["git commit -am Own && git pull --rebase"], ["main"]),
        (["git commit -am Own", "git pull --rebase", "git commit --amend -m Mine"], ["main"]),
        (["git commit -qam Own && git pull --no-rebase --no-edit"], ["main^"]),
        (["git commit -qam Own", "git reset --hard HEAD^"], []),
        (["git commit -qam Own", "git commit --allow-empty -qm Two && git pull -r"], ["@^", "@"]),
        (["printf 'git commit -qam Own' > ../ship", "sh ../ship"], ["main"]),
        (
            ["git worktree add -b w w; git -C w commit --allow-empty -qm A; git worktree remove w"],
            ["w"],
        ),
        (["git commit -q; git pull --autostash"], []),
        (["git worktree add -b own ../w && cd ../w && git commit --allow-empty -qm A"], ["own"]),
    ],
)
@pytest.mark.many_cases
def test_the_agents_commits_are_credited_by_the_hashes_that_they_end_up_with(
    commands, names, machine, checkout, teammate
):
    talk = machine.conversation()
    talk.start()
    checkout.write({"app.py": "changed\n"})

    for command in commands:
        talk.run(command)
    talk.end()

    assert credited() == [checkout.git("rev-parse", name) for name in names]


def test_a_commit_that_the_user_made_between_two_commands_is_not_credited(machine, checkout):
    talk = machine.conversation()
    talk.start()
    checkout.commit("The user's")

    talk.run("git commit --allow-empty -qm Own")
    talk.end()

    assert credited() == [checkout.git("rev-parse", "HEAD")]


@pytest.mark.parametrize(
    "message",
    [
        "Next steps:\n    1. One\n    2. Two\n\nWarning: Slow",
        "Here are the next steps:\n\n    - One\n    - Two\n\n> [!WARNING]\n> Slow",
        "Next steps for you:\n1. One\n\n```\ncode\n```\n\nThen wait.\n\n2. Two\n\n## Caveats\nSlow",
        "## Next steps\n### One\n- Two\n## Watch out\n- Slow",
    ],
)
def test_steps_and_warnings_are_found_in_the_shapes_that_agents_give_them(message):
    said = read_closing_message(without_code_blocks(message))

    assert (said.next, said.warnings) == (["One", "Two"], ["Slow"])
