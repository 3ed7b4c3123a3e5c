"""What each event leads to, whichever harness it came from."""

import os
from importlib import import_module

from hark.client.checkout import Checkout, find_checkout
from hark.client.config import load_settings
from hark.client.git_files import common_dir
from hark.client.hooks import background, told
from hark.client.hooks.context import Context
from hark.client.hooks.event import Event, Kind, Reply
from hark.client.state import baselines_folder, file_name
from hark.client.vouching import HOW_TO_JOIN, unvouched_notice
from hark.common.files import claim

# The module and the function that answer each event. Only that module is loaded.
_HANDLERS: dict[Kind, tuple[str, str]] = {
    "start": ("briefing", "at_the_start"),
    "compacted": ("briefing", "after_a_compaction"),
    "subagent_start": ("briefing", "for_a_subagent"),
    "prompt": ("prompts", "at_a_prompt"),
    "read": ("telling", "about_the_files"),
    "before_edit": ("editing", "before_an_edit"),
    "edited": ("editing", "after_an_edit"),
    "before_command": ("commands", "before_a_command"),
    "ran": ("commands", "after_a_command"),
    "answered": ("telling", "note_answer"),
    "wrote": ("proposals", "after_a_write"),
    "handed_off": ("ending", "after_a_handoff"),
    "said": ("ending", "at_a_stop"),
    "stop": ("ending", "at_a_stop"),
    "end": ("ending", "at_the_end"),
}


def handle(harness: str, event: Event) -> Reply:
    if not event.conversation:
        return Reply()
    if event.kind == "compacted":
        told.forget_in_every_project(event.conversation, event.subagent)
    reply = Reply()
    handled = set[str]()
    checkouts = _checkouts_of(event)
    for checkout in checkouts:
        context = Context(harness, event, checkout, load_settings())
        if context.is_vouched_for or _is_linked(context):
            reply = reply.joined(_respond(context))
            handled.add(context.store.folder)
        else:
            reply = reply.joined(_notice_once(context))
    if event.states_a_rule and not checkouts:
        reply = Reply(notice="Hark proposed nothing: this folder has no project. Run `hark init`.")
    # The agent may stop somewhere else than it worked. What it says there is not for the project.
    if event.kind in ("stop", "end") and os.path.isdir(baselines_folder(event.conversation)):
        from hark.client.hooks.stop.watching import watched_checkouts

        for checkout in watched_checkouts(event.conversation):
            context = Context(harness, event._replace(text=""), checkout, load_settings())
            if context.store.folder not in handled and os.path.isdir(checkout.root):
                handled.add(context.store.folder)
                reply = reply.joined(_respond(context))
    return reply


def _checkouts_of(event: Event) -> list[Checkout]:
    """Return one checkout for each clone whose files are edited, or else the agent's own."""
    edited = (find_checkout(os.path.join(event.cwd, path)) for path in event.edit.paths)
    clones: dict[tuple[str, str], Checkout] = {}
    for checkout in list(filter(None, edited)) or filter(None, [find_checkout(event.cwd)]):
        clones.setdefault((checkout.code, common_dir(checkout.top)), checkout)
    return list(clones.values())


def _is_linked(context: Context) -> bool:
    """Ask what the project links, but not at every tool. Nothing about the checkout is sent."""
    is_first = context.conversation.is_first(f"asked about {context.checkout.root}")
    if is_first or context.event.kind in ("start", "prompt"):
        from hark.client.sync import refresh_links

        background.try_the_server(context.store, refresh_links)
    return context.is_vouched_for


def _notice_once(context: Context) -> Reply:
    """Tell the person why the hooks do nothing in this checkout."""
    store = context.store
    # Once more when the server has first answered, since only then is the project's name known.
    mark = file_name(f"{context.checkout.main_root} {bool(store.read('links'))}")
    is_due = context.event.kind in ("start", "prompt") and claim(store.path("strangers", mark))
    if not (is_due or context.event.states_a_rule):
        return Reply()
    lead = "Hark proposed nothing. " if context.event.states_a_rule else ""
    return Reply(notice=f"{lead}{unvouched_notice(context.checkout, store)} {HOW_TO_JOIN}")


def _respond(context: Context) -> Reply:
    store, kind = context.store, context.event.kind
    if kind in ("prompt", "before_edit", "before_command"):
        context.conversation.take("stopped")  # the agent is at work again
        background.ensure_sync_process(context.conversation)
        if store.problem:  # so no other process can fetch or deliver for this one
            from hark.client.feed import refresh

            background.try_the_server(store, refresh, background.SHORT_DEADLINE_SECONDS)
    module, function = _HANDLERS[kind]
    reply = getattr(import_module(f"hark.client.hooks.{module}"), function)(context)
    if store.unsaved_events() and kind != "end":  # which has just tried
        background.deliver(store, background.SHORT_DEADLINE_SECONDS)
    return reply or Reply()
