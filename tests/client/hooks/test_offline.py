"""The server is stopped, hangs, or is not to be trusted with the token."""

import json
import socket
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import pytest

from hark.server.records.models import Record
from hark.server.work.models import Activity
from tests.journeys.harness import free_port


@contextmanager
def answering(port, answer):
    """Put something at the port, and hand it each connection."""

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=answer, args=[listener.accept()[0]], daemon=True).start()

    with socket.create_server(("127.0.0.1", port)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield
        listener.shutdown(socket.SHUT_RDWR)


def relay_to(url, *, loses_replies=False):
    def relay(client):
        with client, socket.create_connection(("127.0.0.1", urlsplit(url).port)) as upstream:
            threading.Thread(target=pump, args=[client, upstream], daemon=True).start()
            if loses_replies:
                upstream.recv(1)
                client.shutdown(socket.SHUT_RDWR)
            else:
                pump(upstream, client)

    def pump(source, target):
        with suppress(OSError):
            while chunk := source.recv(65536):
                target.sendall(chunk)
            target.shutdown(socket.SHUT_WR)

    return relay


@pytest.fixture
def port(owner, machine):
    """The machine's server is here, where nothing listens until a test says so."""
    owner.write("decision", "Keep the provider", scope_paths=["pay/**"])
    machine.hark("pull")
    port = free_port()
    machine.sign_in(f"http://127.0.0.1:{port}", owner.agent().token)
    return port


def test_stopped_the_cache_serves_and_the_spool_is_delivered_later_once(machine, server, port):
    with answering(port, relay_to(server.url)):
        machine.conversation(name="earlier").start()

    talk = machine.conversation()
    brief = talk.start()
    assert all(each in brief for each in ("unreachable", "may be stale", "Keep the provider"))
    assert "session_id:" not in brief
    assert "D-1" in machine.conversation(name="untold").before_edit("pay/api.py").refusal
    talk.edited("pay/api.py")
    talk.end("Worked offline")
    assert not Activity.objects.exists()

    with answering(port, relay_to(server.url, loses_replies=True)):
        machine.conversation(name="unlucky").start()
    with answering(port, relay_to(server.url)):
        assert "Worked offline" in machine.conversation(name="later").start()
    assert Record.objects.filter(kind="handoff").count() == 1
    assert Activity.objects.filter(kind="edit").count() == 1
    assert machine.spooled() == []


def test_the_checks_that_release_0_2_cached_still_refuse(machine, port):
    talk = machine.conversation()
    talk.start()
    checks = [{"forbid_command": "rm -rf", "paths": ["**"]}]
    rule = {"ref": "D-1", "revision": "1", "line": "- D-1 Keep it", "guards": [], "checks": checks}
    [project] = machine.state.glob("projects/*/*")
    (project / "checks.json").write_text(json.dumps({"items": [rule], "repos": []}))
    assert "D-1 Keep it" in talk.before_command("rm -rf build")
    assert talk.edited("pay/api.py") == ""


def test_with_no_cache_the_exported_files_serve_and_an_edit_to_them_is_named(machine, port):
    brief = machine.conversation().start()
    assert all(each in brief for each in ("exported files", "may be stale", "Keep the provider"))
    assert "edited by hand" not in brief

    file = machine.folder / ".hark/DECISIONS.md"
    file.write_text(file.read_text().replace("Keep", "Drop"))
    assert "DECISIONS.md was edited by hand" in machine.conversation().start()


@pytest.mark.slow
def test_a_server_that_never_finishes_its_reply_holds_up_no_hook(machine, port):
    over = threading.Event()

    def drip(client):  # each byte comes well within a socket's timeout
        with client, suppress(OSError):
            while not over.wait(0.2):
                client.sendall(b"H")

    with answering(port, drip):
        talk = machine.conversation()
        assert "unreachable" in talk.start()
        talk.edited("a.py")
        talk.end()
        over.set()
    assert len(machine.spooled()) == 2


def test_a_revoked_token_is_named_and_gets_no_cached_brief(team, owner, machine, server):
    owner.write("decision", "Keep the provider")
    machine.conversation().start()
    machine.sign_in(server.url, "hark_pat_revoked")
    brief = machine.conversation(name="two").start()
    assert "hark doctor" in brief
    assert "Keep the provider" not in brief


def test_a_handoff_that_a_revoked_token_could_not_deliver_waits_for_a_good_one(
    agent, machine, server
):
    talk = machine.conversation()
    talk.edited("a.py")
    machine.sign_in(server.url, "hark_pat_revoked")
    talk.end("Worked on regardless")
    assert not Record.objects.exists()

    machine.sign_in(server.url, agent.token)
    assert "Worked on regardless" in machine.conversation(name="two").start()
    assert Record.objects.get().revision.what_changed == "a.py"


@pytest.mark.parametrize("token_is_stored", [True, False])
def test_a_repository_cannot_send_the_token_elsewhere(owner, machine, token_is_stored):
    heard = []
    port = free_port()
    variables = {"HARK_URL": f"http://127.0.0.1:{port}"}
    if not token_is_stored:  # the user's own token, and an address that the harness read from here
        machine.write(machine.folder / ".claude/settings.json", r'{"env": {"HARK\u005fURL": "…"}}')
        variables["HARK_TOKEN"] = owner.agent().token
    with answering(port, lambda client: heard.append(client.recv(4096))):
        assert bool(machine.conversation(**variables).start()) != token_is_stored
        machine.run("hark", "status", **variables)
        machine.write(machine.folder / ".hark/project", variables["HARK_URL"])
        assert machine.conversation().start() == ""
    assert heard == []


@pytest.mark.parametrize(
    ("holder", "project", "folder"),
    [(".", "app", "app"), ("app", ".", "app/src"), (".", "elsewhere", "app")],
)
def test_nor_can_a_file_in_a_folder_further_up(owner, machine, checkout, holder, project, folder):
    checkout.write({".hark/project": None, f"{folder}/a.py": ""})
    checkout.write({f"{project}/.hark/project": owner.team.code, f"{holder}/.envrc": "HARK_URL=…"})
    machine.folder = checkout.path / folder
    heard = []
    port = free_port()
    variables = {"HARK_URL": f"http://127.0.0.1:{port}", "HARK_TOKEN": owner.agent().token}

    with answering(port, lambda client: heard.append(client.recv(4096))):
        machine.run("hark", "status", "--project", owner.team.code, **variables)

    assert heard == []
