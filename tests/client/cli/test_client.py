import json
import re
import subprocess

import pytest

from hark.server.accounts.models import Grant
from hark.server.projects.models import Project
from hark.server.records.fields import Content
from tests.bulk import fill
from tests.journeys.harness import free_port
from tests.machine import BIN, Machine


@pytest.mark.slow
def test_propose_search_handoff_brief_status_and_pull(owner, machine):
    record = machine.json("propose", "Use cents", "--why=Floats drift", "--path=money/**")
    assert (record["status"], record["scope_paths"]) == ("candidate", ["money/**"])
    assert machine.json("search", "cents", exits=1)["entries"] == []
    assert machine.json("status")["open_candidates"] == 1
    owner.accept(record)
    assert "[Decided] D-1 Use cents" in machine.hark("search", "cents")
    machine.hark("handoff", "Added previews", "--next=One", "--next=Two")
    assert machine.json("brief")["handoff"]["latest"]["whats_next"] == "One\nTwo"
    assert set(machine.json("pull")["files"].values()) == {"written"}
    assert set(machine.json("pull")["files"].values()) == {"unchanged"}
    assert "Floats drift" in (machine.folder / ".hark/DECISIONS.md").read_text()


def test_each_kind_of_failure_has_its_own_exit_code(machine):
    nowhere = {"HARK_URL": f"http://127.0.0.1:{free_port()}", "HARK_TOKEN": "hark_pat_x"}
    assert machine.json("search", "x", exits=3, **nowhere)["error"] == "unreachable"
    assert "hark login" in machine.hark("brief", exits=4, HARK_TOKEN="hark_pat_x")
    assert "kind must be one of" in machine.hark("propose", "x", "--kind=idea", exits=5)
    (machine.folder / ".hark/project").unlink()
    assert "hark init" in machine.hark("brief", exits=2)


def test_a_pasted_token_is_checked_and_kept_private(owner, machine, server):
    logins = machine.home / ".config/hark/logins.json"
    token = owner.agent().token
    machine.hark("logout")
    machine.hark("login", server.url, "--with-token", stdin="hark_pat_wrong", exits=4)
    assert "as Test Owner" in machine.hark(
        "login", f"{server.url}/mcp", "--with-token", stdin=token
    )
    assert json.loads(logins.read_text()) == {server.url: {"token": token}}
    assert logins.stat().st_mode & 0o777 == 0o600


@pytest.mark.slow
def test_a_browser_login_refreshes_itself_and_logout_revokes_it(owner, machine, server, settings):
    settings.IDP_OIDC_DEVICE_CODE_INTERVAL = 1
    settings.IDP_OIDC_ACCESS_TOKEN_EXPIRES_IN = 30  # so each call finds it about to expire
    command = [BIN / "hark", "login", server.url]
    with subprocess.Popen(command, env=machine.environment, stdout=subprocess.PIPE) as login:
        page = re.search(r"/identity/\S+", login.stdout.readline().decode())[0]
        owner.submit(page, action="confirm", scopes=["read", "write"])
        assert login.wait(60) == 0
    assert machine.json("propose", "Use cents")["provenance"]["client"] == "Hark CLI"
    assert Grant.objects.get().rotations.count() == 2
    machine.hark("logout")
    assert "Hark CLI" not in owner.page("/connections/")


def test_read_and_list(owner, machine):
    owner.write("decision", "Use cents", rationale="Floats drift")
    notes = [("note", Content(title=f"Note {number}"), "accepted") for number in range(120)]
    fill(Project.objects.get(), owner.user, notes)
    assert "Floats drift" in machine.hark("read", "d-1")
    assert "no such record" in machine.hark("read", "D-9", exits=5)
    assert machine.hark("list", "--kind", "decision") == "- [Decided] D-1 Use cents (decision)\n"
    assert len(machine.json("list")["entries"]) == len(machine.hark("list").splitlines()) == 121
    assert "kind must be" in machine.hark("list", "--kind", "wish", exits=5)


@pytest.mark.parametrize("words", ["propose --json", "check --history=0 --format json"])
def test_wrong_usage_is_json_too_where_that_was_asked_for(tmp_path, words):
    result = Machine(tmp_path / "home", tmp_path).run("hark", *words.split())
    assert (result.returncode, json.loads(result.stdout)["error"]) == (2, "usage")
