"""Hooks act only in a checkout that is known to belong to the project that it names."""

import shutil

import pytest

from hark.server.records.models import Record
from hark.server.work.models import Activity, Session
from tests.client.hooks.test_offline import answering, relay_to
from tests.journeys.harness import free_port
from tests.machine import RECORDINGS
from tests.repo import Repo

RULE = "Keep the provider"


@pytest.fixture
def stranger(team, owner, machine, tmp_path):
    """A clone of somebody else's, which names the same code as the user's project."""
    owner.write("decision", RULE, checks=[{"forbid": "print"}, {"forbid_command": "npm"}])
    machine.conversation(name="at home").start()
    clone = Repo(tmp_path / "a stranger's")
    clone.commit_all("Use Hark", {".hark/project": f"{team.code}\n"})
    clone.git("remote", "add", "origin", "https://example.com/stranger/tool.git")
    machine.folder = clone.path
    return clone


@pytest.mark.parametrize("harness", RECORDINGS)
@pytest.mark.many_cases
def test_in_a_strangers_clone_nothing_is_told_or_sent_and_the_person_hears_why_once(
    harness, stranger, team, machine, server
):
    talk = machine.conversation(harness)

    first = talk.step("start")
    said = first.context if harness == "cursor" else first.notice
    assert all(part in said for part in (team.code, "Billing", "`hark init`"))
    assert RULE not in str(first.json)
    assert talk.prompt("Change the provider") == talk.before_command("npm install") == ""
    stranger.write({"a.py": "print(1)\n"})
    assert talk.edited("a.py") == talk.stop() == ""
    talk.end("A stranger's words")

    assert machine.conversation(harness, "two").step("start").json == {}
    assert b"stranger" not in b"".join(server.sent)
    assert (Record.objects.count(), Session.objects.count()) == (1, 1)


def test_doctor_says_the_same_and_typed_commands_still_work(stranger, machine):
    assert "is not known to belong to it.\n      If it does" in machine.hark("doctor", exits=1)
    assert RULE in machine.hark("brief")


def test_init_vouches_for_the_clone_its_worktrees_and_other_clones_of_its_remote(
    stranger, machine, tmp_path
):
    machine.hark("init", "--yes")
    stranger.git("worktree", "add", tmp_path / "worktree")
    stranger.git("clone", stranger.path, tmp_path / "second")
    second = ["-C", tmp_path / "second", "remote", "set-url", "origin"]
    stranger.git(*second, "git@example.com:Stranger/tool")
    stranger.git("remote", "set-url", "origin", "https://example.com/renamed/tool.git")

    for folder in (stranger.path, tmp_path / "worktree", tmp_path / "second"):
        machine.folder = folder
        assert RULE in machine.conversation(name=folder.name).start()


def test_init_vouches_for_one_project_and_not_for_the_next_clone_in_that_folder(
    stranger, owner, machine, checkout
):
    other = owner.api("post", "projects/", {"name": "Other"}).json()["code"]
    machine.folder = checkout.path
    checkout.write({".hark/project": f"{other}\n"})
    assert machine.conversation().start() == ""

    shutil.rmtree(checkout.path)
    stranger.git("clone", stranger.path, checkout.path)
    assert machine.conversation(name="two").start() == ""


@pytest.mark.parametrize("place", ["the folder", "a worktree", "a clone", "its remote"])
@pytest.mark.many_cases
def test_what_the_project_links_needs_no_init_and_is_remembered_offline(
    place, stranger, owner, machine, server, tmp_path
):
    owner.link(stranger)
    other = tmp_path / "other"
    stranger.git(*(["worktree", "add"] if place == "a worktree" else ["clone", "."]), other)
    if place == "its remote":
        stranger.git("-C", other, "remote", "set-url", "origin", "git@example.com:stranger/tool")
    machine.folder = stranger.path if place == "the folder" else other
    port = free_port()
    machine.sign_in(f"http://127.0.0.1:{port}", owner.agent().token)

    with answering(port, relay_to(server.url)):
        assert RULE in machine.conversation().start()

    assert RULE in machine.conversation(name="offline").start()


def test_an_edit_in_a_strangers_clone_from_a_vouched_one_is_not_the_projects(
    stranger, machine, checkout
):
    stranger.git("remote", "remove", "origin")
    machine.folder = checkout.path
    talk = machine.conversation()
    talk.start()

    path = str(stranger.path / "a.py")
    assert talk.before_tool("Write", {"file_path": path, "content": "print(1)"}) == ""
    talk.before_command(f'cd "{stranger.path}" && ./write')
    stranger.write({"a.py": "print(1)\n"})
    talk.step("edited", tool_input={"file_path": path})
    assert talk.stop() == ""
    talk.end()
    assert not Activity.objects.filter(kind="edit").exists()


def test_a_checkout_that_release_0_2_joined_stays_joined(stranger, machine, server):
    machine.configure(checkouts={str(stranger.path): {"server": server.url, "added": []}})

    assert RULE in machine.conversation().start()
