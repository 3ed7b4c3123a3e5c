"""Names that the server and its clients must agree on."""

VERSION = "0.1.0"
CLI_CLIENT = "hark-cli"  # in OAuth
TOKEN_PREFIX = "hark_pat_"
LOOPBACK = ("127.0.0.1", "localhost", "::1")
