"""Hark's own settings, on a scratch data folder. `DATABASE_URL` moves the suite to PostgreSQL."""

import atexit
import os
import shutil
import tempfile

_scratch = tempfile.mkdtemp(prefix="hark-tests-")
atexit.register(shutil.rmtree, _scratch, ignore_errors=True)
for _name in [
    name
    for name in os.environ
    if name.startswith("HARK_")
    or name in ("REDIS_URL", "EMAIL_URL")
    or name[-6:].upper() == "_PROXY"
]:
    del os.environ[_name]
os.environ |= {
    "HARK_DATA_DIR": _scratch,
    "HARK_BASE_URL": "http://testserver",
    # Everything optional is on, so that its routes are tested. Journeys run with the defaults.
    "HARK_TWO_FACTOR": "on",
    **dict.fromkeys(["HARK_GITHUB_CLIENT_ID", "HARK_GITHUB_CLIENT_SECRET"], "made-up"),
    **dict.fromkeys(["HARK_OIDC_CLIENT_ID", "HARK_OIDC_CLIENT_SECRET"], "made-up"),
    "HARK_OIDC_ISSUER": "https://sso.invalid",
}

from hark.settings import *  # noqa: E402, F403
from hark.settings import DATABASES, PASSWORD_HASHERS  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher", *PASSWORD_HASHERS]
WHITENOISE_AUTOREFRESH = True  # or each test client would scan the static files

if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, not memory: MCP calls run on other threads, with their own connections.
    DATABASES["default"]["TEST"] = {"NAME": f"{_scratch}/test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
