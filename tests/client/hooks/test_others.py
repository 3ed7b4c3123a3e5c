"""Agents in different checkouts hear of each other's changes to the same file, once."""

from datetime import timedelta

import pytest
from django.db.models import F

from hark.server.work.models import Session
from tests.machine import Machine

NEWS = "others have changed the same files"


@pytest.fixture
def beside(owner, machine, checkout, tmp_path):
    """The same machine, in a second worktree that is on the branch `two`."""
    checkout.commit_all("Join", {"uv.lock": "1\n"})
    owner.link(checkout, export=False)
    checkout.git("worktree", "add", "-b", "two", tmp_path / "two")
    checkout.git("switch", "--create", "one")
    return Machine(machine.home, tmp_path / "two")


def exchange(machine):
    """Do what the sync process does each second."""
    program = (
        "from hark.client import checkout, config, feed, http, state, sync;"
        "here = checkout.find_checkout('.');"
        "store = state.Store(config.choose_server(config.load_settings(), None), here.code);"
        "sync.deliver(store, http.Client(store.server));"
        "feed.refresh(store, http.Client(store.server))"
    )
    assert machine.run("python", "-c", program).stderr == ""


def test_each_hears_of_the_other_once_and_nobody_of_itself(owner, machine, beside):
    one, two = machine.conversation(), beside.conversation("codex", "two")
    one.start()
    two.start()
    one.edited("app.py")
    one.edited("uv.lock")
    exchange(machine)
    assert one.edited("app.py") + one.prompt("Go on") + two.edited("uv.lock") == ""
    assert NEWS not in machine.conversation(name="same checkout").before_edit("app.py").context
    assert NEWS not in beside.conversation().before_edit("app.py").context  # as its subagent would

    reply = two.before_edit("app.py")
    line = (
        '- [Observed] Claude Code, for Test Owner, on the branch “one”, changed "app.py" just now.'
    )
    assert (reply.context.splitlines()[1:], reply.refusal) == ([line], "")
    assert two.edited("app.py") + two.before_edit("app.py").context == ""
    exchange(machine)
    assert 'Codex, for Test Owner, on the branch “two”, changed "app.py"' in one.prompt("Go on")
    assert one.prompt("Go on") + two.prompt("Go on") == ""
    page = owner.page()
    assert (page.count("Changed both by"), "uv.lock" in page) == (1, False)

    owner.trust("strict")  # nobody has reviewed a branch's name
    exchange(machine)
    told = beside.conversation(name="strict").before_edit("app.py").context
    assert 'Claude Code, for Test Owner, changed "app.py"' in told


@pytest.mark.many_cases
@pytest.mark.parametrize("fate", ["squashed", "merged", "deleted", "old"])
def test_a_finished_sessions_branch_counts_until_it_is_settled(
    owner, machine, beside, checkout, fate
):
    def is_told(name):
        owner.sync()
        exchange(machine)
        return NEWS in beside.conversation(name=name).before_edit("app.py").context

    one = machine.conversation()
    one.start()
    one.run("echo more >> app.py && git commit -qam More")
    one.end()
    assert is_told("first")
    checkout.git("switch", "main")
    steps = {
        "squashed": ["merge --squash one", "commit -m Squashed"],
        "merged": ["merge one"],
        "deleted": ["branch -D one"],
    }
    for step in steps.get(fate, []):
        checkout.git(*step.split())
    if fate == "old":
        Session.objects.update(edited_at=F("edited_at") - timedelta(days=7))
    assert not is_told("second")
