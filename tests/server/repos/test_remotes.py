"""Linking by URL, against real git over smart HTTP."""

import getpass
import os
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from django.conf import settings

from hark.server.core.ledger.models import Event
from hark.server.core.outbound import is_public
from hark.server.repos.models import Commit, Repository
from tests.cast import ok
from tests.forge import TOKEN
from tests.journeys.harness import eventually, free_port
from tests.races import interrupted
from tests.repo import Repo


def subjects(agent):
    return [each["subject"] for each in agent.call("get_repo_activity")["commits"]]


def test_a_token_opens_the_repository_and_shows_nowhere(owner, agent, forge, checkout, monkeypatch):
    commands = []
    start = subprocess.Popen.__init__

    def recording(process, command, **options):
        commands.append(str(command))
        start(process, command, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", recording)
    reply = owner.link_url(forge.url.replace("://", f"://x-access-token:{TOKEN}@"), token="")
    assert subjects(agent) == ["Start the project"]
    assert any("fetch" in command for command in commands)
    mirror = [
        path.read_bytes() for path in Repository.objects.get().git.root.rglob("*") if path.is_file()
    ]
    rows = [*Repository.objects.values(), *Event.objects.values()]
    assert TOKEN not in str([reply.text, owner.page("settings/"), commands, mirror, rows])


def test_a_wrong_token_is_explained_and_the_right_one_is_kept_only_for_its_url(owner, forge):
    owner.link_url(forge.url, token="wrong")
    assert "has refused this one" in owner.page("settings/")
    owner.link_url(forge.url)
    owner.link_url(forge.url, token="")
    assert owner.sync()["sync_error"] is None
    owner.link_url(f"{forge.site}/acme/other.git", token="")
    assert Repository.objects.get().token == ""
    owner.submit("settings/unlink/")
    owner.link_url(f"file://{forge.bare}")
    assert len(list(settings.HARK_DATA_DIR.glob(f"mirrors/{Repository.objects.get().pk}*"))) == 1


@pytest.mark.parametrize(
    "location",
    [
        *("ext::sh -c true", "git://127.0.0.1/a.git", "--upload-pack=true:a", "fd::3"),
        *("ssh://-oBatchMode=yes/a.git", "git@127.0.0.1:-a.git", "ssh://-l@127.0.0.1/a.git"),
        *("https://127.0.0.1/a b.git", "https://[::1/a.git", "https://127.0.0.1/a.git?x=1"),
    ],
)
def test_options_and_other_transports_are_refused_even_for_the_administrator(owner, location):
    assert owner.link_url(location).status_code == 400
    assert not Repository.objects.exists()


@pytest.mark.parametrize("branch", ["-x", "a..b", "a b", "refs/heads/a", "a.lock", "+main", "a:b"])
def test_so_is_a_bad_branch(owner, forge, branch):
    assert "export_branch" in owner.link_url(forge.url, export_branch=branch).json()


def test_a_private_address_needs_the_administrator_or_their_list(
    team, owner, agent, forge, settings
):
    other = team.person("owner")
    for location in (forge.url.replace("http:", "https:"), forge.url, f"file://{forge.bare}"):
        assert "administrator" in other.link_url(location).json()["detail"]
    settings.HARK_PRIVATE_HOSTS = ["127.0.0.1"]
    ok(other.link_url(forge.url))
    assert subjects(agent) == ["Start the project"]
    settings.HARK_PRIVATE_HOSTS = []  # it is checked at each connection
    other.sync()
    assert "administrator" in other.page("settings/")


def test_which_addresses_are_public():
    private = ["10.0.0.1", "100.64.0.1", "fe80::1", "::1", "::ffff:10.0.0.1", "64:ff9b::a00:1"]
    assert [address for address in [*private, "9.9.9.9"] if is_public(address)] == ["9.9.9.9"]


def test_waiting_evidence_is_observed_once_pushed_and_marked_once_forced_away(
    owner, agent, forge, checkout
):
    owner.link_url(forge.url)
    ship = agent.write("ship", "Previews", evidence=[checkout.commit("Add previews")])
    assert ship["acceptance"] == "proposed"
    checkout.git("push", "origin", "main")
    owner.sync()
    assert owner.read(ship)["acceptance"] == "observed"

    checkout.git("push", "--force", "origin", "main^:main")
    owner.sync()
    assert not agent.brief().says("Add previews")
    assert "No longer in the repository" in owner.page("records/S-1/")


def test_the_default_branch_is_the_one_that_the_forge_names(owner, forge, checkout):
    checkout.git("push", "origin", "main:trunk")
    owner.link_url(forge.url)
    forge.git("symbolic-ref", "HEAD", "refs/heads/trunk")
    owner.sync()
    assert Repository.objects.get().default_branch == "trunk"


@pytest.mark.services
def test_ssh_works_once_the_generated_deploy_key_is_added(owner, agent, forge, tmp_path):
    def is_listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    port = free_port()
    host_key = tmp_path / "host"
    keys = tmp_path / "authorized"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", host_key], check=True)
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    options = ["ListenAddress=127.0.0.1", f"AuthorizedKeysFile={keys}", "StrictModes=no"]
    options += ["PidFile=none", "UsePAM=yes", "PasswordAuthentication=no"]
    command = ["/usr/sbin/sshd", "-D", "-f", os.devnull, "-p", str(port), "-h", host_key]
    with subprocess.Popen([*command, *(f"-o{option}" for option in options)]) as sshd:
        try:
            eventually(is_listening)
            link = ok(owner.link_url(f"ssh://{getpass.getuser()}@127.0.0.1:{port}{forge.bare}"))
            assert "does not know the deploy key yet" in owner.page("settings/")
            keys.write_text(link["deploy_key"])
            owner.sync()
        finally:
            sshd.terminate()
    assert subjects(agent) == ["Start the project"]
    assert "PRIVATE KEY" not in Repository.objects.get().deploy_key


def test_a_token_in_the_users_place_and_an_odd_branch_name(owner, agent, forge, checkout):
    checkout.git("push", "origin", "main:refs/heads/fix\u2028it")
    owner.link_url(forge.url.replace("://", f"://{TOKEN}:x-oauth-basic@"), token="")
    assert subjects(agent) == ["Start the project"]
    assert TOKEN not in str(list(Repository.objects.values()))


def test_a_remote_that_is_itself_a_clone_keeps_its_default_branch(owner, forge):
    forge.git("branch", "trunk", "main")
    forge.git("symbolic-ref", "HEAD", "refs/heads/trunk")
    forge.git("update-ref", "refs/remotes/origin/HEAD", "main")
    owner.link_url(forge.url)
    assert Repository.objects.get().default_branch == "trunk"


def test_a_changed_secret_key_is_explained_and_a_new_token_mends_it(owner, forge, settings):
    owner.link_url(forge.url)
    settings.SECRET_KEY = "another " * 8
    owner.browser.force_login(owner.user)
    owner.sync()
    assert "secret key has changed" in owner.page("settings/")
    owner.link_url(forge.url)
    assert owner.sync()["sync_error"] is None


@pytest.mark.parametrize("change", ["unlinked", "linked elsewhere"])
def test_a_sync_stores_nothing_if_the_link_changed_while_it_fetched(
    team, owner, forge, checkout, tmp_path, change
):
    def change_the_link():
        if change == "unlinked":
            owner.submit("settings/unlink/")
        else:
            body = {"location": str(Repo(tmp_path / "second").path), "export": False}
            ok(owner.api("put", f"projects/{team.code}/repo/", body))

    owner.link_url(forge.url)
    sha = checkout.commit("Only in the first")
    checkout.git("push", "origin", "main")
    with interrupted(after="hark.server.repos.mirror.Mirror.fetch", by=change_the_link):
        owner.sync()
    assert not Commit.objects.filter(sha=sha).exists()
