"""Django spools a body to disk before it looks at who sent it, so a large one is vetted first."""

from collections.abc import Mapping

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.http import parse_cookie

from hark.common import limits
from hark.server.accounts.models import Membership, Role


def is_an_archive_upload(headers: Mapping[str, str]) -> bool:
    size = headers.get("content-length", "")
    if not (size.isdecimal() and int(size) <= limits.ARCHIVE_BYTES):
        return False
    key = parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME)
    user_id = SessionStore(key).get(SESSION_KEY)
    return bool(user_id) and Membership.objects.filter(user=user_id, role=Role.OWNER).exists()
