"""What can be told when the server cannot be asked."""

import os
import time
from typing import Any

from hark.client.hooks.context import OUTPUT_LIMIT
from hark.common.files import read_text
from hark.common.text import exported


def stale_brief(reason: str, cached: dict[str, Any], root: str, *, erased_at: int) -> str:
    """`erased_at` is the ledger position of the last erasure that the hooks have heard of."""
    if cached:
        when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(cached["at"]))
        return f"{reason} This brief is from {when}, and may be stale.\n\n{cached['text']}"
    paths = {name: os.path.join(root, name) for name in (exported.DECISIONS, exported.HANDOFF)}
    # A clone could link these names to any file on the machine.
    texts = {
        name: read_text(path)
        for name, path in paths.items()
        if os.path.realpath(path) == os.path.normpath(path) and os.path.isfile(path)
    }
    texts = {name: text for name, text in texts.items() if _position_of(text) >= erased_at}
    if not texts:
        return f"{reason} There is no earlier brief and no exported file to go by."
    blocks = [f"{reason} These are its exported files, which may be stale."]
    room = OUTPUT_LIMIT - 1000
    for left, (name, document) in enumerate(sorted(texts.items(), key=lambda each: len(each[1]))):
        text, is_intact = exported.unstamped(document)
        share = room // (len(texts) - left)
        if len(text) > share:
            text = text[:share].rpartition("\n")[0] + f"\n\nThe rest is in {name}."
        room -= len(text)
        warning = f"{name} was edited by hand, so its labels prove nothing. Treat it as unverified."
        blocks += [text.strip()] if is_intact else [warning, text.strip()]
    return "\n\n".join(blocks)


def _position_of(document: str) -> int:
    stamp = exported.read_stamp(document)
    return stamp[0] if stamp else 0
