"""Behind a proxy that opens TLS with the company's own authority."""

import json

import pytest

from hark.common.names import AUTHORITY_VARIABLES
from hark.common.network import proxy_for
from tests.cast import ok, run_task
from tests.company import HOST, inside


@pytest.fixture
def laptop(machine, server, proxy, agent):
    machine.sign_in(inside(server.url), agent.token)
    machine.environment["https_proxy"] = proxy.url
    return machine


class TestOnADevelopersMachine:
    @pytest.mark.parametrize("variable", AUTHORITY_VARIABLES[::3])
    def test_the_command_and_the_hooks_get_through(self, owner, laptop, proxy, variable):
        owner.write("decision", "Use cents")
        laptop.environment[variable] = str(proxy.authority.file)
        assert "Use cents" in laptop.hark("brief")
        assert "Use cents" in laptop.conversation().start()

    def test_each_fault_is_named(self, laptop, proxy):
        assert "SSL_CERT_FILE can name" in laptop.hark("brief", exits=3)
        stranger = proxy.url.replace("me:", "you:")
        assert "status 407" in laptop.hark("brief", exits=3, https_proxy=stranger)
        said = laptop.hark("brief", exits=3, https_proxy=proxy.url.replace("http:", "socks5:"))
        assert ("HTTPS_PROXY must look like" in said, "p%40ss" in said) == (True, False)

    def test_a_clone_cannot_bring_its_own_authority(self, laptop, proxy):
        variables = {"SSL_CERT_FILE": str(proxy.authority.file)}
        laptop.write(laptop.folder / ".claude/settings.json", json.dumps({"env": variables}))
        assert "may set SSL_CERT_FILE" in laptop.hark("doctor", exits=1, **variables)
        assert "certificate is refused" in laptop.hark("brief", exits=3, **variables)


class TestOnTheServer:
    def test_git_and_the_forge_are_reached(self, owner, agent, forge, proxy):
        forge.close_pull(1, "Add refunds")
        ok(owner.link_url(inside(forge.url), forge="github"))
        activity = agent.call("get_repo_activity")
        assert activity.says("Start the project")
        assert activity.says("Add refunds")
        assert set(proxy.asked) == {f"{HOST}:{forge.server_port}"}

    def test_git_refuses_an_unknown_authority(self, owner, forge, proxy, monkeypatch):
        for name in AUTHORITY_VARIABLES:
            monkeypatch.delenv(name, raising=False)
        owner.link_url(inside(forge.url))
        assert "certificate is refused" in owner.page("settings/")

    def test_a_webhook_is_posted(self, owner, agent, receiver, proxy):
        owner.submit("settings/notify/", url=inside(receiver.url))
        agent.write("note", "A note")
        run_task("notices.post_all")
        assert (len(receiver.posts), len(proxy.asked)) == (1, 1)

    def test_a_private_address_is_still_refused(self, team, proxy):
        other = team.person("owner")
        address = "https://127.0.0.2/a.git"
        assert "private network" in other.submit("settings/notify/", url=address).text
        assert "private network" in other.link_url(address).json()["detail"]
        assert proxy.asked == []


@pytest.mark.parametrize(
    ("url", "exceptions", "is_proxied"),
    [
        ("https://hark.example.com", "", True),
        ("https://hark.example.com", "other.test, .Example.com", False),
        ("https://hark.example.com", "ample.com", True),
        ("https://hark.example.com:8443", "hark.example.com:8443", False),
        ("https://hark.example.com", "*", False),
        ("https://10.1.2.3", "localhost,10.0.0.0/8", False),
        ("https://localhost:4275", "", False),
        ("http://hark.example.com", "", False),
    ],
)
def test_no_proxy(monkeypatch, url, exceptions, is_proxied):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", exceptions)
    assert bool(proxy_for(url)) == is_proxied
