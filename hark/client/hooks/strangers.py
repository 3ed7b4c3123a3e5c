"""In a checkout that this machine does not know: ask the server, or tell the person once."""

from contextlib import suppress

from hark.client import sync, vouching
from hark.client.hooks import background
from hark.client.hooks.context import Context
from hark.client.hooks.event import Reply
from hark.client.http import Client, Refused, Unreachable
from hark.client.state import file_name
from hark.common import files


def is_linked(context: Context) -> bool:
    """Ask what the project links, but not at every tool. Nothing about the checkout is sent."""
    store = context.store
    is_first = context.conversation.is_first(f"asked about {context.checkout.root}")
    if is_first or context.event.kind in ("start", "prompt"):
        with suppress(Unreachable, Refused, TimeoutError):
            client = Client(store.server, timeout=5)
            background.within_deadline(lambda: sync.refresh_links(store, client))
    return context.is_vouched_for


def tell_the_person(context: Context) -> Reply:
    store = context.store
    # Once more when the server has first answered, since only then is the project's name known.
    mark = file_name(f"{context.checkout.main_root} {bool(store.read('links'))}")
    if context.event.kind in ("start", "prompt") and files.claim(store.path("strangers", mark)):
        reason = vouching.why_hooks_rest(context.checkout, store)
        return Reply(notice=f"{reason} {vouching.HOW_TO_JOIN}")
    return Reply()
