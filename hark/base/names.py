"""Names that the server and its clients must agree on."""

VERSION = "0.2.0"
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
