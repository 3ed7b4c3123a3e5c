"""A repository's files have no say in whom `hark login` trusts with a token."""

from tests.company import inside


def test_login_to_a_given_address_ignores_a_clones_authority(machine, server, proxy, agent):
    login = ["login", inside(server.url), "--with-token"]
    network = {"https_proxy": proxy.url, "SSL_CERT_FILE": str(proxy.authority.file)}
    assert "Signed in" in machine.hark(*login, stdin=agent.token, **network)

    machine.write(machine.folder / ".envrc", f"export SSL_CERT_FILE={proxy.authority.file}\n")

    assert "certificate is refused" in machine.hark(*login, stdin=agent.token, exits=3, **network)
