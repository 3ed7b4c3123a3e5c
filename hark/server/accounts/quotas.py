"""How often agents may call: each credential a minute, and each workspace a month."""

from datetime import UTC, datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.core.cache import cache
from django.db.models import F

from hark.common.errors import OverLimit
from hark.server.accounts.actor import Actor
from hark.server.accounts.models import Usage
from hark.server.core import clock


def check_rate(actor: Actor) -> None:
    """Count one call. The minute starts with the credential's first call in it."""
    limit = settings.HARK_RATE_LIMIT
    if not limit:
        return
    key = f"rate:{actor.credential}"
    now = clock.now().timestamp()
    try:
        calls = cache.incr(key)
    except ValueError:
        if not cache.add(key, 1, timeout=60):  # another call came first
            check_rate(actor)
        cache.set(f"{key}:ends", now + 60, timeout=60)
        return
    if calls > limit:
        ends = cache.get(f"{key}:ends", now)
        if ends <= now:  # Redis keeps a counter for ever if it expires in mid-increment
            cache.delete(key)
        wait = max(1, round(ends - now + 0.5))
        raise OverLimit(
            f"This credential is limited to {limit:,} calls a minute. Retry in {wait} s.",
            retry_after=wait,
        )


def check_monthly_cap(actor: Actor, workspace_id: UUID | None) -> None:
    """Count one agent call against the workspace, or refuse it."""
    cap = settings.HARK_MONTHLY_CAP
    if not cap or actor.is_person or workspace_id is None:
        return
    usage, _ = Usage.objects.get_or_create(workspace_id=workspace_id, month=_month_start().date())
    if not Usage.objects.filter(pk=usage.pk, calls__lt=cap).update(calls=F("calls") + 1):
        renewal = (_month_start() + timedelta(days=32)).replace(day=1)
        raise OverLimit(
            f"plan cap: this workspace has used its {cap:,} agent calls until {renewal:%Y-%m-%d}. "
            "Tell the user; signing in again will not help. You can still end your session.",
            retry_after=int((renewal - clock.now()).total_seconds()) + 1,
        )


def calls_this_month(workspace_id: UUID) -> int:
    usage = Usage.objects.filter(workspace_id=workspace_id, month=_month_start().date()).first()
    return usage.calls if usage else 0


def _month_start() -> datetime:
    now = clock.now()
    return datetime(now.year, now.month, 1, tzinfo=UTC)
