"""Names that the server and its clients must agree on."""

VERSION = "0.3.0"
CLI_CLIENT = "hark-cli"  # in OAuth
TOKEN_PREFIX = "hark_pat_"
LOOPBACK = ("127.0.0.1", "localhost", "::1")
# Each kind of program has its own name for a company's certificates, and Hark reads them all.
AUTHORITY_VARIABLES = (
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO",
)
RELEASE_HEADER = "Hark-Release"


def release_mismatch(*, client: str | None, server: str | None) -> str:
    """Return advice to update, unless both are of one minor release. None means before 0.3."""
    if client and server and client.split(".")[:2] == server.split(".")[:2]:
        return ""
    releases = [
        f"release {release}" if release else "an earlier release" for release in (client, server)
    ]
    return (
        f"Hark's hooks on this machine are of {releases[0]}, and its server is of {releases[1]}. "
        "Update the older one: on this machine, with `pipx upgrade hark-record-client` (or "
        "`hark-record`), and then `hark init`."
    )
