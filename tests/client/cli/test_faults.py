"""Whatever answers, and whatever the disk does, a command says so and a hook carries on."""

import json
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hark.client import feed, sync
from hark.client.checkout import Checkout
from hark.client.config import Server
from hark.client.http import Client, Unreachable
from hark.client.state import Conversation, Store
from hark.server.records.models import Record
from tests.machine import Machine


@contextmanager
def answering(status, body):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body.encode())

        do_POST = do_GET  # noqa: N815 (the library's name)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@contextmanager
def fooled(tmp_path, checkout, status, body):
    with answering(status, body) as url:
        machine = Machine(tmp_path / "home", checkout.path)
        machine.sign_in(url, "token")
        machine.join("V-001")
        yield machine


@pytest.mark.parametrize(
    ("status", "body"), [(200, ""), (200, '{"status":"ok"}'), (200, "[1]"), (400, "")]
)
def test_a_strangers_answer_empties_no_spool(tmp_path, monkeypatch, status, body):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with answering(status, body) as url:
        store = Store(Server(url, "token"), "V-001")
        Conversation(store, "codex", "one", Checkout(str(tmp_path), "V-001")).spool(
            "edit", value="a.py"
        )
        for step in (sync.deliver, feed.refresh):
            with pytest.raises(Unreachable, match="does not answer as Hark does"):
                step(store, Client(store.server))
    assert len(store.spooled()) == 1


def test_a_strangers_answer_is_named_by_each_command_and_hook(tmp_path, checkout):
    with fooled(tmp_path, checkout, 200, '{"status":"ok"}') as machine:
        for command in ("status", "pull", "check", "brief", "export", "login"):
            assert "does not answer as Hark does" in machine.hark(command, exits=3)
        assert "does not answer as Hark does" in machine.hark("doctor", exits=1)
        checkout.write({".hark/DECISIONS.md": "Keep the provider"})
        assert "Keep the provider" in machine.conversation().start()


def test_a_long_refusal_is_cut(tmp_path, checkout):
    with fooled(tmp_path, checkout, 403, json.dumps({"detail": "No. " * 12_500})) as machine:
        assert 100 < len(machine.conversation().start()) < 1000
        assert len(machine.hark("status", exits=5)) < 1000


def test_a_reply_that_is_wrong_inside_and_a_failed_write_end_in_a_message(tmp_path, checkout):
    result = {"structuredContent": {}, "content": [{"text": ""}]}
    caller = {"name": "A", "can_write": True}
    with fooled(tmp_path, checkout, 200, json.dumps({"result": result, **caller})) as machine:
        assert machine.json("status", exits=5)["error"] == "refused"
        (tmp_path / "file").touch()
        broken = {"XDG_CONFIG_HOME": str(tmp_path / "file"), "stdin": "token"}
        url = machine.json("doctor", exits=1)["checks"][0]["finding"].split()[3]
        said = machine.hark("login", url, "--with-token", exits=5, **broken)
    assert said.startswith(f"Error: {tmp_path / 'file'}")


def test_hooks_work_with_the_server_alone_where_they_can_store_nothing(owner, machine):
    owner.write("decision", "No prints", checks=[{"forbid": "print"}])
    owner.write("decision", "Keep the provider", scope_paths=["billing/"])
    machine.write(".local/state", "a file, where a folder should be")
    talk = machine.conversation()
    brief = talk.start()
    assert "Keep the provider" in brief
    assert "hark doctor" in brief
    assert "No prints" in talk.before_tool("Write", {"file_path": "a.py", "content": "print(1)"})
    told = talk.before_edit("billing/a.py")
    assert ("Keep the provider" in told.context, told.refusal) == (True, "")
    talk.edited("billing/a.py")
    talk.end()
    assert "billing/a.py" in Record.objects.get(kind="handoff").revision.what_changed
    assert "The hooks cannot write to" in machine.hark("doctor", exits=1)


def test_a_stop_that_cannot_be_remembered_sends_nobody_back(owner, machine, checkout):
    owner.write("decision", "No prints", checks=[{"forbid": "print"}])
    talk = machine.conversation()
    talk.start()
    checkout.write({"a.py": "print(1)\n"})
    [folder] = machine.state.glob("projects/*/*/conversations/*")
    (folder / "sent-back.json").mkdir()
    assert talk.stop() == ""
    shutil.rmtree(folder / "sent-back.json")
    assert "No prints" in talk.stop()


@pytest.mark.parametrize(
    ("name", "content", "shown"),
    [
        ("caf\udce9.py", b"print(1)\n", "caf\\xe9.py"),
        ("a.py", "x = 1\r\nprint(1)\r\n".encode("utf-16"), "a.py"),
    ],
)
def test_check_reads_a_file_whatever_its_name_or_encoding(tmp_path, checkout, name, content, shown):
    machine = Machine(tmp_path / "home", checkout.path)
    (tmp_path / "checks.json").write_text('[{"forbid": "print"}]')
    options = ["check", "--fail", "--checks", tmp_path / "checks.json"]
    checkout.write({name: content})
    assert [each["path"] for each in machine.json(*options, exits=1)["findings"]] == [shown]
    checkout.commit_all("Add")
    assert shown in machine.hark(*options, "--history", "1", exits=1)


def test_a_folder_of_decisions_loses_harks_outdated_files_and_no_others(owner, machine, checkout):
    leaked = owner.write("decision", "The password is hunter2")
    owner.write("decision", "Old title")
    folder = checkout.path / "adr"
    machine.hark("export", "--format", "adr", "--output", folder)
    shutil.copy(folder / "0002-old-title.md", folder / "0009-ours.md")
    owner.erase(leaked)
    owner.write("decision", "New title", revises="D-2")
    machine.hark("export", "--format", "adr", "--output", folder)
    assert sorted(each.name for each in folder.iterdir()) == ["0002-new-title.md", "0009-ours.md"]
