"""In a browser, a slip of the hand accepts nothing unseen and loses nothing typed."""

import pytest
from playwright.sync_api import expect

from tests.journeys.harness import chromium, eventually, sign_in
from tests.journeys.reviewing import (
    RECORDS,
    accept_by_key,
    expect_current,
    open_inbox,
    press,
    propose,
)
from tests.server.transfer.imports.samples import adr

pytestmark = pytest.mark.browser
LONG = "Log the whole request when it fails. " * 9 + "but NEVER in production"


def in_force(hark):
    return sorted(record["title"] for record in hark.http.get(RECORDS).json()["results"])


def test_the_inbox_takes_no_second_press_and_drops_no_edit(hark, project):
    for title in ("Use cents", "Sign tags", "Log failures"):
        propose(hark, "decision", title)
    with chromium() as page:
        open_inbox(page, hark)
        page.keyboard.type("aa", delay=60)
        expect(page.get_by_role("alert")).to_contain_text("only just come up")
        expect(page.get_by_role("status")).to_have_text("Accepted D-1.")
        assert in_force(hark) == ["Use cents"]

        page.keyboard.type("e always")
        page.keyboard.press("Escape")
        accept_by_key(page)
        expect(page.get_by_role("alert")).to_contain_text("would not save")
        page.keyboard.press("Enter")
        expect_current(page, "Log failures")

        page.keyboard.press("e")
        directive = page.get_by_role("textbox", name="Directive")
        directive.focus()
        page.keyboard.insert_text(LONG)
        page.get_by_role("button", name="Save and accept").click()
        expect(page.get_by_role("alert")).to_contain_text("the limit is 300")
        expect(directive).to_have_value(LONG)
    assert in_force(hark) == ["Sign tags always", "Use cents"]


@pytest.mark.parametrize("signs_in_there", [False, True])
def test_a_form_outlives_a_switch_of_kind_and_a_sign_out(hark, project, signs_in_there):
    with chromium() as page:
        page.goto(f"{project}records/new/")
        sign_in(page)
        page.get_by_label("The rule").fill("Use cents")
        page.get_by_label("Why").fill("Floats drift")
        page.get_by_role("button", name="Convention").click()
        expect(page.locator(".told")).to_contain_text("C-1 Convention: Use cents")

        other = page.context.new_page()
        other.goto(project)
        press(other, "Team and account")
        other.get_by_role("button", name="Sign out").click()
        if signs_in_there:
            sign_in(other)
            expect(other.get_by_role("button", name="Team and account")).to_be_visible()
        page.get_by_label("The rule").press("Enter")
        expect(page.get_by_text("so that was not saved")).to_be_visible()
        if not signs_in_there:
            sign_in(page)
        expect(page.get_by_label("Why")).to_have_value("Floats drift")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("C-1 is in force")).to_be_visible()

        page.goto(f"{project}records/new/")
        expect(page.get_by_label("The rule")).to_have_value("")


def test_a_reason_outlives_a_verdict_on_another_item(hark, project):
    for done in ("Did one thing", "Did another"):
        hark.call(hark.token, "end_session", venture="V-001", what_i_did=done)
    with chromium() as page:
        page.goto(f"{project}activity/?only=handoffs")
        sign_in(page)
        first, second = (page.get_by_role("article", name=ref) for ref in ("H-1", "H-2"))
        first.get_by_text("Reject").first.click()
        first.get_by_label("Reason").fill("A careful reason")
        second.get_by_role("button", name="Accept", exact=True).click()
        expect(page.get_by_text("Accepted H-2.")).to_be_visible()
        expect(first.get_by_label("Reason")).to_have_value("A careful reason")


def test_a_folder_with_instructions_is_not_taken_for_the_top(hark, project, tmp_path):
    (tmp_path / "backend").mkdir()
    (tmp_path / "backend/AGENTS.md").write_text("# Errors\n\nWrap them.")
    with chromium() as page:
        page.goto(f"{project}imports/")
        sign_in(page)
        place = page.get_by_label("Where that folder lies")
        expect(place).to_be_hidden()
        page.get_by_label("Or a folder").set_input_files(tmp_path / "backend")
        page.get_by_role("button", name="Upload").click()
        expect(place).to_be_focused()
        place.fill("services/backend/")
        page.get_by_role("button", name="Upload").click()
        expect(page.get_by_text("covers services/backend/**")).to_be_visible(timeout=20_000)


def test_two_services_folders_keep_their_own_decisions(hark, project, tmp_path):
    def upload(service, language):
        folder = tmp_path / service / "adr"
        folder.mkdir(parents=True)
        text = adr("Choose a language", decision=f"We will write it in {language}.")
        (folder / "0003-choose-a-language.md").write_text(text)
        (folder / "diagram.png").write_bytes(b"")
        page.goto(f"{project}imports/")
        page.get_by_label("Or a folder").set_input_files(folder)
        page.get_by_role("button", name="Upload").click()
        expect(page.get_by_text("adr/diagram.png")).to_be_visible(timeout=20_000)

    with chromium() as page:
        page.goto(project)
        sign_in(page)
        upload("billing", "Java")
        page.get_by_role("button", name="Accept what is selected").click()
        eventually(lambda: in_force(hark))
        upload("search", "Go")
        expect(page.get_by_label("It updates D-1")).not_to_be_checked()
        page.get_by_label("It is new").check()
        page.get_by_role("button", name="Accept what is selected").dblclick()
        eventually(lambda: in_force(hark) == ["Choose a language"] * 2)
