"""Import in a browser, export, and restore on a fresh instance with the other database."""

import pytest
from playwright.sync_api import expect

from tests.journeys.harness import OWNER, Instance, chromium, eventually, new_token, sign_in
from tests.server.transfer.imports.history import comparable
from tests.server.transfer.imports.samples import DECISIONS, INSTRUCTIONS

pytestmark = [pytest.mark.services, pytest.mark.exhaustive]
PROJECT = "/api/v1/projects/V-001/"


def what_it_holds(hark, http, token):
    archive = http.get(f"{PROJECT}archive/").content
    _, brief = hark.call(token, "get_agent_brief", venture="V-001", task="database", depth="full")
    assert hark.run("verify").returncode == 0
    return archive, brief


def import_a_folder(hark, folder):
    for name, text in (DECISIONS | {"AGENTS.md": INSTRUCTIONS, ".hark/project": "V-001"}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    with chromium() as page:
        page.goto(f"{hark.url}/projects/V-001/imports/")
        sign_in(page)
        page.get_by_label("Or a folder").set_input_files(folder)
        page.get_by_role("button", name="Upload").click()
        page.get_by_label("All: No status").check()
        page.get_by_label("C-2").uncheck()
        page.get_by_role("button", name="Accept what is selected").click()
        expect(page.get_by_role("heading", name="In the record 6")).to_be_visible(timeout=20_000)


def test_a_project_moves_from_sqlite_to_postgresql_and_back(tmp_path, database_url):
    databases = [{}, {"DATABASE_URL": database_url}, {}]
    held = []
    for number, database in enumerate(databases):
        (folder := tmp_path / str(number)).mkdir()
        hark = Instance(folder, **OWNER, **database)
        with hark.serving(), hark.signed_in() as http:
            token = new_token(http)
            if not held:
                http.post("/api/v1/projects/", json={"name": "Billing"})
                import_a_folder(hark, folder / "checkout")
                for part in range(
                    25
                ):  # so that the archive is larger than any other request may be
                    note = {"kind": "note", "title": f"Part {part}", "body": "é " * 50_000}
                    http.post(f"{PROJECT}records/", json=note)
                brief, _ = hark.call(token, "get_agent_brief", venture="V-001")
                session = {"venture": "V-001", "session_id": brief["session_id"]}
                hark.call(token, "end_session", what_i_did="Imported", **session)
            else:
                workspace = hark.call(token, "list_workspaces")[0]["workspaces"][0]["id"]
                upload = {"data": {"workspace": workspace}, "files": {"archive": held[-1][0]}}
                assert http.post("/restore/", **upload).status_code == 302
                eventually(lambda: http.get(PROJECT).status_code == 200)
            held.append(what_it_holds(hark, http, token))
    (archive, brief), *others = held
    assert len(archive) > 4 * 2**20
    assert "Use PostgreSQL" in brief
    for other_archive, other_brief in others:
        assert comparable(other_archive) == comparable(archive)
        assert comparable(other_brief) == comparable(brief)
