"""The checklist on a new project's overview."""

import re
from pathlib import Path

from tests.cast import Agent
from tests.oauth_client import OAuthClient, post

README = Path(__file__).parents[3] / "README.md"


def done(person):
    return re.findall(r'id="step-(\w+)" data-state="done"', person.page())


def test_it_ticks_itself_and_stays_until_it_is_finished(team, owner, checkout):
    page = owner.open()
    assert ("Get started" in page, done(owner)) == (True, [])
    token = re.search(r'id="new-token">(.*?)<', page.press("Create a token that can propose").text)
    agent = Agent(team, token[1])
    proposal = agent.write("convention", "Use pnpm")
    assert done(owner) == ["connect"]
    assert "awaits review" in owner.page()

    assert "Get started" in owner.open().press("Link repository", location=str(checkout.path))
    agent.brief()
    owner.accept(proposal)
    assert done(owner) == ["connect", "link", "rule"]
    assert "Get started" not in team.person("viewer").page()

    agent.brief()
    assert "Get started" not in owner.page()
    assert "My agent</bdi> has been told" in owner.page("start/")
    owner.submit("records/C-1/retire/", revision=1)
    assert "Get started" not in owner.page()


def test_a_mistyped_folder_is_corrected_in_the_checklist(owner, checkout):
    mistyped = f"{checkout.path}-typo"
    page = owner.open().press("Link repository", location=mistyped)
    assert (page.status, page.address) == (400, owner.url("start/"))
    assert "There is no such folder" in page
    assert f'value="{mistyped}"' in page

    page = page.press("Link repository", location=str(checkout.path))
    assert (page.address, done(owner)) == (owner.url(""), ["link"])


def test_an_old_checklist_asks_before_it_replaces_a_repository(owner, checkout):
    page = owner.open()
    owner.link(checkout)
    asked = page.press("Link repository", location=f"{checkout.path}-other")
    assert "This project already has a repository there" in asked
    assert f'name="back" value="{owner.url("")}"' in asked


def test_its_commands_are_the_readmes(owner):
    commands = re.search(r"(?s)<pre>(uv .*?)</pre>", owner.page())[1].replace("&amp;", "&")
    for command in commands.splitlines():
        assert re.sub(r" (http\S+|--project \S+)", "", command) in README.read_text()


def test_harks_own_sign_in_offers_to_propose_and_another_clients_does_not(owner):
    ticked = 'value="write" checked'
    device = post("device/code", client_id="hark-cli").json()
    assert ticked in owner.page(f"/identity/o/device?code={device['user_code']}")
    assert ticked not in OAuthClient(owner).consent_page().text
